"""`irisbench compare`, on runs of one suite whose classifier changes underneath it."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from irisbench_plugins import metrics

import irisbench
from irisbench.analysis.change import compute_unpaired_change
from irisbench.analysis.inference import differences
from irisbench.analysis.intervals import wilson
from irisbench.compare import compare

INPUTS = Path(__file__).parent / "inputs" / "runs"
SPLITS = [0.3, {"test": 0.5, "repeats": 1}, "leave_one_out", "train_all"]


class Reader:
    """Reads the class from the first column, which each test spoils as it needs."""

    def __init__(self, version=1):
        self.version = version

    def fit(self, X, y):
        if X[:, 0].max() > 5:
            raise ValueError("out of range")
        return self

    def predict(self, X):
        return (X[:, 0] > 0.5).astype(int)


def dataset(name, wrong=(), offset=0, y=None, rows=200):
    y = np.arange(rows) % 2 if y is None else y
    read = np.where(np.isin(np.arange(len(y)), wrong), 1 - y, y) + np.sin(np.arange(len(y))) / 9
    frame = pd.DataFrame({"x": read + offset, "y": y})  # its errors are consecutive, as in drift
    return {"data": frame, "target": "y", "name": name, "groups": False}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    def run(*datasets, version=1, **keys):
        reader = {"use": Reader, "name": "reader", "params": {"version": version}}
        suite = {"datasets": list(datasets), "classifiers": [reader], "scaling": "none"} | keys
        return irisbench.run(suite, out=tmp_path_factory.mktemp("run"), jobs=1, report=False)

    usual = range(20)
    names = "same", "noisy", "drops", "rises", "breaks", "relabelled", "leaves"
    return {
        "old": run(
            *(dataset(name, usual) | {"splits": SPLITS} for name in names),
            metrics=["accuracy", "f1_macro"],
        ),
        "new": run(
            dataset("joins", y=np.arange(200) % 3),
            dataset("same", usual),
            dataset("noisy", range(5, 27)),
            dataset("drops", range(80)) | {"splits": SPLITS},
            dataset("rises"),
            dataset("breaks", offset=9),
            dataset("relabelled", range(80), y=np.arange(200) // 100),
            repeats=40,
            metrics="accuracy",
        ),
        "noise": run(dataset("noisy", range(5, 27)), splits=SPLITS),
        "many": run(*(dataset(str(n), range(20), rows=200 + n) for n in range(8))),
        "all slip": run(*(dataset(str(n), range(2, 26), rows=200 + n) for n in range(8))),
        "by f1": run(dataset("drops", range(90)), splits=SPLITS, metrics="f1_macro", version=2),
        "reseeded": run(dataset("drops", range(80)), seed=1, metrics=["mcc", "accuracy"]),
    }


def sections(text):
    """Heading -> its lines."""
    parts = [part.strip().splitlines() for part in text.split("\n\n")]
    return {lines[0].split(" (")[0]: [line.strip() for line in lines[1:]] for lines in parts}


def test_every_kind_of_change_is_named_and_a_drop_exits_1(cli, runs):
    found = sections(cli("compare", runs["old"].folder, runs["new"].folder, expect=1))
    datasets = {
        heading: [line.split(" | ")[0] for line in lines] for heading, lines in found.items()
    }
    assert sorted(datasets["Worse"]) == ["drops"] * 3 + ["relabelled"]
    assert datasets["Untested drop"] == ["drops"]
    assert datasets["Better"] == ["rises"] and "30 resamples" in found["Better"][0]
    assert datasets["Added"] == ["joins"] and datasets["Missing"].count("same") == 3
    assert datasets["Recommended but missing"] == ["leaves"] * 4
    assert found["Metric not compared"] == ["f1_macro: the new run does not have it"]
    [failing] = found["Newly failing"]
    assert failing.startswith("breaks") and failing.endswith("out of range")
    assert list(found)[-1].startswith("Regression: 4 worse, 1 untested drop, 1 newly")


def test_noise_exits_0(cli, runs):
    output = cli("compare", runs["old"].folder, runs["noise"].folder, "--allow-missing")
    assert "No regression in what could be tested. Not tested: " in output and "Worse" not in output


def test_small_drops_in_all_of_a_classifiers_cells_are_a_regression(runs):
    comparison = compare(runs["many"], runs["all slip"])
    found = sections("\n".join(comparison.lines))
    assert comparison.failed and "Worse" not in found
    assert "over the 8 cells that moved" in found["Worse together"][0]
    assert not compare(runs["all slip"], runs["many"]).failed


def test_max_drop_fails_a_drop_that_could_be_noise(cli, runs):
    folders = runs["old"].folder, runs["noise"].folder, "--allow-missing"
    output = cli("compare", *folders, "--max-drop", 0.05)
    largest = float(re.search(r"largest drop is (0.\d+), in noisy", output)[1])
    missable = float(re.search(r"up to (0.\d+) in one cell could have been missed", output)[1])
    assert 0.01 <= largest < 0.05 < missable < 0.3
    assert "Past the allowed drop" in cli("compare", *folders, "--max-drop", 0.01, expect=1)
    assert "0 or more" in cli("compare", *folders, "--max-drop", -1, expect=2)


def test_a_plugins_metric_is_tested_without_its_code(runs):
    def renamed(run):
        described = {"f1_macro": run.record["metrics"]["f1_macro"] | {"description": "Mine."}}
        return replace(run, record=run.record | {"metrics": described})

    comparison = compare(renamed(runs["old"]), renamed(runs["by f1"]))
    assert len(sections("\n".join(comparison.lines))["Worse"]) == 3


def test_another_seed_gets_an_unpaired_test(runs):
    [worse] = (r for r in compare(runs["old"], runs["reseeded"]).records if r.status == "worse")
    assert (worse.test, worse.labels["dataset"]) == ("unpaired", "drops")
    assert not compare(runs["new"], runs["reseeded"], allow_missing=True).failed


def test_a_run_is_no_worse_than_itself_even_with_failures(runs):
    comparison = compare(runs["new"], runs["new"])
    assert not comparison.failed and "9 unchanged, 0 moved" in comparison.lines[0]


def test_another_metric_and_changed_parameters_are_still_tested(runs):
    comparison = compare(runs["old"], runs["by f1"])
    worse = sections("\n".join(comparison.lines))["Worse"]
    assert comparison.failed and "by f1_macro" in comparison.lines[0]
    assert len(worse) == 3 and all("params.version 1 -> 2" in line for line in worse)
    assert not compare(runs["by f1"], runs["old"]).failed


def test_no_metric_in_common_and_unknown_metric(runs):
    with pytest.raises(irisbench.InputError, match="metric in common"):
        compare(runs["by f1"], runs["reseeded"])
    with pytest.raises(irisbench.InputError, match="Did you mean 'accuracy'"):
        compare(runs["old"], runs["old"], metrics="acuracy")


@pytest.fixture
def run_table(tmp_path_factory):
    def run(table, target="y", **keys):
        data = pd.read_csv(INPUTS / table) if isinstance(table, str) else table
        datasets = {"data": data, "target": target, "name": "t"}
        suite = {"datasets": datasets, "classifiers": "logistic", "repeats": 10} | keys
        return irisbench.run(suite, tmp_path_factory.mktemp("run"), jobs=1, report=False)

    return run


def test_second_metric_fails_and_json_has_the_same_records(run_table, cli):
    old, new = (
        run_table(
            "rare.csv",
            "failed",
            classifiers={"use": "logistic", "params": {"class_weight": {label: 20}}},
            metrics=["roc_auc", "sensitivity"],
        )
        for label in ("yes", "no")
    )
    printed = json.loads(cli("compare", old.folder, new.folder, "--json", expect=1))
    assert printed == compare(old, new).to_dict() and printed["failed"] is True
    [worse] = (record for record in printed["records"] if record["failed"])
    assert (worse["metric"], worse["after"]) == ("sensitivity", 0)
    assert worse["before"] == pytest.approx(0.70, abs=0.01)
    assert worse["changes"] == {"params.class_weight": [{"yes": 20}, {"no": 20}]}
    assert cli("compare", old.folder, new.folder, "--metric", "roc_auc").endswith(
        "No regression.\n"
    )


def test_emptied_column_and_lost_row_fail(run_table):
    old, table = run_table("emptied_old.csv"), pd.read_csv(INPUTS / "emptied_old.csv")
    emptied = compare(old, run_table("emptied_new.csv"))
    assert emptied.failed and "  t: features lost a, in 1 cell" in emptied.lines
    assert not compare(old, run_table(table[1:])).failed
    shuffled = table[1:].assign(a=np.random.default_rng(0).permutation(table["a"][1:]))
    worse = compare(old, run_table(shuffled)).records[0]
    assert (worse.status, worse.test, worse.changes) == ("worse", "unpaired", {"rows": [200, 199]})


def test_changed_setting_pairs_and_another_classifier_does_not(run_table):
    old = run_table("emptied_old.csv", classifiers=["logistic", {"use": "knn", "params": {"k": 1}}])
    new = run_table(
        "emptied_old.csv",
        classifiers=["lda", {"use": "knn", "params": {"k": 1}}],
        scaling="minmax",
        metrics="accuracy",
    )
    records = {r.labels["classifier"]: r for r in compare(old, new, metrics="accuracy").records}
    assert records["knn"].changes == {"scaling": ["standard", "minmax"]}
    assert (records["logistic"].status, records["lda"].status) == (
        "recommended but missing",
        "added",
    )
    on_training_rows = compare(old, run_table("emptied_old.csv", splits="train_all"))
    assert on_training_rows.records[0].status == "not comparable" and on_training_rows.failed
    with pytest.raises(irisbench.InputError, match="same suite"):
        compare(old, run_table("emptied_old.csv", classifiers="lda"))


@pytest.mark.parametrize(("accuracy", "row_counts"), [(0.6, (100, 100)), (0.95, (150, 600))])
def test_unpaired_test_rejects_about_one_in_twenty_equal_scores(accuracy, row_counts):
    rng, sides = np.random.default_rng(0), []
    for row_count in row_counts:
        scores = rng.binomial(row_count, accuracy, 20_000) / row_count
        sides.append(np.column_stack([scores, *wilson(scores, row_count, 1.96)]))
    p_values = differences(compute_unpaired_change(metrics.accuracy, *sides).gaps).p_value
    assert 0.035 < (p_values < 0.05).mean() < 0.06
