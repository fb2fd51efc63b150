"""What a linear model predicts. Its `weights` have a row for each output, with the bias last."""

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench_plugins.kernels.jit import TABLE, Index, inlined_sum, kernel


@inlined_sum
def net_input(weights: Floats, output: int, X: Floats, row: Index, columns: int) -> float:
    total = 0.0
    for column in range(columns):
        total += weights[output, column] * X[row, column]
    return total


@kernel(TABLE, TABLE)
def decide(weights: Floats, X: Floats) -> tuple[Floats, Ints]:
    """Each row's scores, and its class: the first highest, or 1 where a lone score is 0 or more."""
    outputs, columns = len(weights), X.shape[1]
    scores, predicted = np.empty((len(X), outputs)), np.empty(len(X), np.int64)
    for row in range(len(X)):
        best = 0
        for output in range(outputs):
            scores[row, output] = (
                net_input(weights, output, X, row, columns) + weights[output, columns]
            )
            if scores[row, output] > scores[row, best]:
                best = output
        predicted[row] = best if outputs > 1 else scores[row, 0] >= 0
    return scores, predicted
