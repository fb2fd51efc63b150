"""Rosenblatt's learning rule."""

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench_plugins.kernels.draws import file_order, seeded, shuffle
from irisbench_plugins.kernels.jit import (
    CODES,
    FLAG,
    FLOAT,
    INT,
    SEED,
    TABLE,
    inlined,
    kernel,
    writes,
)
from irisbench_plugins.kernels.linear import net_input
from irisbench_plugins.kernels.prefetch import prefetch

_CACHED = 2**15  # numbers in a table that stays close to the processor
_AHEAD = 8  # rows


@inlined
def _epoch(
    X: Floats,
    y: Ints,
    order: Ints,
    rate: float,
    weights: Floats,
    nets: Floats,
    outputs: int,
    columns: int,
) -> int:
    """Visit the rows, and count those that moved a weight: -1 if a number overflowed."""
    mistakes = 0
    first_class = 1 if outputs == 1 else 0
    for position in range(len(order)):
        if X.size > _CACHED and position + _AHEAD < len(order):
            coming = order[position + _AHEAD]
            prefetch(y, coming)
            for column in range(0, columns + 7, 8):
                prefetch(X, coming * columns + column)
        row, mistaken = np.uint64(order[position]), False
        # The sums come first, so that a branch that the processor guesses wrongly wastes none.
        for output in range(outputs):
            nets[output] = net_input(weights, output, X, row, columns) + weights[output, columns]
        for output in range(outputs):
            net = nets[output]
            if not abs(net) < np.inf:
                return -1
            positive = y[row] == first_class + output
            if (net >= 0) != positive:
                step = 2 * rate if positive else -2 * rate
                for column in range(columns):
                    weights[output, column] += step * X[row, column]
                weights[output, columns] += step
                mistaken = True
        mistakes += mistaken
    return mistakes


@kernel(TABLE, CODES, FLOAT, FLAG, SEED, writes(FLOAT, 2), writes(INT, 1))
def train(
    X: Floats, y: Ints, rate: float, shuffled: bool, seed: int, weights: Floats, mistakes: Ints
) -> bool:
    """Move `weights`, and count each epoch's rows that moved any. False if a number overflowed."""
    order, state, columns = file_order(len(X)), seeded(seed), X.shape[1]
    outputs, nets = len(weights), np.empty(len(weights))
    for epoch in range(len(mistakes)):
        if shuffled:
            shuffle(order, state)
        # Given a constant width the compiler unrolls the loops, which cost more than a few columns.
        if columns == 1:
            mistakes[epoch] = _epoch(X, y, order, rate, weights, nets, outputs, 1)
        elif columns == 2:
            mistakes[epoch] = _epoch(X, y, order, rate, weights, nets, outputs, 2)
        elif columns == 3:
            mistakes[epoch] = _epoch(X, y, order, rate, weights, nets, outputs, 3)
        elif outputs == 1:
            mistakes[epoch] = _epoch(X, y, order, rate, weights, nets, 1, columns)
        else:
            mistakes[epoch] = _epoch(X, y, order, rate, weights, nets, outputs, columns)
        if mistakes[epoch] <= 0:
            return bool(mistakes[epoch] == 0)
    return True
