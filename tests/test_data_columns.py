"""Which columns are numbers, categories or no features, and what is said about them."""

from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from irisbench.data.load import load_dataset
from irisbench.data.roles import SplitPlan
from irisbench.errors import InputError
from irisbench.suite.source import Source

INPUTS = Path(__file__).parent / "inputs"
ROWS = 60
NOISE = np.random.default_rng(0).normal(size=ROWS).round(3)
SHUFFLED = np.random.default_rng(1).permutation(ROWS)


def repeat(*values):
    return list(islice(cycle(values), ROWS))


def table(**columns):
    return pd.DataFrame({"x": NOISE, "grade": ["low"] * 30 + ["high"] * 30} | columns)


def load(frame, order_by=(), **keys):
    return load_dataset(Source(data=frame, target="grade", **keys), SplitPlan(tuple(order_by)))


def load_input(name, **keys):
    return load_dataset(Source(path=INPUTS / name, target="grade", **keys))


def notes(dataset):
    return {note.kind: note.text for note in dataset.notes}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "-2", "1e3"], [1234.5, -2, 1000]),
        (["1.234,5", "-2", "0,25"], [1234.5, -2, 0.25]),
        (["1\u00a0234,5", "\u22122", "\uff13"], [1234.5, -2, 3]),
        (["$1,200.50", "($3.00)", "-$4"], [1200.5, -3, -4]),
        (["12 kg", "7.5kg", "3 kg"], [12, 7.5, 3]),
        (["45%", "?"], [45, np.nan]),
        (["5-", " 6 ", "N/A", ""], [-5, 6, np.nan, np.nan]),
    ],
)
def test_numbers_as_people_write_them(cells, values):
    dataset = load(table(v=repeat(*cells)))
    assert dataset.features[1].categories is None
    np.testing.assert_array_equal(dataset.X[:, 1], repeat(*values))


def test_a_mark_that_could_be_either():
    frame = table(v=repeat("1,234", "987"))
    with pytest.raises(InputError, match="row 1, column 'v': '1,234' may have a decimal mark"):
        load(frame)
    assert load(frame, decimal=".").X[0, 1] == 1234
    assert load(frame, decimal=",").X[0, 1] == 1.234
    assert load(frame.assign(w=repeat("0,5", "2"))).X[0, 1] == 1.234


def test_a_number_as_the_marker_of_a_gap():
    dataset = load(table(v=repeat("-999.0", "2", "-999")), missing=("-999",))
    np.testing.assert_array_equal(dataset.X[:3, 1], [np.nan, 2, np.nan])


@pytest.mark.parametrize(
    "cells",
    [
        [*repeat("0", "1")[:-1], "yes"],
        [*NOISE[:50].astype(str), *["-"] * 10],
        [*NOISE[:20].astype(str), *["unknown"] * 40],
        [*(f"{n} kg" for n in SHUFFLED[1:]), "300 g"],
    ],
)
def test_stray_words_never_make_categories(cells):
    with pytest.raises(InputError, match=r"column 'v': '.*' is not a number"):
        load(table(v=cells))


def test_every_faulty_column_is_named_at_once():
    with pytest.raises(InputError) as caught:
        load(table(v=[*NOISE[1:], "x"], w=[*NOISE[1:], np.inf]))
    assert [message.split("'")[1] for message in caught.value.messages] == ["v", "w"]


@pytest.mark.parametrize(
    "levels",
    [("2", "4", "more"), ("4G", "5G", "none"), (*(f"{n}th" for n in range(4, 13)), "college")],
)
def test_levels_that_start_with_digits(levels):
    assert load(table(v=repeat(*levels))).features[1].categories == tuple(dict.fromkeys(levels))


def test_missing_is_a_category():
    dataset = load(table(v=repeat("b ", None, "None", "?", "b")))
    assert dataset.features[1].categories == ("b", None, "None")
    assert dataset.X[:5, 1].tolist() == [0, 1, 2, 1, 0]
    assert notes(dataset)["missing"] == "24 missing values: v (24)."


