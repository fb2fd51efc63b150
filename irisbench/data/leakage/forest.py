"""The quick model that confirms a leak: cross-validated extremely randomised trees.

The method is that of Geurts, Ernst and Wehenkel (2006). All trees grow together, one level at a
time, in NumPy: importing scikit-learn or numba takes longer than all the leakage checks may.
"""

from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from irisbench.arrays import Bools, Floats, Ints

_FOLD_COUNT = 4
_REPEAT_COUNT = 16
_MAX_DEPTH = 24
_MIN_CLASS_CAP = 60  # rows, below which no class is undersampled
_MIN_DROP = 0.04
_MIN_Z_SCORE = 2.0


class ScoreDrop(NamedTuple):
    """Balanced accuracy with and without a suspected leak, on the same rows."""

    before: float
    after: float
    standard_error: float  # of `size`
    chance: float = 0

    @property
    def size(self) -> float:
        """Grouped folds of noise score below chance, which is no evidence of a leak."""
        return self.before - max(self.after, self.chance)

    @property
    def is_significant(self) -> bool:
        return self.size >= max(_MIN_DROP, _MIN_Z_SCORE * self.standard_error)

    def __str__(self) -> str:
        return (
            f"a quick forest's balanced accuracy falls from {self.before:.2f} to {self.after:.2f}"
        )


def count_groups_by_class(groups: Ints, y: Ints) -> Ints:
    pairs = np.sort(groups * (y.max() + 1) + y)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] % (y.max() + 1))


def measure_drop(y: Ints, before: Bools, after: Bools, groups: Ints) -> ScoreDrop:
    """Compare two results of `cross_validate`, with a standard error clustered by `groups`.

    A class that lies within one group is not scored, since no grouped fold can predict it.
    """
    group_counts = count_groups_by_class(groups, y)
    weights = (group_counts[y] > 1) / np.bincount(y)[y]
    if (scored_count := np.count_nonzero(group_counts > 1)) < 2:
        return ScoreDrop(0, 0, 0)
    weights /= weights.sum()
    differences = before.astype(float) - after
    residuals = np.bincount(groups, weights * (differences - weights @ differences))
    scores = weights @ before, weights @ after, np.linalg.norm(residuals), 1 / scored_count
    return ScoreDrop(*map(float, scores))


def measure_group_drop(X: Floats, y: Ints, groups: Ints) -> ScoreDrop:
    """Measure how far the score falls when each group stays on one side of the split."""
    return measure_drop(y, cross_validate(X, y), cross_validate(X, y, groups), groups)


def cross_validate(
    X: Floats, y: Ints, groups: Ints | None = None, min_split_rows: int = 2
) -> Bools:
    """Return whether each row is predicted correctly by the trees that held out its group.

    Trees that split nodes down to single rows memorise best; larger nodes generalise better.
    """
    rng = np.random.default_rng(0)
    X = np.ascontiguousarray(X) if X.size else np.zeros((len(y), 1))
    y = np.unique(y, return_inverse=True)[1]
    is_test = _draw_folds(y, np.arange(len(y)) if groups is None else groups, rng)
    counts = np.bincount(y)
    # Undersampling the largest class saves time, and gives a rare class more votes.
    kept_counts = np.minimum(counts, max(_MIN_CLASS_CAP, *np.sort(counts)[-2:-1], 0))
    is_train = ~is_test & (rng.random(is_test.shape) < (kept_counts / counts)[y])
    votes = _collect_votes(X, y, is_train, is_test, min_split_rows, rng)
    is_correct: Bools = (votes / kept_counts).argmax(axis=1) == y
    return is_correct


def _draw_folds(y: Ints, groups: Ints, rng: Generator) -> Bools:
    """Return a test mask of shape (tree_count, row_count), stratified by each group's class."""
    _, first_rows, groups = np.unique(groups, return_index=True, return_inverse=True)
    orders = np.argsort(y[first_rows] + rng.random((_REPEAT_COUNT, len(first_rows))), axis=1)
    folds = (orders.argsort(axis=1) % _FOLD_COUNT)[:, groups]
    return np.concatenate([folds == fold for fold in range(_FOLD_COUNT)])


