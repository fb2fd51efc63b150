"""Each kind of leak, beside the sound tables that resemble it."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import irisbench
from irisbench.compare import compare
from irisbench.data.load import load_dataset
from irisbench.data.roles import SplitPlan
from irisbench.errors import InputError
from irisbench.suite.source import Source

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

INPUTS = Path(__file__).parent / "inputs"
LEAKS = INPUTS / "leaks"
RNG = np.random.default_rng(0)
SUBJECT, VISIT = np.divmod(np.arange(120), 6)  # 20 subjects with 6 rows each
BY_SUBJECT = RNG.permutation(20)[SUBJECT] % 2
BY_ROW = RNG.integers(2, size=120)
NOISE = RNG.normal(size=(120, 3)).round(4)
ALIKE = (RNG.normal(size=(20, 3))[SUBJECT] + NOISE / 5).round(4)
SHUFFLE = RNG.permutation(120)
NAMES = [first + last for first in ("An", "Bo", "Cy", "Di") for last in "aeiou"]


def format_ids(template):
    return [
        template.format(subject=subject + 1, visit=visit + 1, row=row, name=NAMES[subject])
        for row, (subject, visit) in enumerate(zip(SUBJECT, VISIT, strict=True))
    ]


def make_table(y=BY_SUBJECT, X=NOISE, **columns):
    return pd.DataFrame(columns | dict(zip("abc", X.T, strict=True)) | {"y": y})


def load_frame(frame, plan=None, **keys):
    return load_dataset(Source(data=frame, target="y", **keys), plan)


def load_file(path, **keys):
    target = keys.pop("target", None) or pd.read_csv(path, nrows=0).columns[-1]
    return load_dataset(Source(path=path, target=target, **keys))


def get_notes(dataset):
    return {note.kind: note.text for note in dataset.notes}


def get_feature_names(dataset):
    return [feature.name for feature in dataset.features]


def run_suite(tmp_path, suite):
    return irisbench.run(suite, out=tmp_path / "out", jobs=1, report=False)


@pytest.mark.parametrize("rows", [np.arange(120), SHUFFLE], ids=["contiguous", "shuffled"])
@pytest.mark.parametrize(
    ("name", "template", "y", "X"),
    [
        ("x0", "phon_R01_S{subject:02}_{visit}", BY_SUBJECT, ALIKE),
        ("x0", "3{subject:02}_{visit}", BY_SUBJECT, ALIKE),
        ("x0", "{name}-take{visit}.wav", BY_SUBJECT, ALIKE),
        ("x0", "K{subject:03}T{visit}", BY_SUBJECT, ALIKE),
        ("x0", "take{visit}_K{subject}", BY_SUBJECT, ALIKE),
        ("x0", "{name}", BY_SUBJECT, NOISE),
        ("x0", "{subject}", BY_SUBJECT, NOISE),
        ("x0", "7{subject}31", BY_SUBJECT, ALIKE),
        # Here the values have an id's form but show no dependence, so the name decides.
        ("subject#", "{subject}", BY_ROW, NOISE),
        ("PatientID", "A-{subject}", BY_ROW, NOISE),
        ("patient_nbr", "{subject}977", BY_ROW, NOISE),
        ("speaker", "{name}", BY_ROW, NOISE),
        ("id", "{subject}", BY_ROW, NOISE),
    ],
)
def test_subjects_become_the_groups(name, template, y, X, rows):
    frame = make_table(y, X, **{name: format_ids(template)}).iloc[rows].reset_index(drop=True)
    dataset = load_frame(frame)
    assert dataset.groups.tolist() == pd.factorize(SUBJECT[rows])[0].tolist()
    assert get_feature_names(dataset) == ["a", "b", "c"]
    assert re.match(f"20 groups.*'{name}'.*`groups: false`", get_notes(dataset)["groups"])
    assert load_frame(frame, groups=False).groups is None


@pytest.mark.parametrize(
    ("name", "values", "y"),
    [
        ("island", np.array(["Biscoe", "Dream", "Torgersen"])[SUBJECT // 7], SUBJECT // 7),
        ("age", 30 + np.sort(RNG.binomial(40, 0.5, 120)), SUBJECT // 10),
        ("name", [f"{'ab'[row // 60]}_{row}" for row in range(120)], SUBJECT // 10),
        ("order", format_ids("ORD-20{subject:02}-{visit:04}"), BY_ROW),
        ("ward", format_ids("W{subject}"), BY_ROW),
        ("store_id", SUBJECT, BY_ROW),
        ("patient", SUBJECT % 2, BY_ROW),
        ("patients", SUBJECT, BY_ROW),
        ("customer", np.array(["new", "loyal", "lapsed"])[SUBJECT % 3], BY_ROW),
        ("patient_id", SHUFFLE * 7, BY_ROW),
    ],
)
def test_columns_that_are_no_subjects(name, values, y):
    frame = make_table(y, **{name: values})
    dataset = load_frame(frame)
    assert dataset.groups is None
    assert dataset.features == load_frame(frame, groups=False).features


@pytest.mark.parametrize("name", ["email", "number", "first_row"])
def test_a_subject_is_found_under_any_name_and_on_its_first_row(name):
    dataset = load_file(LEAKS / f"subject_{name}.csv")
    assert dataset.groups.tolist() == load_file(LEAKS / "subject_filled.csv").groups.tolist()
    assert np.bincount(dataset.groups).tolist() == [5] * 40
    assert get_feature_names(dataset) == list("abcd")


@pytest.mark.parametrize("name", ["subject_in_id.csv", "subject_column.csv"])
def test_ten_subjects_are_enough(name):
    dataset = load_file(INPUTS / name, target="ill")
    assert np.bincount(dataset.groups).tolist() == [5] * 10
    assert get_feature_names(dataset) == ["pitch", "jitter", "shimmer"]


def test_subjects_are_found_in_a_large_shuffled_table():
    rng = np.random.default_rng(0)
    subjects = rng.integers(12_000, size=60_000)
    X = (rng.normal(size=(12_000, 3))[subjects] + rng.normal(0, 0.02, (60_000, 3))).round(4)
    dataset = load_frame(make_table(rng.integers(2, size=12_000)[subjects], X, x0=subjects * 7))
    assert dataset.groups.tolist() == pd.factorize(subjects)[0].tolist()


def test_the_coarsest_subject_wins_and_finer_ids_are_no_features():
    dataset = load_frame(make_table(X=ALIKE, visit_id=np.arange(120) // 2, x0=SUBJECT))
    assert dataset.left_out == {"visit_id": "an identifier", "x0": "the groups"}
    nested = [f"S{row // 6}_day{row % 6 // 3}_{row % 3}" for row in range(120)]
    assert load_frame(make_table(X=ALIKE, x0=nested)).groups.tolist() == SUBJECT.tolist()


def test_ignoring_a_subject_keeps_its_groups_and_keeping_it_does_not():
    frame = make_table(patient=SUBJECT).iloc[SHUFFLE]
    assert load_frame(frame, ignore=("patient",)).groups.max() == 19
    assert load_frame(frame, keep=("patient",)).groups is None


def test_a_row_with_no_subject_is_its_own_group():
    groups = load_frame(make_table(patient=[None, None, *format_ids("P{subject}")[2:]])).groups
    assert groups[:7].tolist() == [0, 1, 2, 2, 2, 2, 3]


def test_a_class_within_one_subject_stops_with_two_working_settings():
    frame = make_table(np.where(SUBJECT == 3, 2, BY_SUBJECT), patient=SUBJECT)
    with pytest.raises(InputError, match="`groups: false`") as caught:
        load_frame(frame)
    assert load_frame(frame, **caught.value.settings).groups.max() == 18
    assert load_frame(frame, groups=False).groups is None


def test_groups_by_a_pattern():
    frame = make_table(BY_ROW, name=format_ids("x{subject}_{visit}"))
    assert load_frame(frame, groups={"column": "name", "pattern": r"(.*)_\d+"}).groups.max() == 19
    with pytest.raises(InputError, match="row 1, column 'name': 'x1_1' does not match"):
        load_frame(frame, groups={"column": "name", "pattern": r"(.*)-\d+"})


def test_splits_in_time_follow_known_subjects():
    in_time = SplitPlan(("day",), has_random_split=False)
    dataset = load_frame(make_table(BY_ROW, customer_id=SUBJECT, day=VISIT), in_time)
    assert dataset.groups is None
    assert "already known" in get_notes(dataset)["groups"]
    assert load_frame(make_table(customer_id=SUBJECT, day=VISIT), in_time).groups is not None


@pytest.mark.parametrize(
    "name", ["windows", "plots", "oversampled", "rare_copies", "pasted_blocks", "tripled"]
)
def test_noise_does_not_beat_guessing(tmp_path, name):
    suite = {"classifiers": "forest", "metrics": "balanced_accuracy", "repeats": 10}
    source = {"path": LEAKS / f"{name}.csv", "target": "y"}
    overruled = source | {"name": "overruled", "groups": False, "repeated_rows": "keep"}
    verdicts = run_suite(tmp_path, suite | {"datasets": [source, overruled]}).verdicts
    assert verdicts["beats_baseline"].tolist() == [False, True]


@pytest.mark.parametrize(("name", "column"), [("windows", "timestamp"), ("horizon", "date")])
def test_init_splits_dependent_rows_in_time(cli, tmp_path, name, column):
    cli("init", LEAKS / f"{name}.csv", "--target", "y")
    suite = yaml.safe_load((tmp_path / f"{name}.yaml").read_text())
    [split] = suite["splits"]
    assert split["order_by"] == column
    assert 30 <= split["gap"] * (24 * 60 if name == "windows" else 1) <= 70  # in rows
    suite |= {"datasets": {"path": LEAKS / f"{name}.csv", "target": "y"}, "classifiers": "forest"}
    assert not run_suite(tmp_path, suite).verdicts["beats_baseline"][0]


def test_shuffled_rows_are_ordered_by_their_time_column():
    frame = pd.read_csv(LEAKS / "windows.csv").sample(frac=1, random_state=0)
    dataset = load_frame(frame.reset_index(drop=True))
    assert dataset.time_dependence.column == "timestamp"
    assert dataset.groups.tolist() == pd.factorize(frame.index // 60)[0].tolist()


def test_a_split_in_time_ends_training_a_gap_before_testing(tmp_path):
    frame = make_table(BY_ROW, day=np.arange(120) // 2 * 3).iloc[SHUFFLE]
    splits = [
        {"folds": 2, "order_by": "day", "gap": 9},
        {"test": 0.2, "order_by": "day"},
        {"test": 23, "validation": 20, "order_by": "day", "gap": 4.5},
    ]
    suite = {
        "datasets": {"data": frame, "target": "y", "groups": {"blocks": 4}},
        "splits": splits,
        "classifiers": {"use": "knn", "tune": {"k": [1, 3]}},
    }
    results = run_suite(tmp_path, suite).results
    assert set(results["status"]) == {"ok"}
    assert results[["split", "n_train", "n_validation", "n_test"]].to_numpy().tolist() == [
        ["2 folds by day, gap 9", 34, 0, 40],
        ["2 folds by day, gap 9", 74, 0, 40],
        ["80/20 by day", 96, 0, 24],
        ["20 validation rows, 23 test rows by day, gap 4.5", 72, 20, 24],
    ]
    assert "with a gap of 9" in irisbench.load(tmp_path / "out").methods()


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ({"folds": 3, "gap": 2}, "'gap' needs 'order_by'"),
        ({"folds": 3, "order_by": "a", "gap": -1}, "gap"),
        ({"test": 0.2, "order_by": "a", "gap": 50}, "Lower 'gap'"),
        ({"test": 0.2, "order_by": "a", "repeats": 3}, "Remove 'repeats'"),
    ],
)
def test_invalid_splits_in_time(tmp_path, split, message):
    with pytest.raises(InputError, match=message):
        run_suite(tmp_path, {"datasets": {"data": make_table(), "target": "y"}, "splits": split})


def test_blocks_are_consecutive_and_every_class_has_two():
    dataset = load_frame(make_table(BY_ROW), groups={"blocks": 4})
    assert dataset.groups.tolist() == (np.arange(120) // 30).tolist()
    dataset = load_frame(make_table(np.r_[[2] * 6, BY_ROW[6:]]), groups={"blocks": 4})
    assert dataset.groups[:7].tolist() == [0, 0, 0, 1, 1, 1, 0]


def test_rows_interpolated_in_each_column_separately_stop():
    rng = np.random.default_rng(0)
    real = rng.poisson([3, 10, 40], (260, 3))
    first, second = real[rng.integers(200, 260, (2, 140))]
    X = np.r_[real, (first + rng.random(first.shape) * (second - first)).round(6)]
    with pytest.raises(InputError, match="class 'True' have more decimals"):
        load_frame(make_table(np.arange(400) >= 200, X))
    X[260:] = real[200:].mean(axis=0) + np.arange(140)[:, None] * [0, 0, 1]  # imputed means
    assert len(load_frame(make_table(np.arange(400) >= 200, X), groups=False).y) == 400


def test_interpolated_rows_stop_unless_they_are_only_trained_on(tmp_path):
    with pytest.raises(InputError, match=r"class 'yes' lie on a straight line.*SMOTE") as caught:
        load_file(LEAKS / "smoted.csv")
    assert len(load_file(LEAKS / "smoted.csv", **caught.value.settings).y) == 800
    frame = pd.read_csv(LEAKS / "smoted.csv")
    frame[:50].assign(x0=9).to_csv(test_path := tmp_path / "test.csv", index=False)
    assert len(load_frame(frame, test_path=test_path).y) == 850


def test_copies_are_used_once_and_rows_keep_their_indices():
    frame = pd.read_csv(INPUTS / "upsampled.csv")
    dataset, expected = load_file(INPUTS / "upsampled.csv"), frame.drop_duplicates()
    assert dataset.source_rows.tolist() == expected.index.tolist()
    assert dataset.lines.tolist() == (expected.index + 2).tolist()
    assert dataset.X.tolist() == expected[["a", "b", "c"]].to_numpy().tolist()
    assert get_notes(dataset)["repeated"].startswith("Left out 24 copies")
    assert len(load_file(INPUTS / "upsampled.csv", repeated_rows="keep").y) == 72


def test_copies_that_are_kept_do_not_become_groups():
    assert load_frame(pd.concat([make_table()[::6]] * 20), repeated_rows="keep").groups is None


@given(st.lists(st.integers(0, 29), min_size=1, max_size=40))
def test_once_is_drop_duplicates(extra_rows):
    frame = make_table(BY_ROW, sex=SUBJECT % 3, site=VISIT)
    frame = frame.iloc[[*extra_rows, *range(30)]].reset_index(drop=True)
    dataset = load_frame(frame, repeated_rows="once", groups="site", subgroups=("sex",))
    expected = frame.drop_duplicates()
    assert dataset.source_rows.tolist() == expected.index.tolist()
    assert [int(dataset.labels[code]) for code in dataset.y] == expected["y"].tolist()
    assert dataset.groups.tolist() == pd.factorize(expected["site"])[0].tolist()
    assert dataset.subgroups["sex"].codes.tolist() == expected["sex"].tolist()


@pytest.mark.parametrize(
    ("name", "template"), [("id", "{row}"), ("ref", "K{row}"), ("c1", "7{row:04}1")]
)
def test_copies_do_not_turn_their_id_into_a_feature(name, template):
    frame = make_table(BY_ROW, **{name: format_ids(template)})
    dataset = load_frame(pd.concat([frame, frame[BY_ROW == 1]], ignore_index=True))
    assert (len(dataset.y), dataset.groups, list(dataset.left_out)) == (120, None, [name])


def test_copies_among_two_finely_measured_columns_are_no_chance():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(500, 2)).round(2), columns=["a", "b"])
    frame["y"] = rng.random(500) < 0.2
    assert len(load_frame(pd.concat([frame, frame[frame["y"]]])).y) <= 500


def test_equal_rows_that_are_distinct_cases_stay():
    answers = pd.DataFrame(np.random.default_rng(0).integers(4, size=(400, 4))).add_prefix("q")
    for frame in answers, pd.get_dummies(answers.astype(str), dtype=int), answers[["q0"]]:
        dataset = load_frame(frame.assign(y=answers["q0"] > 1))
        assert len(dataset.y) == 400
        assert "by chance" in get_notes(dataset)["repeated"]
    assert len(load_frame(pd.concat([make_table(BY_ROW), make_table(BY_ROW)[:3]])).y) == 123
    assert len(load_file(LEAKS / "idle_customers.csv").y) == 600


@pytest.mark.parametrize("noise", [0, 0.2])
def test_a_table_of_few_profiles_keeps_its_rows(noise):
    rng = np.random.default_rng(0)
    plans = rng.integers(12, size=300)
    y = np.where(rng.random(300) < noise, rng.integers(2, size=300), plans % 2)
    assert len(load_frame(make_table(y, NOISE[plans])).y) == 300


def test_only_the_pasted_block_is_left_out_of_a_table_with_chance_copies():
    frame = pd.DataFrame(np.random.default_rng(0).integers(3, size=(400, 5)), columns=list("abcdy"))
    dataset = load_frame(pd.concat([frame, frame[100:200]], ignore_index=True))
    assert dataset.source_rows.tolist() == list(range(400))


def test_a_test_file_does_not_turn_off_the_checks_of_other_splits(tmp_path):
    run = run_suite(tmp_path, LEAKS / "tripled.yaml")
    assert run.results.groupby("split")["n_train"].max().to_dict() == {
        "predefined": 450,
        "70/30": 105,
    }
    assert not run.verdicts["beats_baseline"].any()


def test_the_expected_score_is_that_of_the_test_rows_that_are_no_copies(tmp_path):
    run_suite(tmp_path, LEAKS / "overlap.yaml")
    run = irisbench.load(tmp_path / "out")
    [verdict] = run.verdicts.itertuples()
    assert (verdict.score, verdict.overlap_share) == (0.88, 0.8)
    assert verdict.expected == pytest.approx((88 - 80) / 20)
    assert "80% of the test rows are copies" in run.answer().by_topic["Caution"]


def test_a_test_file_of_known_subjects_gives_no_expected_score(tmp_path):
    run = run_suite(tmp_path, LEAKS / "visits.yaml")
    assert run.answer().headline == "This test file gives no score for new subjects."
    assert np.isnan(run.verdicts["expected"][0])
    assert get_notes(run.datasets[0])["groups"].startswith("40 groups")


def test_a_test_file_may_have_new_subjects_or_lack_their_column(tmp_path):
    frame = make_table(X=ALIKE, patient=SUBJECT)
    frame[SUBJECT > 12].to_csv(tmp_path / "mixed.csv", index=False)
    frame[SUBJECT > 13].drop(columns="patient").to_csv(tmp_path / "bare.csv", index=False)
    train = frame[(SUBJECT < 13) | ((SUBJECT == 13) & (VISIT < 2))]
    mixed = load_frame(train, test_path=tmp_path / "mixed.csv")
    assert np.flatnonzero(mixed.overlaps_training).tolist() == list(range(80, 86))
    assert load_frame(train, test_path=tmp_path / "bare.csv").overlaps_training is None


def test_a_test_file_of_training_rows_stops(tmp_path):
    path, keys = INPUTS / "two_sheets.xlsx", {"target": "level", "sheet": "Train"}
    with pytest.raises(InputError, match="test_sheet"):
        load_file(path, **keys, test_path=path)
    assert load_file(path, **keys, test_sheet="Test").in_test_file.sum() == 14
    make_table()[::3].to_csv(test_path := tmp_path / "test.csv", index=False)
    with pytest.raises(InputError, match="40 of the 40 test rows are training rows"):
        load_frame(make_table(), test_path=test_path)


def test_test_rows_that_equal_training_rows_by_chance_count(tmp_path):
    frame = make_table(BY_ROW, (NOISE > 0) * 1)
    frame[90:].to_csv(test_path := tmp_path / "test.csv", index=False)
    dataset = load_frame(frame[:90], test_path=test_path)
    assert (len(dataset.y), dataset.overlaps_training) == (120, None)


@pytest.mark.parametrize(
    "name",
    [
        *("child_num", "priority", "animal", "account_code", "plan_id"),
        *("spend_to_date", "platelet_number", "rank"),
    ],
)
def test_a_suggestive_name_alone_excludes_nothing(name):
    dataset = load_file(LEAKS / f"{name}.csv")
    assert (dataset.groups, dataset.left_out) == (None, {})


@pytest.mark.parametrize(
    ("name", "expected"), [("id_kept", ["score"]), ("leak_barcode", ["a", "b"])]
)
def test_identifiers_are_found_by_their_values(name, expected):
    assert get_feature_names(load_file(LEAKS / f"{name}.csv")) == expected


@pytest.mark.parametrize(
    ("values", "is_id"),
    [
        (SHUFFLE * 7919 + 800_000, True),
        (np.r_[SHUFFLE[:105], SHUFFLE[:15]] * 7919 + 800_000, True),
        (SHUFFLE * 500 + 20_000, False),  # prices
        (SHUFFLE * 7, False),
        (SHUFFLE * 7919 + 0.5, False),
        (np.sort(SHUFFLE // 3) + 30, False),  # sorted ages
    ],
)
def test_the_first_column_of_a_file_with_no_header(tmp_path, values, is_id):
    frame = make_table(BY_ROW, first=values, second=SHUFFLE * 7919)
    frame.to_csv(path := tmp_path / "bare.data", header=False, index=False)
    dataset = load_file(path, target="c6")
    assert (dataset.left_out, dataset.groups) == ({"c1": "an identifier"} if is_id else {}, None)


@pytest.mark.parametrize(
    ("path", "columns", "expected_score"),
    [
        (LEAKS / "leak_flags.csv", {"cause_belt", "cause_motor", "cause_seal"}, 0.63),
        (LEAKS / "leak_three_classes.csv", {"days_late"}, 1 / 3),
        (LEAKS / "subtype.csv", {"subtype"}, 0.5),
    ],
)
def test_suspects_stay_and_are_named_with_the_score_without_them(
    tmp_path, path, columns, expected_score
):
    source = {"path": path, "target": {"position": -1}}
    run_suite(tmp_path, {"datasets": source, "classifiers": "forest", "repeats": 3})
    run = irisbench.load(tmp_path / "out")
    suspects = run.findings["suspects"]
    assert set(suspects["column"]) == columns <= set(get_feature_names(run.datasets[0]))
    assert suspects["score_without"].tolist() == pytest.approx(
        [expected_score] * len(columns), abs=0.05
    )
    caution = run.answer().by_topic["Caution"]
    assert all(text in caution for text in [*columns, f"to {suspects['score_without'][0]:.2f}"])


def test_suspects_by_missing_values_and_for_some_rows():
    dataset = load_file(INPUTS / "gap_gives_label.csv", target="outcome")
    assert [suspect.column for suspect in dataset.suspects] == ["raft"]
    refund = np.where(BY_ROW & (SHUFFLE < 70), NOISE[:, 0], np.nan)
    frame = make_table(BY_ROW, refund=refund, patchy=np.where(SHUFFLE < 60, NOISE[:, 1], np.nan))
    [suspect] = load_frame(frame).suspects
    assert (suspect.column, suspect.reason[:21]) == ("refund", "whether it is missing")
    assert not load_frame(make_table(BY_ROW, useful=BY_ROW ^ (SHUFFLE < 20))).suspects


@pytest.mark.parametrize(
    ("negative", "positive"),
    [
        ("not fraud", "fraud"),
        ("NotFraud", "Fraud"),
        ("nonsmoker", "smoker"),
        ("no_event", "relapse"),
        ("control", "case"),
        ("normal", "abnormal"),
        ("disease-free", "recurred"),
    ],
)
def test_a_negation_or_a_control_is_not_positive_even_if_rarer(negative, positive):
    dataset = load_frame(make_table(np.where(SHUFFLE < 30, negative, positive)))
    assert dataset.labels[dataset.positive] == positive


def test_a_word_that_begins_like_a_negation_is_none():
    dataset = load_frame(make_table(np.where(SHUFFLE < 30, "northern", "southern")))
    assert dataset.labels[dataset.positive] == "northern"


def summarize_decisions(frame):
    dataset, index_of = load_frame(frame), {name: index for index, name in enumerate(frame)}
    return (
        dataset.source_rows.tolist(),
        None if dataset.groups is None else dataset.groups.tolist(),
        [index_of[name] for name in dataset.left_out],
        [(index_of[suspect.column], *suspect[1:]) for suspect in dataset.suspects],
    )


SUGGESTIVE_NAMES = [
    *("patient", "customer_id", "id", "child_num", "order_no", "date", "year", "age", "zip"),
    *("subject", "code", "timestamp", "x0", "X", "c1", "größe", "name", "rank", "priority"),
]


@settings(max_examples=30)
@given(
    st.sampled_from(
        [
            *("subject_email", "subject_number", "subject_first_row", "windows", "plots"),
            *("pasted_blocks", "leak_flags", "subtype", "leak_barcode", "id_kept", "child_num"),
            *("priority", "animal", "account_code"),
        ]
    ),
    st.permutations(SUGGESTIVE_NAMES),
)
def test_renaming_columns_changes_no_decision_that_the_values_settle(name, new_names):
    frame = pd.read_csv(LEAKS / f"{name}.csv")
    frame.columns = [*frame.columns[:-1], "y"]
    renamed = frame.set_axis([*new_names[: frame.shape[1] - 1], "y"], axis=1)
    assert summarize_decisions(renamed) == summarize_decisions(frame)


@given(
    st.integers(4, 150),
    st.integers(2, 5),
    st.lists(st.sampled_from(range(9)), min_size=1, max_size=5),
    st.booleans(),
)
def test_any_table_is_checked_without_an_error(row_count, class_count, kinds, is_sorted):
    rng, rows = np.random.default_rng(row_count), np.arange(row_count)
    y = np.r_[0, 1, rng.integers(class_count, size=row_count - 2)]
    y = np.sort(y) if is_sorted else y
    columns = [
        rng.normal(size=row_count),
        np.zeros(row_count),
        rows // 4,
        np.where(rows % 5 == 0, rows, np.nan),
        np.where(y == 1, rng.normal(size=row_count), np.nan),
        [f"k{row // 3}_{row % 3}" for row in rows],
        pd.date_range("2024-01-01", periods=row_count),
        rng.normal(size=row_count).cumsum() * 1e30,
        rng.choice(["north", "south", None], row_count),
    ]
    frame = pd.DataFrame({f"x{index}": columns[kind] for index, kind in enumerate(kinds)})
    try:
        dataset = load_frame(frame.assign(kept=rows % 2, y=y))
    except InputError as error:
        assert error.key == "groups"
    else:
        assert "kept" in get_feature_names(dataset)


@pytest.mark.parametrize(
    ("name", "target", "row_count", "group_count"),
    [
        ("winequality-white.csv", "quality", 3_961, 0),
        ("iris.data", "c5", 150, 0),
        ("vote.arff", "Class", 435, 0),
        ("letter-recognition.data", "c1", 20_000, 0),
        ("mammography.csv", "c7", 11_183, 0),
        ("penguins.csv", "species", 344, 0),
        ("german.csv", "c21", 1_000, 0),
        ("pima.csv", "diabetes", 768, 0),
        ("glass.data", "c11", 214, 0),
        ("colon.csv", "labels", 62, 0),
        ("sonar.csv", "c61", 208, 10),
    ],
)
def test_real_files(real_data, name, target, row_count, group_count):
    dataset = load_file(real_data / name, target=target)
    groups = set() if dataset.groups is None else set(dataset.groups)
    assert (len(dataset.y), len(groups), dataset.suspects) == (row_count, group_count, ())


def make_subjects(subject_count, rows_each, spread=0.5):
    rng, subjects = np.random.default_rng(1), np.repeat(np.arange(subject_count), rows_each)
    X = rng.normal(size=(subject_count, 3))[subjects] + rng.normal(0, spread, (len(subjects), 3))
    return make_table(rng.permutation(subject_count)[subjects] % 2, X.round(3), x0=subjects + 1)


@pytest.mark.parametrize(
    ("subject_count", "rows_each", "step"), [(12, 30, 1), (30, 60, 1), (40, 8, 0.37)]
)
def test_few_subjects_and_fractional_ids_in_shuffled_rows(subject_count, rows_each, step):
    frame = make_subjects(subject_count, rows_each).sample(frac=1, random_state=0)
    dataset = load_frame(frame.assign(x0=frame["x0"] * step).reset_index(drop=True))
    assert dataset.groups.tolist() == pd.factorize(frame["x0"])[0].tolist()


@pytest.mark.parametrize("form", ["padded", "one row each", "no id"])
def test_subjects_that_a_test_file_shares(tmp_path, form):
    frame = make_subjects(100, 2 if form == "one row each" else 4, spread=0.005)
    frame["x0"] = frame["x0"].map("{:03}".format)
    frame = frame.drop(columns="x0").sample(frac=1, random_state=0) if form == "no id" else frame
    frame[::2].to_csv(path := tmp_path / "train.csv", index=False)
    frame[1::2].to_csv(test_path := tmp_path / "test.csv", index=False)
    dataset = load_file(path, test_path=test_path)
    assert dataset.overlaps_training[dataset.in_test_file].mean() >= (0.8 if form == "no id" else 1)


def test_interpolated_rows_in_a_test_file_stop(tmp_path):
    frame = pd.read_csv(LEAKS / "smoted.csv")
    frame[600:].to_csv(test_path := tmp_path / "test.csv", index=False)
    with pytest.raises(InputError, match="SMOTE"):
        load_frame(frame[:600], test_path=test_path)


def test_an_overlapping_test_file_does_not_favour_memorising(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 3)).round(3)
    frame = make_table((X[:, 0] + rng.normal(size=600) > 0) * 1, X)
    runs = []
    for name, start in ("clean", 400), ("overlapping", 100):
        frame[start:].to_csv(test_path := tmp_path / f"{name}.csv", index=False)
        source = {"data": frame[:400], "target": "y", "test_path": test_path}
        classifiers = ["logistic", {"use": "knn", "params": {"k": 1}}]
        runs.append(run_suite(tmp_path / name, {"datasets": source, "classifiers": classifiers}))
    clean, run = runs
    assert run.summary["classifier"][run.verdicts["best"][0]] == "knn"
    assert run.answer().headline.startswith("Use logistic")
    assert "Avoid" not in str(run.answer())
    assert run.verdicts["expected"][0] == pytest.approx(clean.verdicts["expected"][0], abs=0.01)
    assert "300 rows of the test file are copies" in run.methods()
    assert compare(clean, run).failed


@pytest.mark.parametrize("form", ["counter", "seconds", "date with a missing value"])
def test_a_shuffled_recording_is_ordered_by_any_column_of_time(form):
    frame = pd.read_csv(LEAKS / "windows.csv")
    frame["timestamp"] = {
        "counter": frame.index,
        "seconds": frame.index * 0.25,
        "date with a missing value": frame["timestamp"].mask(frame.index == 7),
    }[form]
    dataset = load_frame(frame.sample(frac=1, random_state=0).reset_index(drop=True))
    assert dataset.groups is not None
    assert dataset.time_dependence is None


def test_a_table_sorted_by_class_and_then_by_size_has_no_blocks():
    rng = np.random.default_rng(0)
    y, size = np.arange(200) // 100, np.sort(rng.normal(size=(4, 50))).ravel()
    X = size[:, None] + rng.normal(0, [0, 0.05, 0.05], (200, 3)) + np.outer(y, [0.3, 0, -0.3])
    assert load_frame(make_table(y, X.round(3))).groups is None


def test_the_gap_of_numeric_dates_is_in_days():
    dates = pd.date_range("2023-12-15", periods=120)
    frames = (make_table(BY_ROW, day=day) for day in (dates, dates.strftime("%Y%m%d").astype(int)))
    expected, actual = (load_frame(frame, SplitPlan(("day",))).orders["day"] for frame in frames)
    assert actual.tolist() == expected.tolist()


@pytest.mark.parametrize(("column_count", "error_share"), [(12, 0), (2, 0.04)])
def test_redundant_suspects_do_not_hide_each_other(column_count, error_share):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    amounts = (y ^ (rng.random(400) < error_share)) * 5 + rng.random(400)
    columns = {f"x{index}": amounts * (1 + index) for index in range(column_count)}
    dataset = load_frame(make_table(y, rng.normal(size=(400, 3)), **columns))
    assert {suspect.column for suspect in dataset.suspects} == set(columns)


@pytest.mark.parametrize("is_categorical", [True, False])
def test_an_oversampled_class_among_few_patterns(is_categorical):
    rng = np.random.default_rng(0)
    values = rng.integers(3, size=(600, 6)) if is_categorical else rng.normal(size=(600, 6))
    rare_count = 60 if is_categorical else 3
    frame = pd.DataFrame(values).add_prefix("x").assign(y=np.arange(600) < rare_count)
    copies = frame[:rare_count].sample(480, replace=True, random_state=0)
    dataset = load_frame(pd.concat([frame, copies]).sample(frac=1, random_state=0))
    assert np.bincount(dataset.y).min() <= rare_count


def test_sessions_are_found_among_unrounded_measurements():
    frame = make_subjects(30, 20).drop(columns="x0")
    frame[list("abc")] += np.random.default_rng(0).normal(0, 1e-6, (600, 3))
    assert load_frame(frame).has_blocks


def test_copies_in_a_wide_table_cause_no_overflow():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 200))).add_prefix("x")
    frame["y"] = BY_ROW
    assert len(load_frame(pd.concat([frame, frame[::2]])).y) == 120
