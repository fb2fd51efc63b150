"""The best score of a constant or random guess, and whether the leader beats it."""

from collections.abc import Iterator, Sequence
from math import nan
from typing import NamedTuple

import numpy as np

from irisbench.analysis.board import Board
from irisbench.analysis.design import Design
from irisbench.analysis.estimate import compute_scores, estimate
from irisbench.analysis.inference import Estimates, differences
from irisbench.analysis.threshold_checks import TARGET_CLASS
from irisbench.arrays import Floats, in_order_of_appearance
from irisbench.hooks import Counts, Metric
from irisbench.plan.problem import Problem
from irisbench.scoring.metrics import score_counts

_MAX_CONSTANTS = 10  # the most common and the rarest classes, of each, that are tried
_TOLERANCE = 1e-3  # relative: a later guess must be better by more than this
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Guess(NamedTuple):
    """A classifier that ignores the features."""

    kind: str  # "majority", "constant", "random", "target" or "shares"
    shares: Floats  # the probability with which it gives each class


class Baseline(NamedTuple):
    score: float
    kind: str
    label: str  # the class that is always guessed, or else the most common class
    flag_rate: float  # for the kind "target", the share of rows flagged
    beaten: bool | None  # None where there is no test


def against_baseline(leaderboard: Board, corrected: Sequence[float]) -> Baseline | None:
    """`corrected` is the leader's corrected score, and the ends of its interval."""
    outputs, leader = leaderboard.ranking.outputs, leaderboard.estimates.take([leaderboard.leader])
    if outputs is None:
        return None
    shares, common = _compute_class_shares(leaderboard.problem)
    if leader.of_labels:
        guess, guessing = _find_best_guess(
            leaderboard, list(_list_guesses(leaderboard, shares, common))
        )
    else:
        guess = Guess("shares", shares)
        constant = np.full(outputs[:1].shape, shares if outputs.ndim == 3 else shares[1])
        guessing = estimate(leader.metric, leaderboard.ranking.design, constant)
    if np.isnan(guessing.score[0]):
        return None
    label = leaderboard.problem.labels[
        guess.shares.argmax() if guess.kind == "constant" else common
    ]
    flag_rate = float(guess.shares[1]) if guess.kind == "target" else nan
    baseline = Baseline(float(guessing.score[0]), guess.kind, label, flag_rate, None)
    if not guessing.testable:
        return baseline
    # The best of many beats any baseline by luck, so the lead must also survive the picking.
    # Comparing row by row can show a lead that is small beside the score's own interval.
    paired = differences(leader.minus(guessing))
    selection_bias = leader.score - corrected[0]
    leads = (
        np.array(corrected[1:]) - baseline.score,
        np.array([paired.low, paired.high]) - selection_bias,
    )
    return baseline._replace(beaten=any((leader.sign * ends > 0).all() for ends in leads))


def _list_guesses(leaderboard: Board, shares: Floats, common: int) -> Iterator[Guess]:
    """Yield the guesses that meet the leader's target, if it has one. Ties go to the first."""

    def create_constant_guess(code: int) -> Guess:
        kind = "majority" if code == common else "constant"
        return Guess(kind, (np.arange(len(shares)) == code).astype(float))

    check = leaderboard.threshold_checks.get(leaderboard.row(leaderboard.leader))
    if check and check.kind in TARGET_CLASS:
        # A leader that misses its target is compared with a guess that misses it by as much.
        code, rate = TARGET_CLASS[check.kind], np.fmin(check.target, check.achieved)
        yield Guess("target", np.where(np.arange(2) == code, rate, 1 - rate))
        yield create_constant_guess(code)
        return
    by_share = np.argsort(-shares, kind="stable").tolist()
    codes = dict.fromkeys([common, *by_share[:_MAX_CONSTANTS], *by_share[-_MAX_CONSTANTS:]])
    yield from map(create_constant_guess, codes)
    yield Guess("random", shares)
    yield Guess("random", np.full(len(shares), 1 / len(shares)))


def _find_best_guess(leaderboard: Board, guesses: list[Guess]) -> tuple[Guess, Estimates]:
    cells, design = leaderboard.estimates, leaderboard.ranking.design
    scores = np.array([_score_guess(cells.metric, design, guess) for guess in guesses])
    signed_scores = np.nan_to_num(cells.sign * scores, nan=-np.inf)
    index = int(
        (signed_scores >= signed_scores.max() - _TOLERANCE * abs(signed_scores.max())).argmax()
    )
    guess = guesses[index]
    if guess.shares.max() == 1:
        constant = np.full((1, len(design.y)), guess.shares.argmax())
        return guess, estimate(cells.metric, design, constant)
    return guess, cells.with_values(scores[[index]], np.zeros((1, cells.sampling.width)))


def _score_guess(metric: Metric, design: Design, guess: Guess) -> float:
    """Score the expected counts of `guess`, or predictions that come close to those counts."""
    if guess.shares.max() == 1:
        constant = np.full((1, len(design.y)), guess.shares.argmax())
        return float(compute_scores(metric, design, constant)[0])
    if metric.needs == "counts":
        test_count = 1 if design.scoring == "pooled" else design.n_resamples
        actual = np.bincount(design.y, minlength=design.n_classes)[None, None] / test_count
        counts = Counts(actual * guess.shares, actual, actual.sum() * guess.shares[None, None])
        return float(score_counts(metric, counts).values[0, 0])
    # A low-discrepancy sequence within each class makes the guess independent of the label.
    draws = np.empty(len(design.y))
    draws[np.argsort(design.y, kind="stable")] = np.arange(len(draws)) * _GOLDEN_RATIO % 1
    predicted = np.searchsorted(guess.shares.cumsum()[:-1], draws, side="right")
    return float(compute_scores(metric, design, predicted[None])[0])


def _compute_class_shares(problem: Problem) -> tuple[Floats, int]:
    """Among the rows that any fit trains on: each class's share, and the most common class.

    Each fit's own majority would not do: under leave-one-out on even classes it is always wrong.
    """
    trained = np.zeros(len(problem.y), bool)
    for resample in problem.resamples:
        trained[resample.train] = True
        if trained.all():
            break
    shares = np.bincount(problem.y[trained], minlength=len(problem.labels)) / trained.sum()
    codes = in_order_of_appearance(problem.y)
    return shares, int(codes[shares[codes].argmax()])
