"""The best cut of one column for the rows of a tree's node, by Gini impurity.

The node's rows are put in order by the method that suits their number. `best_cut` alone judges
the cuts, so every method gives one answer.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from irisbench.arrays import Floats, Ints
from irisbench_plugins.kernels.jit import helper, inlined
from irisbench_plugins.kernels.ranks import Columns, Indices

Pairs = NDArray[np.int64]  # two numbers in one, `high << 32 | low`, so one step moves or adds both

LOW = 2**32 - 1
_FEW = 64  # rows, up to which comparing every pair with vector instructions beats sorting
_DIGIT = 11  # the most bits that a pass of the radix sort takes


class Node(NamedTuple):
    """The node in hand, and room to work. Its classes are numbered afresh: few are left in most.

    An item is one of its rows, or all those of one rank and class.
    """

    labels: Indices  # by item
    tallies: Pairs  # by item: its rows, and how often they were drawn
    totals: Pairs  # by class: the sum of the tallies
    weights: Floats  # by class: of one draw
    masses: Floats  # by class: of all its draws
    left: Pairs  # by class: the draws before the cut
    items: Indices  # by row of the table, and meaningless for a row outside the node
    ranks: Indices  # by row
    order: Pairs  # each item's rank and number, rising
    spare: Pairs
    bins: Pairs  # all zero between uses


@helper
def room_for(rows: int, classes: int) -> Node:
    items = 2 * rows + _FEW
    return Node(
        np.empty(items, np.uint32),
        np.empty(items, np.int64),
        np.empty(classes, np.int64),
        np.empty(classes, np.float64),
        np.empty(classes, np.float64),
        np.empty(classes, np.int64),
        np.zeros(rows, np.uint32),
        np.empty(items, np.uint32),
        np.empty(items, np.int64),
        np.empty(items, np.int64),
        np.zeros(items + 2**_DIGIT, np.int64),
    )


@inlined
def _bin_rare(node: Node, rows: Indices, classes: int, rare_rows: Ints, rank: int) -> bool:
    """Bin a column of two values from its rare rows alone. False if the node has just one."""
    rare, usual, found = rank * classes, (1 - rank) * classes, 0
    for row in rare_rows:
        item = node.items[np.uint64(row)]
        if item < len(rows) and rows[item] == row:
            node.bins[np.uint64(rare + node.labels[item])] += node.tallies[item]
            found += 1
    for label in range(classes if found else 0):  # fewer than `rows`, so some are usual
        node.bins[usual + label] = node.totals[label] - node.bins[rare + label]
    return found > 0


@inlined
def _unbin(node: Node, rows: int, classes: int, lowest: int, span: int) -> int:
    """Make an item of the rows of each rank and class. They are few, and already in order."""
    items = 0
    for rank in range(span):
        for label in range(classes):
            place, item = np.uint64(rank * classes + label), np.uint64(rows + items)
            node.labels[item], node.tallies[item] = label, node.bins[place]
            node.order[np.uint64(items)] = (lowest + rank) << 32 | rows + items
            items += node.bins[place] != 0
            node.bins[place] = 0
    return items


@inlined
def _sort_few(node: Node, rows: int, lowest: int) -> None:
    """Each row's place is the number of rows below it. No branch depends on the data."""
    keys = node.ranks
    for row in range(rows):
        keys[row] = (keys[row] - lowest) * _FEW + row
    for row in range(8):
        keys[np.uint64(rows + row)] = LOW
    for row in range(rows):
        key, below = keys[row], np.uint32(0)
        for eight in range((rows + 7) >> 3):
            for other in range(8):
                below = np.uint32(below + (keys[np.uint64(8 * eight + other)] < key))
        node.order[below] = (lowest + key // _FEW) << 32 | row


@inlined
def _sort_many(node: Node, rows: int, lowest: int, span: int) -> None:
    """A radix sort, with about as many bins as rows."""
    bits = widest = 1
    while span > 1 << bits:
        bits += 1
    while widest < _DIGIT and rows > 1 << (widest - 1):
        widest += 1
    passes = (bits + widest - 1) // widest
    width = (bits + passes - 1) // passes
    source, target = (node.spare, node.order) if passes & 1 else (node.order, node.spare)
    for row in range(rows):
        source[row] = np.int64(node.ranks[row]) << 32 | row
    offset, mask, bins = lowest << 32, (1 << width) - 1, node.bins
    for shift in range(32, 32 + bits, width):
        for row in range(rows):
            bins[np.uint64((source[row] - offset) >> shift & mask)] += 1
        before = 0
        for each in range(mask + 1):
            bins[each], before = before, before + bins[each]
        for row in range(rows):
            digit = np.uint64((source[row] - offset) >> shift & mask)
            target[np.uint64(bins[digit])] = source[row]
            bins[digit] += 1
        for each in range(mask + 1):
            bins[each] = 0
        source, target = target, source


@inlined
def put_in_order(node: Node, table: Columns, column: int, rows: Indices, classes: int) -> int:
    """Fill `node.order`, and return the number of items: 0 where the column is constant."""
    ranks, rare_rows = (
        table.ranks[column],
        table.rare_rows[table.starts[column] : table.starts[column + 1]],
    )
    if 0 < len(rare_rows) < len(rows):
        varies = _bin_rare(node, rows, classes, rare_rows, int(ranks[rare_rows[0]]))
        return _unbin(node, len(rows), classes, 0, 2) if varies else 0
    least, most = np.uint32(LOW), np.uint32(0)
    for row in range(len(rows)):
        node.ranks[row] = ranks[rows[row]]
    for row in range(len(rows)):
        least, most = min(least, node.ranks[row]), max(most, node.ranks[row])
    lowest: Any = np.int64(least)
    span = np.int64(most) - lowest + 1
    if span == 1:
        return 0
    if span * classes <= 2 * len(rows):
        for row in range(len(rows)):
            place = (node.ranks[row] - lowest) * classes + node.labels[row]
            node.bins[np.uint64(place)] += node.tallies[row]
        return _unbin(node, len(rows), classes, lowest, span)
    if len(rows) <= _FEW and span < LOW // _FEW:
        _sort_few(node, len(rows), lowest)
    else:
        _sort_many(node, len(rows), lowest, span)
    return len(rows)


@inlined
def best_cut(node: Node, items: int, rows: int, classes: int, least_leaf: int) -> tuple[float, int]:
    """The purity of the first best cut (-1 if none is allowed), and the last item on its left.

    A side's purity is the sum of its classes' squared masses, over its mass.
    """
    mass = squares = 0.0
    for label in range(classes):
        node.left[label] = 0
        mass += node.masses[label]
        squares += node.masses[label] * node.masses[label]
    left_rows, left_mass, left_squares = 0, 0.0, 0.0
    best, last = -1.0, 0
    for place in range(items - 1):
        item = np.uint64(node.order[place] & LOW)
        label, draws = node.labels[item], node.tallies[item] & LOW
        before, weight = node.left[label], node.weights[label]
        node.left[label] = before + draws
        moved = weight * draws
        left_rows += node.tallies[item] >> 32
        left_mass += moved
        left_squares += moved * weight * (2 * before + draws)
        squares -= 2 * moved * node.masses[label]  # now the right's, less the left's
        purity = (left_squares * mass + squares * left_mass) / (left_mass * (mass - left_mass))
        between = (node.order[place] ^ node.order[place + 1]) > LOW
        allowed = between & (left_rows >= least_leaf) & (rows - left_rows >= least_leaf)
        purity = purity if allowed else -1.0
        last = place if purity > best else last
        best = purity if purity > best else best
    return best, last
