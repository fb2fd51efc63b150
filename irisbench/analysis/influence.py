"""What each prediction adds to a score, for any metric.

A metric that is a mean over rows says so itself. Any other is probed: one row is added to a typical
test set, and the change in the score is that row's influence.
"""

from dataclasses import replace
from math import inf

import numpy as np

from irisbench.analysis.design import Design
from irisbench.arrays import Floats, Ints
from irisbench.hooks import Counts, Metric
from irisbench.scoring.counts import batches, tally
from irisbench.scoring.metrics import (
    Outputs,
    is_mean_of_rows,
    score_counts,
    score_outputs,
    score_rows,
)

_LEAST_TYPICAL = 200  # rows: in fewer, one more row would move the score by steps
_MOST_PROBED_CLASSES = 50
_STEP = 2.0**-20  # of a row


def row_values(metric: Metric, design: Design, outputs: Outputs, scores: Floats) -> Floats:
    """Cells x predictions, whose means are `scores`: one for each resample, or one for all."""
    if is_mean_of_rows(metric):
        return score_rows(metric, design.y, outputs).values
    unbounded = replace(metric, bounds=(-inf, inf))
    probe = _of_labels if metric.needs in ("counts", "labels") else _of_scores
    values = probe(unbounded, design.pooled() if scores.shape[1] == 1 else design, outputs)
    if scores.shape[1] == 1:
        return np.asarray(values + (scores - values.mean(axis=1, keepdims=True)))
    values += np.repeat(scores - design.means(values), design.sizes, axis=1)
    return values


def effective_rows(metric: Metric, design: Design) -> float:
    """The rows tested, or fewer where the metric lets a few rows of a rare class weigh much."""
    bounded = np.isfinite(metric.bounds[1] - metric.bounds[0])
    by_class = metric.needs in ("counts", "scores") and bounded and not is_mean_of_rows(metric)
    units = design.effective_units
    if not by_class or units < 2:
        return units
    sizes = np.bincount(design.y, minlength=design.n_classes) * units / len(design.y)
    held = np.flatnonzero(sizes)
    if metric.needs == "counts":
        weight = _weight_of_a_mistake(metric, sizes)[held]
    else:  # the classes count alike
        weight = 1 / (len(held) * sizes[held])
    return 1 / float(np.fmax(sizes[held] @ weight**2, 1 / units))


def _weight_of_a_mistake(metric: Metric, sizes: Floats) -> Floats:
    """By class: the share of the metric's range that one wrong row takes from a perfect score."""
    second, largest = np.argsort(sizes, kind="stable")[-2:]
    taken_for = np.where(np.arange(len(sizes)) == largest, second, largest)
    lost = _STEP * np.eye(len(sizes) + 1, len(sizes))  # the last row stays perfect
    gained = lost[np.append(taken_for, -1)]
    actual = np.broadcast_to(sizes, lost.shape)
    counts = Counts((actual - lost)[None], actual[None], (actual - lost + gained)[None])
    [scores] = score_counts(metric, counts).values
    return np.asarray((scores[:-1] - scores[-1]) / _STEP / (metric.bounds[1] - metric.bounds[0]))


def _of_labels(metric: Metric, design: Design, predicted: Ints) -> Floats:
    """Rows of one true and one predicted class have one influence."""
    classes = design.n_classes
    kinds = design.y * classes + predicted
    confusion = tally(kinds, classes**2)
    table, seen = np.zeros(confusion.shape), np.flatnonzero(confusion.any(axis=0))
    if metric.needs == "counts":
        mean = confusion.reshape(-1, classes, classes) / design.n_resamples
        table[:, seen] = _slopes(metric, mean, *np.divmod(seen, classes)) * design.sizes.mean()
    else:
        typical = _Typical(metric, design, predicted, predicted)
        for kind in seen.tolist():
            cells, (actual, guess) = np.flatnonzero(confusion[:, kind]), divmod(kind, classes)
            table[cells, kind] = typical.influence(actual, np.full(len(cells), guess), cells)
    kinds += classes**2 * np.arange(len(kinds))[:, None]
    return np.asarray(np.nan_to_num(table).take(kinds))


def _slopes(metric: Metric, confusion: Floats, actual: Ints, guess: Ints) -> Floats:
    """Cells x these entries of their confusion matrices: the metric's derivative in each."""
    # Whole steps add up exactly, so a count that is 0, and divides, stays 0.
    confusion = np.round(confusion / _STEP) * _STEP
    margins = np.stack([np.diagonal(confusion, 0, 1, 2), confusion.sum(2), confusion.sum(1)])
    step, scores = _STEP * np.eye(confusion.shape[1]), []
    for some in batches(len(actual), margins.size):
        true, said = step[actual[some]], step[guess[some]]
        added = np.stack([np.minimum(true, said), true, said])
        scores.append(score_counts(metric, Counts(*(margins[:, :, None] + added[:, None]))).values)
    before = score_counts(metric, Counts(*margins[:, :, None])).values
    return np.asarray((np.concatenate(scores, axis=1) - before) / _STEP)


