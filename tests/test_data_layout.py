"""However a table is saved, it is read as the clean one is, or the message names the cause."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables import BODY, CLEAN, HEADER, INPUTS, ROWS, assert_same, load, save_text

from irisbench.data import limits
from irisbench.data.readers import delimited, read_table
from irisbench.errors import InputError
from irisbench.suite.source import Source


def each_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


@pytest.fixture
def save(tmp_path):
    return partial(save_text, tmp_path)


@pytest.fixture(scope="module")
def clean():
    return load(INPUTS / "clean.csv")


def test_a_clean_file(clean):
    assert (clean.name, clean.file_name, clean.labels) == (
        "clean",
        "clean.csv",
        ("low", "mid", "high"),
    )
    assert [feature.name for feature in clean.features] == ["length", "width"]
    assert clean.X.tolist() == [[float(cell) for cell in row.split(",")[:2]] for row in ROWS]
    assert clean.X.flags.f_contiguous
    assert clean.lines.tolist() == list(range(2, 38))
    assert clean.source_rows.tolist() == list(range(36))


@pytest.mark.parametrize(
    "name",
    [
        "decimal_comma.csv",
        "title_rows.csv",
        "cp1252.csv",
        "utf16.txt",
        "label_none.csv",
        "label_yes_no.csv",
        "label_markup.csv",
        "row_counter.csv",
    ],
)
def test_the_sample_inputs(name, clean):
    assert_same(load(INPUTS / name), clean)


def test_names_and_labels_keep_their_spelling():
    dataset = load(INPUTS / "cp1252.csv")
    assert [feature.name for feature in dataset.features] == ["Länge", "Größe (µm)"]
    assert dataset.labels[0] == "mäßig"


SPELLINGS = {
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", " | "),
    "spaces": lambda text: each_line(lambda line: "  " + line.replace(",", " \t "), text),
    "spaces and decimal commas": lambda text: text.replace(",", " ").replace(".", ","),
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "quoted decimal commas": lambda text: re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', text),
    "padded quotes": lambda text: each_line(
        lambda line: '"' + line.replace(",", '", "') + '"', text
    ),
    "single quotes": lambda text: each_line(
        lambda line: "'" + line.replace(",", "', '") + "'", text
    ),
    "bare CR": lambda text: text.replace("\n", "\r"),
    "CRLF and blank lines": lambda text: text.replace("\n", "\r\n\r\n"),
    "empty columns": lambda text: each_line(lambda line: f",{line},,", text),
    "rows of separators": lambda text: ",,\n" + text.replace("high\n", "high\n,,\n"),
    "some rows end in a separator": lambda text: text.replace("mid\n", "mid,\n"),
    "titles": lambda text: "Bolts, batch 7\n\n# Exported: 2024-01-31\nOperator,Kim,\n" + text,
    "notes below": lambda text: text + "\nSource: line 4, day shift\nChecked twice,,\n",
    "a row of totals": lambda text: text + "Total,170.2,\n",
    "a byte-order mark": lambda text: "\ufeff" + text,
}


@pytest.mark.parametrize("copies", [1, 20], ids=["short", "long"])
@pytest.mark.parametrize("header", [True, False], ids=["header", "no header"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_other_spellings(spelling, header, copies, save):
    text = (HEADER + "\n") * header + BODY * copies
    target = "grade" if header else "c3"
    expected = load(save(text, "plain.csv"), target)
    assert len(expected.y) == 36 * copies
    assert_same(load(save(SPELLINGS[spelling](text)), target), expected)


def test_skipped_lines_are_reported_and_counted(save):
    dataset = load(save(f"Bolts\n\n{CLEAN}\nChecked twice\n"))
    assert dataset.lines[0] == 4
    assert [note.text for note in dataset.notes if note.kind == "layout"] == [
        "Skipped 1 line above the table in table.csv.",
        "Skipped 1 line below the table in table.csv.",
    ]


def test_single_quotes(save):
    assert set(load(INPUTS / "single_quotes.csv", "c3").labels) == {"-1", "1"}
    rows = "1.5,'good, mostly'\n2.5,bad\n" * 5
    assert load(save("x,'grade'\n" + rows), "'grade'").labels == ("good, mostly", "bad")
    labels = ("'80s", "5'11'", "rock 'n' roll", "the boys'", "'a' or 'b'")
    rows = "".join(f"{n}.5,{label}\n" for n, label in enumerate(labels))
    assert load(save("x,grade\n" + rows * 2)).labels == labels


def test_rows_that_leave_off_their_last_gaps(save):
    dataset = load(INPUTS / "short_rows.csv", "y")
    assert np.isnan(dataset.X).sum(axis=0).tolist() == [0, 7]
    assert len(dataset.y) == 40
    mostly_short = "grade,a,b\n" + "p,1.5\nq,2.5\nq,3.5,7\np,4.5\n" * 200
    assert np.isnan(load(save(mostly_short)).X).sum(axis=0).tolist() == [0, 600]


@pytest.mark.parametrize(
    "text",
    [
        "grade,a,b\n" + "p,1,2\n" * 30 + "q,1\n" + "q,1,2\n",
        "grade,a,b\n" + "p,1,2\n" * 300 + "q,1\nq,1\nq,1,2\n",
        "grade,a,b\n" + "p,1,2\nq,1\nq,1,\n" * 9,
        "grade,a,b\n" + "Week 1\np,1,2\nq,1,2\n" * 9,
        "grade a b\n" + "p 1 2\nq 1\nq 1 2\n" * 9,
        "a,b,grade\n" + "1,2,0\n1,1\n3,4,1\n" * 9,
    ],
    ids=["one", "rare", "gaps are written", "headings", "spaces", "no label"],
)
def test_short_rows_that_look_like_damage(text, save):
    with pytest.raises(InputError, match="where the table has 3"):
        load(save(text))


def test_another_script_points_at_the_encoding(save):
    with pytest.raises(InputError, match="`encoding`"):
        load(INPUTS / "gbk.csv", "合格")
    assert len(load(INPUTS / "gbk.csv", "合格", encoding="gbk").y) == 20
    with pytest.raises(InputError, match="`encoding`"):
        load(save(CLEAN.replace("low", "низкий"), encoding="cp1251"))
    with pytest.raises(InputError, match="`encoding`"):
        load(save(CLEAN.replace("grade", "třída"), encoding="cp1250"), "třída")
    western = "————\n" + CLEAN.replace("low", "«päämäärä»")
    assert load(save(western, encoding="cp1252")).labels[0] == "«päämäärä»"


def test_row_names_with_no_header_cell(save, clean):
    rows = "".join(f'"bolt {n}" {row.replace(",", " ")}\n' for n, row in enumerate(ROWS))
    dataset = load(save('"length" "width" "grade"\n' + rows))
    assert_same(dataset, clean)
    assert dataset.left_out == {"c1": "an identifier"}


def test_a_header_of_numbers(save, clean):
    assert_same(load(save("400,410,grade\n" + BODY)), clean)
    assert_same(load(save("0,1,2\n" + BODY), target="2"), clean)


def test_words_alone_with_no_header(save):
    dataset = load(save("red,big,yes\nblue,small,no\nred,small,no\n" * 5), target="c3")
    assert len(dataset.y) == 15


def test_the_overrides(save, clean):
    assert_same(load(save(BODY), columns=("a", "b", "grade")), clean)
    assert_same(load(save(CLEAN), columns=("a", "b", "grade")), clean)
    assert_same(load(save(CLEAN.replace(",", "~")), separator="~"), clean)
    assert_same(load(save("1,2,grade\n" + CLEAN), header=2), clean)
    cyrillic = save(CLEAN.replace("low", "низкий"), encoding="cp1251")
    assert load(cyrillic, encoding="cp1251").labels[0] == "низкий"


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le"])
def test_an_accent_far_down_a_file(encoding, save):
    dataset = load(save(CLEAN + BODY * 1200 + "1,2,mäßig\n", encoding=encoding))
    assert dataset.labels[-1] == "mäßig"


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("", {}, "table.csv is empty"),
        (HEADER, {}, "no rows of data"),
        ("grade\nlow\nhigh\n", {}, "does not split into columns"),
        (CLEAN + "20.1,4.2\n", {}, "line 38: 2 fields, where the table has 3"),
        (CLEAN + BODY * 20 + "1,2,low,4\n" + BODY, {}, "line 758: 4 fields"),
        (CLEAN + BODY * 20 + "\n1,x,low\n" + BODY, {}, "line 759, column 'width': 'x'"),
        (CLEAN + BODY * 20 + '1,2,"a\nb"\n1,x,low\n', {}, "line 760, column 'width'"),
        (CLEAN.replace("4.69,low", '4.69,"low'), {}, "line 3: a quote"),
        ("length,grade,grade\n" + BODY, {}, "both named 'grade', which is the target"),
        ("length,width,depth,grade\n" + BODY, {}, "header has 4 names"),
        (CLEAN, {"target": "grad"}, "Did you mean 'grade'"),
        (BODY, {}, "No header was found"),
        (BODY, {"columns": ("a", "grade")}, "2 names, but table.csv has 3 columns"),
        (CLEAN, {"header": 0}, "line number from 1"),
        (CLEAN, {"header": 99}, "empty or absent"),
        (CLEAN, {"encoding": "klingon"}, "unknown encoding"),
        (CLEAN + "1,2,é\n", {"encoding": "ascii"}, "not in the encoding ascii"),
        (CLEAN, {"separator": "::"}, "one character"),
        (CLEAN, {"sheet": "one"}, "not a workbook"),
    ],
    ids=lambda value: value[-25:] if isinstance(value, str) else None,
)
def test_what_stops(text, keys, message, save):
    with pytest.raises(InputError, match=message):
        load(save(text), **keys)


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet", "a.arff"])
def test_a_file_of_noise(name, tmp_path):
    (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(3000))
    with pytest.raises(InputError, match=name):
        load(tmp_path / name)


def test_a_misspelt_path():
    with pytest.raises(InputError, match=r"Did you mean 'clean\.csv'"):
        load(INPUTS / "claen.csv")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate((limits.MAX_FILE_MB + 1) * 10**6)
    with pytest.raises(InputError, match="limit for its format"):
        load(tmp_path / "huge.csv")


def test_too_many_cells_are_refused_from_the_first_lines(save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 2000)
    with pytest.raises(InputError, match=r"has at least .* limit is 2,000 cells"):
        load(save(CLEAN + BODY * 100))


def test_a_regular_long_file_is_read_in_bulk(save, monkeypatch):
    monkeypatch.delattr(delimited, "build_grid")
    assert len(load(save("Bolts\n\n" + CLEAN + BODY * 30 + "NA,,low\n\n")).y) == 36 * 31 + 1


def test_a_wide_file_is_read_in_bulk_from_few_lines(save, monkeypatch):
    monkeypatch.delattr(delimited, "build_grid")
    values = np.random.default_rng(0).normal(size=(40, 900)).round(4)
    frame = pd.DataFrame(values).add_prefix("x").assign(grade=["01", "02"] * 20)
    dataset = load(save("Bolts\n" + frame.to_csv(index=False)))
    np.testing.assert_array_equal(dataset.X, values)
    assert dataset.labels == ("01", "02")


def test_with_no_target_every_cell_stays_as_written(save):
    table = read_table(Source(path=save("code,x\n" + "007,1.50\n" * 600)))
    assert [column.values[-1].as_py() for column in table.columns.values()] == ["007", "1.50"]


LATE_CELLS = [
    "1",
    " 2.5",
    "NA",
    " NA",
    "",
    "-0",
    "1e3",
    '"7"',
    ' "7"',
    "+4",
    "x",
    "nan",
    "inf",
    "1 234",
    "'7'",
    " 'x' ",
]


@given(
    st.lists(st.tuples(*[st.sampled_from(LATE_CELLS)] * 3), max_size=4),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_bulk_reading_agrees_with_reading_by_line(tmp_path_factory, late_rows, line_end):
    path = tmp_path_factory.getbasetemp() / "long.csv"
    text = (
        "Bolts\n\n" + CLEAN + BODY * 15 + "".join(",".join(row) + "\n" for row in late_rows) + BODY
    )
    path.write_bytes(text.replace("\n", line_end).encode())

    def outcome():
        try:
            dataset = load(path, missing=("NA",))
        except InputError as error:
            return error.messages
        return pd.DataFrame(dataset.X).to_csv(), dataset.labels, dataset.lines.tolist()

    in_bulk = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "read_bulk", lambda *_: None)
        assert outcome() == in_bulk
