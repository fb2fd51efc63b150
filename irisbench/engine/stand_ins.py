"""Features that carry much the same information, so that either can stand in for the other."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from irisbench.arrays import Floats
from irisbench.engine.preparation import gather
from irisbench.plan.problem import Problem

ALIKE_FROM = 0.8
_MOST_ROWS = 1_000
_MOST_CATEGORIES = 10


@lru_cache(maxsize=2)
def stand_ins(problem: Problem, features: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Sets of two or more, each gathered around a feature that all the others are like."""
    alike = association(problem, features) >= ALIKE_FROM
    found = []
    while (partners := alike.sum(axis=1)).max() > 1:
        members = np.flatnonzero(alike[partners.argmax()])
        found.append(tuple(features[at] for at in members.tolist()))
        alike[members] = alike[:, members] = False
    return found


def association(problem: Problem, features: Sequence[int]) -> Floats:
    """Features x features, from 0 to 1.

    It is the size of Spearman's correlation for two numbers, Cramér's V for two categorical
    features, and the correlation ratio of the ranks for one of each.
    """
    rows = problem.rows[:: -(-len(problem.rows) // _MOST_ROWS)]
    described = [problem.dataset.features[feature] for feature in features]
    bases = [
        _basis(_ranks(values) if feature.categories is None else _indicators(values))
        for feature, values in zip(described, gather(problem.dataset, features, rows), strict=True)
    ]
    widths = np.array([basis.shape[1] for basis in bases])
    starts, every = np.cumsum(widths) - widths, np.hstack(bases)
    shared = np.add.reduceat(np.add.reduceat((every.T @ every) ** 2, starts), starts, axis=1)
    return np.asarray(np.sqrt(shared / np.minimum.outer(widths, widths)).round(6))


def _ranks(values: Floats) -> Floats:
    """One column, in which equal values share a rank and a gap has the middle one."""
    rising = np.sort(values[~np.isnan(values)])
    ranks = np.searchsorted(rising, values, "left") + np.searchsorted(rising, values, "right")
    return np.where(np.isnan(values), len(rising), ranks)[:, None].astype(float)


def _indicators(codes: Floats) -> Floats:
    commonest = np.argsort(-np.bincount(codes.astype(int)), kind="stable")[:_MOST_CATEGORIES]
    return np.equal(codes[:, None], commonest).astype(float)


def _basis(columns: Floats) -> Floats:
    """Orthonormal columns with the same span once centred, or zeros where nothing varies."""
    directions, sizes, _ = np.linalg.svd(columns - columns.mean(axis=0), full_matrices=False)
    return directions[:, sizes > 1e-6] if sizes[0] > 1e-6 else np.zeros((len(columns), 1))
