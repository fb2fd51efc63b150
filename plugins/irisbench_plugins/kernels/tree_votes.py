"""How a forest's trees are kept, and their vote.

A tree is a run of `NODE` records, its root first. A row goes to record `link` if its value in
`column` is at most `value`, and otherwise to the next one. A leaf has minus the number of its
classes as its `column`. A leaf of one class has that as its `link`, and its share as its `value`.
A mixed leaf links to a run of such records, so a leaf costs only the classes that it holds.
"""

from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from irisbench.arrays import Floats, Ints
from irisbench_plugins.kernels.draws import draw_rows
from irisbench_plugins.kernels.jit import (
    CODES,
    FLAG,
    FLOAT,
    SEED,
    TABLE,
    inlined,
    kernel,
    reads,
    writes,
)
from irisbench_plugins.kernels.ranks import Indices

NODE = np.dtype([("value", np.float64), ("column", np.int32), ("link", np.uint32)], align=True)
RECORD = numba.from_dtype(NODE)
Records = NDArray[Any]

_BLOCK = 256  # rows that go down a tree side by side, so that none waits for another's memory


@inlined
def _descend(tree: Records, X: Floats, moving: Indices, at: Indices) -> None:
    """Take the rows `moving` down a tree, a level at a time.

    The first half of `at` is room for their places. The second gets each row's leaf.
    """
    rows, leaves = len(moving), at[_BLOCK:]
    for item in range(rows):
        at[item] = leaves[moving[item] % _BLOCK] = 0
    while rows and tree[0]["column"] >= 0:
        onward = 0
        for item in range(rows):
            row, fork = moving[item], tree[at[item]]
            child = np.uint32(fork["link"] + (X[row, np.uint32(fork["column"])] > fork["value"]))
            moving[np.uint64(onward)], at[np.uint64(onward)] = row, child
            leaves[row % _BLOCK] = child
            onward += tree[child]["column"] >= 0
        rows = onward


@kernel(reads(RECORD, 1), CODES, TABLE, FLAG, SEED, reads(FLOAT, 1), writes(FLOAT, 2))
def vote(
    records: Records,
    sizes: Ints,
    X: Floats,
    out_of_bag: bool,
    seed: int,
    odds: Floats,
    votes: Floats,
) -> None:
    """Add each tree's shares to `votes`. With `out_of_bag`, only for the rows that it left out."""
    draws, used = np.zeros(len(X), np.int64), 0
    moving, at = np.empty(_BLOCK, np.uint32), np.empty(2 * _BLOCK, np.uint32)
    for number in range(len(sizes)):
        tree, used = records[used:], used + sizes[number]
        if out_of_bag:
            draw_rows(seed, number, out_of_bag, odds, draws)
        for start in range(0, len(X), _BLOCK):
            block, rows = range(start, min(start + _BLOCK, len(X))), 0
            for row in block:
                moving[rows] = row
                rows += draws[row] == 0
            _descend(tree, X, moving[:rows], at)
            for row in block:
                if draws[row]:
                    continue
                leaf = tree[at[_BLOCK + row - start]]
                if leaf["column"] == -1:
                    votes[row, leaf["link"]] += leaf["value"]
                else:
                    for entry in range(leaf["link"], leaf["link"] - leaf["column"]):
                        votes[row, tree[entry]["link"]] += tree[entry]["value"]
