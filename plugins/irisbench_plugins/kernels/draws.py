"""Random draws by SplitMix64. Seeding one of NumPy's generators takes longer than a small fit."""

import numpy as np
from numpy.typing import NDArray

from irisbench.arrays import Floats, Ints
from irisbench_plugins.kernels.jit import helper, inlined

State = NDArray[np.uint64]


@helper
def seeded(seed: int) -> State:
    state = np.empty(1, np.uint64)
    state[0] = seed
    return state


@inlined
def uniform(state: State) -> float:
    """The next draw from [0, 1)."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@helper
def file_order(rows: int) -> Ints:
    order = np.empty(rows, np.int64)
    for row in range(rows):
        order[row] = row
    return order


@inlined
def shuffle(order: Ints, state: State) -> None:
    for last in range(len(order) - 1, 0, -1):
        other = np.uint64(np.int64(uniform(state) * (last + 1)))
        order[last], order[other] = order[other], order[last]


@helper
def draw_rows(seed: int, tree: int, bootstrap: bool, odds: Floats, draws: Ints) -> State:
    """Count each row's draws, and return the tree's generator, which owes nothing to other trees.

    `odds` is the running sum of the rows' chances, or empty where they are equal.
    """
    state = seeded(seed)
    state[0] = np.uint64(uniform(state) * 2.0**53) + np.uint64(tree)
    state[0] = np.uint64(uniform(state) * 2.0**53)
    for row in range(len(draws)):
        draws[row] = 0 if bootstrap else 1
    for _ in range(len(draws) if bootstrap else 0):
        if len(odds):
            mark, row, width = uniform(state) * odds[-1], 0, len(odds)
            while width > 1:
                row += (width >> 1) * (odds[row + (width >> 1) - 1] <= mark)
                width -= width >> 1
        else:
            row = int(uniform(state) * len(draws))
        draws[row] += 1
    return state
