"""New tables from stored fits, for `merge` and `export --metric`. Nothing is fitted.

The code in a run folder is never run, so a plugin file's metric cannot be called unless the user
names that file. It then keeps its stored values, which do not depend on the other cells. That will
not do for the first metric, whose tests go back to the rows.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import Any, NamedTuple, NoReturn

import numpy as np

from irisbench.analysis.analyse import analysis_of
from irisbench.analysis.board import Board, Options, make_board
from irisbench.analysis.inference import Estimates
from irisbench.analysis.measure import Measure
from irisbench.analysis.variance import Sampling
from irisbench.arrays import Floats
from irisbench.engine.cells import Cell, cells_by_problem
from irisbench.engine.fits import Fits
from irisbench.errors import InputError
from irisbench.follow_up import explained
from irisbench.hooks import Metric
from irisbench.registry import Registry
from irisbench.results.run import RunData


class Origin(NamedTuple):
    """Where a cell is stored."""

    run: RunData
    cell: Cell

    def by_fit(self, metric: str) -> Floats:
        rows = self.cell.fit_rows
        if metric not in self.run.record["metrics"]:
            return np.full(len(rows), np.nan)
        return np.asarray(self.run.results[metric].to_numpy(float)[rows.start : rows.stop])


def reanalysed(
    run: RunData,
    fits: tuple[Fits, ...],
    record: dict[str, Any],
    origins: Sequence[Origin],
    registry: Registry,
) -> RunData:
    """`run` with these fits and this record. `origins` has an entry for each of their cells."""
    described, suite = record["metrics"], record["suite"]
    metrics = {n: registry.metric(n) for n in described if n in registry.provided("metric")}
    if (first := next(iter(described))) not in metrics:
        raise InputError(
            f"the metric '{first}' ranks the cells, and it is not installed. No code in a run "
            "folder is run, so name its plugin file with --plugin FILE, or install its package."
        )
    options = Options(record["seed"], suite.get("margin", Options.margin), suite.get("reference"))
    boards = []
    for cells in cells_by_problem(fits):
        board, own = make_board(cells, metrics, options), [origins[cell.row] for cell in cells]
        for name, measure in board.measures.items():
            _check_values(name, measure, own)
        measures = {
            name: board.measures.get(name) or _recorded(name, described[name], board, own)
            for name in described
        }
        boards.append(replace(board, measures=measures))
    return explained(replace(run, fits=fits, record=record, **vars(analysis_of(boards))), metrics)


def _check_values(name: str, measure: Measure, origins: list[Origin]) -> None:
    for origin, now in zip(origins, measure.by_fit, strict=True):
        stored = origin.by_fit(name)
        if not (np.isclose(now, stored, rtol=1e-6) | np.isnan(stored)).all():
            raise InputError(
                f"the metric '{name}' does not give the values that {origin.run.folder} holds, so "
                "it is not the one that the run used. Use that version of it, or run that suite "
                "again."
            )


def _recorded(name: str, described: dict[str, Any], board: Board, origins: list[Origin]) -> Measure:
    def column(suffix: str) -> Floats:
        return np.array([run.summary[name + suffix].iat[cell.row] for run, cell in origins], float)

    by_fit, score = np.array([each.by_fit(name) for each in origins]), column("")
    cells, design = np.flatnonzero(~np.isnan(score)), board.design
    kept = np.ones(len(design.y), bool)
    if design.scoring != "pooled":
        kept = ~np.isnan(by_fit[cells]).any(axis=0)[design.resample]
        design = design.keeping(kept)
    reasons = {}
    for at in np.flatnonzero(np.isnan(score) & board.fits.ok.all(axis=1)).tolist():
        run, cell = origins[at]
        told = re.search(
            rf"(?:^|\. ){re.escape(name)} (.*?)\.(?: |$)", run.summary["note"][cell.row]
        )
        reasons[at] = told[1] if told else "has no value"
    no_terms = np.empty((len(cells), 0))
    estimates = Estimates(_uncallable(described), score[cells], no_terms, Sampling.of(design), 0)
    ends = column("_low")[cells], column("_high")[cells]
    return Measure(by_fit, cells, estimates, ends, design, kept, None, reasons, cells[:0])


def _uncallable(described: dict[str, Any]) -> Metric:
    def score(*_: Any) -> NoReturn:
        raise AssertionError("a metric with stored values was called")

    low, high = described["bounds"]
    bounds = -inf if low is None else low, inf if high is None else high
    return replace(Metric(score, **described), bounds=bounds)
