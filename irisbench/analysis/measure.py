"""One metric on one problem: a value for each fit, and an estimate for each cell."""

import json
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow.compute as pc

from irisbench.analysis.design import Design
from irisbench.analysis.estimate import estimate, over_resamples, score_resamples
from irisbench.analysis.inference import Estimates
from irisbench.analysis.intervals import interval
from irisbench.arrays import Bools, Floats, Ints
from irisbench.engine.fits import Fits
from irisbench.hooks import Metric
from irisbench.scoring.counts import batches
from irisbench.scoring.metrics import Outputs, Scored, score_histories
from irisbench.text import counted


@dataclass(frozen=True, eq=False)
class Measure:
    by_fit: Floats  # all cells x all resamples
    cells: Ints  # those that have a score. The next two and `outputs` are theirs, in this order
    estimates: Estimates
    interval: tuple[Floats, Floats]
    design: Design  # without the resamples that were left out
    kept: Bools  # which of the problem's predictions `design` holds
    outputs: Outputs | None  # None for a metric of the history, or where no longer needed
    reasons: dict[int, str]  # why a cell whose fits finished has no score
    unreached: Ints  # the cells whose training never gave the metric a value

    def scores_only(self) -> Self:
        """Without what only the ranking metric needs, which is as large as the predictions."""
        estimates = replace(self.estimates, terms=np.empty((len(self.cells), 0)))
        return replace(self, outputs=None, estimates=estimates)


def measure(metric: Metric, fits: Fits, design: Design, order: Ints) -> Measure:
    """Score every fit and cell. The cells that get a score keep the given `order`."""
    if metric.needs == "history":
        return _measure_history(metric, fits, design, order)
    outputs, present = outputs_for(metric, fits, design)
    by_fit, faults = score_resamples(metric, design, outputs, present)
    finished = complete(fits.ok)
    lacking = "scores" if outputs.ndim == 2 else "probabilities"
    reasons = dict.fromkeys(
        np.flatnonzero(finished & ~complete(present)).tolist(),
        f"needs {lacking}, which the classifier does not give",
    )
    values = by_fit
    if design.scoring == "pooled":
        whole = complete(present)[:, None]
        values, faults = score_resamples(metric, design.pooled(), outputs, whole)
    reasons |= {cell: why for cell, why in faults.items() if finished[cell]}
    usable = finished & ~np.isnan(values).all(axis=1)
    usable[list(reasons)] = False
    defined = complete(~np.isnan(values[usable]).T)
    if design.scoring != "pooled" and metric.needs == "counts":
        # Kappa is undefined on rows of one class only if they are all right. Asking about perfect
        # predictions leaves out the same resamples whichever other cells the suite has.
        defined &= ~np.isnan(score_resamples(metric, design, design.y[None]).values[0])
    usable &= defined.any()
    for cell in np.flatnonzero(finished & ~usable).tolist():
        reasons.setdefault(cell, "is undefined on these test rows")
    cells, kept = order[usable[order]], np.ones(len(design.y), bool)
    outputs, values = outputs[cells], values[cells]
    if defined.any() and not defined.all():
        kept = defined[design.resample]
        design, outputs, values = design.keeping(kept), outputs[:, kept], values[:, defined]
    estimates = estimate(metric, design, outputs, values)
    ends = interval(estimates)
    return Measure(by_fit, cells, estimates, ends, design, kept, outputs, reasons, order[:0])


def complete(table: Bools) -> Bools:
    """The rows that are true throughout."""
    return np.asarray(table.all(axis=1))


def outputs_for(metric: Metric, fits: Fits, design: Design) -> tuple[Outputs, Bools]:
    """What the metric needs for every cell, and which fits have it."""
    if metric.needs in ("labels", "counts"):
        return fits.predicted, fits.ok
    outputs = fits.scores if metric.needs == "scores" else fits.probabilities
    absent = np.isnan(outputs).reshape(*outputs.shape[:2], -1).any(axis=2)
    return outputs, fits.ok & ~np.logical_or.reduceat(absent, design.offsets[:-1], axis=1)


def _measure_history(metric: Metric, fits: Fits, design: Design, order: Ints) -> Measure:
    by_fit, reasons = _score_histories(metric, fits)
    finished, missing = complete(fits.ok), np.isnan(by_fit).sum(axis=1)
    reasons = {cell: why for cell, why in reasons.items() if finished[cell]}
    unreached = np.setdiff1d(np.flatnonzero(finished & (missing > 0)), np.array([*reasons], int))
    for cell in unreached.tolist():
        reasons[cell] = f"was not reached in {missing[cell]:,} of {counted(fits.shape[1], 'fit')}"
    cells = order[missing[order] == 0]
    if design.scoring == "pooled":
        design = replace(design, scoring="mean")
    estimates = over_resamples(metric, design, by_fit[cells])
    ends, kept = interval(estimates), np.ones(len(design.y), bool)
    return Measure(by_fit, cells, estimates, ends, design, kept, None, reasons, unreached)


def _score_histories(metric: Metric, fits: Fits) -> Scored:
    values, faults = np.full(fits.ok.size, np.nan), dict[int, str]()
    layouts = pc.dictionary_encode(fits.table["history_layout"].combine_chunks())
    kinds = np.where(fits.ok.ravel(), np.asarray(layouts.indices), -1)
    for kind, text in enumerate(layouts.dictionary.to_pylist()):
        layout, alike = json.loads(text or "{}"), np.flatnonzero(kinds == kind)
        if not layout:
            why = "needs a history, which the classifier does not keep"
            faults |= dict.fromkeys((alike // fits.shape[1]).tolist(), why)
            continue
        ends = np.cumsum([*layout.values()])
        for batch in batches(len(alike), ends[-1]):
            chosen = alike[batch]
            flat = np.asarray(pc.list_flatten(fits.table["history"].take(chosen)))
            curves = np.split(flat.reshape(len(chosen), ends[-1]), ends[:-1], axis=1)
            histories = dict(zip(layout, curves, strict=True))
            values[chosen], found = score_histories(metric, len(chosen), histories)
            faults |= {int(chosen[at]) // fits.shape[1]: why for at, why in found.items()}
    return Scored(values.reshape(fits.shape), faults)
