"""Which scores share a rank: those that differ only by rounding or by the sizes of the folds."""

import numpy as np

from irisbench.analysis.measure import Measure
from irisbench.arrays import Floats
from irisbench.engine.fits import Fits
from irisbench.scoring.counts import batches, count_by_part, tally

_ROUNDING = 1e-10  # relative. Means are kept to 12 digits, and may be averaged again.


def totals(measure: Measure, fits: Fits) -> Floats:
    """A row for each cell with a score: what it did on all the test rows, whatever their folds.

    205 of 286 rows right gives several means over ten folds, as a fold has 28 rows or 29.
    """
    design, metric = measure.design, measure.estimates.metric
    classes = design.n_classes
    by_fold = tally((design.resample * classes + design.y)[None], design.n_resamples * classes)
    by_fold = by_fold.reshape(-1, classes)
    if (by_fold == by_fold[0]).all() or design.scoring != "mean" or metric.needs == "history":
        return measure.estimates.score[:, None]
    if metric.share_right or metric.form == "rows" or not measure.estimates.of_labels:
        kept = measure.kept[fits.problem.offsets[:-1]]
        shares = by_fold.sum(axis=1, keepdims=True) / len(design.y)
        return np.asarray(measure.by_fit[measure.cells][:, kept] @ shares)
    found = np.empty((len(measure.cells), 2 * classes))
    for some in batches(len(found), len(design.y)):
        predicted = fits.predicted[measure.cells[some]][:, measure.kept]
        counts = count_by_part(design.y, predicted, classes, np.zeros_like(design.y), 1)
        found[some] = np.hstack([counts.right[:, 0], counts.predicted[:, 0]])
    return found


def levelled(merit: Floats, totals: Floats) -> Floats:
    """Neighbours in merit that have the same `totals`, or all but the same merit, get the higher.

    Only neighbours are joined, so that a rank never contradicts the scores.
    """
    if len(merit) < 2:
        return merit
    values, place = np.unique(merit, return_inverse=True)
    joins_next = np.diff(values) <= _ROUNDING * np.abs(values[1:])
    kind = np.unique(totals.round(9), axis=0, return_inverse=True)[1].ravel()
    codes = kind * (len(values) + 1) + place
    joins_next[place[np.isin(codes + 1, codes)]] = True
    tops = np.flatnonzero(np.append(~joins_next, True))
    return np.asarray(values[tops[np.searchsorted(tops, place)]])
