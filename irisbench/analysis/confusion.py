"""Confusion matrices, and each class's scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench.engine.fits import Fits
from irisbench.scoring.counts import batches, tally


def confusion_matrices(fits: Fits, cells: Sequence[int] | Ints) -> Ints:
    """Cells x true class x predicted class, summed over the fits that finished.

    `cells` are positions in `fits.problem.candidates`.
    """
    problem, chosen = fits.problem, np.asarray(cells, int)
    n_classes, y = len(problem.labels), problem.y[problem.tested].astype(int)
    width = n_classes + 1  # the first column takes the -1 of failed fits
    matrices = np.empty((len(chosen), n_classes, n_classes), int)
    for batch in batches(len(chosen), len(y) + n_classes * width):
        counted = tally(y * width + 1 + fits.predicted[chosen[batch]], n_classes * width)
        matrices[batch] = counted.reshape(-1, n_classes, width)[..., 1:]
    return matrices


class ClassScores(NamedTuple):
    """Cells x classes. A share of no rows is NaN."""

    precision: Floats
    recall: Floats
    f1: Floats
    support: Ints


def class_scores(matrices: Ints) -> ClassScores:
    """Each class's scores, from `confusion_matrices`."""
    right = np.diagonal(matrices, axis1=-2, axis2=-1)
    actual, predicted = matrices.sum(axis=-1), matrices.sum(axis=-2)
    with np.errstate(invalid="ignore"):
        f1 = 2 * right / (actual + predicted)
        return ClassScores(right / predicted, right / actual, f1, actual)
