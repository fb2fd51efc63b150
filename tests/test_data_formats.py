"""Every format gives the same dataset, and new rows are coded as the dataset's were."""

import subprocess
import sys
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables import load

from irisbench.data.load import load_dataset
from irisbench.data.new_rows import UNSEEN, encode_rows
from irisbench.errors import InputError
from irisbench.suite.source import Source

FRAME = pd.DataFrame(
    {
        "when": pd.date_range("2024-01-01", periods=12),
        "size": [0.1, 1.234, np.nan, 1e-7] * 3,
        "colour": ["red", None, "dark blue"] * 4,
        "grade": [1.0, 2.0] * 6,
    }
)
ARFF_HEAD = """% bolts
@RELATION bolts
@attribute when date "yyyy-MM-dd"
@attribute\tsize\tinteger
@attribute colour {'dark blue', red}
@attribute grade {2, 1}
@data
"""


def encoded(frame, dataset):
    return encode_rows(frame, dataset.features, dataset.schema)[0]


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


WRITERS = {
    "csv": lambda path: FRAME.to_csv(path, index=False),
    "XLSX": lambda path: FRAME.to_excel(
        path, index=False, startrow=2, startcol=1, engine="openpyxl"
    ),
    "parquet": FRAME.to_parquet,
    "arff": lambda path: path.write_text(
        ARFF_HEAD
        + FRAME.astype({"grade": int})
        .to_csv(index=False, header=False, na_rep="?")
        .replace("dark blue", "'dark blue'")
    ),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_formats_agree(suffix, tmp_path):
    WRITERS[suffix](tmp_path / f"bolts.{suffix}")
    dataset = load(tmp_path / f"bolts.{suffix}")
    expected = load_dataset(Source(data=FRAME, target="grade"))
    np.testing.assert_array_equal(dataset.X, expected.X)
    assert dataset.features == expected.features
    assert dataset.labels == (("1.0", "2.0") if suffix == "csv" else ("1", "2"))
    assert dataset.left_out == {"when": "a date or time"}


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=20),
    st.sampled_from(".,"),
)
def test_numbers_are_rounded_correctly(tmp_path_factory, values, decimal):
    path = tmp_path_factory.getbasetemp() / "floats.tsv"
    rows = [f"{value!r}\t{n % 2}\n".replace(".", decimal) for n, value in enumerate(values)]
    path.write_text("x\tgrade\n" + "".join(rows))
    assert load(path, decimal=decimal, keep=("x",)).X[:, 0].tolist() == values


@pytest.mark.parametrize(
    "row", ["2024-01-01,1,red,1,5%", "2024-01-01,1,9%,1", "2024-01-01,x,red,1"]
)
def test_a_faulty_arff_row(row, tmp_path):
    (tmp_path / "a.arff").write_text(f"{ARFF_HEAD}{row}\n2024-01-02,1.5,red,2\n")
    with pytest.raises(InputError, match="line 8"):
        load(tmp_path / "a.arff")


def test_the_types_of_a_dataframe():
    frame = pd.DataFrame(
        {
            "nullable": pd.array([1, None, 1, 5], "Int64"),
            "mixed": [1, "2.5", None, 4.0],
            "money": [Decimal("1.10")] * 4,
            "flag": [True, None, False, True],
            "coded": pd.Categorical([3, 1, 3, 1]),
            "band": pd.cut([1, 9, 1, 9], [0, 5, 10]),
            "wait": pd.to_timedelta([1, 2, None, 1], unit="D"),
            "month": pd.period_range("2024-01", periods=4, freq="M"),
            "grade": list("abab"),
        },
        index=pd.Index([7, 3, 9, 1], name="key"),
    )
    dataset = load_dataset(Source(data=frame, target="grade"))
    np.testing.assert_array_equal(
        dataset.X[:, :3].T, [[1, np.nan, 1, 5], [1, 2.5, np.nan, 4], [1.1] * 4]
    )
    assert [feature.categories for feature in dataset.features[3:]] == [
        ("True", None, "False"),
        ("3", "1"),
        ("(0, 5]", "(5, 10]"),
        None,
    ]
    assert dataset.left_out == {"month": "a date or time", "key": "a stored index"}


