"""Calling a metric, which may be anyone's."""

import reprlib
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from irisbench.arrays import Floats, Ints
from irisbench.hooks import Counts, Metric
from irisbench.scoring.counts import count_by_part

Outputs = NDArray[Any]  # what a metric needs: fits or cells x rows, and x classes for probabilities


class Scored(NamedTuple):
    """A metric's values, and why any are missing."""

    values: Floats  # NaN where the metric is undefined or at fault
    faults: dict[int, str]  # position on the first axis -> what the metric did wrong


def score_outputs(metric: Metric, y: Ints, outputs: Outputs, n_classes: int) -> Scored:
    """A value for each fit on one resample's test rows.

    `outputs` has a leading axis of fits, and is what `metric.needs`: predicted codes (for `labels`
    and `counts`), scores or probabilities.
    """
    if metric.needs == "counts":
        values, faults = score_counts(
            metric, count_by_part(y, outputs, n_classes, np.zeros(len(y), int), 1)
        )
        return Scored(values[:, 0], faults)
    if metric.form == "rows":
        values, faults = score_rows(metric, y, outputs)
        return Scored(values.mean(axis=1), faults)
    if metric.form == "many":
        return _call(metric, (len(outputs),), _own(y), _own(outputs))
    return _joined([_call(metric, (), _own(y), _own(one)) for one in outputs])


def score_counts(metric: Metric, counts: Counts) -> Scored:
    """Cells x parts, from counts of cells x parts x classes."""
    cells, parts, n_classes = counts.right.shape
    flat = Counts(*(margin.reshape(-1, n_classes) for margin in counts))
    values, faults = _call(metric, (cells * parts,), flat)
    return Scored(values.reshape(cells, parts), {at // parts: why for at, why in faults.items()})


def score_rows(metric: Metric, y: Ints, outputs: Outputs) -> Scored:
    """Cells x rows, for a metric that `is_mean_of_rows`."""
    if metric.form == "rows" and metric.needs != "counts":
        return _call(metric, outputs.shape[:2], _own(y), _own(outputs))
    return Scored((outputs == y).astype(float), {})


def score_histories(metric: Metric, count: int, histories: Mapping[str, Floats]) -> Scored:
    """A value for each of `count` fits, whose histories are arrays of fits x epochs."""
    if metric.form == "many":
        return _call(metric, (count,), {name: _own(all_) for name, all_ in histories.items()})
    each = ({name: _own(all_[fit]) for name, all_ in histories.items()} for fit in range(count))
    return _joined([_call(metric, (), history) for history in each])


def is_mean_of_rows(metric: Metric) -> bool:
    if metric.needs in ("labels", "counts") and metric.share_right:
        return True
    return metric.form == "rows" and metric.needs not in ("counts", "history")


def _own(array: Outputs) -> Outputs:
    """A copy that the metric may change, with codes wide enough for any arithmetic."""
    return array.astype(np.result_type(array, np.int64))


def _joined(each: list[Scored]) -> Scored:
    faults = {fit: one.faults[0] for fit, one in enumerate(each) if one.faults}
    return Scored(np.array([one.values for one in each], float), faults)


def _call(metric: Metric, shape: tuple[int, ...], *arguments: Any) -> Scored:
    try:
        with warnings.catch_warnings(action="ignore"):
            returned = metric.score(*arguments)
        values = np.asarray(returned)
    except (Exception, SystemExit) as error:
        if metric.needs == "history" and isinstance(error, KeyError):
            return _all_at_fault(shape, f"needs a history of {error}, which the classifier lacks")
        return _all_at_fault(shape, f"raised {type(error).__name__}: {error}")
    if values.dtype.kind not in "biuf" or values.shape != shape:
        wanted = f"an array of shape {shape}" if shape else "a number"
        return _all_at_fault(shape, f"returned {reprlib.repr(returned)} in place of {wanted}")
    return _within_bounds(metric, values.astype(float))


def _all_at_fault(shape: tuple[int, ...], why: str) -> Scored:
    return Scored(np.full(shape, np.nan), dict.fromkeys(range(shape[0] if shape else 1), why))


def _within_bounds(metric: Metric, values: Floats) -> Scored:
    low, high = metric.bounds
    slack = 1e-6  # single-precision probabilities overshoot a little
    wild = np.isinf(values) | (values < low - slack) | (values > high + slack)
    if not wild.any():
        return Scored(values, {})
    faults = {
        int(at[0]): f"returned {value:g}, which is not a finite number from {low:g} to {high:g}"
        for at, value in zip(np.argwhere(np.atleast_1d(wild)), values[wild], strict=True)
    }
    return Scored(np.where(wild, np.nan, values), faults)
