"""L-BFGS, steered by ever closer estimates of the curvature as the problem proves to need them."""

from collections import deque
from contextlib import suppress
from math import nan

import numpy as np
from scipy.linalg import LinAlgError, lapack, solve_triangular

from irisbench.arrays import Floats, Ints
from irisbench_plugins.kernels.newton import SEPARATED, extrapolate, newton
from irisbench_plugins.optimum.curvature import Inverse, estimates
from irisbench_plugins.optimum.objective import Objective, Point

_SMALL = 2e6  # rows x weights squared, up to which Newton's method in one kernel is faster
_SHARED = 50  # times as large, at most, for a path: its penalties share their Hessians
_FEW_ROWS = 1000
_TOLERANCE = 1e-12  # the search ends when a step promises less than this share of the objective
_MEMORY = 10
_MOST_STEPS = 5000

Pair = tuple[Floats, Floats, float]  # a step, the change of gradient over it, and their product


def minimise(X: Floats, y: Ints, emphasis: Floats, penalties: Floats, path: Floats) -> Floats:
    """Move each of the zero weights in `path` to the optimum of its penalty. Penalties must fall.

    Returns the objectives, with NaN for an optimum that was not reached.
    """
    size = path.size // len(path)
    if (len(X) + size) * size**2 <= _SMALL * min(len(path) ** 2, _SHARED):
        return newton(X, y, emphasis, penalties, path)
    with np.errstate(all="ignore"):  # a step that overflows is shortened like any other bad one
        X, centre = _centred(X)
        is_wide = len(X) < min(X.shape[1], _FEW_ROWS)
        if is_wide:
            _start_within_rows(X, y, emphasis, penalties, path)
        objectives = _follow(X, y, emphasis, penalties, path, has_starts=is_wide)
        for weights in path:
            weights[:, -1] -= weights[:, :-1] @ centre
    return objectives


def _follow(
    X: Floats, y: Ints, emphasis: Floats, penalties: Floats, path: Floats, has_starts: bool = False
) -> Floats:
    objectives = np.empty(len(path))
    for at, penalty in enumerate(penalties.tolist()):
        if at and not has_starts:
            extrapolate(path, penalties, at)
        found = _descend(Objective(X, y, emphasis, path.shape[1], penalty), path[at])
        path[at], objectives[at] = found.weights, found.value
    return objectives


def _centred(X: Floats) -> tuple[Floats, Floats]:
    """A copy with its columns about zero, unless they are so already. That moves only the bias."""
    sample = X[:: 1 + len(X) // 64]
    centre = X[0] + (sample - X[0]).mean(axis=0)  # exact for a constant column
    each_near = np.all(np.abs(centre) <= np.ptp(sample, axis=0))
    if each_near and np.vdot(centre, centre) <= 0.1 * np.vdot(sample, sample) / len(sample):
        return X, np.zeros_like(centre)
    return X - centre, centre


def _start_within_rows(
    X: Floats, y: Ints, emphasis: Floats, penalties: Floats, path: Floats
) -> None:
    """The optimum is a mix of the rows, so a wide table is first solved in their few dimensions."""
    lower, pivots, rank, _ = lapack.dpstrf(X @ X.T, lower=True)
    lower, order = np.tril(lower)[:, :rank], pivots - 1
    starts = np.zeros((*path.shape[:2], rank + 1))
    _follow(lower, y[order], emphasis[order] if len(emphasis) else emphasis, penalties, starts)
    for weights, reduced in zip(path, starts, strict=True):
        mix = np.zeros((len(weights), len(X)))
        mix[:, order[:rank]] = solve_triangular(lower[:rank].T, reduced[:, :-1].T).T
        weights[:, :-1], weights[:, -1] = mix @ X, reduced[:, -1]


def _descend(objective: Objective, start: Floats) -> Point:
    point, (roughest, *closer) = objective.at(start), estimates(objective)
    pairs: deque[Pair] = deque(maxlen=_MEMORY)
    inverse, renewed = roughest.build(objective, point), 0
    for steps in range(1, _MOST_STEPS):
        step = _direction(point.gradient, pairs, inverse)
        promise = -float(np.vdot(step, point.gradient))
        separated = objective.penalty == 0 and point.value < SEPARATED
        stalled = not promise > _negligible(point)
        if separated or (stalled and _is_level(point, inverse)):
            return point
        if stalled or (trial := _along(objective, point, step, promise)) is None:
            if not pairs and renewed == steps - 1:
                break
            pairs.clear()  # they and the estimate misled, so both start afresh
            inverse, renewed = roughest.build(objective, point), steps
            continue
        moved, change = trial.weights - point.weights, trial.gradient - point.gradient
        if (product := float(np.vdot(moved, change))) > 0:
            pairs.append((moved, change, product))
        point = trial
        # An estimate is worth making when the steps so far have cost about as much as it would.
        affordable = [each for each in closer if each.cost <= 3 * steps * objective.cost]
        estimate = affordable[-1] if affordable else roughest
        if steps - renewed >= max(5, estimate.cost / objective.cost):
            with suppress(LinAlgError):  # spoilt by rounding: the earlier estimate still serves
                inverse = estimate.build(objective, point)
            renewed = steps
    return point._replace(value=nan)


def _negligible(point: Point) -> float:
    return _TOLERANCE * max(point.value, 1e-4)  # below that, rounding swamps the share


def _is_level(point: Point, inverse: Inverse) -> bool:
    """A second opinion, which owes nothing to the earlier steps."""
    return bool(np.vdot(point.gradient, inverse(point.gradient)) <= 100 * _negligible(point))


def _along(objective: Objective, point: Point, step: Floats, promise: float) -> Point | None:
    """The first of ever shorter steps that keeps a part of its promise."""
    for quarterings in range(40):
        length = 0.25**quarterings
        trial = objective.at(point.weights + length * step)
        if trial.value <= point.value - 1e-4 * length * promise:
            return trial
    return None


def _direction(gradient: Floats, pairs: deque[Pair], inverse: Inverse) -> Floats:
    """The two-loop recursion."""
    step, shares = -gradient, []
    for moved, change, product in reversed(pairs):
        shares.append(np.vdot(moved, step) / product)
        step -= shares[-1] * change
    step = _balanced(inverse(step))
    if pairs:
        _, change, product = pairs[-1]
        step *= product / np.vdot(change, inverse(change))
    for (moved, change, product), share in zip(pairs, reversed(shares), strict=True):
        step += (share - np.vdot(change, step) / product) * moved
    return step


def _balanced(step: Floats) -> Floats:
    """Moving all classes alike changes no probability, so the optimum sums to 0 over them."""
    return step - step.mean(axis=0) if len(step) > 1 else step
