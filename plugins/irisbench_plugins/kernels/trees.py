"""Growing a forest's trees, in the form that `tree_votes` describes."""

from typing import NamedTuple

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench_plugins.kernels.cuts import (
    LOW,
    Node,
    best_cut,
    put_in_order,
    room_for,
)
from irisbench_plugins.kernels.draws import State, draw_rows, file_order, uniform
from irisbench_plugins.kernels.jit import (
    CODES,
    FLAG,
    FLOAT,
    INT,
    SEED,
    TABLE,
    helper,
    inlined,
    kernel,
    reads,
    writes,
)
from irisbench_plugins.kernels.ranks import COLUMNS, Columns, Indices
from irisbench_plugins.kernels.tree_votes import RECORD, Records

RECORDS_PER_ROW = 3  # at most: a leaf, a fork, and a share of a mixed leaf


class _Sample(NamedTuple):
    """One tree's training rows."""

    rows: Indices  # those that were drawn, each node's side by side
    draws: Ints  # by row of the table
    y: Ints
    weights: Floats  # by class


@inlined
def _survey(node: Node, sample: _Sample, rows: Indices, codes: Ints, labels: Ints) -> int:
    """Describe `rows` in `node`, and return how many classes they hold, which `codes` then lists.

    `labels` is all -1, before and after.
    """
    classes = 0
    for item in range(len(rows)):
        code = np.uint64(sample.y[rows[item]])
        if labels[code] < 0:
            labels[code], codes[classes], node.totals[classes] = classes, code, 0
            classes += 1
        node.labels[item], node.tallies[item] = labels[code], 1 << 32 | sample.draws[rows[item]]
        node.items[rows[item]] = item
        node.totals[node.labels[item]] += node.tallies[item]
    for label in range(classes):
        labels[codes[label]], node.weights[label] = -1, sample.weights[codes[label]]
        node.masses[label] = node.weights[label] * (node.totals[label] & LOW)
    return classes


@inlined
def _choose(
    node: Node,
    rows: Indices,
    classes: int,
    table: Columns,
    columns: Ints,
    tries: int,
    least_leaf: int,
    state: State,
) -> tuple[int, int, int]:
    """The best of `tries` random columns (-1 if none can be cut), and the ranks beside its cut.

    As in scikit-learn, constant columns count as tries, but the search goes on until one varies.
    """
    best, chosen, varied = -1.0, (-1, 0, 0), False
    for tried in range(len(columns)):
        if tried >= tries and varied:
            break
        other = tried + int(uniform(state) * (len(columns) - tried))
        column = columns[other]
        columns[other], columns[tried] = columns[tried], column
        items = put_in_order(node, table, column, rows, classes)
        if items:
            varied = True
            purity, last = best_cut(node, items, len(rows), classes, least_leaf)
            if purity > best:
                best, chosen = purity, (column, node.order[last] >> 32, node.order[last + 1] >> 32)
    return chosen


@inlined
def _divide(
    rows: Indices, column: Indices, below: int, above: int, spare: Indices
) -> tuple[int, int, int]:
    """Put the rows up to rank `below` first. Returns their number, and a row of each given rank."""
    left = right = 0
    row_below = row_above = rows[0]
    for item in range(len(rows)):
        row = rows[item]
        rank = column[row]
        rows[np.uint64(left)] = spare[np.uint64(right)] = row
        left, right = left + (rank <= below), right + (rank > below)
        row_below = row if rank == below else row_below
        row_above = row if rank == above else row_above
    for item in range(right):
        rows[np.uint64(left + item)] = spare[item]
    return left, row_below, row_above


@inlined
def _write(tree: Records, at: int, column: int, link: int, value: float) -> None:
    record = tree[at]
    record["column"], record["link"], record["value"] = column, link, value


@inlined
def _write_leaf(tree: Records, at: int, size: int, node: Node, codes: Ints, classes: int) -> int:
    """Returns the tree's new size."""
    if classes == 1:
        _write(tree, at, -1, codes[0], 1.0)
        return size
    mass = 0.0
    for label in range(classes):
        mass += node.masses[label]
    _write(tree, at, -classes, size, 0.0)
    for label in range(classes):
        _write(tree, size + label, -1, codes[label], node.masses[label] / mass)
    return size + classes


@helper
def _sample(y: Ints, draws: Ints, weights: Floats, rebalance: bool) -> _Sample:
    rows, drawn, size = np.empty(len(y), np.uint32), np.zeros(len(weights), np.float64), 0
    for row in range(len(y)):
        rows[size] = row
        size += (draws[row] > 0) & (weights[y[row]] > 0)
        drawn[y[row]] += draws[row]
    for code in range(len(weights)):
        drawn[code] = len(y) / drawn[code] if rebalance else weights[code]
    return _Sample(rows[:size], draws, y, drawn)


@kernel(
    *(TABLE, COLUMNS, CODES, reads(FLOAT, 1), FLAG, INT, INT, INT),
    *(SEED, FLAG, reads(FLOAT, 1), INT, writes(RECORD, 1), writes(INT, 1)),
)
def grow(
    X: Floats,
    table: Columns,
    y: Ints,
    weights: Floats,
    rebalance: bool,
    tries: int,
    deepest: int,
    least_leaf: int,
    seed: int,
    bootstrap: bool,
    odds: Floats,
    first: int,
    records: Records,
    sizes: Ints,
) -> int:
    """Grow a tree for each of `sizes`, from number `first` on, and return the records used.

    `weights` are the classes'. With `rebalance`, each tree's classes weigh the same in all.
    """
    node, draws = room_for(len(y), len(weights)), np.empty(len(y), np.int64)
    codes, labels = np.empty(len(weights), np.int64), np.empty(len(weights), np.int64)
    for code in range(len(labels)):
        labels[code] = -1
    waiting, used = np.empty((len(y), 4), np.int64), 0
    for number in range(len(sizes)):
        state = draw_rows(seed, first + number, bootstrap, odds, draws)
        sample, columns = _sample(y, draws, weights, rebalance), file_order(X.shape[1])
        tree, size, pending = records[used:], 1, 0
        at, start, end, depth = 0, 0, len(sample.rows), 0
        while True:
            rows = sample.rows[start:end]
            classes, column, below, above = _survey(node, sample, rows, codes, labels), -1, 0, 0
            if classes > 1 and depth < deepest and len(rows) >= 2 * least_leaf:
                column, below, above = _choose(
                    node, rows, classes, table, columns, tries, least_leaf, state
                )
            if column >= 0:
                left, below, above = _divide(rows, table.ranks[column], below, above, node.ranks)
                low, high = X[below, column], X[above, column]
                middle = low / 2 + high / 2
                _write(tree, at, column, size, middle if low <= middle < high else low)
                waiting[pending, 0], waiting[pending, 1] = size + 1, start + left
                waiting[pending, 2], waiting[pending, 3] = end, depth + 1
                at, end, depth, size, pending = size, start + left, depth + 1, size + 2, pending + 1
                continue
            size = _write_leaf(tree, at, size, node, codes, classes)
            if not pending:
                break
            pending -= 1
            at, start = waiting[pending, 0], waiting[pending, 1]
            end, depth = waiting[pending, 2], waiting[pending, 3]
        sizes[number], used = size, used + size
    return used
