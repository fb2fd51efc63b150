"""What one problem's cells show."""

from dataclasses import dataclass, replace
from math import isnan, nan

import numpy as np

from irisbench.analysis.baseline import against_baseline
from irisbench.analysis.board import Board
from irisbench.analysis.copies import has_training_copy
from irisbench.analysis.correction import corrected
from irisbench.analysis.estimate import compute_scores, estimate
from irisbench.analysis.inference import ranks
from irisbench.analysis.intervals import interval
from irisbench.analysis.recommendation import recommended, repeats_needed, rows_needed
from irisbench.arrays import Ints

_MANY_COPIES = 0.05  # of the test rows
_MIN_NEW_ROWS = 10  # of a test file that overlaps the training rows
_CLEAR_BELOW = 0.01
# Fits that share nearly all their training rows err together, in ways that retests hardly show.
_CLEAR_BELOW_FOR_SMALL_TESTS = 0.001
_SMALL_TEST_SHARE = 0.15


@dataclass(frozen=True)
class Verdict:
    """A row of `verdicts`, after the problem's names and before its `text`."""

    metric: str  # the one that ranks
    scoring: str  # "mean", "pooled" or "training"
    cells: int
    ranked: int  # cells with a score
    failed: int  # cells with a fit that did not finish
    rows: int
    resamples: int
    positive: str  # the positive class, of two
    margin: float  # the smallest gap that matters
    best: int | None = None  # a row of `summary`, as are `simplest` and `no_copy_best`
    score: float = nan
    score_low: float = nan
    score_high: float = nan
    tied: int = 0  # the other cells that cannot be told from the leader
    evidence: str = "none"  # of its lead: "clear", "weak", "tied", "untested" or "none" (no leader)
    p_value: float = nan  # adjusted, against its closest rival
    tied_gap_high: float = nan  # the most that any tied cell may be behind
    equivalent: int = 0  # the other cells that are shown to be within the margin
    rows_needed: int | None = None  # to show a gap of the margin
    repeats_needed: int | None = None  # where too few resamples left the verdict open
    simplest: int | None = None  # the recommended cell
    simplest_reason: str = ""  # "leader", "fewer_features", "all_features", "independent_rows"
    simplest_score: float = nan
    simplest_gap: float = nan
    simplest_gap_high: float = nan
    pooled_counts: bool = False  # its score is of the pooled counts of all resamples
    has_pooled_cells: bool = False  # in any metric
    expected: float = nan  # the recommended cell's score on new rows
    expected_low: float = nan
    expected_high: float = nan
    corrected: float = nan
    corrected_low: float = nan
    corrected_high: float = nan
    corrected_note: str = ""  # why `corrected` is empty
    baseline: float = nan
    baseline_kind: str = ""  # "majority", "constant", "random", "target" or "shares"
    baseline_class: str = ""  # the class that is always guessed, or else the most common class
    baseline_flag_rate: float = nan  # for the kind "target"
    beats_baseline: bool | None = None  # empty where there is no test
    baseline_note: str = ""  # why `baseline` or `beats_baseline` is empty
    copy_share: float = nan  # of the test rows, those with a copy among the training rows
    no_copy_best: int | None = None  # the leader on the other rows, where copies are many
    no_copy_score: float = nan
    # Of a test file's rows, those that are training rows or of their subjects. `expected` and
    # `beats_baseline` rest on the others.
    overlap_share: float = 0

    @property
    def is_ranking_inflated(self) -> bool:
        """Whether so many test rows overlap the training rows that the ranks are no guide."""
        return self.overlap_share >= _MANY_COPIES

    @property
    def has_only_overlap(self) -> bool:
        """Whether too few test rows are independent of training to give a score."""
        return self.overlap_share > 0 and isnan(self.expected)

    @property
    def ties_are_within_margin(self) -> bool:
        return self.tied_gap_high <= self.margin


