"""A table as trees see it: each value's rank in its column, which equal values share."""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from irisbench.arrays import Floats, Ints
from irisbench_plugins.kernels.jit import CODES, INT, TABLE, kernel, writes

Indices = NDArray[np.uint32]


class Columns(NamedTuple):
    """A column of two values, such as a category's, also lists the rows of its rarer one."""

    ranks: Indices  # columns x rows
    rare_rows: Ints  # those of column c lie from `starts[c]` up to `starts[c + 1]`
    starts: Ints


COLUMNS = numba.types.NamedTuple([writes(numba.uint32, 2), writes(INT, 1), writes(INT, 1)], Columns)


def rank_columns(X: Floats) -> Columns:
    raised = np.greater(X, X.min(axis=0))
    is_pair = (raised == np.equal(X, X.max(axis=0))).all(axis=0)
    ranks, others = raised.T.astype(np.uint32, order="C"), np.flatnonzero(~is_pair)
    values = np.ascontiguousarray(X.T[others])
    _rank(values, values.argsort(axis=1), others, ranks)
    rare_rows, counts = [np.empty(0, np.int64)], np.zeros(len(ranks) + 1, np.int64)
    for column in np.flatnonzero(is_pair):
        rarer = int(2 * np.count_nonzero(ranks[column]) < len(X))
        rare_rows.append(np.flatnonzero(ranks[column] == rarer))
        counts[column + 1] = len(rare_rows[-1])
    return Columns(ranks, np.concatenate(rare_rows), counts.cumsum())


@kernel(TABLE, writes(INT, 2), CODES, writes(numba.uint32, 2))
def _rank(values: Floats, order: Ints, columns: Ints, ranks: Indices) -> None:
    """`values` has a row for each of `columns`, which `order` sorts."""
    for each in range(len(columns)):
        rank, previous = 0, values[each, order[each, 0]]
        for row in order[each]:
            rank += values[each, row] != previous
            ranks[columns[each], row], previous = rank, values[each, row]
