"""The nearest training rows by exact Euclidean distance, and their vote.

However the candidates are found, `_consider` alone ranks them, so every search gives one answer.
`nearest` and `distances` (squared) have a row for each query and k columns, the nearest first.
"""

import numpy as np
from numpy.typing import NDArray

from irisbench.arrays import Floats, Ints
from irisbench_plugins.kernels.jit import (
    CODES,
    FLOAT,
    INT,
    SINGLE,
    TABLE,
    Index,
    inlined,
    kernel,
    reads,
    summing_helper,
    writes,
)

Singles = NDArray[np.float32]

LONG = 64  # columns, from which a distance is summed in four parts at once
_RUN = 64  # bounds that are tested at once


@inlined
def _distance(train: Floats, row: Index, queries: Floats, query: int) -> float:
    """The order of the sum is fixed: left to the compiler, ties would depend on the processor."""
    columns = train.shape[1]
    fours = columns >> 2 if columns >= LONG else 0
    a = b = c = d = 0.0
    for four in range(fours):
        a += (train[row, 4 * four] - queries[query, 4 * four]) ** 2
        b += (train[row, 4 * four + 1] - queries[query, 4 * four + 1]) ** 2
        c += (train[row, 4 * four + 2] - queries[query, 4 * four + 2]) ** 2
        d += (train[row, 4 * four + 3] - queries[query, 4 * four + 3]) ** 2
    total = (a + b) + (c + d)
    for column in range(4 * fours, columns):
        total += (train[row, column] - queries[query, column]) ** 2
    return total


@inlined
def _consider(row: Index, distance: float, query: int, nearest: Ints, distances: Floats) -> None:
    """Give a row its place among a query's nearest. Rows come in order, so ties go to the first."""
    place = nearest.shape[1] - 1
    if distance < distances[query, place]:
        while place > 0 and distance < distances[query, place - 1]:
            distances[query, place] = distances[query, place - 1]
            nearest[query, place] = nearest[query, place - 1]
            place -= 1
        distances[query, place], nearest[query, place] = distance, row


@kernel(INT, INT)
def none_found(queries: int, k: int) -> tuple[Ints, Floats]:
    nearest, distances = np.empty((queries, k), np.int64), np.empty((queries, k))
    for query in range(queries):
        for place in range(k):
            nearest[query, place], distances[query, place] = -1, np.inf
    return nearest, distances


@kernel(TABLE, TABLE, reads(INT, 2), INT)
def rank(train: Floats, queries: Floats, candidates: Ints, k: int) -> Ints:
    """The nearest of each query's candidates, given in rising order. A lone row serves them all."""
    nearest, distances = none_found(len(queries), k)
    for query in range(len(queries)):
        own = min(query, len(candidates) - 1)
        for position in range(candidates.shape[1]):
            row = np.uint64(candidates[own, position])
            _consider(row, _distance(train, row, queries, query), query, nearest, distances)
    return nearest


@kernel(TABLE, TABLE, INT)
def scan(train: Floats, queries: Floats, k: int) -> Ints:
    """The nearest of all the rows, which are measured side by side. It needs under `LONG` columns.

    Each sum has the order of `_distance`.
    """
    nearest, distances = none_found(len(queries), k)
    columns, own = np.empty((train.shape[1], len(train))), np.empty(len(train))
    for row in range(len(train)):
        for column in range(len(columns)):
            columns[column, row] = train[row, column]
    for query in range(len(queries)):
        for column in range(len(columns)):
            value = queries[query, column]
            for row in range(len(train)):
                own[row] = (own[row] if column else 0.0) + (columns[column, row] - value) ** 2
        limit = np.inf
        for row in range(len(train)):
            if own[row] < limit:
                _consider(row, own[row], query, nearest, distances)
                limit = distances[query, k - 1]
    return nearest


@summing_helper
def _narrow_row(X: Floats, row: int, centre: Floats, table: Singles) -> float:
    norm = 0.0
    for column in range(len(centre)):
        value = X[row, column] - centre[column]
        table[row, column] = value
        norm += value * value
    return norm


@kernel(TABLE, reads(FLOAT, 1))
def narrow(X: Floats, centre: Floats) -> tuple[Singles, Floats]:
    """`X - centre` in single precision, with a column to spare, and its rows' squared norms."""
    table, norms = np.empty((len(X), len(centre) + 1), np.float32), np.empty(len(X))
    for row in range(len(X)):
        norms[row] = _narrow_row(X, row, centre, table)
    return table, norms


@kernel(TABLE, TABLE, INT, reads(SINGLE, 2), reads(FLOAT, 1), writes(INT, 2), writes(FLOAT, 2))
def sift(
    train: Floats,
    queries: Floats,
    first: int,
    bounds: Singles,
    offsets: Floats,
    nearest: Ints,
    distances: Floats,
) -> None:
    """Consider those of the rows from `first` on that could be among the nearest.

    `bounds[query, i] + offsets[query]` is at most the query's distance to row `first + i`.
    """
    rows = bounds.shape[1]
    for query in range(len(queries)):
        limit = np.float32(distances[query, -1] - offsets[query])
        for run in range((rows + _RUN - 1) // _RUN):
            start, hopeful = run * _RUN, np.int32(0)
            whole = start + _RUN <= rows
            if whole:
                for i in range(_RUN):
                    hopeful = np.int32(hopeful + (bounds[query, np.uint64(start + i)] < limit))
            if hopeful or not whole:
                for i in range(start, min(start + _RUN, rows)):
                    if bounds[query, i] < limit:
                        distance = _distance(train, first + i, queries, query)
                        _consider(first + i, distance, query, nearest, distances)
                        limit = np.float32(distances[query, -1] - offsets[query])


@kernel(reads(INT, 2), INT, CODES, INT)
def vote(nearest: Ints, k: int, y: Ints, classes: int) -> tuple[Floats, Ints]:
    """The votes of each query's first `k`, and the winner. Of equals, it has the nearest."""
    votes, winners = np.empty((len(nearest), classes)), np.empty(len(nearest), np.int64)
    for query in range(len(nearest)):
        if nearest[query, k - 1] < 0:
            raise OverflowError("the distances between rows overflowed. Scale the features.")
        for label in range(classes):
            votes[query, label] = 0.0
        for place in range(k):
            votes[query, y[nearest[query, place]]] += 1.0
        winner = y[nearest[query, 0]]
        for place in range(k):
            label = y[nearest[query, place]]
            if votes[query, label] > votes[query, winner]:
                winner = label
        winners[query] = winner
    return votes, winners
