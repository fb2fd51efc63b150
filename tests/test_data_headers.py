"""Headers of several rows, and the honest rows that look a little like one."""

from functools import partial

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tables import BODY, CLEAN, HEADER, INPUTS, ROWS, assert_same, load, save_text

from irisbench.data.readers import read_table
from irisbench.errors import InputError
from irisbench.suite.source import Source

ANSWERS = "Yes,North,car\nNo,South,bus\nYes,South,car\nNo,North,bus\n" * 5


@pytest.fixture
def save(tmp_path):
    return partial(save_text, tmp_path)


def names(dataset):
    return [feature.name for feature in dataset.features]


@pytest.mark.parametrize(
    ("name", "target", "rows"),
    [
        ("survey_second_header.csv", "Do you own a car?", 40),
        ("orange_categories.tab", "saved", 40),
        ("orange_numbers.tab", "kind", 30),
    ],
)
def test_the_sample_headers(name, target, rows):
    dataset = load(INPUTS / name, target)
    assert (len(dataset.y), len(dataset.labels)) == (rows, 2)
    assert len(read_table(Source(path=INPUTS / name)).lines) == rows


@pytest.mark.parametrize("copies", [1, 20], ids=["short", "long"])
@pytest.mark.parametrize(
    "rows",
    [
        "mm,mm,",
        "[mm],(1/s),-",
        ",%,",
        "mm,mm",
        "(1-50),g/dL,",
        "Length of the bolt,Width of the head,What the inspector said\nmm,mm,\nfloat,float,str",
        '1. How long?,2. How wide?,3. Grade\n"{""ImportId"":""QID1""}",,"{""ImportId"":""QID3""}"',
        "c,continuous,low mid high\n,,class",
        "c,c,d\nold,,class",
        HEADER,
    ],
)
def test_further_rows_of_a_header(rows, copies, save):
    dataset = load(save(f"Bolts\n{HEADER}\n{rows}\n{BODY * copies}"), groups=False)
    assert_same(dataset, load(save(f"{HEADER}\n{BODY * copies}", "plain.csv"), groups=False))
    assert names(dataset) == ["length", "width"]
    count = rows.count("\n") + 1
    assert any(note.text.startswith(f"Read {count} line") for note in dataset.notes)


def test_a_list_of_lines_settles_the_header(save):
    text = f"Bolts\n{HEADER}\n1,1,low\n{BODY}"
    assert len(load(save(text), header=(2, 3)).y) == 36
    survey = save(f"a,b,grade\nResponse,Response,Response\n{ANSWERS}")
    assert [len(load(survey, header=header).y) for header in (1, (1,))] == [20, 21]


def test_a_survey_with_boxes_to_tick(save):
    text = "Which do you use?,,,Happy?\nBus,Bike,Other (please specify),Response\n"
    dataset = load(save(text + "Bus,,,yes\n,Bike,,no\nBus,Bike,van,no\n" * 8), "Happy?")
    assert dataset.labels == ("yes", "no")
    assert names(dataset)[:2] == ["Which do you use?", "Which do you use? Bike"]


def test_a_survey_with_a_column_added_by_hand(save):
    rows = ["Response,Response,Response", *ANSWERS.splitlines()]
    text = "a,b,grade,wave\n" + "".join(f"{row},1\n" for row in rows)
    assert load(save(text)).labels == ("car", "bus")


@pytest.mark.parametrize(
    ("header", "copies"),
    [
        ("Q1,Q2,grade\nDo you cycle to work,Region,Your main way to travel", 1),
        ("Q1,Q2,Q3,Q4,Q5,grade\nCycles,Region,Transport,Walks,Birthplace,Wish", 2),
    ],
)
def test_descriptions_over_categories(header, copies, save):
    rows = [",".join([row] * copies) for row in ANSWERS.splitlines()]
    assert load(save("\n".join([header, *rows]))).labels == ("car", "bus")


def test_a_survey_that_pandas_saved_again(save):
    rows = ["Response,Response,Response", *ANSWERS.splitlines()]
    text = ",a,b,grade\n" + "".join(f"{n},{row}\n" for n, row in enumerate(rows))
    assert load(save(text)).labels == ("car", "bus")


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n,,rare\n{BODY}",
        f"{HEADER}\nNA,?,rare\n{BODY}",
        f"{HEADER}\n<0.1,unknown,rare\n{BODY}",
        f"{HEADER}\n-,n.d.,rare\n{BODY}",
        f"{HEADER}\nbroken,4.5,rare\n{BODY}",
        f"{HEADER}\nbroken,broken,low\n{BODY}",
        "x,grade\nbroken,a\n" + "1.5,a\n" * 300 + "2.5,b\n" * 300,
        f"a,b,grade\nMaybe,East,tram\n{ANSWERS}",
        f"a,b,grade\nnot sure,far to the east,on foot\n{ANSWERS}",
        f"a,b,grade\nrather not say,rather not say,rather not say\n{ANSWERS}",
        f"a,b,grade\nOther,Other,Other\n{ANSWERS}",
        f"a,b,grade\nWho knows?,East,car\n{ANSWERS}",
        "dose,grade\nlow,Response\nhigh,None\n" + "low,None\nhigh,Response\n" * 5,
        "cap,stem,grade\nc,d,s\nc,m,i\n" + "c,d,i\nx,m,s\n" * 5,
        "cap,stem,grade\nc,d,s\n\n" + "c,d,t\n\nx,m,s\n\n" * 5,
        "town,job,grade\nNew York,bus driver,very good\n\n" + "Rome,cook,bad\n\n" * 5,
        "text,grade\nIs it far?,rare\n" + "".join(f"Trip {'x' * n},a\n" for n in range(9)),
    ],
    ids=lambda text: text.splitlines()[1],
)
def test_an_odd_first_row_is_still_data(text, save):
    assert read_table(Source(path=save(text), target="grade")).lines[0] == 2


