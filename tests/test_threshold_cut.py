"""A fit's threshold is stored as `cut`, and `predict` prints it with the model's warnings."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import irisbench
from irisbench.predict import predict_file
from irisbench.suite.source import Source

INPUTS = Path(__file__).parent / "inputs" / "runs"
NEW_CSV = INPUTS / "rare_new.csv"
COSTS = {"costs": {"missed": 5, "false_alarm": 1}}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    suite = {
        "datasets": {"path": str(INPUTS / "rare.csv"), "target": "failed"},
        "splits": "train_all",
        "classifiers": ["logistic", "perceptron"],
        "threshold": ["default", COSTS, 0.2],
    }
    return irisbench.load(irisbench.run(suite, tmp_path_factory.mktemp("run"), jobs=1).folder)


def test_intercept_is_the_same_at_every_threshold(run):
    rows = run.results.index[run.results["classifier"] == "logistic"]
    intercepts = [run.detail(row).intercept[0] for row in rows]
    assert intercepts == pytest.approx([-3.51] * 3, abs=0.005)
    cuts = run.results["cut"][rows].tolist()
    assert np.isnan(cuts[0]) and 0.1 < cuts[1] < 0.25 and cuts[2] == 0.2
    assert "The threshold is a probability of 0.2." in (run.folder / "report.html").read_text()


def test_cut_reproduces_the_predictions(run):
    scales = set()
    for row in run.results.dropna(subset="cut").itertuples():
        detail = run.detail(row.Index)
        scores = run.datasets[0].X[detail.test_rows] @ detail.coefficients[0] + detail.intercept[0]
        if row.cut_scale == "probability":
            scores = 1 / (1 + np.exp(-scores))
        assert (detail.cut, detail.cut_scale) == (row.cut, row.cut_scale)
        assert np.where(scores >= row.cut, "yes", "no").tolist() == detail.predicted
        scales.add((row.classifier, row.cut_scale))
    assert scales == {("logistic", "probability"), ("perceptron", "decision value")}


def test_model_cut_reproduces_its_predictions(run):
    rows, table = run.summary.query("classifier == 'logistic'").index, pd.read_csv(NEW_CSV)
    default, learned, fixed = map(run.refit, rows)
    assert (default.cut, fixed.cut, learned.cut_scale) == (None, 0.2, "probability")
    is_flagged = learned.predict_proba(table)[:, 1] >= learned.cut
    assert is_flagged.any() and (is_flagged == (learned.predict(table) == "yes")).all()


def run_rare(tmp_path, **keys):
    dataset = {"path": str(INPUTS / "rare.csv"), "target": "failed"}
    return irisbench.run({"datasets": dataset, "repeats": 4} | keys, tmp_path, 1, report=False)


def predict_new_rows(run, cell=None):
    return "\n".join(predict_file(run, Source(path=NEW_CSV), cell, run.folder / "out.csv"))


def test_predict_warns_of_a_threshold_that_flags_every_row(tmp_path):
    run = run_rare(tmp_path, classifiers="forest", threshold={"sensitivity": 0.9})
    output = predict_new_rows(run)
    assert "p_yes is at least the cut, 0.000." in output and "flags all 500 rows as yes" in output
    assert f"Caution from the run: {run.answer().by_topic['Caution']}" in output
    assert "No cell is shown to beat guessing" in output


def test_predict_warns_of_probabilities_that_class_weights_shift(tmp_path):
    classifier = {
        "use": "logistic",
        "grid": {"class_weight": ["balanced", None], "C": [1, 2, 3, 4]},
    }
    run = run_rare(tmp_path, classifiers=classifier, metrics="balanced_accuracy")
    for row, params in run.summary["params"].items():
        output = predict_new_rows(run, row)
        assert ("not calibrated" in output) == ("balanced" in params) and "the cut" not in output
    assert "p_yes averages 0.3" in predict_new_rows(run)
