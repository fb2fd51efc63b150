"""The penalised log loss of a large table, worked out by BLAS in blocks that fit the cache."""

from typing import NamedTuple

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench_plugins.kernels.loss import weighted_log_loss

_BLOCK = 2**15  # numbers


class Point(NamedTuple):
    """Weights, and what the objective is like there."""

    weights: Floats
    value: float
    gradient: Floats
    residuals: list[Floats]  # for each block: outputs x rows, probability less target


class Objective:
    """The summed log loss, plus `penalty / 2` times the squared weights other than the bias.

    `emphasis` is how many times each row counts, or empty where each counts once.
    """

    def __init__(self, X: Floats, y: Ints, emphasis: Floats, outputs: int, penalty: float) -> None:
        self.X, self.y, self.emphasis, self.penalty = X, y, emphasis, penalty
        self.outputs, self.width = outputs, int(X.shape[1]) + 1
        rows = max(_BLOCK // (outputs + self.width), 16 * min(outputs, 16))
        blocks = [slice(at, at + rows) for at in range(0, len(X), rows)]
        self.blocks = [(X[block], y[block], emphasis[block]) for block in blocks]
        self._ones = np.ones(rows)

    def at(self, weights: Floats) -> Point:
        coef, bias = weights[:, :-1].copy(), weights[:, -1:]
        value = self.penalty / 2 * float(np.vdot(coef, coef))
        coef_slope, bias_slope, residuals = self.penalty * coef, np.zeros(len(coef)), []
        for X, y, emphasis in self.blocks:
            scores = coef @ X.T
            scores += bias
            loss, slopes = weighted_log_loss(scores, y, emphasis)
            value += loss
            coef_slope += slopes @ X
            bias_slope += slopes @ self._ones[: len(y)]
            residuals.append(scores)
        return Point(weights, value, np.column_stack([coef_slope, bias_slope]), residuals)

    @property
    def cost(self) -> float:
        """Roughly the work of `at`, counted in BLAS operations."""
        return len(self.X) * (self.outputs * (4 * self.width + 100) + 25 * self.width) + 2e6