def judge(board: Board, row_kinds: Ints) -> Verdict:
    labels = board.problem.labels
    verdict = Verdict(
        metric=board.metric_name,
        scoring=board.problem.scoring,
        cells=board.fits.shape[0],
        ranked=len(board.candidates),
        failed=int((~board.fits.ok.all(axis=1)).sum()),
        rows=len(board.problem.y),
        resamples=board.design.n_resamples,
        positive=labels[1] if len(labels) == 2 else "",
        margin=board.options.margin,
        has_pooled_cells=any(
            measure.estimates.pooled is not None and measure.estimates.pooled.any()
            for measure in board.measures.values()
        ),
    )
    if not board.candidates:
        return replace(
            verdict, corrected_note="No cell has a score.", baseline_note="No cell has a score."
        )
    verdict = _with_leader(verdict, board)
    verdict = _with_correction(verdict, board)
    verdict = _with_recommendation(verdict, board)
    verdict = _with_baseline(verdict, board)
    if (verdict.tied and not verdict.ties_are_within_margin) or verdict.beats_baseline is False:
        verdict = replace(verdict, repeats_needed=repeats_needed(board))
    return _exclude_overlap(_with_copies(verdict, board, row_kinds), board)


def _with_leader(verdict: Verdict, board: Board) -> Verdict:
    score, low, high = board.leading
    verdict = replace(
        verdict,
        best=board.row(board.leader),
        score=score,
        score_low=low,
        score_high=high,
        tied=int(board.tied.sum()) - 1,
        evidence="untested",
    )
    if not board.estimates.testable or verdict.ranked == 1:
        return verdict
    others = np.arange(verdict.ranked) != board.leader
    gap_high, p_values = board.standing.gap_high[others], board.standing.p_value[others]
    small_tests = board.design.test_share < _SMALL_TEST_SHARE and verdict.resamples > 1
    clear = p_values.max() < (_CLEAR_BELOW_FOR_SMALL_TESTS if small_tests else _CLEAR_BELOW)
    return replace(
        verdict,
        evidence="tied" if verdict.tied else "clear" if clear else "weak",
        p_value=float(p_values.max()),
        tied_gap_high=float(gap_high[board.tied[others]].max()) if verdict.tied else nan,
        equivalent=int((gap_high <= board.options.margin).sum()),
        rows_needed=rows_needed(board),
    )


def _with_correction(verdict: Verdict, board: Board) -> Verdict:
    if verdict.scoring == "training":
        return replace(verdict, corrected_note="A training score cannot be corrected.")
    if board.ranking.outputs is None:
        why = f"The correction draws test rows, and {verdict.metric} does not come from those."
        return replace(verdict, corrected_note=why)
    if not board.estimates.testable:
        return replace(verdict, corrected_note="Too few rows were tested to correct the score.")
    score, low, high = corrected(board.ranking, board.leader)
    return replace(verdict, corrected=score, corrected_low=low, corrected_high=high)


def _with_recommendation(verdict: Verdict, board: Board) -> Verdict:
    chosen, reason = recommended(board)
    cells = board.estimates
    own = np.array([each[chosen] for each in (cells.score, *board.ranking.interval)])
    # It was picked for doing about as well as the leader, so it shares the leader's luck.
    leaders = np.array([verdict.corrected, verdict.corrected_low, verdict.corrected_high])
    expected = cells.sign * np.fmin(cells.sign * own, cells.sign * leaders)
    if verdict.scoring == "training":
        expected[:] = nan
    return replace(
        verdict,
        simplest=board.row(chosen),
        simplest_reason=reason,
        simplest_score=float(own[0]),
        simplest_gap=float(board.standing.gap[chosen]),
        simplest_gap_high=float(board.standing.gap_high[chosen]),
        pooled_counts=cells.pooled is not None and bool(cells.pooled[chosen]),
        expected=float(expected[0]),
        expected_low=float(expected[1]),
        expected_high=float(expected[2]),
    )


