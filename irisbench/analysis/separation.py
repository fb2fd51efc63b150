"""How well each feature, on its own, separates the classes."""

from collections.abc import Iterator

import numpy as np

from irisbench.analysis.board import Board, Columns
from irisbench.analysis.inference import ranks
from irisbench.arrays import Floats, Ints
from irisbench.plan.problem import Problem
from irisbench.scoring.counts import batches

_MOST_FEATURES = 100


def separation(boards: list[Board]) -> Iterator[Columns]:
    problems = {(board.problem.dataset, board.problem.classes): board.problem for board in boards}
    for (dataset, classes), problem in problems.items():
        if len(dataset.features) < 2:
            continue
        explained, f = _separation(problem)
        rank = ranks(explained)
        for column in np.argsort(rank, kind="stable")[:_MOST_FEATURES]:
            yield {
                "dataset": dataset.name,
                "classes": classes,
                "feature": dataset.features[column].name,
                "rank": rank[column],
                "explained": explained[column],
                "f": f[column],
            }


def _separation(problem: Problem) -> tuple[Floats, Floats]:
    dataset, by_class = problem.dataset, np.argsort(problem.y, kind="stable")
    rows, y = problem.rows[by_class], problem.y[by_class].astype(int)
    starts = np.flatnonzero(np.diff(y, prepend=-1))
    parts = batches(len(dataset.features), len(rows))
    explained, f = np.hstack([_anova(dataset.X[:, part].T[:, rows], starts) for part in parts])
    for column, feature in enumerate(dataset.features):
        if feature.categories is not None:
            codes = dataset.X[rows, column].astype(int)
            explained[column], f[column] = _cramers_v_squared(codes, y), np.nan
    return explained, f


def _anova(columns: Floats, starts: Ints) -> Floats:
    """The share of variance between the classes, and F, of features x rows sorted by class."""
    known = ~np.isnan(columns)
    sizes = np.add.reduceat(known, starts, axis=1, dtype=int)
    rows, classes = sizes.sum(axis=1), np.count_nonzero(sizes, axis=1)
    with np.errstate(all="ignore"):
        # From the least value, so that a constant is exactly 0 and large offsets lose no digits.
        values = np.where(known, columns - np.fmin.reduce(columns, axis=1, keepdims=True), 0)
        centred = np.where(known, values - (values.sum(axis=1) / rows)[:, None], 0)
        between = np.nansum(np.add.reduceat(centred, starts, axis=1) ** 2 / sizes, axis=1)
        explained = np.nan_to_num(between / (centred**2).sum(axis=1)).clip(0, 1)
        return np.array([explained, explained / (1 - explained) * (rows - classes) / (classes - 1)])


def _cramers_v_squared(codes: Ints, y: Ints) -> float:
    by_value, by_class = np.bincount(codes), np.bincount(y)
    pairs, together = np.unique(codes * len(by_class) + y, return_counts=True)
    value, label = np.divmod(pairs, len(by_class))
    phi_squared = np.sum(together**2 / (by_value[value] * by_class[label])) - 1
    freedom = min(np.count_nonzero(by_value), np.count_nonzero(by_class)) - 1
    return float(max(phi_squared, 0) / freedom) if freedom else 0.0
