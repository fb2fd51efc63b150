"""Estimates, their differences and their ranks. `docs/statistics.md` gives the formulas."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from irisbench.analysis.variance import Sampling
from irisbench.arrays import Bools, Floats, Ints
from irisbench.hooks import Metric

TIED_FROM = 0.05  # an adjusted p-value from here up cannot tell two cells apart
UPPER = 0.975  # the quantile that bounds a 95% interval
NOISE = 2e-12  # relative differences below this come from floating point


class Interval(NamedTuple):
    """Values with their 95% intervals, which are NaN where there is no test."""

    value: Floats
    low: Floats
    high: Floats
    p_value: Floats  # two-sided, against 0


@dataclass(frozen=True, eq=False)
class Estimates:
    """Some cells' scores, and how they vary together."""

    metric: Metric
    score: Floats
    terms: Floats  # cells x `sampling.width`
    sampling: Sampling
    rows: float  # a score is never surer than a share of this many rows
    support: Floats | None = None  # by cell: a lower such count, as for a precision
    pooled: Bools | None = None  # by cell: the score is of pooled counts

    def take(self, cells: Ints | list[int] | slice) -> Self:
        support = None if self.support is None else self.support[cells]
        return self.with_values(self.score[cells], self.terms[cells], support)

    def minus(self, other: Self) -> Self:
        """Cell by cell. Either may be a single cell."""
        gap = np.where(same(self.score, other.score), 0, self.score - other.score)
        has_support = self.support is not None or other.support is not None
        support = np.minimum(self.cell_rows, other.cell_rows) if has_support else None
        return self.with_values(gap, self.terms - other.terms, support)

    def with_values(self, score: Floats, terms: Floats, support: Floats | None = None) -> Self:
        """Return estimates of other quantities, such as means of cells, on the same rows."""
        return replace(self, score=score, terms=terms, support=support, pooled=None)

    @property
    def cell_rows(self) -> Floats:
        """The effective row count of each cell."""
        rows = np.full(len(self.score), float(self.rows))
        return rows if self.support is None else np.minimum(rows, self.support)

    @property
    def testable(self) -> bool:
        return self.sampling.freedom > 0

    @property
    def sign(self) -> int:
        return 1 if self.metric.higher_is_better else -1

    @property
    def merit(self) -> Floats:
        """The scores, turned so that higher is better."""
        return self.sign * self.score

    @property
    def quantile(self) -> float:
        return float(special.stdtrit(self.sampling.freedom, UPPER))

    @property
    def standard_error(self) -> Floats:
        return np.sqrt(self.sampling.variance(self.terms))

    @property
    def step(self) -> float:
        """McNemar's correction for continuity: one fit's score moves by whole rows."""
        return 1 / self.rows if self.sampling.one_fit and np.isfinite(self.largest_gap) else 0

    def t_values(self, gaps: Floats, error: Floats) -> Floats:
        beyond = (gaps - self.step).clip(min=0)
        return np.asarray(np.divide(beyond, error, out=np.zeros_like(beyond), where=beyond > 0))

    def tail(self, t: Floats) -> Floats:
        """The chance of a gap of more than `t` standard errors one way."""
        return np.asarray(special.stdtr(self.sampling.freedom, -t))

    @property
    def largest_gap(self) -> float:
        low, high = (0, 1) if self.metric.share_right else self.metric.bounds
        return high - low

    def span(self, values: Floats) -> Floats:
        """How much one row can matter: the metric's range, or else the size of its values."""
        most = self.largest_gap
        return np.where(np.isfinite(most), most, np.maximum(np.abs(values), 1))

    def error_of_gaps(self, gaps: Floats, variance: Floats, rows: Floats) -> Floats:
        """A gap rests on some rows however often they are resampled, and is no surer than they."""
        step = self.span(gaps) if self.of_labels else np.abs(gaps)
        return np.sqrt(np.maximum(variance, np.abs(gaps) * step / rows))

    def unseen(self, values: Floats) -> Floats:
        """The room that Wilson's interval leaves a perfect score, for rows that were not tested."""
        return self.span(values) * self.quantile**2 / (self.cell_rows + self.quantile**2)

    @property
    def of_labels(self) -> bool:
        """A row counts for all or nothing."""
        return self.metric.needs in ("labels", "counts")


def differences(gaps: Estimates) -> Interval:
    """The paired t-test of each of `gaps`, with its interval."""
    gap = gaps.score
    if not gaps.testable:
        return Interval(gap, *np.full((3, len(gap)), np.nan))
    error = gaps.error_of_gaps(gap, gaps.sampling.variance(gaps.terms), gaps.cell_rows)
    below, above = reach(gaps, gap, error)
    p_value = 2 * gaps.tail(gaps.t_values(np.abs(gap), error))
    most = np.maximum(gaps.largest_gap, np.abs(gap))
    return Interval(gap, np.maximum(gap - below, -most), np.minimum(gap + above, most), p_value)


def reach(cells: Estimates, gaps: Floats, error: Floats) -> tuple[Floats, Floats]:
    """How far the gaps' intervals reach below and above. Not zero even where nothing varied."""
    unseen = cells.unseen(gaps)
    both = cells.quantile * error + cells.step
    both = np.where(error <= NOISE * cells.span(gaps), unseen, both)
    if not cells.of_labels:
        return both, both
    # A larger gap would vary more, so the interval reaches further from 0, as Wilson's does.
    outwards = np.maximum(both, unseen / 2 + np.sqrt(unseen**2 / 4 + unseen * np.abs(gaps)))
    return np.where(gaps <= 0, outwards, both), np.where(gaps >= 0, outwards, both)


def holm(p_values: Floats) -> Floats:
    """P-values adjusted for their number. NaN stays NaN, and is not counted."""
    order = np.argsort(p_values)
    remaining = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(order))
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * remaining).clip(max=1)
    return adjusted


def same(one: Floats, other: Floats) -> Bools:
    """Equal but for floating-point noise."""
    return np.asarray(np.abs(one - other) <= NOISE * np.maximum(np.abs(one), np.abs(other)))


def ranks(merit: Floats) -> Ints:
    """1 for the highest. Equal values share the best of their places."""
    order = np.argsort(-merit)
    falling = merit[order]
    places = np.arange(1, len(merit) + 1)
    places[1:][same(falling[1:], falling[:-1])] = 0
    rank = np.empty_like(places)
    rank[order] = np.maximum.accumulate(places)
    return rank


def mean_score(by_fit: Floats) -> Floats:
    """Each row's mean, rounded to 12 digits so that equal means are the same number."""
    if by_fit.shape[1] == 1:
        return by_fit[:, 0]
    largest = np.abs(by_fit).max(axis=1)
    scale = 10.0 ** (12 - np.ceil(np.log10(np.fmax(largest, 1e-200))))
    return np.asarray(np.round(by_fit.mean(axis=1) * scale) / scale + 0.0)
