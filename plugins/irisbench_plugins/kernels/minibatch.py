"""Two linear layers with dropout between them, trained by Adam on shuffled batches."""

import math

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench_plugins.kernels.draws import State, file_order, seeded, shuffle, uniform
from irisbench_plugins.kernels.jit import CODES, FLOAT, INT, SEED, TABLE, helper, kernel, writes
from irisbench_plugins.kernels.loss import correlate, log_loss, multiply

_MEAN_DECAY, _SQUARE_DECAY = 0.9, 0.999  # Adam's usual values


@helper
def _layer(outputs: int, inputs: int, state: State) -> Floats:
    weights = np.empty((outputs, inputs + 1))
    for i in range(outputs):
        for j in range(inputs + 1):
            weights[i, j] = (2 * uniform(state) - 1) / math.sqrt(inputs)
    return weights


@helper
def batch_gradients(
    design: Floats, y: Ints, kept: Floats, first: Floats, second: Floats
) -> tuple[float, Floats, Floats]:
    """A batch's summed loss, and its gradient for each layer.

    `kept` multiplies each hidden unit's value for each row: 0 where the unit is dropped.
    """
    units, rows = kept.shape
    hidden, residuals = np.empty((units + 1, rows)), np.empty((len(second), rows))
    multiply(first, design, hidden)
    for row in range(rows):
        for unit in range(units):
            hidden[unit, row] *= kept[unit, row]
        hidden[units, row] = 1.0
    multiply(second, hidden, residuals)
    loss = log_loss(residuals, y)

    backward, blame = np.empty((units, len(second))), np.empty((units, rows))
    for unit in range(units):
        for output in range(len(second)):
            backward[unit, output] = second[output, unit]
    multiply(backward, residuals, blame)
    for unit in range(units):
        for row in range(rows):
            blame[unit, row] *= kept[unit, row]

    first_gradient, second_gradient = np.empty(first.shape), np.empty(second.shape)
    correlate(blame, design, first_gradient)
    correlate(residuals, hidden, second_gradient)
    return loss, first_gradient, second_gradient


@helper
def _adam(
    weights: Floats, gradient: Floats, rows: int, moments: Floats, rate: float, steps: int
) -> None:
    """Take step number `steps`. `moments` holds the gradient's running mean and mean square."""
    mean_share, square_share = 1 - _MEAN_DECAY**steps, 1 - _SQUARE_DECAY**steps
    for i in range(weights.shape[0]):
        for j in range(weights.shape[1]):
            slope = gradient[i, j] / rows
            mean = _MEAN_DECAY * moments[0, i, j] + (1 - _MEAN_DECAY) * slope
            square = _SQUARE_DECAY * moments[1, i, j] + (1 - _SQUARE_DECAY) * slope * slope
            weights[i, j] -= rate / mean_share * mean / (math.sqrt(square / square_share) + 1e-8)
            moments[0, i, j], moments[1, i, j] = mean, square


@helper
def _collapse(first: Floats, second: Floats, weights: Floats) -> None:
    """The one linear model that the two layers amount to, with no unit dropped."""
    multiply(second, first, weights)
    for output in range(len(second)):
        weights[output, first.shape[1] - 1] += second[output, len(first)]


@kernel(TABLE, CODES, INT, FLOAT, INT, INT, FLOAT, SEED, writes(FLOAT, 3), writes(FLOAT, 1))
def minibatch(
    X: Floats,
    y: Ints,
    classes: int,
    rate: float,
    batch_size: int,
    units: int,
    dropout: float,
    seed: int,
    models: Floats,
    losses: Floats,
) -> None:
    """Train for an epoch for each entry of `losses`, which gets the mean loss of its batches.

    `models` gets the collapsed weights after each epoch, or after the last if it has room for one.
    """
    columns = X.shape[1]
    order, state = file_order(len(X)), seeded(seed)
    first, second = _layer(units, columns, state), _layer(classes, units, state)
    first_moments, second_moments = np.zeros((2, *first.shape)), np.zeros((2, *second.shape))
    steps = 0
    for epoch in range(len(losses)):
        shuffle(order, state)
        loss = 0.0
        for start in range(0, len(X), batch_size):
            rows = min(batch_size, len(X) - start)
            design, labels = np.empty((columns + 1, rows)), np.empty(rows, np.int64)
            kept = np.empty((units, rows))
            for row in range(rows):
                source = order[start + row]
                labels[row], design[columns, row] = y[source], 1.0
                for column in range(columns):
                    design[column, row] = X[source, column]
                for unit in range(units):
                    kept[unit, row] = (uniform(state) >= dropout) / (1 - dropout)
            own, first_gradient, second_gradient = batch_gradients(
                design, labels, kept, first, second
            )
            loss, steps = loss + own, steps + 1
            _adam(first, first_gradient, rows, first_moments, rate, steps)
            _adam(second, second_gradient, rows, second_moments, rate, steps)
        losses[epoch] = loss / len(X)
        _collapse(first, second, models[min(epoch, len(models) - 1)])
