"""ARFF, KEEL, LIBSVM, Stata, SPSS and compressed files, as their programs write them."""

import bz2
import gzip
import lzma
import zipfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tables import CLEAN, INPUTS, assert_same, load, save_text

from irisbench.data import limits
from irisbench.data.readers import get_file_stem, read_table
from irisbench.errors import InputError
from irisbench.suite.source import Source

ARFF = "@relation r\n@attribute a numeric\n@attribute y {p,q}\n@data\n1.5,p\n"


@pytest.fixture
def save(tmp_path):
    return partial(save_text, tmp_path)


def cells(path, **keys):
    table = read_table(Source(path=path, **keys))
    return {name: column.values.to_pylist() for name, column in table.columns.items()}


@pytest.mark.parametrize(
    ("name", "target", "rows", "features"),
    [
        ("libsvm_dense.txt", "c1", 40, ["c2", "c3", "c4"]),
        ("libsvm_sparse.txt", "c1", 30, ["c2", "c3", "c4", "c5"]),
        ("keel.dat", "Class", 30, ["A", "B", "C"]),
        ("spaced_name.arff", "y", 20, ["a", "birth date"]),
        ("declared_date.arff", "y", 20, ["a"]),
        ("tabs.arff", "y", 20, ["a", "b"]),
        ("comments.arff", "y", 20, ["a", "b"]),
        ("trailing_comma.arff", "class", 20, ["a"]),
        ("single_quotes.csv", "c3", 30, ["c1", "c2"]),
    ],
)
def test_the_samples_of_numbers(name, target, rows, features):
    dataset = load(INPUTS / name, target)
    assert len(dataset.y) == rows
    assert [each.name for each in dataset.features if each.categories is None] == features
    assert len(dataset.labels) == 2
    assert not np.isnan(dataset.X).any()


def test_arff_under_another_name():
    dataset = load(INPUTS / "arff_other_name.train", "class")
    assert len(dataset.y) == 30
    assert all(feature.categories for feature in dataset.features)


def test_arff_as_weka_reads_it(save):
    text = """Prose that was never marked as a comment
    @RELATION two words % of a name
    @attribute 'it\\'s a' {'x, y' , "z z", 5%} % three values
    @attribute\tb\tREAL
    @attribute c{u v}
    @DATA
    'x, y',1,u% a note
    "z z"\t2\tv
    5%,,3,\tv ,
    ?,?,? %
    {1 7, 2 v}
    {}
    """
    assert cells(save(text, "a.txt")) == {
        "it's a": ["x, y", "z z", "5%", None, "x, y", "x, y"],
        "b": [1, 2, 3, None, 7, 0],
        "c": ["u", "v", "v", None, "v", "u"],
    }


def test_an_attribute_that_lists_no_values(save):
    assert cells(save(ARFF.replace("{p,q}", "{ }"))) == {"a": [1.5], "y": ["p"]}


def test_a_declared_date_is_read_by_its_pattern():
    dataset = load(INPUTS / "declared_date.arff", "y", keep=("b",))
    assert dataset.X[0, 1] == (np.datetime64("2000-02-03") - np.datetime64("1970-01-01")).astype(
        int
    )


def test_keel_s_own_ways(save):
    text = """@relation k
    @attribute Age integer[1,90]
    @attribute Risk {very low, high}
    @attribute Batch real [0.0, 1.0]
    @attribute Class{yes, no}
    @inputs Age, Risk
    @output Class
    @data
    31, very low, 0.5, yes
    <null>, high, 0.1, no
    """
    path = save(text, "k.dat")
    assert cells(path)["Age"] == [31, None]
    assert read_table(Source(path=path)).target == "Class"
    dataset = load(path, "Class")
    assert dataset.features[1].categories == ("very low", "high")
    assert list(dataset.left_out) == ["Batch"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARFF + "2,q,{0.5}\n", "line 6, .* The rows have weights"),
        (ARFF + "{0 2, 1 q}, {3}\n", "line 6, .* The rows have weights"),
        (ARFF + "2,r\n", "line 6, .* 'r' is not one of"),
        (ARFF + "2,q,3\n", "line 6, .* each of the 2 attributes"),
        (ARFF.replace("numeric", "relational"), "line 2, "),
        (ARFF.replace("@data", ""), "no @data"),
        ("1 1:2.5\n1,2 1:3.5\n", "line 2, cannot be read as LIBSVM. A row is one number"),
        ("# notes\n1 1:2.5\n0 3:1 2:1\n", "line 3, .* ascending order"),
        ("1 1:2.5\n0 900000000:1\n", "the limit is 100,000"),
    ],
    ids=lambda text: text[-12:],
)
def test_what_stops(text, message, save):
    with pytest.raises(InputError, match=message):
        cells(save(text, "a.txt"))


