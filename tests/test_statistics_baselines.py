"""Baselines, pooled counts, threshold targets, and the recommendation across datasets."""

from pathlib import Path

import numpy as np
import pytest
from handmade_fits import analysed, cell, fitted, table
from sklearn.metrics import fbeta_score

import irisbench
from irisbench import Metric
from irisbench.analysis.wording.judged import Tables
from irisbench.analysis.wording.whole_run import run_answer
from irisbench.engine.cells import cells_by_problem

INPUTS = Path(__file__).parent / "inputs" / "runs"
RARE = table(300, y=(np.arange(300) % 10 == 0).astype(int))  # 30 positive rows
POSITIVES = np.flatnonzero(RARE.y)
SMALL_FOLDS = np.array_split(np.arange(300), 30)  # one positive row in each


def run_file(tmp_path, name, target="y", **keys):
    suite = {"datasets": {"path": str(INPUTS / name), "target": target}, "classifiers": "logistic"}
    return irisbench.run(suite | keys, tmp_path, jobs=1, report=False)


def test_f1_on_noise_does_not_beat_always_yes(tmp_path):
    run = run_file(tmp_path, "noise_f1.csv", threshold="balanced", metrics="f1", repeats=10)
    verdict = run.verdicts.iloc[0]
    assert verdict.baseline == pytest.approx(0.538, abs=0.002) and not verdict.beats_baseline
    assert "not shown to beat always guessing yes" in verdict.text


@pytest.mark.parametrize(
    ("metric", "kind", "expected"),
    [
        ("accuracy", "majority", 0.9),
        ("balanced_accuracy", "majority", 0.5),
        ("mcc", "majority", 0),
        ("precision", "constant", 0.1),
        ("recall", "constant", 1),
        ("f1", "constant", 2 / 11),
        ("f1_macro", "random", 0.5),
    ],
)
def test_baseline_is_the_best_guess_for_the_metric(metric, kind, expected):
    fits = fitted({cell(): [0]}, np.array_split(np.arange(300), 3), data=RARE)
    verdict = analysed(fits, by=metric).verdicts.iloc[0]
    assert (verdict.baseline_kind, verdict.baseline) == (kind, pytest.approx(expected))


def test_threshold_that_flags_every_row_has_a_warning_and_a_random_baseline(tmp_path):
    keys = {"threshold": {"sensitivity": 0.9}, "metrics": "specificity", "repeats": 5}
    run = run_file(tmp_path, "rare.csv", "failed", classifiers="forest", **keys)
    assert run.verdicts.baseline[0] == pytest.approx(0.1) and (run.results.cut == 0).all()
    assert "flags every test row in every fit" in run.answer().by_topic["Caution"]


def test_unsupported_target_is_reported_with_its_cause(tmp_path):
    thresholds = [{"sensitivity": 0.99}, {"specificity": 0.9}]
    run = run_file(tmp_path, "few_positives.csv", threshold=thresholds, metrics="sensitivity")
    caution = run.answer().by_topic["Caution"]
    assert "0.99 cannot be supported" in caution and "get 0.856" in caution
    assert "at least 99 training rows of the class yes, and a fit has 10" in caution
    assert run.summary.set_index("threshold").note["specificity 0.9"] == ""


def test_precision_ignores_folds_that_flag_nothing(tmp_path):
    run = run_file(tmp_path, "rare_folds.csv", metrics="precision", splits={"folds": 30})
    assert run.results.precision.mean() == pytest.approx(0.267, abs=0.001)
    verdict = run.verdicts.iloc[0]
    assert verdict.expected == run.summary.precision[0] == 1 and verdict.pooled_counts
    assert 0.4 < verdict.expected_low < 0.7


def test_ranking_and_other_ratios_use_pooled_counts():
    false_alarms = np.arange(1, 300, 10)
    wrong = {cell("cautious"): POSITIVES[8:], cell("eager"): false_alarms}
    f2 = Metric(lambda y, predicted: fbeta_score(y, predicted, beta=2, zero_division=0))
    errors = Metric(lambda y, predicted: (y != predicted).sum(), higher_is_better=False)
    fits = fitted(wrong, SMALL_FOLDS, data=RARE)
    summary = analysed(fits, by="precision f1", f2=f2, errors=errors).summary
    expected = {"precision": 1, "f1": 16 / 38, "f2": 40 / 128, "errors": 22 / 30}
    assert summary.loc[0, list(expected)].to_dict() == pytest.approx(expected)
    assert analysed(fits, by="precision").summary["rank"].tolist() == [1, 2]


def test_recall_ignores_folds_without_a_positive_row():
    fits = fitted({cell(): POSITIVES[:6]}, np.array_split(np.arange(300), 60), data=RARE)
    summary = analysed(fits, by="recall balanced_accuracy").summary
    assert (summary.recall[0], summary.balanced_accuracy[0]) == pytest.approx((0.8, 0.9))


def test_one_correct_flag_does_not_rule_out_a_rival():
    wrong = {cell("lucky"): POSITIVES[1:], cell("useful"): np.arange(1, 100, 10)}
    summary = analysed(fitted(wrong, SMALL_FOLDS, data=RARE), by="precision").summary
    assert summary.precision.tolist() == [1, 0.75] and summary.tied_with_best.all()


def test_f1_on_large_folds_stays_a_mean():
    fits = fitted({cell(): range(1, 50, 2)}, [range(50), range(50, 100)])
    assert analysed(fits, by="f1").summary.f1[0] == 0.5


def get_answer_across_datasets(error_counts):
    problems = [
        fitted(
            {cell(name): range(count) for name, count in zip(error_counts, counts, strict=True)},
            np.array_split(np.arange(100 + 10 * index), 5),
            data=table(100 + 10 * index, name=f"d{index}"),
        )
        for index, counts in enumerate(zip(*error_counts.values(), strict=True))
    ]
    analysis = analysed(*problems)
    frames = analysis.summary, analysis.verdicts, analysis.findings
    return run_answer(Tables(list(cells_by_problem(problems)), *frames, "counts", True))


def test_mean_loss_decides_where_ranks_do_not():
    answer = get_answer_across_datasets({"brittle": [4, 4, 4, 4, 40, 40], "steady": [5] * 6})
    assert answer.headline == "Start with steady."
    assert "By mean rank brittle comes first" in answer.by_topic["Why"]


def test_ranks_decide_where_they_show_a_difference():
    answer = get_answer_across_datasets({"usual": [4] * 19 + [60], "steady": [5] * 20})
    assert answer.headline == "Use usual."
