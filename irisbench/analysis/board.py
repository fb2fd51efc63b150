"""One problem's leaderboard: its cells measured, ranked and tested against the leader."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from irisbench.analysis.design import Design
from irisbench.analysis.equal_scores import levelled, totals
from irisbench.analysis.inference import Estimates, ranks
from irisbench.analysis.measure import Measure, measure
from irisbench.analysis.threshold_checks import ThresholdCheck, check_threshold
from irisbench.analysis.ties import Standing, standing
from irisbench.analysis.wording.thresholds import describe_threshold
from irisbench.arrays import Bools, Ints
from irisbench.engine.cells import Cell
from irisbench.engine.fits import Fits
from irisbench.hooks import Metric
from irisbench.plan.candidate import Candidate
from irisbench.plan.problem import Problem
from irisbench.text import counted

Columns = dict[str, Any]


@dataclass(frozen=True)
class Options:
    """The suite's keys that bear on the analysis."""

    seed: int = 0
    margin: float = 0.02
    reference: str | None = None


@dataclass(frozen=True, eq=False)
class Board:
    """One problem's cells, measured.

    `rank`, `standing`, `tied` and `leader` are by position in `ranking.cells`.
    """

    cells: list[Cell]
    design: Design
    measures: Mapping[str, Measure]
    options: Options

    @property
    def fits(self) -> Fits:
        return self.cells[0].fits

    @property
    def problem(self) -> Problem:
        return self.fits.problem

    @property
    def metric_name(self) -> str:
        return next(iter(self.measures))

    @property
    def ranking(self) -> Measure:
        return self.measures[self.metric_name]

    @property
    def estimates(self) -> Estimates:
        return self.ranking.estimates

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Those that have a score, the simplest first."""
        return [self.problem.candidates[cell] for cell in self.ranking.cells.tolist()]

    @cached_property
    def rank(self) -> Ints:
        return ranks(self.estimates.merit)

    @property
    def leader(self) -> int:
        return int(self.rank.argmin())

    @property
    def leading(self) -> tuple[float, ...]:
        """The leader's score, and the ends of its interval."""
        columns = self.estimates.score, *self.ranking.interval
        return tuple(float(column[self.leader]) for column in columns)

    @cached_property
    def standing(self) -> Standing:
        if not self.candidates:
            none = np.empty(0)
            return Standing(none, none, none, none, none > 0)
        return standing(self.estimates, self.leader, self.design.seed)

    @property
    def tied(self) -> Bools:
        return self.standing.tied

    @cached_property
    def threshold_checks(self) -> dict[int, ThresholdCheck]:
        """By row of `summary`, for the two-class cells that have a threshold."""
        checks = (check_threshold(cell) for cell in self.cells)
        return {check.cell: check for check in checks if check}

    def row(self, position: int) -> int:
        """The row of `summary`."""
        return self.cells[int(self.ranking.cells[position])].row

    @property
    def keys(self) -> Columns:
        """The columns that name the problem in every table."""
        return self.problem.names | {"problem": self.cells[0].problem_row}


def make_board(cells: list[Cell], metrics: Mapping[str, Metric], options: Options) -> Board:
    fits = cells[0].fits
    design, candidates = Design.of(fits.problem, options.seed), fits.problem.candidates
    order = np.array(sorted(range(len(candidates)), key=lambda at: _simplicity(candidates[at])))
    measures: dict[str, Measure] = {}
    for name, metric in metrics.items():
        measured = measure(metric, fits, design, order)
        # Only the ranking metric goes back to the predictions, and each holds a copy of them.
        measures[name] = measured.scores_only() if measures else measured
    return Board(cells, design, measures, options)


def _simplicity(candidate: Candidate) -> tuple[Any, ...]:
    """An order of cells that owes nothing to the suite's order or to the columns' names."""
    subset, classifier = candidate.subset, candidate.classifier
    features = subset.size, subset.selection or (), subset.columns
    return *features, classifier.key, candidate.settings, classifier.name


def summary_columns(board: Board) -> Columns:
    fits, candidates, ranking = board.fits, board.problem.candidates, board.ranking
    count = len(candidates)

    def spread_out(cells: Ints, values: Any, otherwise: float = np.nan) -> Any:
        column = np.full(count, otherwise)
        column[cells] = values
        return column

    labels = [cell.labels for cell in board.cells]
    columns: Columns = {name: [each[name] for each in labels] for name in labels[0]} | {
        "fits": np.full(count, fits.shape[1]),
        "failed": (~fits.ok).sum(axis=1),
    }
    for name, each in board.measures.items():
        low, high = each.interval
        for suffix, values in ("", each.estimates.score), ("_low", low), ("_high", high):
            columns[name + suffix] = spread_out(each.cells, values)
    rank = spread_out(ranking.cells, ranks(levelled(board.estimates.merit, totals(ranking, fits))))
    if board.candidates:
        rank[ranking.unreached] = len(board.candidates) + 1
    finished = np.where(fits.ok.any(axis=1), fits.ok.sum(axis=1), np.nan)
    return columns | {
        "rank": rank,
        "p_value": spread_out(ranking.cells, board.standing.p_value),
        "tied_with_best": spread_out(ranking.cells, board.tied, False),
        "gap": spread_out(ranking.cells, board.standing.gap),
        "gap_low": spread_out(ranking.cells, board.standing.gap_low),
        "gap_high": spread_out(ranking.cells, board.standing.gap_high),
        "fit_seconds": fits.seconds.sum(axis=1, where=fits.ok) / finished,
        "n_features": [each.subset.size for each in candidates],
        "problem": [cell.problem_row for cell in board.cells],
        "note": _notes(board),
    }


def _notes(board: Board) -> list[str]:
    cells, resamples = board.fits.shape
    notes: list[list[str]] = [[] for _ in range(cells)]
    failed = (~board.fits.ok).sum(axis=1)
    for cell in np.flatnonzero(failed).tolist():
        notes[cell].append(f"{failed[cell]:,} of {counted(resamples, 'fit')} did not finish.")
    for name, each in board.measures.items():
        for cell, why in each.reasons.items():
            notes[cell].append(f"{name} {why.rstrip('.')}.")
        if each.estimates.pooled is not None:
            for cell in each.cells[each.estimates.pooled].tolist():
                notes[cell].append(f"{name} is computed on the pooled counts of all resamples.")
        for remark in _remarks(name, each, resamples):
            for cell in each.cells.tolist():
                notes[cell].append(remark)
    for check in board.threshold_checks.values():
        notes[check.position].extend(f"{warning}." for warning in describe_threshold(check))
    return [" ".join(dict.fromkeys(note)) for note in notes]


def _remarks(name: str, each: Measure, resamples: int) -> list[str]:
    """What holds for all the cells that have a score."""
    remarks = []
    if left_out := resamples - each.design.n_resamples:
        remarks.append(
            f"{name} leaves out {left_out:,} of {resamples:,} resamples, where it is undefined."
        )
    if each.design.scoring == "training":
        remarks.append("A training score has no interval and no test.")
    elif not each.estimates.testable:
        remarks.append(f"{name} comes from one fit, so it has no interval and no test.")
    return remarks