def _of_scores(metric: Metric, design: Design, outputs: Outputs) -> Floats:
    """A class's rows are ranked by their score for it. A few are probed, and the rest lie between.

    The probes crowd where the scores are worst, as that is where one row matters most.
    """
    y, cells = design.y, np.arange(len(outputs))
    own = outputs * (2 * y - 1) if outputs.ndim == 2 else outputs[:, np.arange(len(y)), y]
    typical, values = _Typical(metric, design, outputs, own), np.empty(own.shape)
    groups = _grouped(list(typical.ranked.values()), own)
    most = 24 if len(groups) == len(typical.ranked) else 100

    def probe(rows: Ints) -> Floats:
        """The influence of one row in each cell."""
        found = np.empty(len(cells))
        for code in np.unique(y[rows]).tolist():
            some = cells[y[rows] == code]
            found[some] = typical.influence(code, outputs[some, rows[some]], some)
        return found

    for ranked in groups:
        count = ranked.shape[1]
        probes = np.unique(np.geomspace(1, count, max(4, most // len(groups))).round()) - 1
        places = probes.astype(int)
        found = [probe(ranked[:, at]) for at in places]
        ranks = _mean_ranks(own[cells[:, None], ranked])
        # Setting the cells end to end lets one call interpolate them all.
        ranks += count * cells[:, None]
        between = np.interp(ranks, ranks[:, places].ravel(), np.transpose(found).ravel())
        np.put_along_axis(values, ranked, between, 1)
    return np.nan_to_num(values)


def _grouped(by_class: list[Ints], own: Outputs) -> list[Ints]:
    """Among many classes, those of like size are ranked together, as each probe scores them all."""
    if len(by_class) <= _MOST_PROBED_CLASSES:
        return by_class
    by_size = sorted((ranked[0] for ranked in by_class), key=len)
    # Cut by the logarithm of the size, as a row's weight goes by its class's share.
    band = (2 * np.log2([len(rows) for rows in by_size])).astype(int).tolist()
    groups = [
        np.concatenate([rows for rows, its in zip(by_size, band, strict=True) if its == each])
        for each in sorted(set(band))
    ]
    return [rows[np.argsort(own[:, rows])] for rows in groups]


def _mean_ranks(rising: Outputs) -> Floats:
    """Equal values share the mean of their places."""
    first = np.ones(rising.shape, bool)
    first[:, 1:] = rising[:, 1:] != rising[:, :-1]
    starts = np.flatnonzero(first)
    lengths = np.diff(starts, append=first.size)
    return np.repeat(starts % rising.shape[1] + (lengths - 1) / 2, lengths).reshape(rising.shape)


class _Typical:
    """For each cell, a test set taken evenly from all its predictions, in the order of `key`."""

    def __init__(self, metric: Metric, design: Design, outputs: Outputs, key: Outputs) -> None:
        self.metric, self.n_classes = metric, design.n_classes
        size = design.sizes.mean()
        share = min(1, max(size, _LEAST_TYPICAL) / len(design.y))
        self.ranked: dict[int, Ints] = {}  # class -> cells x its predictions, by rising key
        chosen = []
        for code in np.flatnonzero(np.bincount(design.y)).tolist():
            rows = np.flatnonzero(design.y == code)
            self.ranked[code], count = rows[np.argsort(key[:, rows])], np.ceil(share * len(rows))
            evenly = (np.arange(count) + 0.5) * len(rows) / count
            chosen.append(self.ranked[code][:, evenly.astype(int)])
        taken = np.concatenate(chosen, axis=1)
        self.y, self.outputs = design.y[taken[0]], outputs[np.arange(len(taken))[:, None], taken]
        self.score = self._score(self.y, self.outputs)
        # A total, such as a cost, grows with the test set, and is scaled to a resample's size.
        doubled = self._score(np.repeat(self.y, 2), np.repeat(self.outputs, 2, axis=1))
        self.size = np.where(np.abs(doubled) > 1.9 * np.abs(self.score), size, len(self.y))

    def influence(self, code: int, row: Outputs, cells: Ints) -> Floats:
        """Of a row of this class, which has these outputs in these cells."""
        outputs = np.concatenate([self.outputs[cells], row[:, None]], axis=1)
        change = self._score(np.append(self.y, code), outputs) - self.score[cells]
        # The added row dilutes its own class.
        return np.asarray(change * self.size[cells] * (1 + 1 / np.count_nonzero(self.y == code)))

    def _score(self, y: Ints, outputs: Outputs) -> Floats:
        return score_outputs(self.metric, y, outputs, self.n_classes).values
