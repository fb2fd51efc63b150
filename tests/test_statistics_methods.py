"""The statistical methods, against published and independently computed values."""

import numpy as np
import pytest
from handmade_fits import cell, fitted, holdouts, table
from hypothesis import given
from hypothesis import strategies as st
from irisbench_plugins import metrics
from scipy import stats
from sklearn import metrics as sk

from irisbench import Metric
from irisbench.analysis.across_datasets import rank_tables
from irisbench.analysis.design import Design
from irisbench.analysis.estimate import (
    estimate,
    gap_interval,
    mean_interval,
    over_resamples,
    subset_interval,
)
from irisbench.analysis.inference import differences, holm, mean_score, ranks
from irisbench.plan.candidate import Classifier

# The AUC in 25ths on 10 x 10 folds of 100 rows, from scikit-learn's example on comparing models.
MOONS_RBF = """
23 18 19 23 25 25 25 25 24 25 24 25 25 23 21 23 25 25 20 25 20 23 22 23 25 25 22 23 25 25 20 24
21 25 25 25 25 24 23 25 25 23 25 23 25 19 25 25 25 25 25 21 25 25 25 18 23 25 25 25 23 23 25 25
20 22 25 23 24 25 24 23 21 23 25 25 25 22 23 23 25 23 24 25 18 25 25 25 25 19 24 22 25 18 23 25
24 25 25 21
"""
MOONS_LINEAR = """
24 21 19 23 25 24 24 25 23 25 23 24 24 22 20 24 25 25 20 25 21 24 21 25 25 24 21 22 25 25 21 23
21 25 24 25 25 23 22 25 24 23 25 23 25 19 25 23 25 25 25 20 24 24 25 17 24 23 25 25 23 23 25 20
21 22 24 23 24 25 24 22 20 21 25 24 25 23 23 23 24 25 23 25 17 25 25 25 25 19 24 23 25 19 23 25
23 23 25 21
"""
# The AUCs of four variants of C4.5 (rows) on 14 datasets, in thousandths: Demsar (2006).
DEMSAR = [
    [763, 599, 954, 628, 882, 936, 661, 583, 775, 1000, 940, 619, 972, 957],
    [768, 591, 971, 661, 888, 931, 668, 583, 838, 1000, 962, 666, 981, 978],
    [771, 590, 968, 654, 886, 916, 609, 563, 866, 1000, 965, 614, 975, 946],
    [798, 569, 967, 657, 898, 931, 685, 625, 875, 1000, 962, 669, 975, 970],
]


def design_of(tests, **changes):
    return Design.of(fitted({cell(): []}, tests, data=table(**changes)).problem, seed=0)


def noisy_scores(design, cells=1):
    """A part that belongs to the row, and a part that differs from fit to fit."""
    rng = np.random.default_rng(0)
    own = rng.normal(size=(cells, design.n_units))[:, design.units]
    return 1.5 * design.y - 0.75 + own + 0.3 * rng.normal(size=own.shape)


def findings(scores, higher_is_better=True):
    scores = np.array(scores, float)
    classifiers = [Classifier(name, name, "{}") for name in "abcdef"[: len(scores)]]
    datasets = [f"dataset {number}" for number in range(scores.shape[1])]
    return rank_tables(datasets, classifiers, scores.T, higher_is_better)


def test_the_variance_from_rows_of_a_worked_example():
    design = design_of([(3 * j + np.arange(6)) % 20 for j in range(8)], rows=20)
    wrong = (design.units % 7 == 0) | ((design.units + 2 * design.resample) % 9 == 0)
    cells = estimate(metrics.accuracy, design, (design.y ^ wrong)[None])
    assert cells.score == pytest.approx([0.791667], abs=1e-6)
    assert cells.standard_error**2 == pytest.approx([0.0198427], abs=1e-7)


def test_the_variance_of_every_pair_is_that_of_its_difference():
    design = design_of(holdouts())
    cells = estimate(metrics.accuracy, design, (noisy_scores(design, 4) > 0).astype(int))
    each = [cells.minus(cells.take([at])).standard_error ** 2 for at in range(4)]
    every = cells.sampling.variance_of_gaps(cells.terms, cells.terms)
    np.testing.assert_allclose(every, each, atol=1e-12)


def test_one_holdouts_auc_has_delongs_variance():
    design = design_of([range(300)], rows=1200)
    [scores] = noisy_scores(design)
    wins = scores[design.y == 1, None] > scores[design.y == 0]
    delong = sum(wins.mean(axis).var(ddof=1) / 150 for axis in (0, 1))
    error = estimate(metrics.roc_auc, design, scores[None]).standard_error
    assert error == pytest.approx([delong**0.5], rel=0.03)


@pytest.mark.parametrize(
    ("own", "plugin", "scale"),
    [
        (metrics.f1, Metric(sk.f1_score), 1),
        (metrics.accuracy, Metric(lambda y, predicted: np.sum(y != predicted)), 30),
        (metrics.roc_auc, Metric(sk.roc_auc_score, needs="scores"), 1),
        (metrics.log_loss, Metric(sk.log_loss, needs="probabilities"), 1),
    ],
)
def test_a_plugins_metric_varies_as_the_built_in_one_does(own, plugin, scale):
    design = design_of(holdouts())
    scores = noisy_scores(design)
    chance = 1 / (1 + np.exp(-scores))
    by_need = {"scores": scores, "probabilities": np.stack([1 - chance, chance], axis=-1)}
    outputs = by_need.get(own.needs, (scores > 0).astype(int))
    theirs, ours = (estimate(each, design, outputs).standard_error for each in (plugin, own))
    assert theirs == pytest.approx(scale * ours, rel=0.06)


