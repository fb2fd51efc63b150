"""Typed formats keep their types, and one table gives one dataset in every format."""

import bz2
import gzip
import json
import tempfile
import zipfile
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from tables import INPUTS, load

import irisbench
from irisbench.data import limits
from irisbench.data.float32 import widen_float32
from irisbench.data.load import load_dataset
from irisbench.data.new_rows import encode_rows
from irisbench.data.readers import files, read_table
from irisbench.errors import InputError
from irisbench.predict import predict_file
from irisbench.suite.source import Source

ROW_COUNT = 24
NOISE = np.random.default_rng(0).normal(size=ROW_COUNT).round(2)
GRADES = ["low", "high"] * (ROW_COUNT // 2)


def write_arff(frame, path):
    types = {"f": "numeric", "i": "integer", "M": "date yyyy-MM-dd"}
    lines = [f"@attribute {name} {types.get(frame[name].dtype.kind, 'string')}" for name in frame]
    rows = frame.to_csv(index=False, header=False, na_rep="?", quotechar="'")
    path.write_text("\n".join(["@relation r", *lines, "@data", rows]), encoding="utf-8")


def write_json(frame, path):
    frame = frame.assign(seen=frame["seen"].astype(str)).astype(object)
    records = frame.where(frame.notna(), None).to_dict("records")
    lines = map(json.dumps, records) if path.suffix == ".jsonl" else [json.dumps(records)]
    path.write_text("\n".join(lines))


def write_parquet_directory(frame, path):
    path.mkdir()
    frame[:5].to_parquet(path / "part-2.parquet", index=False)
    frame[5:].to_parquet(path / "part-10.parquet", index=False)
    (path / "_SUCCESS").touch()


WRITERS = {
    "a.csv": lambda frame, path: frame.to_csv(path, index=False),
    "a.tsv.gz": lambda frame, path: frame.to_csv(path, index=False, sep="\t", decimal=","),
    "a.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "a.parquet": lambda frame, path: frame.to_parquet(path),
    "parts": write_parquet_directory,
    "a.json": write_json,
    "a.jsonl": write_json,
    "a.arff": write_arff,
    "a.dta": lambda frame, path: frame.to_stata(path, write_index=False, version=118),
    "a.sav": pyreadstat.write_sav,
    "a.sas7bdat": pyreadstat.write_sas7bdat,
    "a.xpt": pyreadstat.write_xport,
}


def draw_column(elements):
    return st.lists(elements, min_size=ROW_COUNT, max_size=ROW_COUNT)


@settings(max_examples=4, phases=[Phase.generate])
@given(
    sizes=draw_column(st.one_of(st.none(), st.integers(-(10**7), 10**7).map(lambda n: n / 1_000))),
    counts=draw_column(st.integers(0, 6)),
    towns=draw_column(st.sampled_from(["Oslo", "New York", "Łódź", "a, b", "01", None])),
    dates=draw_column(st.dates(date(1950, 1, 1), date(2100, 1, 1))),
)
def test_every_format_gives_the_same_dataset_and_predictions(
    tmp_path_factory, sizes, counts, towns, dates
):
    directory = tmp_path_factory.mktemp("formats")
    frame = pd.DataFrame(
        {
            "x": NOISE,
            "size": np.array([0.5, *sizes[1:]], float),
            "count": counts,
            "town": ["Oslo", "Oslo", *towns[2:]],
            "seen": pd.to_datetime(dates).as_unit("us"),
            "grade": GRADES,
        }
    )
    keys = {"target": "grade", "keep": ["size", "count", "town", "seen"], "groups": False}
    suite = {"datasets": {"data": frame, **keys}, "classifiers": "lda", "splits": "train_all"}
    run = irisbench.run(suite, directory / "run", jobs=1, report=False, cache=False)
    expected, model = run.datasets[0], run.refit(0)
    for name, write_file in WRITERS.items():
        write_file(frame, path := directory / name)
        dataset = load_dataset(Source(path=path, **keys))
        assert (dataset.features, dataset.labels) == (expected.features, expected.labels), name
        np.testing.assert_array_equal(dataset.X, expected.X, name)
        np.testing.assert_array_equal(dataset.y, expected.y, name)
        predict_file(run, Source(path=path), 0, directory / "scored.csv")
        scored = pd.read_csv(directory / "scored.csv")
        assert scored["predicted"].tolist() == model.predict(frame).tolist(), name
        assert scored["p_low"].tolist() == model.predict_proba(frame)[:, 1].tolist(), name


def load_parquet(path, target="grade", keys=None, **columns):
    pq.write_table(pa.table({"x": NOISE, "grade": GRADES} | columns), path / "a.parquet")
    return load(path / "a.parquet", target, **keys or {})


def test_float32_equals_its_decimal_spelling(tmp_path):
    frame = pd.DataFrame({"bmi": np.float32([26.2, 999.9, 31.7] * 8), "grade": GRADES})
    frame.to_stata(tmp_path / "a.dta", write_index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    for name in ("a.dta", "a.parquet"):
        dataset = load(tmp_path / name, missing={"bmi": [31.7]})
        np.testing.assert_array_equal(dataset.X[:3, 0], [26.2, 999.9, np.nan])


def test_decimals_long_integers_bytes_and_far_dates(tmp_path):
    dataset = load_parquet(
        tmp_path,
        "flag",
        {"groups": "patient"},
        flag=pa.array([Decimal(0), Decimal(1)] * 12, pa.decimal128(38, 10)),
        price=[Decimal("0.30"), Decimal("1234.56")] * 12,
        product=[2**62 + 1, 2**62 + 2, 2**62 + 3] * 8,
        patient=[bytes([255, index // 2]) for index in range(ROW_COUNT)],
        until=[date(9999, 12, 31), date(9999, 12, 31), date(2024, 1, 31)] * 8,
    )
    assert (dataset.labels, dataset.positive) == (("0", "1"), 1)
    assert dataset.X[:2, 2].tolist() == [0.3, 1234.56]
    assert dataset.features[3].categories == tuple(str(2**62 + offset) for offset in (1, 2, 3))
    assert dataset.groups.max() + 1 == 12
    assert dataset.left_out["until"] == "a date or time"


def test_durations_are_equal_in_each_format(tmp_path):
    stays = [timedelta(hours=5 * (index % 7) + 20) for index in range(ROW_COUNT)]
    expected = load_parquet(tmp_path, stay=stays)
    book = openpyxl.Workbook()
    for row in [("x", "grade", "stay"), *zip(NOISE, GRADES, stays, strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    frame = pd.read_parquet(tmp_path / "a.parquet")
    frame.to_csv(tmp_path / "a.csv", index=False)
    for name in ("a.xlsx", "a.csv"):
        np.testing.assert_array_equal(load(tmp_path / name).X, expected.X)
    with pytest.raises(InputError, match="column 'stay'"):
        encode_rows(frame.assign(stay=20), expected.features, expected.schema)


def test_percent_cells_and_typed_numbers_among_text(tmp_path):
    book = openpyxl.Workbook()
    rows = [
        ["fat", "density", "ph", "grade"],
        [0.07, 1.042, "7,1", "a"],
        [0.325, "#N/A", "7,6", "b"],
    ]
    for row in rows:
        book.active.append(row)
    book.active["A2"].number_format, book.active["A3"].number_format = "0%", "#,##0.000%"
    book.save(tmp_path / "a.xlsx")
    dataset = load(tmp_path / "a.xlsx")
    np.testing.assert_array_equal(dataset.X, [[7, 1.042, 7.1], [32.5, np.nan, 7.6]])
    for fat in ([0.07, 0.325], ["7%", "32,5%"]):  # as pandas reads the cells, and as they display
        rows = pd.DataFrame({"fat": fat, "density": 1.0, "ph": 7.0})
        assert encode_rows(rows, dataset.features, dataset.schema)[0][:, 0].tolist() == [7, 32.5]


def test_percent_cells_and_far_cells_of_an_ods_file(tmp_path):
    with zipfile.ZipFile(INPUTS / "merged_label.ods") as template:
        members = {name: template.read(name) for name in template.namelist()}

    def write_ods(content):
        with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
            for name, member in (members | {"content.xml": content}).items():
                archive.writestr(name, member)
        return tmp_path / "a.ods"

    content = members["content.xml"]
    dataset = load(write_ods(content.replace(b'"float"', b'"percentage"')), "y")
    np.testing.assert_allclose(dataset.X, 100 * load(INPUTS / "merged_label.ods", "y").X)
    far_row = (
        b'<table:table-row table:number-rows-repeated="900000"><table:table-cell '
        b'table:number-columns-repeated="90" office:value-type="float" office:value="1"/>'
        b"</table:table-row></table:table>"
    )
    with pytest.raises(InputError, match="limit is 20,000,000 cells"):
        load(write_ods(content.replace(b"</table:table>", far_row)), "y")


def test_value_labels_apply_to_markers_and_to_other_files(tmp_path):
    labels = {"ward": {1: "north", 2: "south"}, "grade": {0: "well", 1: "ill", 9: "refused"}}
    main = pd.DataFrame({"ward": [1, 2, 2] * 8, "x": NOISE, "grade": [0, 1, 1, 9] * 6})
    main.to_stata(tmp_path / "a.dta", write_index=False, value_labels=labels)
    test = pd.DataFrame({"ward": [2, 7], "x": [0.5, 0.25], "grade": [1, 0]})
    test.to_stata(tmp_path / "b.dta", write_index=False, value_labels=labels)
    test.to_csv(tmp_path / "b.csv", index=False)
    for name, marker in [("b.dta", 9), ("b.dta", "refused"), ("b.csv", 9)]:
        dataset = load(tmp_path / "a.dta", test_path=tmp_path / name, missing={"grade": marker})
        assert (dataset.labels, len(dataset.y)) == (("well", "ill"), 20)
        assert dataset.features[0].categories == ("north", "south", "7")
        assert (dataset.X[-2:, 0].tolist(), dataset.y[-2:].tolist()) == ([1, 2], [1, 0])


@pytest.mark.parametrize("period", ["tc", "td", "tw", "tm", "tq", "th", "ty"])
def test_stata_dates_and_years(period, tmp_path):
    frame = pd.DataFrame(
        {"seen": pd.to_datetime(["1959-01-01", "1971-01-01", None]), "grade": [*"aba"]}
    )
    frame.to_stata(tmp_path / "a.dta", write_index=False, convert_dates={"seen": period})
    expected = [1959, 1971, np.nan] if period == "ty" else [-4018, 365, np.nan]
    np.testing.assert_array_equal(load(tmp_path / "a.dta", keep=["seen"]).X[:, 0], expected)


@pytest.mark.parametrize("encoding", ["cp1251", "mac_cyrillic", "euc_kr"])
def test_encoding_of_stata_and_spss_files(encoding, tmp_path):
    encoded = "да".encode(encoding)
    frame = pd.DataFrame({"x": NOISE, "grade": ["~" * len(encoded), "no"] * 12})
    frame.to_stata(tmp_path / "a.dta", write_index=False, version=117)
    pyreadstat.write_sav(frame, tmp_path / "a.sav")
    for path in (tmp_path / "a.dta", tmp_path / "a.sav"):
        path.write_bytes(path.read_bytes().replace(b"~" * len(encoded), encoded))
        assert load(path, encoding=encoding).labels == ("да", "no")


def read_values(path):
    columns = read_table(Source(path=path)).columns
    return {name: column.values.to_pylist() for name, column in columns.items()}


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_json_layouts_of_pandas(orient, tmp_path):
    expected = {"x": [1.5, None, 2.5], "grade": ["a", "b", "a"]}
    options = {"index": False} if orient == "table" else {}
    pd.DataFrame(expected).to_json(tmp_path / "a.json", orient=orient, **options)
    assert read_values(tmp_path / "a.json") == expected


def test_nested_json_records_have_dotted_names(tmp_path):
    records = [{"id": 2**62 + 1, "user": {"age": 30, "home": {"town": "Oslo"}}}, {"user": None}]
    (tmp_path / "a.txt").write_text("\n".join(map(json.dumps, records)))
    assert read_values(tmp_path / "a.txt") == {
        "id": [2**62 + 1, None],
        "user.age": [30, None],
        "user.home.town": ["Oslo", None],
    }


def test_a_partitioned_parquet_directory(tmp_path):
    frame = pd.DataFrame({"x": NOISE, "dose": [5, 10, 10] * 8, "grade": GRADES})
    frame.to_parquet(tmp_path / "parts", partition_cols=["dose", "grade"], index=False)
    dataset = load(tmp_path / "parts")
    rows = zip(*dataset.X.T, np.array(dataset.labels)[dataset.y], strict=True)
    assert sorted(rows) == sorted(frame.itertuples(index=False))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '[{"x": 1},\n{"x": }]', "as JSON .* line 2"),
        ("a.json", "[1, 2]", "a list of records"),
        ("a.rds", "x", "an R data file"),
        ("a.sas7bdat", "x", "a file of SAS"),
    ],
)
def test_unreadable_files_are_named_by_format(name, content, message, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        load(tmp_path / name)


def test_expansion_is_refused_while_reading(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PARSED_MB", 1)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"1,a\n" * 10**6) * 500)
    (tmp_path / "a.bz2").write_bytes(bz2.compress(b"1,a\n" * 10**5) * 50_000)
    texts = pa.DictionaryArray.from_arrays(np.zeros(10**6, np.int8), ["x" * 10**5])
    pq.write_table(pa.table({"text": texts}), tmp_path / "a.parquet", store_schema=False)
    monkeypatch.setattr(limits, "MAX_COMPRESSION_RATIO", 2)
    for name in ("a.gz", "a.bz2", "a.parquet"):  # 2, 20 and 100 GB
        with pytest.raises(InputError, match=f"{name} expands .* limit is 2 times"):
            load(tmp_path / name)


def test_a_far_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["x", "grade"])
    book.active["XFD1048576"] = " "
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="row 1,048,576 and column 16,384"):
        load(tmp_path / "a.xlsx")


def test_unpacked_data_never_has_a_name_that_a_signal_could_leave(tmp_path, monkeypatch):
    (temporary_directory := tmp_path / "temporary").mkdir()
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress((INPUTS / "clean.csv").read_bytes()))
    listings = []

    def list_directory(*_):
        listings.append(list(temporary_directory.iterdir()))

    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    monkeypatch.setattr(files.limits, "check_expansion", list_directory)
    assert len(load(tmp_path / "a.csv.gz").y) == 36
    assert listings == [[]]


def test_float32_widens_to_its_shortest_decimal():
    rng = np.random.default_rng(0)
    samples = [
        rng.integers(2**32, size=20_000, dtype=np.uint32).view(np.float32),
        rng.normal(50, 30, 20_000).round(2),
        rng.integers(2**24, size=20_000) / 2.0 ** rng.integers(30, size=20_000),
        2.0 ** np.arange(-149, 128),
        [0, np.inf, -np.inf, np.nan],
    ]
    for values in (np.asarray(sample, np.float32) for sample in samples):
        np.testing.assert_array_equal(widen_float32(values), values.astype(str).astype(float))


def test_a_truncated_stata_file_stops(tmp_path):
    path = tmp_path / "a.dta"
    pd.DataFrame({"x": np.arange(99.0), "grade": ["a", "b", "c"] * 33}).to_stata(path)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(InputError, match="cannot be read as a file of Stata"):
        load(path)