def _collect_votes(
    X: Floats, y: Ints, is_train: Bools, is_test: Bools, min_split_rows: int, rng: Generator
) -> Floats:
    """Grow a tree for each row of the masks, and sum the class shares of each test row's leaves."""
    class_count = y.max() + 1
    votes = np.zeros((len(y), class_count))
    (train_nodes, train_rows), (test_nodes, test_rows) = np.nonzero(is_train), np.nonzero(is_test)
    # Each tree regresses on its own random number for each class; for two classes that is Gini.
    targets = rng.normal(size=(len(is_train), class_count))[train_nodes, y[train_rows]]
    node_count = len(is_train)
    for depth in range(_MAX_DEPTH + 1):
        sizes = np.maximum(np.bincount(train_nodes, minlength=node_count), 1)
        residuals = targets - (np.bincount(train_nodes, targets, node_count) / sizes)[train_nodes]
        is_open = (np.bincount(train_nodes, residuals**2, node_count) > 1e-12) & (
            depth < _MAX_DEPTH
        )
        is_open &= sizes >= min_split_rows
        counts = np.bincount(
            train_nodes * class_count + y[train_rows], None, class_count * node_count
        )
        leaves = test_nodes[in_leaf := ~is_open[test_nodes]]
        np.add.at(
            votes, test_rows[in_leaf], counts.reshape(node_count, -1)[leaves] / sizes[leaves, None]
        )
        is_open &= np.bincount(test_nodes, minlength=node_count) > 0
        if not is_open.any():
            break
        renumbered, in_open = np.cumsum(is_open) - 1, is_open[train_nodes]
        train_nodes, train_rows = renumbered[train_nodes[in_open]], train_rows[in_open]
        test_nodes, test_rows = renumbered[test_nodes[~in_leaf]], test_rows[~in_leaf]
        targets = targets[in_open]
        columns, cuts = _choose_splits(X, train_rows, train_nodes, residuals[in_open], rng)
        train_nodes = 2 * train_nodes + (X[train_rows, columns[train_nodes]] > cuts[train_nodes])
        test_nodes = 2 * test_nodes + (X[test_rows, columns[test_nodes]] > cuts[test_nodes])
        node_count = 2 * len(cuts)
    return votes


def _choose_splits(
    X: Floats, rows: Ints, nodes: Ints, residuals: Floats, rng: Generator
) -> tuple[Ints, Floats]:
    """Return each node's column and cut: the best of a few random ones. An infinite cut is none."""
    sizes = np.bincount(nodes)
    best_gains, best_columns = np.zeros(len(sizes)), np.zeros(len(sizes), np.intp)
    best_cuts, offsets = np.full(len(sizes), np.inf), rows * X.shape[1]
    for _ in range(min(isqrt(X.shape[1]) + 1, 6)):
        columns = rng.integers(X.shape[1], size=len(sizes))
        values = X.take(offsets + columns[nodes])
        low, high = np.full(len(sizes), np.inf), np.full(len(sizes), -np.inf)
        np.minimum.at(low, nodes, values)
        np.maximum.at(high, nodes, values)
        cuts = low + rng.random(len(sizes)) * (high - low)
        is_right = values > cuts[nodes]
        right_sizes = np.bincount(nodes, is_right)
        gains = (np.bincount(nodes, residuals * is_right) ** 2 + 1e-9) * (right_sizes > 0)
        gains /= np.maximum(right_sizes * (sizes - right_sizes), 1)
        is_better = gains > best_gains
        best_gains = np.where(is_better, gains, best_gains)
        best_columns = np.where(is_better, columns, best_columns)
        best_cuts = np.where(is_better, cuts, best_cuts)
    return best_columns, best_cuts
