"""Newton's method for penalised logistic regression, for models with few weights."""

import math

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench_plugins.kernels.jit import (
    CODES,
    FLOAT,
    INT,
    TABLE,
    helper,
    kernel,
    reads,
    summing_helper,
    writes,
)
from irisbench_plugins.kernels.loss import as_design, correlate, multiply, weighted_log_loss

# The last step is taken once it promises this share of the objective. It squares the error.
TOLERANCE = 1e-9
# Without a penalty, a loss this small means separable classes, whose weights would grow for ever.
SEPARATED = 1e-9
MOST_TRIALS = 2000
# An old Hessian is kept while each step promises this share of the last. It does not square the
# error, so it has to go further.
_GAIN, _OLD_TOLERANCE = 0.02, 1e-11
_CURVE = 4  # optima from which the next is guessed


@summing_helper
def _centre(design: Floats) -> Floats:
    """Centre the columns, which moves only the bias. A constant one becomes exactly zero."""
    means = np.empty(len(design) - 1)
    for column in range(len(means)):
        first, total = design[column, 0], 0.0
        for row in range(design.shape[1]):
            total += design[column, row] - first
        means[column] = first + total / design.shape[1]
        for row in range(design.shape[1]):
            design[column, row] -= means[column]
    return means


@summing_helper
def _curvature(
    design: Floats, y: Ints, emphasis: Floats, residuals: Floats, penalty: float, hessian: Floats
) -> None:
    """The Hessian's lower half. Only differences between classes count, so the last is left out."""
    outputs, (width, rows) = len(residuals), design.shape
    shared = 1 / outputs if outputs > 1 else 0.0
    spread = np.empty(rows)
    for a in range(len(hessian) // width):
        for b in range(a + 1):
            for row in range(rows):
                own, other = residuals[a, row], residuals[b, row]
                if a == b:
                    spread[row] = abs(own) * (1.0 - abs(own))
                else:
                    spread[row] = -(own + (y[row] == a)) * (other + (y[row] == b))
            for row in range(len(emphasis)):
                spread[row] *= emphasis[row]
            for i in range(width):
                for j in range(i + 1):
                    total = penalty * ((a == b) - shared) if i == j and i < width - 1 else 0.0
                    for row in range(rows):
                        total += spread[row] * design[i, row] * design[j, row]
                    hessian[a * width + i, b * width + j] = total
                    hessian[a * width + j, b * width + i] = total


@helper
def _add_penalty(hessian: Floats, outputs: int, width: int, penalty: float) -> None:
    shared = 1 / outputs if outputs > 1 else 0.0
    for a in range(len(hessian) // width):
        for b in range(a + 1):
            for i in range(width - 1):
                hessian[a * width + i, b * width + i] += penalty * ((a == b) - shared)


@summing_helper
def _solve(hessian: Floats, lower: Floats, gradient: Floats, step: Floats) -> float:
    """Solve for the step by Cholesky's method, and return its product with the gradient."""
    size, promise = len(hessian), 0.0
    for i in range(size):
        floor = 1e-13 * hessian[i, i] + 1e-300  # keeps collinear and constant columns solvable
        remainder = gradient[i]
        for j in range(i + 1):
            total = hessian[i, j]
            for k in range(j):
                total -= lower[i, k] * lower[j, k]
            if j < i:
                lower[i, j] = total * lower[j, j]
                remainder -= lower[i, j] * step[j]
            else:
                lower[i, i] = 1 / math.sqrt(abs(total) + floor)
        step[i] = remainder * lower[i, i]
        promise += step[i] * step[i]
    for i in range(size - 1, -1, -1):
        step[i] *= lower[i, i]
        for j in range(i):
            step[j] -= lower[i, j] * step[i]
    return promise


@kernel(writes(FLOAT, 3), reads(FLOAT, 1), INT)
def extrapolate(path: Floats, penalties: Floats, at: int) -> None:
    """Start from the curve through the last optima, over the log of the penalty, if it is near."""
    known = min(at, _CURVE)
    stride = penalties[at - 1] / penalties[at]
    for back in range(known - 1, 0, -1):
        if stride > (penalties[at - back - 1] / penalties[at - back]) ** 2:
            known = back
    for one in range(at - known, at):
        share = 1.0
        for other in range(at - known, at):
            if other != one:
                reach = math.log(penalties[at] / penalties[other])
                share *= reach / math.log(penalties[one] / penalties[other])
        for output in range(path.shape[1]):
            for column in range(path.shape[2]):
                path[at, output, column] += share * path[one, output, column]


@helper
def _settle(
    design: Floats,
    y: Ints,
    emphasis: Floats,
    penalty: float,
    weights: Floats,
    hessian: Floats,
    warm: bool,
) -> float:
    """Move `weights` to the optimum and return the objective, or NaN if it was not reached.

    From a `warm` start, the `hessian` of earlier steps serves for as long as it serves well.
    """
    outputs, width = weights.shape
    columns, free = width - 1, len(hessian) // width
    residuals, gradient = np.empty((outputs, len(y))), np.empty((outputs, width))
    slope, step, lower = np.empty(free * width), np.empty(free * width), np.empty(hessian.shape)
    best, promise, length, tolerance = np.inf, 0.0, 1.0, 0.0
    for trial in range(MOST_TRIALS):
        multiply(weights, design, residuals)
        objective, slopes = weighted_log_loss(residuals, y, emphasis)
        correlate(slopes, design, gradient)
        for output in range(outputs):
            for column in range(columns):
                objective += penalty / 2 * weights[output, column] * weights[output, column]
                gradient[output, column] += penalty * weights[output, column]
        if objective <= best - 1e-4 * length * promise:
            for output in range(free):
                for column in range(width):
                    slope[output * width + column] = gradient[output, column]
            hoped = _GAIN * promise if trial else np.inf
            renew = not warm or length < 1
            while True:
                if renew:
                    _curvature(design, y, emphasis, residuals, penalty, hessian)
                promise = _solve(hessian, lower, slope, step)
                # An old Hessian is not trusted to end the search before it has proved itself.
                if renew or (promise < hoped and (trial or promise > TOLERANCE * objective)):
                    break
                renew = True
            best, length, tolerance = objective, 1.0, TOLERANCE if renew else _OLD_TOLERANCE
            move = -length
        else:
            length /= 2
            move = length
        for column in range(width):
            mean = 0.0
            for output in range(free if outputs > 1 else 0):
                mean += step[output * width + column] / outputs
            for output in range(outputs):
                own = step[output * width + column] if output < free else 0.0
                weights[output, column] += move * (own - mean)
        if promise <= tolerance * best or (penalty == 0 and best < SEPARATED):
            return best
    return np.nan


@kernel(TABLE, CODES, reads(FLOAT, 1), reads(FLOAT, 1), writes(FLOAT, 3))
def newton(X: Floats, y: Ints, emphasis: Floats, penalties: Floats, path: Floats) -> Floats:
    """Move each of the zero weights in `path` to the optimum of its penalty. Penalties must fall.

    Returns the objectives, with NaN for an optimum that was not reached.
    """
    _, outputs, width = path.shape
    size = (outputs - (outputs > 1)) * width
    design, hessian, objectives = as_design(X), np.empty((size, size)), np.empty(len(path))
    means = _centre(design)
    for at in range(len(path)):
        if at:
            extrapolate(path, penalties, at)
            _add_penalty(hessian, outputs, width, penalties[at] - penalties[at - 1])
        objectives[at] = _settle(design, y, emphasis, penalties[at], path[at], hessian, at > 0)
    for at in range(len(path)):
        for output in range(outputs):
            for column in range(width - 1):
                path[at, output, width - 1] -= path[at, output, column] * means[column]
    return objectives
