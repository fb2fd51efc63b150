"""Estimates of the inverse Hessian, from cheap and rough to dear and close.

They only steer the search. Its end is fixed by the exact gradient, so a sample of rows will do.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cho_factor

from irisbench.arrays import Floats, Ints
from irisbench_plugins.optimum.objective import Objective, Point

Inverse = Callable[[Floats], Floats]

_ROWS_PER_WEIGHT = 6
_FEWEST_ROWS = 2000
_LARGEST_MATRIX = 2**24  # numbers
_DAMPING = 1e-11  # of the diagonal: it keeps collinear columns solvable


class Estimate(NamedTuple):
    build: Callable[[Objective, Point], Inverse]
    cost: float  # in the units of `Objective.cost`


def estimates(objective: Objective) -> list[Estimate]:
    """Those that fit in memory, the roughest first."""
    rows, outputs, width = len(objective.X), objective.outputs, objective.width

    def cost(size: int) -> float:
        sampled = min(rows, _sample_size(size))
        return sampled * size * (size + 150) + size**3 / 2 + 300 * rows + 3e6

    found = [Estimate(_diagonal, 2 * objective.cost)]
    if outputs > 1 and outputs * width**2 <= _LARGEST_MATRIX:
        found.append(Estimate(_class_by_class, outputs * cost(width)))
    if (outputs * width) ** 2 <= _LARGEST_MATRIX:
        found.append(Estimate(_whole, objective.cost + cost(outputs * width)))
    return found


def _sample_size(weights: int) -> int:
    return max(_FEWEST_ROWS, _ROWS_PER_WEIGHT * weights)


def _variances(objective: Objective, point: Point, residuals: Floats, emphasis: Floats) -> Floats:
    """`p * (1 - p)` for each output and row: how much that row curves the loss.

    Rows that are hopelessly wrong, and classes that are safely right, have next to no curvature.
    They are given a little, or they would ask for endless steps.
    """
    variances: Floats = np.abs(residuals)
    variances *= 1.0001 - variances
    if len(emphasis):
        variances *= emphasis
    variances += 1e-4 * point.value / len(objective.X)
    return variances


def _diagonal(objective: Objective, point: Point) -> Inverse:
    diagonal = np.full_like(point.weights, 1e-300)
    diagonal[:, :-1] += objective.penalty
    for (X, _, emphasis), residuals in zip(objective.blocks, point.residuals, strict=True):
        variances = _variances(objective, point, residuals, emphasis)
        diagonal[:, :-1] += variances @ (X * X)
        diagonal[:, -1] += variances.sum(axis=1)
    diagonal[np.isinf(diagonal)] = np.nan  # or an overflow would pass for the optimum
    return lambda gradient: gradient / diagonal


def _sample(objective: Objective, importance: Floats, size: int) -> tuple[Ints, Floats]:
    """Rows in proportion to their importance, and their design, each scaled for those left out."""
    if size >= len(importance):
        rows, stands_for = np.arange(len(importance)), np.ones(len(importance))
    else:
        spacing = importance.sum() / size + 1e-300
        marks = (np.arange(size) + 0.5) * spacing
        rows = np.unique(np.searchsorted(np.cumsum(importance)[:-1], marks))
        stands_for = np.maximum(spacing / (importance[rows] + 1e-300), 1)
    design = np.column_stack([objective.X[rows], np.ones(len(rows))])
    return rows, design * np.sqrt(stands_for)[:, None]


def _own_block(design: Floats, variances: Floats, penalty: float) -> Floats:
    weighted = design * np.sqrt(variances)[:, None]
    block: Floats = weighted.T @ weighted
    np.einsum("ii->i", block)[:-1] += penalty
    return block


def _factor(hessian: Floats) -> Inverse:
    diagonal = np.einsum("ii->i", hessian)
    diagonal += _DAMPING * diagonal + 1e-300
    lower, _ = cho_factor(hessian.T, lower=True, overwrite_a=True, check_finite=False)
    return lambda slope: blas.dtrsv(lower, blas.dtrsv(lower, slope, lower=1), lower=1, trans=1)


def _class_by_class(objective: Objective, point: Point) -> Inverse:
    inverses = []
    for variances in _variances(objective, point, np.hstack(point.residuals), objective.emphasis):
        rows, design = _sample(objective, variances, _sample_size(objective.width))
        inverses.append(_factor(_own_block(design, variances[rows], objective.penalty)))
    return lambda gradient: np.array([inverses[i](row) for i, row in enumerate(gradient)])


def _whole(objective: Objective, point: Point) -> Inverse:
    outputs, width = point.weights.shape
    residuals = np.hstack(point.residuals)
    variances = _variances(objective, point, residuals, objective.emphasis)
    rows, design = _sample(objective, variances.sum(axis=0), _sample_size(outputs * width))
    hessian = np.zeros((outputs * width, outputs * width))
    if outputs > 1:
        probabilities = residuals[:, rows].T + (objective.y[rows, None] == np.arange(outputs))
        if len(objective.emphasis):
            probabilities *= np.sqrt(objective.emphasis[rows, None])
        for at in range(0, len(rows), 256):
            both = probabilities[at : at + 256, :, None] * design[at : at + 256, None, :]
            blas.dsyrk(-1, both.reshape(len(both), -1).T, 1, hessian.T, lower=1, overwrite_c=1)
    for output in range(outputs):
        own = slice(output * width, (output + 1) * width)
        hessian[own, own] = _own_block(design, variances[output, rows], objective.penalty)
    inverse = _factor(hessian)
    return lambda gradient: inverse(gradient.ravel()).reshape(outputs, width)
