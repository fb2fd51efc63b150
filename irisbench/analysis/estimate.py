"""From predictions to scores with their uncertainty, for any metric or per-row quantity."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from irisbench.analysis.design import Design
from irisbench.analysis.inference import Estimates, Interval, differences, mean_score
from irisbench.analysis.influence import effective_rows, row_values
from irisbench.analysis.intervals import interval
from irisbench.analysis.pooling import MetricShape, compute_support, select_pooled_cells
from irisbench.analysis.variance import Sampling, terms_of, terms_of_resamples
from irisbench.arrays import Bools, Floats
from irisbench.hooks import Metric
from irisbench.scoring.counts import batches, count_by_part
from irisbench.scoring.metrics import Outputs, Scored, score_counts, score_outputs, score_rows

_AS_GIVEN = Metric(lambda y, values: values, needs="scores", form="rows")


def mean_interval(design: Design, values: Floats) -> Interval:
    """The mean of each row of `values`, which has a column for each of `design`'s predictions."""
    return differences(estimate(_AS_GIVEN, design, values))


def gap_interval(metric: Metric, design: Design, outputs: Outputs, others: Outputs) -> Interval:
    """The scores of `outputs` minus those of `others`. Either may be a single cell's."""
    both = _where_defined(metric, design, np.concatenate([outputs, others]))
    return differences(both.take(slice(len(outputs))).minus(both.take(slice(len(outputs), None))))


def subset_interval(metric: Metric, design: Design, outputs: Outputs, kept: Bools) -> Interval:
    """The scores on some of the predictions. There is no p-value."""
    if not kept.any():
        return Interval(*np.full((4, len(outputs)), np.nan))
    design = design.keeping(kept)
    if metric.needs != "scores" and design.scoring == "mean":
        # A resample may hold very few of them. Decision values of different fits do not pool.
        design = replace(design, scoring="pooled")
    cells = _where_defined(metric, design, outputs[:, kept])
    return Interval(cells.score, *interval(cells), np.full(len(outputs), np.nan))


def estimate(
    metric: Metric, design: Design, outputs: Outputs, values: Floats | None = None
) -> Estimates:
    """Estimates from `outputs`. `values` are their `scores_to_average`, if already known."""
    if values is None:
        values = scores_to_average(metric, design, outputs)
    shape, sampling = MetricShape.from_metric(metric, design.n_classes), Sampling.of(design)
    pooled = select_pooled_cells(shape, design, outputs)
    score, terms = mean_score(values).copy(), np.empty((len(outputs), sampling.width))
    for is_pooled in False, True:
        indices = np.flatnonzero(pooled == is_pooled)
        scored = replace(design, scoring="pooled") if is_pooled else design
        for batch in batches(len(indices), _size_of_one(design, outputs)):
            cells = indices[batch]
            own = scores_to_average(metric, scored, outputs[cells]) if is_pooled else values[cells]
            if is_pooled:
                score[cells] = own[:, 0]
            if sampling.width:
                terms[cells] = terms_of(scored, row_values(metric, scored, outputs[cells], own))
    support = compute_support(shape, design, outputs)
    rows = effective_rows(metric, design) if support is None else design.effective_units
    return Estimates(metric, score, terms, sampling, rows, support, pooled)


def compute_scores(metric: Metric, design: Design, outputs: Outputs) -> Floats:
    """Return the scores that `estimate` would, on the resamples where every cell has a value."""
    values = scores_to_average(metric, design, outputs)
    defined = ~np.isnan(values).any(axis=0)
    scores = mean_score(values[:, defined] if defined.any() else values)
    shape = MetricShape.from_metric(metric, design.n_classes)
    if (pooled := select_pooled_cells(shape, design, outputs)).any():
        scores[pooled] = score_resamples(metric, design.pooled(), outputs[pooled]).values[:, 0]
    return scores


def over_resamples(metric: Metric, design: Design, by_fit: Floats) -> Estimates:
    """Estimates from the fits' scores alone."""
    overlap = design.test_ratio
    if metric.needs == "history":  # of the training rows, which hardly overlap when they are few
        overlap = min(overlap, 1 / overlap)
    terms, sampling = terms_of_resamples(design, by_fit, overlap)
    return Estimates(metric, mean_score(by_fit), terms, sampling, design.n_units)


def _where_defined(metric: Metric, design: Design, outputs: Outputs) -> Estimates:
    """Without the resamples on which any of the cells has no score."""
    values = scores_to_average(metric, design, outputs)
    defined = np.asarray(~np.isnan(values).any(axis=0))
    if defined.any() and not defined.all():
        kept = defined[design.resample]
        design, outputs, values = design.keeping(kept), outputs[:, kept], values[:, defined]
    return estimate(metric, design, outputs, values)


def _size_of_one(design: Design, outputs: Outputs) -> int:
    return 4 * outputs[:1].size + 4 * design.n_classes**2


def scores_to_average(metric: Metric, design: Design, outputs: Outputs) -> Floats:
    """Cells x resamples, or a single column where predictions are pooled."""
    scored = design.pooled() if design.scoring == "pooled" else design
    return score_resamples(metric, scored, outputs).values


def score_resamples(
    metric: Metric, design: Design, outputs: Outputs, present: Bools | None = None
) -> Scored:
    """Cells x resamples, for the fits that are `present`."""
    if present is None:
        present = np.ones((len(outputs), design.n_resamples), bool)
    values, faults = np.full(present.shape, np.nan), dict[int, str]()
    size = outputs[:1].size + design.n_resamples * design.n_classes
    some = np.flatnonzero(present.any(axis=1))
    for batch in batches(len(some), size):
        cells = some[batch]
        values[cells], found = _score_batch(metric, design, outputs[cells], present[cells])
        faults |= {int(cells[at]): why for at, why in found.items()}
    return Scored(np.where(present, values, np.nan), faults)


def _score_batch(metric: Metric, design: Design, outputs: Outputs, present: Bools) -> Scored:
    y, offsets = design.y, design.offsets
    if metric.needs in ("counts", "labels"):
        outputs = outputs.clip(min=0)  # a failed fit's -1 is scored as any class, then dropped
    if metric.needs == "counts":
        counts = count_by_part(y, outputs, design.n_classes, design.resample, design.n_resamples)
        return score_counts(metric, counts)
    if metric.form == "rows":
        by_row, faults = score_rows(metric, y, outputs)
        return Scored(design.means(by_row), faults)
    # Resamples with the same test labels are scored in one call: leave-one-out has few kinds.
    alike: dict[bytes, list[int]] = {}
    for resample, (start, stop) in enumerate(pairwise(offsets.tolist())):
        alike.setdefault(y[start:stop].tobytes(), []).append(resample)
    values, faults = np.full(present.shape, np.nan), {}
    for resamples in map(np.array, alike.values()):
        cells, among = np.nonzero(present[:, resamples])
        rows = np.arange(offsets[resamples[0]], offsets[resamples[0] + 1])
        places = offsets[resamples[among], None] + (rows - rows[0])
        if len(cells):
            values[cells, resamples[among]], found = score_outputs(
                metric, y[rows], outputs[cells[:, None], places], design.n_classes
            )
            faults |= {int(cells[at]): why for at, why in found.items()}
    return Scored(values, faults)
