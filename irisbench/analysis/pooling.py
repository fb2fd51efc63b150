"""Which cells are scored on pooled counts, because a mean over their resamples is biased.

Precision is 0/0 on a resample in which no row is flagged, and recall on one with no positive row.
F1 is defined there, but is far from linear on so few rows (Forman and Scholz, 2010). Metrics are
classified by probing them on synthetic predictions, so the rule applies to plugins too.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from irisbench.analysis.design import Design
from irisbench.arrays import Bools, Floats, Ints
from irisbench.hooks import Metric
from irisbench.scoring.counts import batches, count_by_part, tally
from irisbench.scoring.metrics import Outputs, is_mean_of_rows, score_outputs

# Mean test rows of a class in a resample. Below the first, a non-linear metric is always pooled;
# below the second, it is pooled for a cell that sometimes predicts no row of the class.
_TINY_CLASS_ROWS, _SMALL_CLASS_ROWS = 5, 10
_PROBE_CLASS_ROWS = 64
_MIN_JUMP = 0.4  # of what all the rows of a class add to the score


@dataclass(frozen=True)
class MetricShape:
    """How a metric of labels depends on the counts of a test set."""

    is_poolable: bool  # a ratio of counts: neither a total nor a mean over rows
    is_linear: bool  # in the predictions, for fixed labels, as recall is
    # By class: the share of the metric's range that the first row predicted as that class adds,
    # where the metric divides by the number of such rows. 0 for the other classes.
    jumps: Floats

    @classmethod
    def from_metric(cls, metric: Metric, class_count: int) -> Self:
        if metric.needs not in ("counts", "labels") or is_mean_of_rows(metric):
            return cls(False, True, np.zeros(class_count))
        # Class 0 has twice the rows, because kappa is linear on classes of equal size.
        y = np.repeat([0, *range(class_count)], _PROBE_CLASS_ROWS)

        def score(labels: Ints, *predictions: Ints) -> Floats:
            return score_outputs(metric, labels, np.array(predictions), class_count).values

        # For classes 0 and 1: predictions that never give the class, and that give it once.
        never = [np.where(y == code, 1 - code, y) for code in (0, 1)]
        once = [np.where(np.arange(len(y)) == y.searchsorted(c), c, never[c]) for c in (0, 1)]
        mixed = np.where(np.arange(len(y)) % 4 == 0, (y + 1) % class_count, y)
        values = score(y, y, mixed, *never, *once)
        perfect, imperfect, without, with_one = values[0], values[1], values[2:4], values[4:]
        doubled, *halves = score(np.tile(y, 2), np.tile(mixed, 2), *(np.r_[y, p] for p in never))
        [skewed] = score(np.r_[y, y[y == 0]], np.r_[mixed, y[y == 0]])
        row_mean = ((class_count + 1) * imperfect + 2 * perfect) / (class_count + 3)
        is_row_mean = np.isclose(skewed, row_mean)
        is_linear = np.allclose(halves, (perfect + without) / 2)
        first, whole = np.abs(with_one - without), np.abs(perfect - without)
        if not np.isfinite(span := metric.bounds[1] - metric.bounds[0]):
            span = whole.max() or 1
        jumps = np.where(first > _MIN_JUMP * whole, first / span, 0)
        return cls(
            bool(np.isclose(doubled, imperfect) and not (is_row_mean and is_linear)),
            bool(is_linear),
            jumps[np.arange(class_count).clip(max=1)],
        )


def select_pooled_cells(shape: MetricShape, design: Design, outputs: Outputs) -> Bools:
    """Return a mask of the cells in `outputs` whose resamples are too small to score one by one."""
    pooled = np.zeros(len(outputs), bool)
    if not shape.is_poolable or design.scoring != "mean" or design.n_resamples < 2:
        return pooled
    class_count, resample_count = design.n_classes, design.n_resamples
    actual = tally((design.resample * class_count + design.y)[None], resample_count * class_count)
    actual = actual.reshape(resample_count, class_count)
    class_rows = np.where(actual.any(axis=0), actual.mean(axis=0), np.inf)
    is_tiny = class_rows.min() < _TINY_CLASS_ROWS and not shape.is_linear
    if is_tiny or _is_sometimes_zero(actual).any():
        return ~pooled
    is_sensitive = (class_rows < _SMALL_CLASS_ROWS) | (shape.jumps > 0)
    if shape.is_linear or not is_sensitive.any():
        return pooled
    for cells in batches(len(outputs), len(design.y) + actual.size):
        counts = count_by_part(
            design.y, outputs[cells], class_count, design.resample, resample_count
        )
        pooled[cells] = _is_sometimes_zero(counts.predicted)[:, is_sensitive].any(axis=1)
    return pooled


def compute_support(shape: MetricShape, design: Design, outputs: Outputs) -> Floats | None:
    """Return each cell's effective row count, for a metric that divides by the rows predicted.

    A precision of 1 on 8 flagged rows is only as certain as 8 rows allow.
    """
    if not shape.jumps.any() or not len(design.y):
        return None
    inverse = np.zeros(len(outputs))
    for cells in batches(len(outputs), len(design.y)):
        rows = tally(outputs[cells], design.n_classes) * design.effective_units / len(design.y)
        inverse[cells] = np.where(rows > 0, shape.jumps**2 / rows.clip(min=1), 0).sum(axis=1)
    return np.asarray(1 / inverse.clip(min=1 / design.effective_units))


def _is_sometimes_zero(counts: Floats) -> Bools:
    """Reduce (..., resamples, classes) to (..., classes): zero in some resamples but not all."""
    return np.asarray((counts == 0).any(axis=-2) & (counts > 0).any(axis=-2))
