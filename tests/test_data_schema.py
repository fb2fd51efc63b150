"""Inference of the schema from the main file, and conversion of other files through it."""

import csv
import shlex
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tables import INPUTS, load, save_text

import irisbench
from irisbench.data.load import load_dataset
from irisbench.data.new_rows import encode_rows, read_new_table
from irisbench.data.roles import SplitPlan
from irisbench.data.schema import ColumnKind
from irisbench.errors import InputError
from irisbench.predict import predict_file
from irisbench.starter import write_suite
from irisbench.suite.source import Source

ROW_COUNT = 60
NOISE = np.random.default_rng(0).normal(size=ROW_COUNT).round(2)
AMOUNTS = np.random.default_rng(1).integers(10_000, 99_000, ROW_COUNT)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def build_frame(**columns):
    columns = {
        name: np.resize(np.array(values, object), ROW_COUNT) for name, values in columns.items()
    }
    return pd.DataFrame({**columns, "x": NOISE, "grade": ["low", "high"] * 30})


def load_column(values, order_by=(), **keys):
    source = Source(
        data=build_frame(v=values), target="grade", groups=False, repeated_rows="keep", **keys
    )
    return load_dataset(source, SplitPlan(order_by))


def get_note(dataset, kind):
    return next(note.text for note in dataset.notes if note.kind == kind)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["$81,091 ", "$6,328"], [81_091, 6_328]),
        (["81,091 €", "987 €"], [81_091, 987]),
        (["R$ 1.234,50", "0", "7"], [1_234.5, 0, 7]),
        (["₹1,23,456", "₹500"], [123_456, 500]),
        (["1 year", "2 years", "10 Years"], [1, 2, 10]),
        (["987", *(f"{amount:,}" for amount in AMOUNTS[1:])], [987, AMOUNTS[1]]),
    ],
)
def test_unambiguous_numbers_need_no_key(texts, expected):
    assert load_column(texts, keep=["v"]).X[: len(expected), 0].tolist() == expected


@pytest.mark.parametrize(
    "levels",
    [
        ["< 1 year", "1 year", *(f"{count} years" for count in range(2, 10)), "10+ years"],
        ["0", "1", "2", "3+"],
        ["96063", "89903", "24376-1234"],
        ["101", "102", "207a", "207b"],
        ["3.1.12", "2.1.14", "1.2.10"],
        ["10-26-26", "10-10-10", "12-12-17"],
        ["1:10", "1:20", "1:40"],
        ["4200000000000000001", "4200000000000000002"],
        ["EU", "NA", None],
        ["none", "some", "0.5", *map(str, range(9))],
        ["A", *map(str, range(2, 11)), "J", "Q", "K"],
        [f"8/{day}" for day in range(1, 30)],
        [f"{month}/{year}" for year in (86, 87) for month in range(1, 13)],
        [
            "145",
            "155",
            *(f"{width}/{ratio}" for width in range(165, 215, 10) for ratio in (60, 65, 70)),
        ],
    ],
    ids=lambda levels: levels[0],
)
def test_levels_and_codes_are_categories(levels):
    assert load_column(levels).features[0].categories == tuple(levels)


def test_a_rare_word_among_few_numbers_is_a_level_and_a_typo_stops():
    counts = ["3", "4", "6", "8"] * 15
    dataset = load_column(["rotary", *counts])
    assert dataset.features[0].categories == ("rotary", "3", "4", "6", "8")
    assert "such as 'rotary'" in get_note(dataset, "mixed")
    for values in (["4o", *counts], ["l", *counts], ["-", *counts], ["true", *["0", "1"] * 30]):
        with pytest.raises(InputError, match="is not a number"):
            load_column(values)


def test_a_dot_is_missing_among_numbers_only():
    dataset = load_column([".", "1", "2.5", ".a"])
    np.testing.assert_array_equal(dataset.X[:4, 0], [np.nan, 1, 2.5, np.nan])
    rows = build_frame(v=[".", "1", "2.5", None])
    np.testing.assert_array_equal(encode_rows(rows, dataset.features, dataset.schema)[0], dataset.X)
    assert load_column([".", "!", "a"]).features[0].categories == (".", "!", "a")


