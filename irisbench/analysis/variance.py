"""How much a score would vary with other rows. `docs/statistics.md` gives the formulas.

A cell's variance is kept as a vector of *terms* that is linear in its predictions' values. So the
terms of a difference, or of any average of cells, are that difference or average of their terms.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from irisbench.analysis.design import Design
from irisbench.arrays import Floats
from irisbench.scoring.counts import tally

_FREEDOM_PER_RESAMPLE = 5


@dataclass(frozen=True)
class Sampling:
    """What the terms are: one for each unit, then `resamples` for the luck of training, and as
    many again for its covariance with the rows."""

    units: int
    resamples: int = 0
    test_share: float = 1
    freedom: int = 0  # Student's. With none, nothing is tested
    inflation: float = 1  # of the rows' variance, where the luck of training cannot be seen
    one_fit: bool = False  # is tested, on rows that are not in groups

    @classmethod
    def of(cls, design: Design) -> Self:
        units, resamples = design.n_units, design.n_resamples
        if design.scoring == "training" or units < 2:
            return cls(0)
        most = design.effective_units - 1
        if design.retests:
            # The rows' share of the variance is known well however few the resamples are.
            freedom = max(resamples - 1, min(_FREEDOM_PER_RESAMPLE * resamples, 29))
            return cls(units, resamples, design.test_share, min(freedom, most))
        # The fewer the training rows, the more of a score is the luck of having drawn them.
        unseen_luck = max(1, (3 * design.test_ratio) ** (1 / 3))
        if resamples == 1:
            return cls(units, freedom=most, inflation=unseen_luck, one_fit=units == len(design.y))
        if design.in_time_order:  # periods may differ by more than their rows explain
            return cls(units, resamples, freedom=min(2 * (resamples - 1), most))
        return cls(units, freedom=most, inflation=max(2, unseen_luck))

    @property
    def width(self) -> int:
        return self.units + 2 * self.resamples

    @property
    def row_scale(self) -> float:
        """From a unit's part in the score to its term."""
        return float(np.sqrt(self.inflation * self.units / (self.units - 1)))

    def variance(self, terms: Floats) -> Floats:
        """Of each row of `terms`."""
        return self._combined(*(_dots(*pair) for pair in self._pairs(terms, terms)))

    def variance_of_gaps(self, terms: Floats, others: Floats) -> Floats:
        """Of each row of `terms` minus each of `others`, without forming the differences."""
        pairs = self._pairs(terms, terms), self._pairs(others, others)
        sums = [
            _dots(a, b)[:, None] + _dots(c, d) - a @ d.T - b @ c.T
            for (a, b), (c, d) in zip(*pairs, strict=True)
        ]
        return self._combined(sums[0].clip(min=0), sums[1].clip(min=0), sums[2])

    def _pairs(self, one: Floats, other: Floats) -> list[tuple[Floats, Floats]]:
        rows, luck = slice(self.units), slice(self.units, self.units + self.resamples)
        return [
            (one[:, rows], other[:, rows]),
            (one[:, luck], other[:, luck]),
            (one[:, luck], other[:, luck.stop :]),
        ]

    def _combined(self, rows: Floats, luck: Floats, covariance: Floats) -> Floats:
        share = self.test_share
        # The measured covariance is noisy, so it is drawn towards its usual size.
        usual = np.minimum((1 - share) * self.resamples * luck, rows)
        noise = 4 * rows * luck * (1 - share) / share
        trust = usual**2 / np.maximum(usual**2 + noise, np.finfo(float).tiny)
        shared = np.maximum(0, trust * covariance + (1 - trust) * usual)
        return np.asarray(rows + luck + shared + share * usual)


def terms_of(design: Design, values: Floats) -> Floats:
    """Cells x terms, from cells x predictions whose weighted mean is the score."""
    sampling, count = Sampling.of(design), design.n_resamples
    terms = np.zeros((len(values), sampling.width))
    if not sampling.width:
        return terms
    sums = tally(
        np.broadcast_to(design.units, values.shape), design.n_units, values * design.weights
    )
    score = sums.sum(axis=1, keepdims=True)
    rows = sums - score * design.unit_weights
    terms[:, : sampling.units] = rows * sampling.row_scale
    if not sampling.resamples:
        return terms
    luck, covariance = np.split(terms[:, sampling.units :], 2, axis=1)
    luck[:] = design.means(values) - score
    scale = 1 / (count * (count - 1))
    if design.retests:
        visits = design.visits
        visited = rows.take(visits.unit, axis=1)
        usual = visited * (visits.share / design.unit_weights[visits.unit])
        luck -= np.add.reduceat(usual, visits.starts, axis=1)
        scale *= len(visits.unit) / design.retests
        tested = np.add.reduceat(visited, visits.starts, axis=1)
        covariance[:] = tested.mean(axis=1, keepdims=True) - tested
        covariance *= 2 * count * scale**0.5 / design.test_share
    luck *= scale**0.5
    return terms


def terms_of_resamples(design: Design, by_fit: Floats, overlap: float) -> tuple[Floats, Sampling]:
    """Nadeau and Bengio's rule, for values that cannot be traced to single rows."""
    count = by_fit.shape[1]
    if design.scoring == "training" or count < 2:
        return by_fit[:, :0], Sampling(0)
    scale = np.sqrt((1 / count + overlap) / (count - 1))
    return (by_fit - by_fit.mean(axis=1, keepdims=True)) * scale, Sampling(count, freedom=count - 1)


def in_blocks(terms: Floats, most: int, seed: int) -> Floats:
    """At `most` columns: more are dealt at random into blocks, whose sums vary as they do."""
    if terms.shape[1] <= most:
        return terms
    block = np.random.default_rng([seed, 1]).permutation(terms.shape[1]) % most
    return tally(np.broadcast_to(block, terms.shape), most, terms)


def _dots(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", one, other))