def test_the_sheet_with_the_target_is_found(tmp_path):
    data = [["x", "grade"], [1.5, "a"], [2.5, "b"]]
    path = save_workbook(tmp_path / "a.xlsx", notes=[["About"], ["by", "Kim"]], blank=[], data=data)
    assert load(path).X[:, 0].tolist() == [1.5, 2.5]
    path = save_workbook(path, first=data, second=[*data, [9, "a"]])
    with pytest.raises(InputError, match="several sheets: first, second"):
        load(path)
    assert len(load(path, sheet="second").y) == 3
    with pytest.raises(InputError, match="Did you mean 'second'"):
        load(path, sheet="secnd")


def test_a_sheet_s_own_numbers_have_no_decimal_mark(tmp_path):
    rows = [["typed", "text", "grade"], [1.234, "0,5", "a"], [2, "1,5", "b"]]
    assert load(save_workbook(tmp_path / "a.xlsx", data=rows)).X[0].tolist() == [1.234, 0.5]


def test_a_formula_s_error_is_not_a_gap(tmp_path):
    rows = [[], ["x", "grade"], [1.5, "a"], ["#DIV/0!", "b"], [2.5, "b"]]
    with pytest.raises(InputError, match="line 4, column 'x': '#DIV/0!'"):
        load(save_workbook(tmp_path / "a.xlsx", data=rows))


@pytest.mark.parametrize(
    ("name", "target", "shape"),
    [
        ("penguins.csv", "species", (344, 7, 3)),
        ("sonar.csv", "c61", (208, 60, 2)),
        ("glass.data", "c11", (214, 9, 6)),
        ("ecoli.data", "c9", (336, 7, 8)),
        ("vote.arff", "Class", (435, 16, 2)),
        ("winequality-white.csv", "quality", (4898, 11, 7)),
        ("letter-recognition.data", "c1", (20000, 16, 26)),
    ],
)
def test_real_files(name, target, shape, real_data):
    dataset = load(real_data / name, target)
    assert (*dataset.X.shape, len(dataset.labels)) == shape


@pytest.mark.parametrize(
    "files",
    [
        {
            "iris_seaborn.csv": "species",
            "iris_r_writecsv.csv": "Species",
            "iris_tab.txt": "Species",
            "iris_gsheets.xlsx": "Species",
            "iris.parquet": "target",
        },
        {
            "iris.data": "c5",
            "Iris_kaggle.csv": "Species",
            "iris_bom_noheader.csv": "c5",
            "iris.arff": "class",
        },
    ],
    ids=["Fisher", "UCI"],
)
def test_copies_of_iris_agree(files, real_data):
    first, *others = (load(real_data / name, target) for name, target in files.items())
    assert first.X.shape == (150, 4)
    for other in others:
        np.testing.assert_array_equal(other.X, first.X)
        np.testing.assert_array_equal(other.y, first.y)


@pytest.mark.parametrize("header", [True, False])
def test_pandas_reading_of_a_file_is_coded_as_the_file_was(header, tmp_path):
    path = tmp_path / "a.csv"
    rows = "1.5,01,TRUE,None, red,1.0,a\n?,02,FALSE,Mild,blue ,2.0,b\n3,,TRUE,None,?,1.0,a\n"
    path.write_text("x , code,flag,pain,colour,level,grade\n" * header + rows * 4)
    target, *categorical = ("grade", "code", "level") if header else ("c7", "c2", "c6")
    dataset = load(path, target, categorical=categorical)
    frame = pd.read_csv(path, header=0 if header else None)
    np.testing.assert_array_equal(encoded(frame.iloc[:, ::-1], dataset), dataset.X)


def test_new_rows():
    dataset = load_dataset(Source(data=FRAME, target="grade", keep=("when",), letter_case="merge"))
    rows = pd.DataFrame(
        {"colour": ["RED", "green", None], "size": [None, 2, 3], "when": "1970-01-02"}
    )
    expected = [[1, np.nan, 0], [1, 2, UNSEEN], [1, 3, 1]]
    np.testing.assert_array_equal(encoded(rows, dataset), expected)
    assert encoded(rows[:0], dataset).shape == (0, 3)
    with pytest.raises(InputError, match="lacks the column 'size'"):
        encoded(rows.drop(columns="size"), dataset)
    with pytest.raises(InputError, match="row 1, column 'size': 'big'"):
        encoded(rows.assign(size="big"), dataset)
    with pytest.raises(InputError, match="DataFrame is needed"):
        encoded(rows.to_numpy(), dataset)


def test_workers_can_import_a_dataset_lightly():
    code = "import sys, irisbench.data.dataset; assert not {'pandas', 'pyarrow'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