def test_a_paragraph_with_as_many_commas_as_a_row_is_one_cell():
    frame = build_frame(v=["Summary\nnames, dates, codes\nend", "none"])
    frame.to_csv("a.csv", index=False)
    assert len(load_dataset(Source(path="a.csv", target="grade", repeated_rows="keep")).y) == 60


def test_na_is_missing_among_words_or_when_listed():
    assert load_column(["Europe", "NA", None]).features[0].categories == ("Europe", None)
    assert load_column(["EU", "NA", None], missing=["NA"]).features[0].categories == ("EU", None)


def test_a_pair_of_numbers_gives_two_features():
    dataset = load_column([None, *(f"{110 + index}/{70 + index % 9}" for index in range(40))])
    assert [feature.name for feature in dataset.features] == ["v (1)", "v (2)", "x"]
    np.testing.assert_array_equal(
        dataset.X[:3], np.c_[[np.nan, 110, 111], [np.nan, 70, 71], NOISE[:3]]
    )
    rows = pd.DataFrame({"v": ["139 / 85"]})
    assert encode_rows(rows, dataset.features[1:2], dataset.schema)[0].tolist() == [[85]]
    with pytest.raises(InputError, match="column 'v': '139' is not a pair"):
        encode_rows(rows.assign(v=139), dataset.features[:2], dataset.schema)


def test_spellings_of_a_word_merge_and_those_of_a_code_stop():
    dataset = load_column(["web", *["Web", "Phone", "PHONE", "Phone."] * 15])
    assert dataset.features[0].categories == ("Web", "Phone")
    assert "read 'web' as 'Web'" in get_note(dataset, "spelling")
    assert load_column(["b", *["B", "C"] * 30]).features[0].categories == ("B", "C")
    assert load_column(["M", "M", "m", "NY", "NY", "ny"]).features[0].categories == ("M", "NY")
    initials = ["b", "b", "b", *["B"] * 30, *"ACDEFGHIJKLM" * 3]
    assert load_column(initials).features[0].categories == tuple("BACDEFGHIJKLM")
    names = ["MIchelle", "Michelle", "Michelle", "eBay", "eBay", "ebay"]
    assert load_column(names).features[0].categories == ("Michelle", "eBay")
    for codes in (
        ["AA", "Aa", "aa"],
        ["AABBCCDD", "AaBbCcDd"],
        ["cde", "CDe"],
        [*"ABCDEFGHIJKLMabc"],
    ):
        with pytest.raises(InputError, match="differ only in letter case"):
            load_column(codes)
    assert len(load_column(["AA", "Aa", "aa"], letter_case="keep").features[0].categories) == 3