def test_numbers_named_as_categorical():
    assert load(table(v=repeat("01", "1")), categorical=("v",)).features[1].categories == (
        "01",
        "1",
    )


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("n", np.arange(ROWS) + 101, "a row counter"),
        ("n", SHUFFLED, "a row counter"),
        ("n", np.delete(np.arange(ROWS + 4), [3, 9, 20, 41]), "a row counter"),
        ("PassengerId", SHUFFLED * 7, "an identifier"),
        ("Unnamed: 0", list(range(30)) * 2, "an unnamed index"),
        ("Unnamed: 5", ["see note", *[None] * (ROWS - 1)], "unnamed and mostly empty"),
        ("X", np.cumsum(SHUFFLED % 3 + 1), "an unnamed index"),
        ("...1", np.cumsum(SHUFFLED % 3 + 1), "an unnamed index"),
        ("X", SHUFFLED * 3, None),
        ("respondentid", SHUFFLED * 3, "an identifier"),
        ("Subject", SHUFFLED * 3, "an identifier"),
        ("visit", repeat(20240131, 20231201), "a date or time"),
        ("price", repeat(20240131, 20235000), None),
        ("who", [f"P{n}" for n in SHUFFLED], "an identifier"),
        ("remark", [f"bolt {n} was checked by hand" for n in SHUFFLED], "free text"),
        ("when", repeat("31/01/2024", "01/02/2024"), "a date or time"),
        ("when", repeat("3 Jan 2024", "Feb 4, 2024"), "a date or time"),
        ("when", pd.date_range("2024-01-01", periods=ROWS, tz="Europe/Oslo"), "a date or time"),
        ("start_date", repeat(45000, 45100), "a date or time"),
        ("v", [None] * ROWS, "empty"),
        ("v", repeat([1], [2, 3]), "neither numbers nor text"),
        ("year", np.sort(repeat(2007, 2008, 2009)), None),
        ("year", np.arange(ROWS) + 1960, None),
        ("dose", np.arange(ROWS) * 5, None),
        ("body mass index", NOISE, None),
        ("number of visits", SHUFFLED * 3, None),
        ("acid", SHUFFLED * 3, None),
        ("site_id", repeat(1, 2, 3), None),
    ],
)
def test_what_is_left_out(name, cells, reason):
    dataset = load(table(**{name: cells}))
    assert list(dataset.left_out.values()) == [reason] * bool(reason)
    assert len(dataset.features) == dataset.X.shape[1] == 2 - bool(reason)
    assert reason is None or any(reason in note.text for note in dataset.notes)


def test_keep_and_ignore():
    frame = table(id=np.arange(ROWS), when=repeat("1970-01-03", "1970-02-01 12:00"))
    dataset = load(frame, keep=("id", "when"), ignore=("x",))
    assert dataset.X[:2].tolist() == [[0, 2], [1, 31.5]]
    assert dataset.left_out == {"x": "ignored"}


def test_long_columns_of_names_and_too_many_categories():
    frame = pd.DataFrame(
        {"who": [f"P{n}" for n in range(60_000)], "x": 1.5, "grade": [0, 1] * 30_000}
    )
    assert load(frame).left_out == {"who": "an identifier"}
    with pytest.raises(InputError, match="60,000 categories, and the limit is 20,000"):
        load(frame, keep=("who",))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"ignore": ("z",)}, "unknown column 'z'"),
        ({"keep": ("grade",)}, "'grade' is the target"),
        ({"keep": ("x",), "ignore": ("x",)}, "both `keep` and `ignore`"),
        ({"ignore": ("x",)}, "no column to use as a feature"),
    ],
)
def test_keys_that_cannot_hold(keys, message):
    with pytest.raises(InputError, match=message):
        load(table(), **keys)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("stray_text.csv", "line 10, column 'length': '2O.4'"),
        ("infinite.csv", "line 10, column 'width': 'inf'"),
        ("extra_field.csv", "line 22"),
        ("label_na.csv", r"'NA' \(12 rows\) may be a class"),
    ],
)
def test_sample_inputs_that_stop(name, message):
    with pytest.raises(InputError, match=message):
        load_input(name)


def test_the_keys_that_settle_labels():
    merged = load_input("label_case.csv")
    assert merged.labels == ("low", "mid", "high")
    assert "read 'Low' as 'low'" in notes(merged)["spelling"]
    assert len(load_input("label_case.csv", letter_case="keep").labels) == 4
    assert load_input("label_na.csv", missing=()).labels == ("EU", "NA", "APAC")
    kept = load_input("label_na.csv", missing=("NA",))
    assert kept.source_rows.tolist() == [*range(12), *range(24, 36)]
    assert notes(kept)["unlabelled"] == "Left out 12 rows with no label."


