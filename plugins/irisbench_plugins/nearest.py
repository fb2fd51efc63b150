"""The search for each query's nearest training rows, by the method that suits the size.

The size decides only the speed: every method finds the same rows, ties included.
"""

import numpy as np
lazy from scipy.spatial import KDTree

from irisbench.arrays import Floats, Ints
from irisbench_plugins.kernels.neighbours import LONG, Singles, narrow, none_found, rank, scan, sift

_SMALL = 300_000  # training rows x queries x columns, up to which every pair is measured
_FEW_QUERIES = 8
_MOST_SPARE = 256  # candidates from a tree, beyond the k wanted
_BOUNDS = 2**18  # worked out at once
_TRAIN_BLOCK, _ROWS_PER_NEIGHBOUR = 512, 128
_MANY_NEIGHBOURS = 5  # from which it pays to start with a limit on the distance


def nearest_rows(train: Floats, queries: Floats, k: int) -> Ints:
    """Each query's `k` nearest rows of `train`, the nearest first, and of equals the earlier."""
    if train.size * len(queries) <= _SMALL or len(queries) <= _FEW_QUERIES:
        return _measure_all(train, queries, k)
    rows, columns = train.shape
    if rows >= (300 + 20 * k) * 2**columns and len(queries) >= 600:
        return _by_tree(train, queries, k)
    return _by_bounds(train, queries, k)


def _measure_all(train: Floats, queries: Floats, k: int) -> Ints:
    if train.shape[1] < LONG and len(queries) > _FEW_QUERIES:
        return scan(train, queries, k)
    return rank(train, queries, np.arange(len(train))[None], k)


def _by_tree(train: Floats, queries: Floats, k: int) -> Ints:
    """Take candidates from a k-d tree, with enough to spare that no tied row can be missing."""
    tree = KDTree(train, leafsize=32, balanced_tree=False)

    def search(queries: Floats, spare: int) -> Ints:
        if spare > _MOST_SPARE or k + spare > len(train):
            return _by_bounds(train, queries, k)
        nearest, tied = np.empty((len(queries), k), np.int64), np.ones(len(queries), bool)
        for batch in np.array_split(np.arange(len(queries)), 1 + nearest.size * spare // 2**18):
            reach, found = tree.query(queries[batch], k + spare)
            clear = np.isfinite(reach[:, -1]) & (reach[:, -1] > reach[:, k - 1] * (1 + 1e-12))
            done = batch[clear]
            nearest[done], tied[done] = rank(train, queries[done], np.sort(found[clear]), k), False
        if tied.any():  # where there are ties there are repeats, which need be answered only once
            distinct, position = np.unique(queries[tied], axis=0, return_inverse=True)
            nearest[tied] = search(distinct, 16 * spare)[position.ravel()]
        return nearest

    return search(queries, 1)


def _by_bounds(train: Floats, queries: Floats, k: int) -> Ints:
    """Rule out most rows by a matrix product in single precision, and measure the others.

    A squared distance is |q|² + |t|² - 2 q·t. Shrinking the two norms by more than rounding can
    add makes that a lower bound.
    """
    centre = train[:: 1 + len(train) // 32].mean(axis=0)
    shrink = 1 - (train.shape[1] + 8) * 2.0**-22
    (left, query_norms), (right, train_norms) = narrow(queries, centre), narrow(train, centre)
    if not max(train_norms.max(), query_norms.max()) < 1e30:  # too large for single precision
        return _measure_all(train, queries, k)
    left[:, -1], right[:, -1] = -0.5, shrink * train_norms
    left *= -2
    offsets = shrink * query_norms - 1e-30  # for products too small for single precision
    nearest, distances = none_found(len(queries), k)
    rows = min(len(train), max(_TRAIN_BLOCK, _ROWS_PER_NEIGHBOUR * k))
    step = min(len(queries), max(_FEW_QUERIES, _BOUNDS // rows))
    room = np.empty(step * rows, np.float32)
    # A distance exceeds its bound by less than this.
    slack = 3 * (1 - shrink) * (query_norms + train_norms[:rows].max()) + 1e-29
    for start in range(0, len(queries), step):
        some = slice(start, start + step)
        own, found = queries[some], (offsets[some], nearest[some], distances[some])
        for first in range(0, len(train), rows):
            block = right[first : first + rows]
            bounds = room[: len(own) * len(block)].reshape(len(own), -1)
            np.matmul(left[some], block.T, out=bounds)
            if not first and _MANY_NEIGHBOURS <= k <= rows // 8:
                distances[some] = (_reach(bounds, k) + offsets[some] + slack[some])[:, None]
            sift(train, own, first, bounds, *found)
    return nearest


def _reach(bounds: Singles, k: int) -> Singles:
    """For each query, a value within which lie k of its bounds, and not many more."""
    groups = bounds[:, : bounds.shape[1] // (4 * k) * 4 * k].reshape(len(bounds), -1, 4 * k)
    return np.partition(groups.min(axis=1), k - 1)[:, k - 1]