def test_intervals_of_a_mean_a_gap_and_a_subset():
    design = design_of([range(100)], rows=400)
    [values] = noisy_scores(design)
    found, theirs = mean_interval(design, values[None]), stats.ttest_1samp(values, 0)
    assert np.ravel(found)[1:] == pytest.approx([*theirs.confidence_interval(), theirs.pvalue])

    predicted, kept = (values > 0).astype(int), design.units < 40
    right = predicted == design.y
    gap = gap_interval(metrics.accuracy, design, design.y[None], np.stack([predicted, design.y]))
    assert gap.value == pytest.approx([1 - right.mean(), 0])
    assert gap.low[0] > 0 > gap.low[1]
    _, *ends, _ = np.ravel(subset_interval(metrics.accuracy, design, predicted[None], kept))
    assert ends == pytest.approx(
        stats.binomtest(right[kept].sum(), 40).proportion_ci(method="wilson")
    )
    assert np.isnan(subset_interval(metrics.roc_auc, design, values[None], design.y == 1)).all()


def test_nadeau_and_bengios_test_on_the_moons():
    design = design_of(np.array_split(np.arange(100), 10) * 10)
    by_fit = np.array([text.split() for text in (MOONS_RBF, MOONS_LINEAR)], int) / 25
    cells = over_resamples(metrics.roc_auc, design, by_fit)
    [p_value] = differences(cells.take([0]).minus(cells.take([1]))).p_value
    assert p_value == pytest.approx(0.455, abs=5e-4)


@pytest.mark.parametrize("metric", [metrics.accuracy, metrics.f1_macro])
def test_a_constant_gap_is_no_surer_than_its_rows(metric):
    scores = np.array([0.8, 0.9, 0.85, 0.7, 0.95])
    design = design_of(np.array_split(np.arange(100), 5))
    cells = over_resamples(metric, design, np.array([scores, scores - 0.05]))
    assert differences(cells.minus(cells.take([0]))).p_value == pytest.approx([1, 0.089], abs=5e-4)


def test_holm_steps_down_and_skips_what_was_not_tested():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6]))
    np.testing.assert_allclose(adjusted, [0.09, np.nan, 0.04, 0.09, 0.6])


def test_equal_scores_share_a_rank_in_spite_of_floating_point():
    assert ranks(np.array([0.3, 0.9, 0.1 + 0.2, 0.2, 0.3 - 1e-9])).tolist() == [2, 1, 2, 5, 4]


@given(st.lists(st.integers(0, 45), min_size=2, max_size=30), st.randoms())
def test_equal_means_are_the_same_number(right, random):
    one, other = mean_score(np.array([right, random.sample(right, len(right))]) / 45)
    assert one == other == pytest.approx(np.mean(right) / 45, abs=1e-12)


def test_demsars_example():
    tables = findings(np.array(DEMSAR) / 1000)
    mean_ranks = {row["label"]: row["mean_rank"] for row in tables["dataset_ranks"]}
    assert mean_ranks == pytest.approx({"d": 1.929, "b": 2, "c": 2.929, "a": 3.143}, abs=5e-4)
    assert list(mean_ranks) == ["d", "b", "c", "a"]
    [friedman] = tables["friedman"]
    assert friedman["chi_square"] == pytest.approx(9.857, abs=5e-4)
    assert friedman["chi_square_tie_corrected"] == pytest.approx(10.952, abs=5e-4)
    f = 13 * 10.952 / (14 * 3 - 10.952)
    assert friedman["p_value"] == pytest.approx(stats.f.sf(f, 3, 39), rel=1e-3)
    assert len(tables["dataset_tests"]) == 6


def test_bars_join_the_classifiers_that_cannot_be_told_apart():
    wobble = np.array([1, -2, 3, -4, 5, -6, 7, -8, 9, -10]) / 1000
    tables = findings([0.1 + wobble, 0.1 - wobble, 0.5 + wobble, 0.5 - wobble], False)
    ranked = [(row["label"], row["bar_to"]) for row in tables["dataset_ranks"]]
    assert ranked == [("a", 1), ("b", None), ("c", 3), ("d", None)]
    smallest = min(row["p_value"] for row in tables["dataset_tests"])
    assert smallest == pytest.approx(6 * 2 / 2**10)


def test_full_agreement_and_no_difference_across_datasets():
    assert findings([[0.9] * 6, [0.8] * 6])["friedman"][0]["p_value"] == pytest.approx(2 / 2**6)
    alike = findings([[0.9] * 6] * 3)
    assert alike["friedman"][0]["p_value"] == 1
    assert [row["bar_to"] for row in alike["dataset_ranks"]] == [2, None, None]


def test_fewer_than_six_datasets_get_ranks_only():
    assert set(findings([[0.9] * 5, [0.8] * 5])) == {"dataset_ranks", "dataset_scores"}
