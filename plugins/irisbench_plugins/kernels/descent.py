"""Gradient descent on the log loss of all the rows at once."""

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench_plugins.kernels.jit import CODES, FLOAT, TABLE, kernel, writes
from irisbench_plugins.kernels.loss import as_design, correlate, log_loss, multiply


@kernel(TABLE, CODES, FLOAT, writes(FLOAT, 2), writes(FLOAT, 1))
def full_batch(X: Floats, y: Ints, rate: float, weights: Floats, losses: Floats) -> None:
    """Take a step for each entry of `losses`, which gets the mean loss before that step."""
    design = as_design(X)
    residuals, gradient = np.empty((len(weights), len(X))), np.empty(weights.shape)
    for iteration in range(len(losses)):
        multiply(weights, design, residuals)
        losses[iteration] = log_loss(residuals, y) / len(X)
        correlate(residuals, design, gradient)
        for output in range(weights.shape[0]):
            for column in range(weights.shape[1]):
                weights[output, column] -= rate / len(X) * gradient[output, column]