@given(
    st.lists(st.sampled_from(["1.5", "", "NA", "c", "d", "mm", "Response"]), min_size=3, max_size=3)
)
def test_a_row_that_comes_again_is_data(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "again.csv"
    row = ",".join([*cells[:2], cells[2] or "low"])
    path.write_text("\n".join([HEADER, row, *ROWS[:9], row, *ROWS[9:]]))
    assert len(read_table(Source(path=path, target="grade")).lines) == 38


def test_orange_s_types_and_flags(save):
    names_ = "length\twidth\tgrade\tcode\tnote\tcopy\n"
    body = "".join(
        f"{row},{n % 3},n{n % 2},{n % 5}\n".replace(",", "\t") for n, row in enumerate(ROWS * 20)
    )
    three_rows = save(names_ + "c\tc\td\td\ts\tc\n\t\tclass\t\tmeta\tignore\n" + body, "a.tab")
    one_row = save("C#length\twidth\tcD#grade\tD#code\tmS#note\ti#copy\n" + body, "b.tab")
    for path in (three_rows, one_row):
        table = read_table(Source(path=path))
        assert list(table.columns) == names_.split()
        assert table.target == "grade"
        dataset = load(path, groups=False)
        assert dataset.left_out == {"note": "marked as meta", "copy": "marked as ignored"}
        assert dataset.features[2].categories == ("0", "1", "2")
        assert "copy" in names(load(path, keep=("copy",)))
    assert load(one_row, "cD#grade").target == "grade"


@pytest.mark.parametrize("header", ["C#4,D#4,grade", "C# years,c#dev,grade", "S#,ID#2,grade"])
def test_a_sharp_in_a_name_is_no_flag(header, save):
    assert names(load(save(f"{header}\n{BODY}"))) == header.split(",")[:2]


def test_repeated_names_are_numbered(save):
    dataset = load(INPUTS / "repeated_names.xlsx", "state")
    assert (len(dataset.y), names(dataset)) == (30, ["AC", "FM", "AC.1", "FM.1"])
    assert "state" in read_table(Source(path=INPUTS / "repeated_names.xlsx")).columns
    table = read_table(Source(path=save("a,a,a.1,grade\n1,2,3,x\n4,5,6,y\n")))
    assert list(table.columns) == ["a", "a.2", "a.1", "grade"]
    assert names(load(save("length,grade,grade\n" + BODY), "grade.1")) == ["length", "grade"]
    doubled = save("".join(f"{row},{row.split(',')[2]}\n" for row in CLEAN.splitlines()))
    with pytest.raises(InputError, match=r"ignore: \[grade\.1\]"):
        load(doubled)
    assert names(load(doubled, ignore=("grade.1",))) == ["length", "width"]


@pytest.mark.parametrize("name", ["merged_feature.xlsx", "merged_label.xlsx", "merged_label.ods"])
def test_a_merged_cell_fills_its_range(name):
    dataset = load(INPUTS / name, "y")
    assert dataset.X.shape == (40, 2)
    assert not np.isnan(dataset.X).any()


def test_a_sheet_laid_out_with_merged_cells(tmp_path):
    book = openpyxl.Workbook()
    rows = [[], [None, "Bolts of May"], [None, "Head", None, "grade"], [None, "length", "width"]]
    rows += [[None, *map(float, row.split(",")[:2]), row.split(",")[2]] for row in ROWS]
    rows += [[None, "Checked twice"]]
    for row in rows:
        book.active.append(row)
    # The grade spans two columns all the way down, which must not make a copy of it.
    wide = [f"D{line}:E{line}" for line in range(5, 41)]
    for cells in ["B2:E2", "B3:C3", "D3:E4", "B41:E41", *wide]:
        book.active.merge_cells(cells)
    book.active["F1"] = "v2"
    book.save(tmp_path / "a.xlsx")
    dataset = load(tmp_path / "a.xlsx")
    assert_same(dataset, load(INPUTS / "clean.csv"))
    assert names(dataset) == ["length", "width"]


def test_a_name_that_spans_columns_is_completed_from_below(save):
    dataset = load(save(f"Head,Head,grade\nlength,width,\n{BODY}"))
    assert names(dataset) == ["Head length", "Head width"]
