import numpy as np
import pandas as pd
import pytest
from handmade_fits import analysed, cell, fitted, table
from hypothesis import given
from hypothesis import strategies as st
from irisbench_plugins import metrics
from scipy import stats

from irisbench.analysis.analyse import analyse
from irisbench.analysis.board import Options
from irisbench.analysis.equal_scores import levelled
from irisbench.analysis.rank_tests import datasets_needed, signed_rank_test

FOLDS = np.array_split(np.arange(286), 10)  # six of 29 rows, and four of 28


def on_datasets(wrong, **more):
    """`wrong` gives each cell's number of wrong rows on each dataset. None is not tried."""
    return [
        fitted(
            {each: range(n) for each, n in zip(wrong, counts, strict=True) if n is not None},
            np.array_split(np.arange(100 + 10 * number), 5),
            data=table(100 + 10 * number, name=f"d{number}"),
            **more.get(f"d{number}", {}),
        )
        for number, counts in enumerate(zip(*wrong.values(), strict=True))
    ]


def against(reference, fits, metric="accuracy"):
    return analyse(fits, {metric: getattr(metrics, metric)}, Options(reference=reference))


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "f1_macro", "log_loss"])
def test_205_of_286_rows_share_a_rank_whichever_folds_they_are_in(metric):
    early, late = np.arange(0, 162, 2), np.arange(124, 286, 2)
    wrong = {cell("a"): early, cell("b"): late, cell("c"): [0], cell("d"): range(150)}
    other = fitted({each: range(at) for at, each in enumerate(wrong)})
    found = against("a", [fitted(wrong, FOLDS, data=table(286, name="odd")), other], metric)
    assert found.summary[metric][0] != found.summary[metric][1]
    assert list(found.summary["rank"][:4]) == [2, 2, 1, 4]
    scores = found.findings["dataset_scores"].query("dataset == 'odd'").set_index("label")
    assert dict(scores["rank"]) == {"c": 1, "a": 2.5, "b": 2.5, "d": 4}
    assert scores.score["a"] == found.summary[metric][0]
    assert found.findings["reference"].set_index("classifier").ties["b"] == 1


def test_one_more_row_right_is_a_better_rank():
    wrong = {cell("a"): range(0, 243, 3), cell("b"): range(46, 286, 3)}
    assert list(analysed(fitted(wrong, FOLDS, data=table(286))).summary["rank"]) == [2, 1]


@given(st.lists(st.tuples(st.integers(-5, 5), st.integers(0, 3)), min_size=1, max_size=12))
def test_a_shared_rank_never_contradicts_the_scores(cells):
    merit, totals = np.array(cells, float).T
    level = levelled(merit, totals[:, None])
    assert (level[:, None] >= level)[merit[:, None] >= merit].all()
    assert list(levelled(merit, np.arange(len(merit))[:, None])) == list(merit)


def test_rounding_does_not_part_ranks():
    level = levelled(np.array([0.3, 0.3 + 1e-12, 0.3001]), np.eye(3))
    assert level[0] == level[1] < level[2]


def test_each_classifier_is_tested_against_the_reference_alone():
    wrong = {
        cell("better"): [1, 2, 3, 4, 5, 6, 7, 8],
        cell("mine"): [20] * 8,
        cell("mixed"): [20, 20, 10, 15, 23, 31, 40, 28],
    }
    findings = against("mine", on_datasets(wrong)).findings
    found = findings["reference"].set_index("classifier")
    assert found[["wins", "ties", "losses"]].to_numpy().tolist() == [[8, 0, 0], [2, 2, 4]]
    gaps = (20 - np.array(wrong[cell("mixed")])) / np.arange(100, 180, 10)
    ends = stats.ttest_1samp(gaps, 0).confidence_interval()
    assert list(found.loc["mixed", ["gap", "gap_low", "gap_high"]]) == pytest.approx(
        [gaps.mean(), *ends]
    )
    assert list(found.p_value) == pytest.approx([2 * 2 / 2**8, stats.wilcoxon(gaps[2:]).pvalue])
    assert list(found.different) == [True, False] and "too_few_datasets" not in findings
    by_loss = against("mine", on_datasets(wrong), "log_loss").findings["reference"]
    assert by_loss.classifier[0] == "better" and by_loss.wins[0] == 8 and by_loss.gap[0] > 0


@pytest.mark.parametrize("metric", ["accuracy", "log_loss"])
def test_on_one_dataset_the_rows_are_tested_against_each_point_of_a_grid(metric):
    wrong = {cell("knn", k=1): range(40), cell("knn", k=3): range(6), cell("mine"): range(5)}
    found = against("knn", [fitted(wrong)], metric)
    rows, score = found.findings["reference"], found.summary[metric]
    assert list(rows.classifier + " " + rows.reference) == ["mine knn (k=1)", "mine knn (k=3)"]
    assert list(rows.gap) == pytest.approx(list(abs(score[2] - score[:2])))
    assert rows.gap_low[0] > 0 > rows.gap_low[1] and list(rows.different) == [True, False]
    assert list(rows.problem) == [0, 0]


@pytest.mark.parametrize("comparisons", [1, 2, 5, 15, 45])
def test_the_datasets_needed_are_the_fewest_that_can_show_a_gap(comparisons):
    needed = datasets_needed(comparisons)
    least = [signed_rank_test(np.arange(1.0, n + 1), np.zeros(n))[1] for n in (needed - 1, needed)]
    assert least[0] * comparisons >= 0.05 > least[1] * comparisons


def test_too_few_datasets_and_those_left_out_are_told():
    wrong = {cell(name): [at] * 7 for at, name in enumerate("abcde")} | {
        cell("f"): [9] * 6 + [None]
    }
    findings = analysed(*on_datasets(wrong, d1={"failed": [20, 21]})).findings
    assert dict(findings["unranked"].set_index("label").reason) == {
        "e": "has no score on d1 (2 of 5 fits did not finish)",
        "f": "has no score on d6 (not tried)",
    }
    [few] = findings["too_few_datasets"].itertuples()
    assert (few.datasets, few.needed) == (7, 8) and not findings["dataset_tests"].different.any()


def test_every_metric_has_its_ranks():
    fits = on_datasets({cell("a"): [9, 1, 9], cell("b"): [2, 2, 2]})
    ranks = analysed(*fits, by="accuracy log_loss").findings["metric_ranks"]
    alone = analysed(*fits, by="log_loss").findings["dataset_ranks"]
    own = ranks.query("metric == 'log_loss'").drop(columns="metric").reset_index(drop=True)
    pd.testing.assert_frame_equal(own, alone[own.columns])
    assert list(own.label) == ["b", "a"] and len(ranks) == 4


def test_a_reference_that_is_no_classifier_stops_the_run(cli, write_suite, tmp_path):
    write_suite(classifiers=["lda", {"use": "knn", "name": "mine"}], reference="mien")
    assert "Did you mean 'mine'?" in cli("run", "suite.yaml", "--out", "out", expect=2)
    assert not (tmp_path / "out").exists()
