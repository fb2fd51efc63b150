"""Counting predictions, for many cells at once and in bounded memory."""

from collections.abc import Iterator

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench.hooks import Counts

_BATCH = 500_000  # numbers in one temporary array: small enough to stay in the processor's cache


def batches(count: int, size_of_one: int) -> Iterator[slice]:
    """Slices of `count` things, each few enough to work on at once."""
    step = max(1, _BATCH // max(size_of_one, 1))
    return (slice(start, start + step) for start in range(0, count, step))


def tally(bins: Ints, n_bins: int, weights: Floats | None = None) -> Floats:
    """`np.bincount` along the last axis of a matrix."""
    apart = bins + n_bins * np.arange(len(bins))[:, None]
    flat = None if weights is None else weights.ravel()
    totals = np.bincount(apart.ravel(), flat, len(bins) * n_bins)
    return totals.reshape(len(bins), n_bins).astype(float, copy=False)


def count_by_part(y: Ints, predicted: Ints, n_classes: int, part: Ints, n_parts: int) -> Counts:
    """Cells x parts x classes, where `part` says which part each column of `predicted` is in."""
    shape, size = (len(predicted), n_parts, n_classes), n_parts * n_classes
    first = part * n_classes
    # One pass counts the wrong and the right predictions of each class, side by side.
    both = tally(2 * first + (2 * predicted.astype(np.int32) + (predicted == y)), 2 * size)
    wrong, right = both[:, ::2].reshape(shape), both[:, 1::2].reshape(shape)
    actual = tally((first + y)[None], size).reshape(shape[1:])
    return Counts(right, np.broadcast_to(actual, shape), right + wrong)