def _with_baseline(verdict: Verdict, board: Board) -> Verdict:
    baseline = against_baseline(
        board, [verdict.corrected, verdict.corrected_low, verdict.corrected_high]
    )
    if baseline is None:
        return replace(verdict, baseline_note=f"Guessing has no {verdict.metric}.")
    return replace(
        verdict,
        baseline=baseline.score,
        baseline_kind=baseline.kind,
        baseline_class=baseline.label,
        baseline_flag_rate=baseline.flag_rate,
        beats_baseline=baseline.beaten,
        baseline_note=_why_untested(verdict) if baseline.beaten is None else "",
    )


def _why_untested(verdict: Verdict) -> str:
    if verdict.scoring == "training":
        return "A training score has no test."
    return "Too few rows were tested to compare with the baseline."


def _with_copies(verdict: Verdict, board: Board, row_kinds: Ints) -> Verdict:
    ranking, metric = board.ranking, board.estimates.metric
    if verdict.scoring == "training":
        return verdict
    fresh = ~has_training_copy(board.problem, row_kinds)[ranking.kept]
    verdict = replace(verdict, copy_share=float(np.mean(~fresh)))
    if verdict.copy_share < _MANY_COPIES or not fresh.any() or ranking.outputs is None:
        return verdict
    scores = compute_scores(metric, ranking.design.keeping(fresh), ranking.outputs[:, fresh])
    if np.isnan(scores).any():
        return verdict
    best = int(ranks(scores if metric.higher_is_better else -scores).argmin())
    return replace(verdict, no_copy_best=board.row(best), no_copy_score=float(scores[best]))


def _exclude_overlap(verdict: Verdict, board: Board) -> Verdict:
    """Estimate the score on new rows from the test rows that are independent of training."""
    problem, ranking = board.problem, board.ranking
    if problem.dataset.overlaps_training is None or verdict.scoring == "training":
        return verdict
    is_new = ~problem.dataset.overlaps_training[problem.rows[problem.tested[ranking.kept]]]
    if is_new.all():
        return verdict
    beats_baseline = verdict.beats_baseline
    expected = np.array([verdict.expected, verdict.expected_low, verdict.expected_high])
    verdict = replace(
        verdict,
        overlap_share=float(np.mean(~is_new)),
        expected=nan,
        expected_low=nan,
        expected_high=nan,
        beats_baseline=None,
        baseline_note="The test rows overlap the training rows.",
        repeats_needed=None,
    )
    if ranking.outputs is None or is_new.sum() < _MIN_NEW_ROWS:
        return verdict
    design, outputs = ranking.design.keeping(is_new), ranking.outputs[:, is_new]
    cells = estimate(board.estimates.metric, design, outputs)
    if np.isnan(cells.score).any() or not cells.testable:
        return verdict
    subset = replace(
        ranking, estimates=cells, interval=interval(cells), design=design, outputs=outputs
    )
    chosen = first_choice = recommended(board)[0]
    if verdict.is_ranking_inflated:  # the leader on all rows may only have memorised them
        chosen = int(cells.merit.argmax())
        verdict = replace(
            verdict,
            simplest=board.row(chosen),
            simplest_reason="independent_rows",
            simplest_score=float(cells.score[chosen]),
            simplest_gap=nan,
            simplest_gap_high=nan,
        )
    own = np.array([cells.score[chosen], *(ends[chosen] for ends in subset.interval)])
    # Selection bias comes from the rows on which the cell was chosen.
    limit = expected if chosen == first_choice else np.array(corrected(subset, chosen))
    own = cells.sign * np.fmin(cells.sign * own, cells.sign * limit)
    if beats_baseline is not None:
        beats_baseline &= bool((cells.sign * (own[1:] - verdict.baseline) > 0).all())
        verdict = replace(verdict, beats_baseline=beats_baseline, baseline_note="")
    return replace(
        verdict, expected=float(own[0]), expected_low=float(own[1]), expected_high=float(own[2])
    )