def test_libsvm_s_comments_queries_and_empty_rows(save):
    path = save("\ufeff# made in May\r\n+1 qid:7 0:4 2:1e-1 # first\r\n\r\n-1 qid:8\r\n")
    assert cells(path) == {"c1": [1, -1], "c0": [4, 0], "c2": [0, 0], "c3": [0.1, 0], "qid": [7, 8]}
    assert load(path, "c1").left_out == {"qid": "a query id"}


@pytest.mark.parametrize("test_rows", ["1 1:7\n0 1:8\n", "1 1:7 9:1\n0 1:8\n"])
def test_a_libsvm_test_file_of_another_width(test_rows, save):
    main = save("1 0:0.5 2:1.5\n0 1:2.5\n", "train")
    dataset = load(main, "c1", test_path=save(test_rows, "test"))
    assert dataset.X.tolist() == [[0.5, 0, 1.5], [0, 2.5, 0], [0, 7, 0], [0, 8, 0]]


@pytest.mark.parametrize(
    "text",
    [
        "1 8:30 17:45\n0 9:05 16:00\n",
        "1 2\n0 3\n",
        "y,mix\n1,pure\n0,water 1:100\n",
        "y,odds\n1,2:1\n0,5:2\n",
        "y odds\n1 2:1\n0 5:2\n",
    ],
)
def test_other_text_is_not_libsvm(text, save):
    assert read_table(Source(path=save(text + text.split("\n", 1)[1] * 9))).separator


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(("suffix", "codec"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed_text(suffix, codec, tmp_path):
    path = tmp_path / f"a.csv.{suffix}"
    packed = codec.compress(CLEAN.encode("utf-16"))
    path.write_bytes(packed)
    assert_same(load(path), load(INPUTS / "clean.csv"))
    for damaged in (packed[:-30], CLEAN.encode(), packed[:20] + bytes(40) + packed[60:]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=f"a.csv.{suffix} cannot be unpacked"):
            load(path)


def test_a_zip_of_one_file(tmp_path):
    clutter = {"d/": "", "__MACOSX/d/._a.xlsx": "x", "d/.DS_Store": "x"}
    workbook = INPUTS / "merged_label.xlsx"
    path = zipped(tmp_path / "a.zip", {**clutter, "d/a.xlsx": workbook.read_bytes()})
    assert cells(path) == cells(workbook)
    with pytest.raises(InputError, match=r"several files: a\.csv, b\.csv"):
        load(zipped(path, {"a.csv": CLEAN, "b.csv": CLEAN}))
    with pytest.raises(InputError, match=r"a\.zip is empty"):
        load(zipped(path, {"a.csv": ""}))


def test_the_limits_hold_for_what_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_MB", 10)
    monkeypatch.setattr(limits, "MAX_PARSED_MB", 1)
    monkeypatch.setattr(limits, "MAX_COMPRESSION_RATIO", 10_000)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"1,a\n" * 3_000_000, 1))
    (tmp_path / "b.gz").write_bytes(gzip.compress((ARFF + "1,p\n" * 300_000).encode(), 1))
    zipped(tmp_path / "c.zip", {"c.csv": "1,a\n" * 3_000_000})
    for name, limit in {"a.gz": 10, "b.gz": 1, "c.zip": 10}.items():
        with pytest.raises(InputError, match=f"{name} holds more than {limit} MB"):
            load(tmp_path / name)


def test_a_file_s_stem():
    names = ["tables/a.tsv.gz", "a.csv", "a.ZIP", "a"]
    assert {get_file_stem(Path(name)) for name in names} == {"a"}


CODED = pd.DataFrame(
    {
        "age": [31.5, 99, np.nan, 44],
        "town": [1, 2, 3, 1],
        "seen": pd.date_range("2024-01-01", periods=4),
        "grade": [1, 2, np.nan, 2],
    }
)
LABELS = {
    "age": {99: "refused"},
    "town": {1: "Oslo", 2: "other", 3: "other"},
    "grade": {1: "ill", 2: "well"},
}


@pytest.mark.parametrize("name", ["a.dta", "a.sav"])
def test_value_labels(name, tmp_path):
    if name == "a.dta":
        CODED.to_stata(tmp_path / name, write_index=False, value_labels=LABELS)
    else:
        pyreadstat = pytest.importorskip("pyreadstat")
        pyreadstat.write_sav(CODED, tmp_path / name, variable_value_labels=LABELS)
    dataset = load(tmp_path / name)
    assert dataset.labels == ("ill", "well")
    assert dataset.X[:, 0].tolist() == [31.5, 99, 44]
    assert dataset.features[1].categories == ("Oslo", "other")
    assert dataset.left_out == {"seen": "a date or time"}
    assert any("99 is 'refused'" in note.text for note in dataset.notes)

    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:300])
    with pytest.raises(InputError, match=f"{name} cannot be read as a file of"):
        load(tmp_path / name)
