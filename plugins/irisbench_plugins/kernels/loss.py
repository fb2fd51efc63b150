"""The log loss that the three logistic classifiers share, and the products around it.

Tables here have the data's rows along their last axis, so that the inner loops are long ones.
`scores` has a row for each class, or for two classes a lone row: class 1's lead over class 0.
"""

import math

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench_plugins.kernels.jit import (
    CODES,
    FLOAT,
    fused_helper,
    helper,
    kernel,
    reads,
    summing_helper,
    writes,
)

# The terms of the exponential's series, in fours that the processor can work on side by side.
_TAYLOR = tuple(tuple(1 / math.factorial(power + i) for i in range(4)) for power in (8, 4, 0))
_LAST_TERM = 1 / math.factorial(12)
_LN2_HIGH = math.floor(math.log(2) * 2**32) / 2**32  # short, so that its multiples are exact
_LN2_LOW = 1.9082149292705877e-10  # the rest of log(2)


@helper
def as_design(X: Floats) -> Floats:
    """`X` transposed, above a row of ones for the bias."""
    design = np.empty((X.shape[1] + 1, len(X)))
    for row in range(len(X)):
        for column in range(X.shape[1]):
            design[column, row] = X[row, column]
        design[X.shape[1], row] = 1.0
    return design


@helper
def multiply(left: Floats, right: Floats, product: Floats) -> None:
    """`product = left @ right`, without the cost of calling BLAS for small tables."""
    for i in range(len(left)):
        for row in range(right.shape[1]):
            product[i, row] = 0.0
        for j in range(len(right)):
            factor = left[i, j]
            for row in range(right.shape[1]):
                product[i, row] += factor * right[j, row]


@summing_helper
def correlate(left: Floats, right: Floats, product: Floats) -> None:
    """`product = left @ right.T`."""
    for i in range(len(left)):
        for j in range(len(right)):
            total = 0.0
            for row in range(left.shape[1]):
                total += left[i, row] * right[j, row]
            product[i, j] = total


@fused_helper
def decay(x: float) -> float:
    """`exp(x)` for x <= 0. Unlike the C library's, it vectorises, which doubles the speed."""
    halvings = np.int32(0.5 - x * (1 / math.log(2)) if x > -500 else 0.0)
    r = (x + halvings * _LN2_HIGH) + halvings * _LN2_LOW
    square, series = r * r, _LAST_TERM
    for a, b, c, d in _TAYLOR:
        series = series * (square * square) + ((a + b * r) + (c + d * r) * square)
    power_of_two = np.int64((1023 - halvings) << 52).view(np.float64)
    return 0.0 if x < -500 else series * power_of_two


@helper
def _two_classes(leads: Floats, y: Ints, shortfall: Floats, rest: Floats) -> None:
    for row in range(len(y)):
        sign = -1.0 if y[row] else 1.0
        wrong_lead = sign * leads[row]
        rest[row] = decay(-abs(wrong_lead))
        shortfall[row] = wrong_lead if wrong_lead > 0 else 0.0
        leads[row] = sign * (1.0 if wrong_lead > 0 else rest[row]) / (1.0 + rest[row])


@helper
def _more_classes(scores: Floats, y: Ints, shortfall: Floats, rest: Floats) -> None:
    classes, rows = scores.shape
    top, share = np.empty(rows), np.empty(rows)
    for row in range(rows):
        top[row], rest[row] = -np.inf, 0.0
    for label in range(classes):
        for row in range(rows):
            top[row] = scores[label, row] if scores[label, row] > top[row] else top[row]
    for row in range(rows):
        shortfall[row] = top[row] - scores[y[row], row]
    for label in range(classes):
        for row in range(rows):
            odds = decay(scores[label, row] - top[row])
            scores[label, row] = odds
            rest[row] += odds if label != y[row] else 0.0
    for row in range(rows):
        # The wrong classes are summed apart, as `probability - 1` would round a small error to 0.
        own, wrong = scores[y[row], row], rest[row]
        scores[y[row], row], rest[row], share[row] = -wrong, wrong + (own - 1), 1 / (wrong + own)
    for label in range(classes):
        for row in range(rows):
            scores[label, row] *= share[row]


@helper
def _row_losses(scores: Floats, y: Ints) -> tuple[Floats, Floats]:
    """A row's loss is its own class's `shortfall` from the top score, plus `log(1 + rest)`."""
    shortfall, rest = np.empty(len(y)), np.empty(len(y))
    if len(scores) == 1:
        _two_classes(scores[0], y, shortfall, rest)
    else:
        _more_classes(scores, y, shortfall, rest)
    return shortfall, rest


@kernel(writes(FLOAT, 2), CODES)
def log_loss(scores: Floats, y: Ints) -> float:
    """The loss summed over the rows. Each score becomes its derivative: probability less target."""
    shortfall, rest = _row_losses(scores, y)
    loss, excess = 0.0, 0.0  # the product of `1 + rest`, less 1: one logarithm serves many rows
    for row in range(len(y)):
        loss += shortfall[row]
        excess = excess * (1.0 + rest[row]) + rest[row]
        if excess > 1e200:
            loss, excess = loss + math.log1p(excess), 0.0
    return loss + math.log1p(excess)


@kernel(writes(FLOAT, 2), CODES, reads(FLOAT, 1))
def weighted_log_loss(scores: Floats, y: Ints, emphasis: Floats) -> tuple[float, Floats]:
    """As `log_loss`, with each row counting `emphasis[row]` times, or once if that is empty.

    It also returns the derivatives of this loss. Those left in `scores` are not weighted.
    """
    if not len(emphasis):
        return log_loss(scores, y), scores
    shortfall, rest = _row_losses(scores, y)
    loss, slopes = 0.0, np.empty(scores.shape)
    for row in range(len(y)):
        loss += emphasis[row] * (shortfall[row] + math.log1p(rest[row]))
    for output in range(len(scores)):
        for row in range(len(y)):
            slopes[output, row] = emphasis[row] * scores[output, row]
    return loss, slopes
