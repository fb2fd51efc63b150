"""Test the change in one metric for every pair of cells."""

from collections.abc import Sequence
from contextlib import suppress
from math import inf
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from irisbench.analysis.change import Side, compute_change, shared_resamples
from irisbench.analysis.regressions import MEASURED, measured
from irisbench.arrays import Floats, Ints
from irisbench.engine.cells import Cell
from irisbench.errors import InputError
from irisbench.hooks import Metric
from irisbench.registry import Registry
from irisbench.results.run import RunData


class _MetricValues(NamedTuple):
    by_fit: Floats  # by row of `results`
    summary: Floats  # rows of `summary` x (score, low, high)

    @classmethod
    def from_run(cls, run: RunData, name: str) -> Self:
        summary = run.summary[[name, f"{name}_low", f"{name}_high"]]
        return cls(run.results[name].to_numpy(float), summary.to_numpy(float))

    def get_side(self, cells: Sequence[Cell], resamples: Ints) -> Side:
        positions, rows = np.array([(cell.position, cell.row) for cell in cells]).T
        by_fit = self.by_fit[[cell.fit_rows for cell in cells]]
        return Side(cells[0].fits, positions, resamples, by_fit, self.summary[rows])


def resolve_metric(name: str, record: dict[str, Any], registry: Registry) -> Metric:
    """Return the installed metric, or else one that has its description and no code."""
    with suppress(InputError):
        installed = registry.metric(name)
        if (installed.description, installed.needs) == (record["description"], record["needs"]):
            return installed
    low, high = record["bounds"]
    return Metric(
        score=NotImplemented,
        needs=record["needs"],
        higher_is_better=record["higher_is_better"],
        bounds=(-inf if low is None else low, inf if high is None else high),
        share_right=record["share_right"],
    )


def measure_pairs(
    old: RunData, new: RunData, pairs: Sequence[tuple[Cell, Cell]], name: str, metric: Metric
) -> pd.DataFrame:
    """Return a row for each pair, with the columns `MEASURED` and unadjusted p-values.

    The other columns are `pair` (its index), `metric`, `old_score`, `new_score`, `drop`, `shared`
    (the resamples of a paired test, or 0), `classifier`, and `table` (a code for the data).
    """
    old_rows, new_rows = np.array([(before.row, after.row) for before, after in pairs]).T
    old_values, new_values = _MetricValues.from_run(old, name), _MetricValues.from_run(new, name)
    old_score, new_score = old_values.summary[old_rows, 0], new_values.summary[new_rows, 0]
    classifiers = new.summary["classifier"].to_numpy()[new_rows]
    codes, tables = pd.factorize(classifiers)[0], dict[bytes, int]()
    shared, table = np.zeros((2, len(pairs)), int)
    values = np.full((len(pairs), len(MEASURED)), np.nan)
    by_problem: dict[tuple[int, int], list[int]] = {}
    for index in np.flatnonzero(~np.isnan(old_score - new_score)).tolist():
        if are_comparable(*pairs[index]):
            before, after = pairs[index]
            by_problem.setdefault((before.problem_row, after.problem_row), []).append(index)
    for indices in by_problem.values():
        old_cells, new_cells = zip(*(pairs[index] for index in indices), strict=True)
        problem = new_cells[0].problem
        in_old, in_new = shared_resamples(old_cells[0].problem, problem)
        sides = old_values.get_side(old_cells, in_old), new_values.get_side(new_cells, in_new)
        change = compute_change(metric, *sides)
        values[indices] = measured(change, codes[indices])
        shared[indices] = len(in_new) if change.is_paired else 0
        table[indices] = tables.setdefault(problem.dataset.y.tobytes(), len(tables))
    frame = pd.DataFrame(values, columns=MEASURED)
    return frame.assign(
        pair=np.arange(len(pairs)),
        metric=name,
        old_score=old_score,
        new_score=new_score,
        drop=frame["gap"] * (-1 if metric.higher_is_better else 1) + 0.0,
        shared=shared,
        classifier=classifiers,
        table=table,
    )


def are_comparable(old: Cell, new: Cell) -> bool:
    """A training score cannot be compared with a score on held-out rows."""
    return (old.problem.scoring == "training") == (new.problem.scoring == "training")