@pytest.mark.parametrize(
    ("values", "missing_count"),
    [
        ([-999, 9999, *(25 + NOISE[2:])], 2),
        ([1, 2, 3, 4, 5, 99], 10),
        ([-999, *AMOUNTS[1:]], 1),
        ([99, *range(20, 79)], 0),
        ([9, 19, 29, 999], 0),
        ([-99, *(NOISE[1:] * 50).round()], 0),
    ],
)
def test_sentinels_far_from_the_other_values_are_missing(values, missing_count):
    dataset = load_column(values, keep=["v"])
    assert np.isnan(dataset.X[:, 0]).sum() == missing_count
    assert any(note.kind == "sentinel" for note in dataset.notes) == bool(missing_count)
    rows = build_frame(v=values)
    np.testing.assert_array_equal(encode_rows(rows, dataset.features, dataset.schema)[0], dataset.X)
    assert not np.isnan(load_column(values, keep=["v"], missing={"v": []}).X).any()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2023/10/30 11:00:00 PM GMT+8", "2023-10-30T15"),
        ("2023-10-30T15:00:00.000Z", "2023-10-30T15"),
        ("Mon Oct 30 15:00:00 +0000 2023", "2023-10-30T15"),
        ("30OCT2023:15:00:00", "2023-10-30T15"),
        ("30/10/23 3:00 pm", "2023-10-30T15"),
        ("Monday, October 30th, 2023", "2023-10-30"),
        ("2023年10月30日", "2023-10-30"),
        ("2023. 10. 30.", "2023-10-30"),
        ("Oct-23", "2023-10"),
        ("10/2023", "2023-10"),
        ("2023Q4", "2023-10"),
        ("Q4 2023", "2023-10"),
        ("9999-12-31", "9999-12-31"),
    ],
)
def test_spellings_of_dates(text, expected):
    dataset = load_column([text, "1970-01-02"], order_by=("v",))
    days = (np.datetime64(expected, "s") - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    assert dataset.orders["v"][:2].tolist() == [days, 1]
    assert dataset.schema.columns["v"].kind == ColumnKind.DATETIME


def test_an_assumed_encoding_is_reported_with_an_example(tmp_path):
    text = (INPUTS / "clean.csv").read_text().replace("low", "mężczyzna")
    note = get_note(load(save_text(tmp_path, text, encoding="cp1250")), "encoding")
    assert "cp1252" in note and "'mê¿czyzna'" in note and "`encoding`" in note


def test_a_stop_lists_every_cause_and_its_options_resolve_them():
    frame = build_frame(
        gene=["AA", "Aa", "aa"],
        dose=["1,234", "987", "-"],
        age=["it's unknown", "n.d.", *range(20, 47)],
        weight=["NA", "inf", *range(50, 77)],
    )
    frame.assign(x=range(0, 600, 10), grade=["NA", "low", "high"] * 20).to_csv("a.csv", index=False)
    settings = ["missing={dose: ['-']}", "repeated_rows=keep"]
    with pytest.raises(InputError) as error:
        write_suite(Path("a.csv"), "grade", None, settings)
    *causes, hint = error.value.messages
    assert [cause.split("'")[1] for cause in causes] == ["grade", "dose", "gene", "age", "weight"]
    options = shlex.split(hint.partition(": ")[2])
    assert set(options[::2]) == {"--set"}
    write_suite(Path("a.csv"), "grade", Path("appended.yaml"), settings + options[1::2])
    write_suite(Path("a.csv"), "grade", Path("replaced.yaml"), settings[1:] + options[1::2])
    assert "40 rows" in Path("appended.yaml").read_text()


SHOP = build_frame(
    branch=["01", "02", "10"],
    member=["True", "False", "False", "True"],
    usage=[f"{amount % 100}%" for amount in AMOUNTS],
    weight=[f"{amount % 40 + 50}.5 kg" for amount in AMOUNTS],
    spend=[f"${amount // 10:,}" for amount in AMOUNTS],
    dose=[f"{amount / 10_000:.3f}" for amount in AMOUNTS],
)


@pytest.fixture(scope="module")
def shop_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("shop")
    SHOP.to_csv(directory / "shop.csv", index=False)
    dataset = {"path": str(directory / "shop.csv"), "target": "grade", "categorical": ["branch"]}
    suite = {"datasets": dataset, "classifiers": "lda", "repeats": 2}
    return irisbench.load(irisbench.run(suite, directory / "run", jobs=1, report=False).folder)


def score_rows(run, frame, **options):
    frame.to_csv("new.csv", index=False, **options)
    lines = predict_file(run, Source(path="new.csv"), 0, Path("scored.csv"))
    return pd.read_csv("scored.csv")["p_low"].tolist(), "\n".join(lines)


def replace_text(name, old, new):
    return SHOP.assign(**{name: SHOP[name].str.replace(old, new)})


@pytest.mark.parametrize(
    "frame",
    [
        SHOP.assign(branch=SHOP["branch"].astype(int)),
        SHOP.assign(member=SHOP["member"].str.upper()),
        SHOP.assign(member=(SHOP["member"] == "True").astype(int)),
        SHOP.rename(columns=str.upper),
        replace_text("usage", "%", ""),
        replace_text("weight", " kg", "KG"),
        replace_text("spend", "$", ""),
        SHOP.assign(dose="$" + SHOP["dose"]),
    ],
)
def test_other_spellings_give_the_same_predictions(shop_run, frame):
    probabilities, printed = score_rows(shop_run, frame)
    assert probabilities == score_rows(shop_run, SHOP)[0] and "Warning" not in printed


@pytest.mark.parametrize(
    ("name", "frame"),
    [
        ("usage", SHOP.assign(usage=AMOUNTS % 100 / 100)),
        ("usage", SHOP.assign(usage="#N/A")),
        ("member", SHOP.assign(member=None)),
        ("weight", replace_text("weight", "kg", "lb")),
        ("spend", replace_text("spend", "$", "€")),
        ("dose", SHOP.assign(dose=SHOP["dose"] + "%")),
    ],
)
def test_other_units_and_empty_columns_stop(shop_run, name, frame):
    with pytest.raises(InputError, match=f"column '{name}'"):
        score_rows(shop_run, frame)
    with pytest.raises(InputError, match=f"column '{name}'"):
        shop_run.refit(0).predict(frame)
    frame.to_csv("test.csv", index=False)
    with pytest.raises(InputError, match=f"test.csv.* column '{name}'"):
        load_dataset(Source(data=SHOP, target="grade", test_path="test.csv"))


def test_a_sentinel_of_another_file_alone_is_missing(shop_run):
    probabilities, printed = score_rows(shop_run, SHOP.assign(dose=[-999, *SHOP["dose"][1:]]))
    assert probabilities == score_rows(shop_run, SHOP.assign(dose=[None, *SHOP["dose"][1:]]))[0]
    assert "Warning: In 'dose', read -999 as missing (1 row)" in printed


def test_a_column_in_another_coding_stops_and_a_new_level_warns(shop_run):
    with pytest.raises(InputError, match="column 'member' has the values Y, N"):
        score_rows(shop_run, SHOP.assign(member=SHOP["member"].map({"True": "Y", "False": "N"})))
    assert "Unseen categories: 'branch'" in score_rows(shop_run, SHOP.assign(branch="11"))[1]


def test_dotted_codes_are_no_evidence_of_a_decimal_comma(tmp_path):
    text = "host,dose,grade\n" + "10.100.200,3.754,a\n10.100.201,4.442,b\n" * 5
    assert load(save_text(tmp_path, text)).X[:2].tolist() == [[0, 3.754], [1, 4.442]]


def test_an_ambiguous_mark_is_resolved_only_by_the_same_column():
    for mark, other_mark in (".,", ",."):
        dataset = load_column([f"1{mark}5", f"2{mark}25"])
        Path("new.csv").write_text(f"v;x\n3{mark}754;1\n")
        table = read_new_table(Source(path="new.csv"), dataset, {})
        assert encode_rows(table, dataset.features, dataset.schema)[0].tolist() == [[3.754, 1]]
        Path("new.csv").write_text(f"v;x\n3{other_mark}754;1\n")
        table = read_new_table(Source(path="new.csv"), dataset, {})
        with pytest.raises(InputError, match=r"column 'v'.* decimal mark or a thousands mark"):
            encode_rows(table, dataset.features, dataset.schema)


def test_excess_missing_values_give_a_warning_with_both_counts(shop_run):
    frame = SHOP.assign(dose=SHOP["dose"].mask(NOISE > 0))
    expected = f"'dose' is missing in {(NOISE > 0).sum()} of 60 rows of .* 0 of 60 in training"
    assert pd.Series([score_rows(shop_run, frame)[1]]).str.contains(expected).all()
    with pytest.warns(UserWarning, match=expected):
        shop_run.refit(0).predict(frame)
    with pytest.warns(UserWarning, match="1 of 1 rows"):
        assert len(shop_run.refit(0).predict(SHOP[:1].assign(dose=np.nan))) == 1


def test_every_row_and_cell_is_written_unchanged(shop_run):
    notes = ["tab\there", "two\nlines", " padded ", "'quoted'", 'say "x"', "👩\u200d🎨", "-5 kg"]
    frame = SHOP.assign(note=np.resize(notes, ROW_COUNT))
    frame.insert(0, "", [f"C{index:03}" for index in range(ROW_COUNT)])
    frame.iloc[-2:, 1:] = None
    score_rows(shop_run, frame)
    new_rows, scored_rows = (
        list(csv.reader(Path(name).read_text("utf-8-sig").splitlines(keepends=True)))
        for name in ("new.csv", "scored.csv")
    )
    assert [row[:-3] for row in scored_rows] == new_rows


def test_a_file_of_one_column_is_scored():
    suite = {"datasets": {"data": build_frame(), "target": "grade"}, "classifiers": "lda"}
    run = irisbench.run(suite | {"repeats": 2}, "run", jobs=1, report=False)
    expected = run.refit(0).predict_proba(pd.DataFrame({"x": NOISE}))[:, 1]
    assert score_rows(run, pd.DataFrame({"x": NOISE}))[0] == pytest.approx(expected)


def test_prediction_memory_does_not_grow_with_the_one_hot_width():
    shops = pd.Series(np.random.default_rng(0).integers(500, size=40_000)).map("K{}".format)
    frame = pd.DataFrame({"shop": shops, "grade": ["low", "high"] * 20_000})
    keys = {"data": frame[:2_000], "target": "grade", "groups": False, "repeated_rows": "keep"}
    suite = {
        "datasets": keys,
        "classifiers": "sklearn.naive_bayes.BernoulliNB",
        "splits": "train_all",
    }
    model = irisbench.run(suite, "run", jobs=1, report=False).refit(0)
    tracemalloc.start()
    with pytest.warns(UserWarning, match="Unseen"):
        predictions = model.predict(frame)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 8 * 500 * 40_000 / 2
    assert predictions[:2_000].tolist() == model.predict(frame[:2_000]).tolist()


@pytest.mark.parametrize("version", [1, 2])
def test_a_released_run_predicts_through_a_migrated_schema(version):
    run = irisbench.load(shutil.copytree(INPUTS.parent / f"stored_runs/format-{version}", "run"))
    frame = pd.read_csv(INPUTS / "clean.csv")
    predict_file(run, Source(path=INPUTS / "decimal_comma.csv"), 1, Path("scored.csv"))
    assert pd.read_csv("scored.csv")["predicted"].tolist() == run.refit(1).predict(frame).tolist()
    with pytest.raises(InputError, match="column 'width'"):
        run.refit(1).predict(frame.assign(width=np.nan))


def encode_file(path, dataset):
    table = read_new_table(Source(path=path), dataset, {})
    return encode_rows(table, dataset.features, dataset.schema)[0]


@pytest.mark.parametrize("values", [["3", "4", "5", "6", "8", "rotary"], ["1", "2", "4"]])
def test_value_labels_that_are_numbers_are_not_confused_with_codes(values):
    frame = build_frame(v=values).astype({"v": "category"})
    frame.to_stata("labelled.dta", write_index=False)
    frame.to_csv("labels.csv", index=False)
    frame.assign(v=frame["v"].cat.codes).to_csv("codes.csv", index=False)
    for main, other in [("labels.csv", "labelled.dta"), ("labelled.dta", "labels.csv")]:
        dataset = load_dataset(Source(path=main, target="grade", groups=False, keep=["v"]))
        np.testing.assert_array_equal(encode_file(other, dataset), dataset.X)
    with pytest.raises(InputError, match=r"column 'v'.* may be a code or a value label"):
        encode_file("codes.csv", dataset)


def test_partly_labelled_codes_stay_codes_in_new_rows():
    frame, labels = build_frame(v=[1, 2, 3]).astype({"v": int}), {"v": {3: "10"}}
    frame.to_stata("main.dta", write_index=False, value_labels=labels)
    frame[2:3].to_stata("new.dta", write_index=False, value_labels=labels)
    dataset = load_dataset(Source(path="main.dta", target="grade", groups=False))
    assert encode_file("new.dta", dataset)[0, 0] == 3


def test_booleans_and_dots_in_new_rows():
    for main, other in [([0, 1, None], [False, True, None]), (["a", "b", None], ["a", "b", "."])]:
        dataset = load_column(main)
        build_frame(v=other).to_csv("new.csv", index=False)
        np.testing.assert_array_equal(encode_file("new.csv", dataset), dataset.X)


def test_value_labels_are_written_in_place_of_codes(shop_run):
    SHOP.astype({"member": "category"}).to_stata("new.dta", write_index=False)
    predict_file(shop_run, Source(path="new.dta"), 0, Path("scored.csv"))
    assert pd.read_csv("scored.csv", dtype=str)["member"].tolist() == SHOP["member"].tolist()
