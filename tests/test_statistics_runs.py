"""Verdicts and findings of real runs."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import irisbench

OF_FEATURES = "needed_features", "feature_counts", "effects"


def test_what_iris_shows(cli, tmp_path):
    suite = {
        "datasets": "iris",
        "class_pairs": ["all", "multiclass"],
        "feature_subsets": "all",
        "splits": [0.25, 0.9],
        "repeats": 15,
        "classifiers": ["perceptron", "lda", "knn"],
    }
    (tmp_path / "suite.yaml").write_text(json.dumps(suite))
    cli("run", "suite.yaml", "--out", "run", "--no-report", "--jobs", 1)
    run = irisbench.load(tmp_path / "run")
    verdicts, findings = run.verdicts, run.findings
    assert (run.summary["rank"][verdicts["best"]] == 1).all()
    assert (verdicts["corrected"] <= verdicts["score"]).all() and verdicts["beats_baseline"].all()
    hardest = findings["class_pairs"].query("difficulty == 1")
    assert set(hardest["classes"]) == {"versicolor vs virginica"}
    effects = findings["effects"].query("axis == 'feature' and classes == 'multiclass'")
    assert set(effects.groupby("split").head(2)["level"]) == {"petal_length", "petal_width"}
    multiclass = {name: findings[name].query("classes == 'multiclass'") for name in OF_FEATURES}
    assert multiclass["needed_features"]["features"].tolist() == ["petal_length or petal_width"] * 2
    assert multiclass["feature_counts"].query("n_features == 1")["tied"].all()
    avoided = multiclass["effects"].query("axis == 'classifier' and advice == 'avoid'")
    assert avoided["level"].tolist() == ["perceptron"] * 2
    starved = run.summary.query("split == '10/90'")
    assert not starved.query("features == 'sepal_width'")["tied_with_best"].any()
    assert verdicts["score_high"].iloc[-1] - verdicts["score_low"].iloc[-1] < 0.12
    assert verdicts["positive"].iloc[[0, -1]].tolist() == ["versicolor", ""]
    assert 106 in findings["hardest_rows"]["row"].tolist()
    assert "dataset_ranks" not in findings  # class pairs are not datasets

    fit = len(run.results) - 1
    detail, labels = run.detail(fit), np.repeat(["setosa", "versicolor", "virginica"], 50)
    expected = f1_score(labels[detail.test_rows], detail.predicted, average="macro")
    assert run.results["f1_macro"][fit] == pytest.approx(expected)


def test_a_metric_that_raises_does_not_lose_the_run(tmp_path):
    (tmp_path / "odd.py").write_text(
        "from irisbench import hookimpl\n"
        "@hookimpl\n"
        "def irisbench_metrics():\n"
        "    return {'odd': lambda y, predicted: 1 / 0}\n"
    )
    suite = {"plugins": str(tmp_path / "odd.py"), "datasets": "iris", "classifiers": "knn"}
    run = irisbench.run(
        suite | {"metrics": ["odd", "accuracy"]}, out=tmp_path / "run", report=False
    )
    assert run.summary["accuracy"][0] > 0.9 and pd.isna(run.summary["odd"][0])
    assert "odd raised ZeroDivisionError" in run.verdicts["text"][0]


def test_repeated_wines_flatter_the_nearest_neighbour(real_data, tmp_path):
    suite = {
        "datasets": {
            "path": str(real_data / "winequality-white.csv"),
            "target": "quality",
            "repeated_rows": "keep",
        },
        "classifiers": [{"use": "knn", "params": {"k": 1}}, "logistic"],
        "repeats": 5,
    }
    run = irisbench.run(suite, out=tmp_path / "run", jobs=1, report=False)
    verdict = run.verdicts.iloc[0]
    assert run.summary["classifier"][[verdict["best"], verdict["no_copy_best"]]].tolist() == [
        "knn",
        "logistic",
    ]
    assert verdict["copy_share"] > 0.2 and verdict["no_copy_score"] < verdict["score"] - 0.05


def test_a_rival_that_is_certain_and_wrong_does_not_spoil_the_leaders_loss(write_suite, run_suite):
    subsets = [{"size": [1, 3]}, {"best": 2}]
    write_suite(classifiers=["logistic", "knn"], feature_subsets=subsets, metrics="log_loss")
    verdict = run_suite()[0].verdicts.iloc[0]
    assert verdict.score < verdict.corrected < verdict.baseline / 2 and verdict.beats_baseline


def test_a_perfect_auc_on_few_folds_beats_guessing(tmp_path):
    y = np.arange(40) % 2
    data = pd.DataFrame({"x": 9 * y + np.sin(np.arange(40)), "y": y})
    suite = {
        "datasets": {"data": data, "target": "y"},
        "splits": {"folds": 4},
        "classifiers": ["perceptron", "logistic", "knn", "lda"],
        "metrics": "roc_auc",
    }
    verdict = irisbench.run(suite, out=tmp_path / "run", jobs=1, report=False).verdicts.iloc[0]
    assert (verdict.score, verdict.baseline, verdict.beats_baseline) == (1, 0.5, True)


def test_no_gap_reaches_beyond_what_the_metric_allows(write_suite, run_suite):
    guesser = "sklearn.dummy.DummyClassifier"
    write_suite(splits={"test": 3, "repeats": 2}, classifiers=["lda", guesser])
    summary = run_suite()[0].summary
    assert summary["gap_high"].max() == 1 and summary["gap_low"].min() >= -1


def test_a_setting_is_blamed_only_for_the_classifiers_that_varied_it(write_suite, run_suite):
    both = {"use": "knn", "scaling": ["standard", "none"]}
    write_suite(datasets="wine", repeats=10, classifiers=[both, {"use": "lda", "scaling": "none"}])
    run, printed = run_suite()
    assert run.summary.classifier[run.verdicts.best[0]] == "lda"
    assert "Avoid scaling=none for knn" in printed