def test_labels_are_text():
    assert load(table(grade=repeat("01", "1", "None"))).labels == ("01", "1", "None")
    assert load(table(grade=repeat(1.0, np.nan, 2.5))).labels == ("1", "2.5")
    assert load(table(grade=repeat(True, False))).labels == ("True", "False")


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (NOISE, "looks continuous"),
        (SHUFFLED * 1000, "looks continuous"),
        ([f"P{n}" for n in SHUFFLED], "looks like an identifier"),
        (repeat("a"), "only one class"),
        (repeat(None), "no row has a label"),
    ],
)
def test_targets_that_are_not_classes(labels, message):
    with pytest.raises(InputError, match=message) as caught:
        load(table(grade=labels))
    assert caught.value.key == "target"


def test_notes_on_what_stays_in():
    frame = table(same=7, cost=np.r_[NOISE[:30], NOISE[30:] + 50], store_id=SHUFFLED // 4)
    dataset = load(pd.concat([frame, frame[:2]]))
    found = notes(dataset)
    assert len(dataset.features) == 4
    assert found["classes"] == "2 classes: low (32), high (30)."
    assert found["constant"].endswith(": same.")
    assert found["repeated"].startswith("2 repeated rows")
    assert "after the outcome: 'cost'" in found["suspects"]
    assert notes(load(table())).keys() == {"classes", "positive"}


def test_groups():
    dataset = load(table(who=repeat("b", "a", "b")), groups="who")
    assert dataset.groups[:3].tolist() == [0, 1, 0]
    assert dataset.left_out == {"who": "the groups"}
    with pytest.raises(InputError, match="row 2, column 'who'"):
        load(table(who=repeat("b", None)), groups="who")


@pytest.mark.parametrize(
    "times",
    [
        (10, 9, 10, 30.5),
        ("2024-02-01", "2024-01-31T23:00", "2024-02-01", "2024/12/01"),
        ("01/02/2024", "31/01/2024", "1/2/2024", "01/12/2024"),
        ("02/01/2024", "1/31/2024", "2/1/2024", "12/01/2024"),
        ("01.02.2024", "02.01.2024", "01.02.2024", "01.12.2024"),
        ("1 Feb 2024", "31 Jan 2024", "Feb 1, 2024", "1-Dec-24"),
        ("10:00", "9:30", "10:00:00", "1:00 pm"),
    ],
)
def test_order(times):
    frame = table(when=repeat(*times))
    dataset = load(frame, order_by=["when"])
    assert np.unique(dataset.orders["when"][:4], return_inverse=True)[1].tolist() == [1, 0, 1, 2]
    assert dataset.features == load(frame).features


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (("01/02/2024", "03/02/2024"), "the day or the month may be first"),
        (("13/02/2024", "02/13/2024"), "other rows have the day first"),
        (("2024-02-01", "2024-02-31"), "row 2, .* is not a date"),
        (("2024-02-01", None), "row 2, .* is missing"),
        (("early", "late"), "neither a number nor a date"),
    ],
)
def test_order_in_doubt(times, message):
    with pytest.raises(InputError, match=message):
        load(table(when=repeat(*times)), order_by=["when"])


def test_a_test_file_adds_rows_and_decides_nothing(tmp_path):
    test = tmp_path / "test.csv"
    test.write_text("grade;colour;x\nhigh;pink;1,5\n;red;2\nnew;red;\n")
    dataset = load(table(id=np.arange(ROWS), colour=repeat("red", "blue")), test_path=test)
    assert dataset.left_out == {"id": "a row counter"}
    assert dataset.features[1].categories == ("red", "blue", "pink")
    np.testing.assert_array_equal(dataset.X[ROWS:], [[1.5, 2], [np.nan, 0]])
    assert dataset.labels == ("low", "high", "new")
    assert dataset.source_rows[dataset.in_test_file].tolist() == [ROWS, ROWS + 2]


def test_a_test_file_must_fit(tmp_path):
    test = tmp_path / "test.csv"
    test.write_text("0.5,low\n0.7,high\n")
    assert load(table(), test_path=test).X[ROWS:, 0].tolist() == [0.5, 0.7]
    test.write_text("x,grade\nbig,low\nsmall,high\n")
    with pytest.raises(InputError, match=r"test\.csv, line 2, column 'x': 'big' is not a number"):
        load(table(), test_path=test)
    test.write_text("z,grade\n1,low\n2,high\n")
    with pytest.raises(InputError, match=r"test\.csv lacks the column 'x'") as caught:
        load(table(), test_path=test)
    assert caught.value.key == "test_path"
