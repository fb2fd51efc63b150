"""Each built-in metric gives scikit-learn's value, and no plugin's metric can do harm."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from irisbench_plugins import irisbench_metrics, metrics
from sklearn import metrics as sk

from irisbench import Metric
from irisbench.scoring.metrics import score_histories, score_outputs

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn")


def averaged(score, y, predicted, n_classes):
    return score(y, predicted, average="binary" if n_classes == 2 else "macro", zero_division=0)


def of_the_rest(score, y, predicted, n_classes):
    """The negative side's score: of class 1 against class 0, or of each class against the rest."""
    codes = [1] if n_classes == 2 else np.union1d(y, predicted)
    return np.mean([score(y != code, predicted != code, zero_division=0) for code in codes])


OF_LABELS = {
    "accuracy": lambda y, predicted, _: sk.accuracy_score(y, predicted),
    "balanced_accuracy": lambda y, predicted, _: sk.balanced_accuracy_score(y, predicted),
    "precision": partial(averaged, sk.precision_score),
    "recall": partial(averaged, sk.recall_score),
    "sensitivity": partial(averaged, sk.recall_score),
    "ppv": partial(averaged, sk.precision_score),
    "specificity": partial(of_the_rest, sk.recall_score),
    "npv": partial(of_the_rest, sk.precision_score),
    "f1": partial(averaged, sk.f1_score),
    "f1_macro": lambda y, predicted, _: averaged(sk.f1_score, y, predicted, 3),
    "mcc": lambda y, predicted, _: sk.matthews_corrcoef(y, predicted),
    "kappa": lambda y, predicted, _: sk.cohen_kappa_score(y, predicted),
}


@st.composite
def folds(draw):
    """True codes that often lack a class, and two fits' probabilities with ties and zeros."""
    n_classes = draw(st.integers(2, 5))
    y = np.array(draw(st.lists(st.integers(0, n_classes - 1), min_size=1, max_size=25)))
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    votes = rng.multinomial(
        draw(st.sampled_from([1, 3, 500])), [1 / n_classes] * n_classes, (2, len(y))
    )
    return y, votes / votes.sum(axis=2, keepdims=True), n_classes


@pytest.mark.parametrize("name", OF_LABELS)
@given(folds())
def test_metrics_of_labels_equal_scikit_learns(name, fold):
    y, probabilities, n_classes = fold
    predicted = np.vstack([probabilities.argmax(axis=2), y]).astype(np.int16)
    ours = score_outputs(getattr(metrics, name), y, predicted, n_classes).values
    theirs = [OF_LABELS[name](y, each, n_classes) for each in predicted]
    np.testing.assert_allclose(ours, theirs, atol=1e-12)


@pytest.mark.parametrize(
    ("metric", "oracle"),
    [(metrics.roc_auc, sk.roc_auc_score), (metrics.average_precision, sk.average_precision_score)],
)
@given(folds())
def test_metrics_of_scores_equal_scikit_learns_over_the_classes_held(metric, oracle, fold):
    y, probabilities, n_classes = fold
    scores = probabilities[..., 1] * 7 - 3 if n_classes == 2 else probabilities
    positives = [code for code in np.unique(y) if n_classes > 2 or code == 1]
    theirs = [
        np.mean([oracle(y == code, each[:, code]) for code in positives] or np.nan)
        for each in probabilities
    ]
    np.testing.assert_allclose(
        score_outputs(metric, y, scores, n_classes).values, theirs, atol=1e-12
    )


@pytest.mark.parametrize(
    ("metric", "oracle"), [(metrics.log_loss, sk.log_loss), (metrics.brier, sk.brier_score_loss)]
)
@given(folds())
def test_metrics_of_probabilities_equal_scikit_learns(metric, oracle, fold):
    y, probabilities, n_classes = fold
    theirs = [oracle(y, each, labels=range(n_classes)) for each in probabilities]
    ours = score_outputs(metric, y, probabilities, n_classes).values
    np.testing.assert_allclose(ours, theirs, atol=1e-12)


def test_convergence_is_the_first_epoch_without_a_mistake():
    mistakes = np.array([[2, 2, 1, 0, 0], [0, 1, 0, 0, 0], [2, 2, 3, 1, 1]])
    values, faults = score_histories(metrics.epochs_to_converge, 3, {"mistakes": mistakes})
    np.testing.assert_array_equal(values, [4, 1, np.nan])
    assert not faults


def test_every_registered_metric_is_described_in_a_line():
    for name in irisbench_metrics():
        assert 20 < len(getattr(metrics, name).description) <= 90


@pytest.mark.parametrize(
    ("score", "reason"),
    [
        (lambda y, predicted: 1 / 0, "raised ZeroDivisionError"),
        (lambda y, predicted: sys.exit(3), "raised SystemExit"),
        (lambda y, predicted: None, "returned None in place of a number"),
        (lambda y, predicted: "0.5", "returned '0.5'"),
        (lambda y, predicted: y == predicted, "in place of a number"),
        (lambda y, predicted: float("inf"), "returned inf"),
        (lambda y, predicted: 50, "from 0 to 1"),
    ],
)
def test_a_faulty_metric_gives_no_value_and_the_reason(score, reason):
    y = np.array([0, 1, 1])
    values, faults = score_outputs(Metric(score, bounds=(0, 1)), y, np.array([y, y]), 2)
    assert np.isnan(values).all()
    assert reason in faults[0] and reason in faults[1]


def test_a_metric_cannot_change_the_predictions():
    def careless(y, predicted):
        y[:] = predicted[:] = 0
        return 1

    y, predicted = np.array([0, 1]), np.array([[1, 1]])
    assert score_outputs(Metric(careless), y, predicted, 2).values == [1]
    assert y.tolist() == [0, 1] and predicted.tolist() == [[1, 1]]


def test_workers_can_score_without_the_heavy_libraries():
    code = "import sys, irisbench.scoring.metrics, irisbench_plugins.metrics; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"pandas", "scipy", "sklearn", "pyarrow", "numba"} & set(loaded.stdout.split())
