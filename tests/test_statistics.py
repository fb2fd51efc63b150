"""Summaries and verdicts, from predictions written by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from handmade_fits import SPLITS, analysed, cell, fitted, holdouts, table
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from irisbench import Metric

UNEVEN_GROUPS = (np.arange(400) - 49).clip(min=0)  # of the first 100 rows, one group holds half
RANKING = ["accuracy", "f1_macro", "mcc", "roc_auc", "log_loss", "brier"]


def test_one_holdout_gets_wilsons_interval_and_a_wider_one_with_few_training_rows():
    usual, starved = (
        fitted({cell(): [1, 2, 3]}, [range(150)], data=table(rows)) for rows in (600, 170)
    )
    ends = analysed(usual, starved).summary[["accuracy_low", "accuracy_high"]].to_numpy()
    assert ends[0] == pytest.approx(stats.binomtest(147, 150).proportion_ci(method="wilson"))
    assert ends[1, 0] < ends[0, 0] - 0.03


@pytest.mark.parametrize(
    ("fits", "rows", "freedom"),
    [
        (fitted({cell(): []}), 100, 29),
        (fitted({cell(): []}, np.array_split(np.arange(100), 10) * 10), 100, 99),
        (fitted({cell(): []}, np.array_split(np.arange(100), 10)), 50, 99),
        (fitted({cell(): []}, **SPLITS["leave-one-out"]), 50, 99),
        (fitted({cell(): []}, data=table(groups=np.arange(100) // 5)), 20, 19),
        (fitted({cell(): []}, [range(100)], data=table(400, groups=UNEVEN_GROUPS)), 4, 3),
    ],
)
def test_a_perfect_score_is_no_surer_than_its_rows_or_groups(fits, rows, freedom):
    [low] = analysed(fits).summary["accuracy_low"]
    assert low == pytest.approx(rows / (rows + stats.t.ppf(0.975, freedom) ** 2))


def test_a_rare_class_widens_the_interval_of_a_metric_that_it_sways():
    rare = table(y=(np.arange(100) < 5).astype(int))
    summary = analysed(fitted({cell(): []}, data=rare), by="accuracy balanced_accuracy").summary
    assert summary["balanced_accuracy_low"][0] < 0.85 < 0.95 < summary["accuracy_low"][0]


def test_one_holdout_gets_about_mcnemars_p_value():
    wrong = {cell("a"): range(4), cell("b"): range(4, 17)}
    summary = analysed(fitted(wrong, [range(100)], data=table(400))).summary
    assert summary["p_value"][1] == pytest.approx(stats.binomtest(4, 17).pvalue, rel=0.1)


def test_the_gap_runs_the_same_way_for_a_loss():
    wrong = {cell("a"): range(4), cell("b"): range(30), cell("c"): range(5)}
    for metric in "accuracy", "brier":
        summary = analysed(fitted(wrong), by=metric).summary
        behind = (summary[metric] - summary[metric][0]).abs()
        assert summary["gap"].tolist() == pytest.approx(behind.tolist())
        assert summary["tied_with_best"].tolist() == [True, False, True]
        assert summary.loc[0, ["gap_low", "gap_high"]].tolist() == [0, 0]


@settings(max_examples=15)
@given(st.randoms(), st.sampled_from(list(SPLITS)), st.sampled_from(RANKING))
def test_ties_p_values_and_gaps_agree(random, split, metric):
    wrong = {cell(k=k): random.sample(range(40), random.randrange(25)) for k in range(12)}
    summary = analysed(fitted(wrong, **SPLITS[split]), by=metric).summary
    assert summary["tied_with_best"].equals(summary["p_value"] >= 0.05)
    assert summary["tied_with_best"].equals(summary["gap_low"] <= 0)
    assert summary["gap"].between(summary["gap_low"], summary["gap_high"]).all()


def test_copies_of_a_cell_and_hopeless_cells_do_not_hide_a_gap():
    two = {cell("a"): range(2), cell("b"): range(9)}
    copies = {cell("a", k=k): range(2) for k in range(40)}
    hopeless = {cell("c", k=k): range(k, 60 + k) for k in range(40)}
    summary = analysed(fitted(two), fitted(two | copies | hopeless)).summary
    assert 0.005 < summary["p_value"][1] < 0.05
    assert summary["p_value"][3] == pytest.approx(summary["p_value"][1], rel=0.5)
    assert summary["accuracy_low"][3] == summary["accuracy_low"][1]


def test_periods_that_differ_widen_the_interval_of_folds_in_time_order():
    fits = fitted({cell(): range(80, 96)}, np.array_split(np.arange(20, 100), 4))
    in_time = replace(fits, problem=replace(fits.problem, order_by="day"))
    shuffled, ordered = analysed(fits, in_time).summary["accuracy_low"]
    assert ordered < shuffled - 0.2


def test_too_few_resamples_are_named_with_the_number_that_would_do():
    close, apart = ({cell("a"): range(3), cell("b"): range(2, end)} for end in (6, 70))
    few, folds = holdouts(repeats=2), np.array_split(np.arange(100), 4)
    in_folds = fitted(close, folds)
    one_repeat = tuple(replace(each, repeat=0) for each in in_folds.problem.resamples)
    in_folds = replace(in_folds, problem=replace(in_folds.problem, resamples=one_repeat))
    alike = fitted(close, holdouts(3000, repeats=2), data=table(3000))
    cases = fitted(close, few), fitted(apart, few), fitted(close), in_folds, alike
    assert analysed(*cases).verdicts["repeats_needed"].tolist() == [30, *[pd.NA] * 4]


def test_the_rows_needed_would_show_a_gap_of_the_margin():
    def two_cells(rows, gap):
        half = rows // 10
        wrong = {cell("a"): range(half), cell("b"): range(half, 2 * half + round(gap * rows))}
        return fitted(wrong, holdouts(rows), data=table(rows))

    verdict = analysed(two_cells(200, 0), margin=0.04).verdicts.iloc[0]
    needed = verdict["rows_needed"]
    enough, fewer = (two_cells(rows, 0.04) for rows in (needed, needed // 3))
    assert analysed(enough, fewer).verdicts["tied"].tolist() == [0, 1]
    assert (verdict["rows"], verdict["margin"], verdict["positive"]) == (200, 0.04, "q")


@pytest.mark.parametrize(
    ("split", "wrong", "evidence"),
    [
        *(("one holdout", 3, "tied"), ("one holdout", 7, "weak"), ("one holdout", 12, "clear")),
        *(("leave-one-out", 9, "weak"), ("leave-one-out", 22, "clear")),
    ],
)
def test_the_strength_of_a_lead(split, wrong, evidence):
    fits = fitted({cell("a"): [], cell("b"): range(wrong)}, **SPLITS[split])
    verdict = analysed(fits).verdicts.iloc[0]
    assert (verdict["evidence"], verdict["tied"]) == (evidence, evidence == "tied")
    words = {"tied": "cannot be told apart", "weak": "evidence is weak", "clear": "clearly ahead"}
    assert words[evidence] in verdict["text"]


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("metric", RANKING)
def test_perfect_equal_and_lone_cells_get_sensible_verdicts(split, metric):
    cases = [{cell("a"): [], cell("b"): []}, {cell("a"): [1, 2], cell("b"): [1, 2]}, {cell(): [1]}]
    analysis = analysed(*(fitted(wrong, **SPLITS[split]) for wrong in cases), by=metric)
    summary, verdicts = analysis.summary, analysis.verdicts
    assert (summary[f"{metric}_high"] - summary[f"{metric}_low"] > 0.02).all()
    assert summary[metric].between(summary[f"{metric}_low"], summary[f"{metric}_high"]).all()
    assert (summary["p_value"] == 1).all() and (summary["rank"] == 1).all()
    assert verdicts["tied"].tolist() == [1, 1, 0] and verdicts["beats_baseline"].all()
    assert not verdicts["text"].str.contains("nan|equal").any()
    assert verdicts["corrected"].tolist() == pytest.approx(verdicts["score"].tolist())
    assert (verdicts["corrected_high"] - verdicts["corrected_low"] > 0.02).all()


@pytest.mark.parametrize("metric", RANKING)
def test_a_cell_with_a_failed_fit_cannot_win(metric):
    wrong = {cell("a"): [], cell("b"): range(20)}
    analysis = analysed(fitted(wrong, failed=[3]), fitted(wrong, failed=range(60)), by=metric)
    summary, verdicts = analysis.summary, analysis.verdicts
    assert summary[metric].notna().tolist() == summary["rank"].notna().tolist() == [0, 1, 0, 0]
    assert summary["note"][0] == "1 of 30 fits did not finish."
    assert analysis.results[metric][:60].isna().tolist() == [fit == 3 for fit in range(60)]
    assert verdicts["best"].tolist() == [1, pd.NA]
    assert verdicts["text"][1].startswith("There is no leader.")


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("metric", ["mcc", "kappa", "precision", "npv", "balanced_accuracy"])
def test_a_cell_that_always_says_one_class_is_ruled_out(split, metric):
    always = range(1, 100, 2) if metric == "precision" else range(0, 100, 2)
    wrong = {cell("a"): [1, 2], cell("b"): always}
    summary = analysed(fitted(wrong, **SPLITS[split]), by=metric).summary
    assert summary["tied_with_best"].tolist() == [True, False]
    assert 0 < summary[f"{metric}_high"][1] - summary[f"{metric}_low"][1] < 0.5


def test_training_scores_get_no_interval_and_no_test():
    analysis = analysed(fitted({cell("a"): [1], cell("b"): [1, 2]}, [range(99)], "training"))
    assert analysis.summary[["accuracy_low", "accuracy_high", "p_value"]].isna().all(axis=None)
    assert analysis.summary["rank"].tolist() == [1, 2]
    assert "training accuracy 0.990" in analysis.verdicts["text"][0]


@pytest.mark.parametrize("metric", ["roc_auc", "kappa"])
def test_a_resample_with_one_class_is_left_out_whatever_the_cells(metric):
    tests = [range(20), range(20, 40), range(40, 60, 2)]
    for wrong in {cell("a"): [1, 40]}, {cell("a"): [1, 40], cell("b"): []}:
        analysis = analysed(fitted(wrong, tests), by=metric)
        assert analysis.summary[metric][0] == pytest.approx(analysis.results[metric][:2].mean())
        assert "leaves out 1 of 3 resamples" in analysis.summary["note"][0]


def test_a_classifier_without_probabilities_has_no_log_loss():
    fits = fitted({cell("a"): [], cell("b"): []}, [range(10)], probabilities=([0.5] * 20, [0, 20]))
    summary = analysed(fits, by="log_loss accuracy").summary
    assert summary["rank"].tolist() == [pd.NA, 1] and summary["accuracy"].tolist() == [1, 1]
    assert "log_loss needs probabilities" in summary["note"][0]


def test_an_unconverged_cell_comes_last_and_one_without_a_history_has_no_rank():
    layouts = ['{"mistakes": 2}'] * 4 + ['{"loss": 2}'] * 2 + [""] * 2
    history = [1, 0, 0, 0, 0, 0, 1, 1, 9, 8, 9, 8], [2] * 6 + [0] * 2
    wrong = {cell(name): [] for name in "abcd"}
    fits = fitted(wrong, holdouts(repeats=2), history_layout=layouts, history=history)
    summary = analysed(fits, by="epochs_to_converge").summary
    np.testing.assert_array_equal(summary["epochs_to_converge"], [1.5, np.nan, np.nan, np.nan])
    assert summary["rank"].tolist() == [1, 2, pd.NA, pd.NA]
    assert "not reached in 1 of 2 fits" in summary["note"][1] and "'mistakes'" in summary["note"][2]


@pytest.mark.parametrize("split", SPLITS)
def test_a_plugins_metric_ranks_and_its_faults_cost_only_that_cell(split):
    def errors(y, predicted):
        assert (y == predicted).any(), "all wrong"
        return np.mean(y != predicted)

    wrong = {cell("a"): range(100), cell("b"): range(0, 100, 3), cell("c"): [1]}
    plugin = Metric(errors, higher_is_better=False)
    summary = analysed(fitted(wrong, **SPLITS[split]), errors=plugin).summary
    assert summary["rank"].tolist() == [pd.NA, 2, 1] and summary["p_value"][1] < 0.05
    assert "errors raised AssertionError: all wrong" in summary["note"][0]
    assert summary["errors"][1] == pytest.approx(1 - summary["accuracy"][1])


@pytest.mark.parametrize(
    ("rows", "errors", "expected", "reason"),
    [
        (300, (20, 21, 21), 2, "fewer_features"),
        (300, (20, 20, 25), 0, "all_features"),  # one of three dropped; a gap that may matter
        (300, (21, 20, 60), 0, "all_features"),
        (300, (50, 20, 60), 1, "leader"),
        (3000, (200, 210, 230), 2, "fewer_features"),  # surely behind, by too little to matter
        (3000, (200, 210, 255), 0, "leader"),  # seen within the margin, but not shown to be
    ],
)
def test_the_recommended_cell(rows, errors, expected, reason):
    cells = cell(), cell(columns=(0, 1)), cell(columns=(0,))
    wrong = dict(zip(cells, map(range, errors), strict=True))
    verdict = analysed(fitted(wrong, holdouts(rows), data=table(rows))).verdicts.iloc[0]
    assert (verdict["simplest"], verdict["simplest_reason"]) == (expected, reason)
    assert verdict["expected"] == min(verdict["simplest_score"], verdict["corrected"])
    assert verdict["expected_low"] < verdict["expected"] < verdict["expected_high"]


@pytest.mark.parametrize("metric", ["accuracy", "f1_macro", "roc_auc"])
@pytest.mark.parametrize("rows", [100, 2000])
def test_the_best_of_many_guesses_is_corrected_to_chance(metric, rows):
    rng, error = np.random.default_rng(0), 0.5 / rows**0.5
    guesses = [
        {cell(k=k): np.flatnonzero(rng.random(rows) < 0.5) for k in range(100)} for _ in range(8)
    ]
    tests = np.array_split(np.arange(rows), 5)
    fits = [fitted(wrong, tests, data=table(rows)) for wrong in guesses]
    verdicts = analysed(*fits, by=metric).verdicts
    assert verdicts["score"].mean() > 0.5 + 2 * error
    # These guesses come from no training, so the allowance for it takes them a little too low.
    assert 0.5 - 1.2 * error < verdicts["corrected"].mean() < 0.5 + 0.3 * error
    assert metric == "f1_macro" or not verdicts["beats_baseline"].any()


def test_the_baseline_guesses_the_most_common_class_even_under_leave_one_out():
    uneven = table(y=(np.arange(100) >= 10).astype(int))
    fits = [
        fitted({cell(): range(8)}, data=data, **SPLITS["leave-one-out"])
        for data in (uneven, table())
    ]
    verdicts = analysed(*fits).verdicts
    assert verdicts["baseline"].tolist() == [0.9, 0.5]
    assert verdicts["baseline_class"].tolist() == ["q", "p"]
    assert verdicts["beats_baseline"].tolist() == [False, True]


def test_rows_with_a_training_copy_get_a_second_leader():
    data = table()
    data.X[:40] = data.X[40:80]
    wrong = {cell("memory"): range(80, 90), cell("model"): [*range(20), 80]}
    verdict = analysed(fitted(wrong, data=data, **SPLITS["leave-one-out"])).verdicts.iloc[0]
    assert (verdict["best"], verdict["no_copy_best"]) == (0, 1)
    assert (verdict["copy_share"], verdict["no_copy_score"]) == (0.8, 0.95)
    assert "80% of test rows have a copy" in verdict["text"]


@settings(max_examples=15)
@given(st.randoms(), st.sampled_from(list(SPLITS)), st.sampled_from(RANKING))
def test_numbers_ignore_order_spelling_and_other_problems(random, split, metric):
    cells = [cell(name, columns) for name in "xy" for columns in [(0,), (1,), (0, 1)]]
    wrong = {each: random.sample(range(12), random.choice([2, 3])) for each in cells}
    shuffled = dict(random.sample(list(wrong.items()), len(wrong)))
    respelt = table(name="other", labels=("z", "a"))
    one = analysed(fitted(wrong, **SPLITS[split]), by=metric)
    two = analysed(fitted(shuffled, data=respelt, **SPLITS[split]), fitted(wrong), by=metric)

    def numbers(analysis):
        summary = analysis.summary[:6].set_index(["classifier", "features"])
        verdict = analysis.verdicts.select_dtypes(float).iloc[0].tolist()
        named = summary.index[analysis.verdicts.loc[0, ["best", "simplest"]].tolist()].tolist()
        return repr([summary.select_dtypes("number").sort_index().to_dict(), verdict, named])

    assert numbers(one) == numbers(two)
