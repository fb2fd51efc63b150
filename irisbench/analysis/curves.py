"""How well a cell's held-out scores tell one class from the rest, at every threshold.

All the resamples' predictions are pooled. Bands come from drawing the rows, or groups, again.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from irisbench.analysis.design import Design
from irisbench.analysis.held_out import HeldOut
from irisbench.analysis.inference import UPPER
from irisbench.analysis.intervals import wilson
from irisbench.arrays import Bools, Floats, Ints
from irisbench.engine.cells import Cell

MOST_CLASSES = 7
_DRAWS = 300
_MOST_BLOCKS = 300  # more rows than this are dealt into blocks, which vary as they do
_MOST_CUTS = 50  # from each side, the class and the rest
_GRID = np.linspace(0, 1, 41)


class Curve(NamedTuple):
    """A line, and a 95% band around it at heights of its own."""

    x: Floats
    y: Floats
    at: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class Ranking:
    """One class against the rest. The arrays have an entry for each prediction."""

    label: str
    actual: Bools
    chosen: Bools  # what the cell itself predicted
    scores: Floats
    are_probabilities: bool
    units: Ints
    rows: tuple[int, int]  # tested: of the rest, and of the class
    seed: int

    @classmethod
    def all_of(cls, cell: Cell, seed: int) -> list[Self]:
        """The positive class of two, or the largest of more. None if the cell kept no scores."""
        problem, held_out = cell.problem, HeldOut.of(cell)
        given = held_out.probabilities
        if given is None and held_out.scores is not None:
            given = np.c_[-held_out.scores, held_out.scores]
        if given is None or problem.scoring == "training" or held_out.predicted.min() < 0:
            return []
        design = Design.of(problem, seed)
        sizes = np.bincount(problem.y[np.unique(problem.tested)], minlength=design.n_classes)
        largest = np.sort(np.argsort(-sizes, kind="stable")[:MOST_CLASSES]).tolist()
        return [
            cls(
                problem.labels[code],
                design.y == code,
                held_out.predicted == code,
                given[:, code],
                held_out.probabilities is not None,
                design.units,
                (int(sizes.sum() - sizes[code]), int(sizes[code])),
                seed,
            )
            for code in ([1] if design.n_classes == 2 else largest)
            if 0 < sizes[code] < sizes.sum()
        ]

    @property
    def prevalence(self) -> float:
        return float(self.actual.mean())

    @property
    def visits(self) -> float:
        """How often a row was tested, on average."""
        return len(self.scores) / sum(self.rows)

    @cached_property
    def _whole(self) -> tuple[Floats, Floats]:
        """At every distinct score, falling: the false alarms, and those caught."""
        values, place = np.unique(-self.scores, return_inverse=True)
        rest, own = (np.bincount(place, side, len(values)) for side in (~self.actual, self.actual))
        return np.cumsum(rest), np.cumsum(own)

    @property
    def area(self) -> float:
        """Under the ROC curve."""
        alarms, caught = (np.append(0, each / each[-1]) for each in self._whole)
        return float(np.diff(alarms) @ (caught[1:] + caught[:-1]) / 2)

    @property
    def average_precision(self) -> float:
        alarms, caught = self._whole
        return float(np.diff(caught, prepend=0) @ (caught / (caught + alarms)) / caught[-1])

    def roc(self) -> Curve:
        """Sensitivity against the share of false alarms."""
        alarms, caught = (
            np.pad(ratio(each, each[:, -1:]), ((0, 0), (1, 0))) for each in self._drawn
        )
        return _banded(alarms, caught, self.rows[1])

    def precision_recall(self) -> Curve:
        alarms, caught = self._drawn
        recall, precision = ratio(caught, caught[:, -1:]), ratio(caught, caught + alarms)
        flagged = np.interp(_GRID, recall[0], caught[0] + alarms[0]) / self.visits
        return _banded(recall, precision, flagged)

    @cached_property
    def _drawn(self) -> tuple[Floats, Floats]:
        shares = np.linspace(0, 1, _MOST_CUTS) ** 1.5  # closer where a threshold is likely to be
        own = np.quantile(self.scores[self.actual], shares, method="nearest")
        rest = np.quantile(self.scores[~self.actual], 1 - shares, method="nearest")
        return self.flagged(np.unique([*own, *rest, self.scores.max()])[::-1])

    def flagged(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """Draws x falling `thresholds`: the false alarms, and those caught, from each one up."""
        place = np.searchsorted(-thresholds, -self.scores)
        rest, own = (
            self.sums(place, side, len(thresholds) + 1) for side in (~self.actual, self.actual)
        )
        return rest.cumsum(axis=1)[:, :-1], own.cumsum(axis=1)[:, :-1]

    def sums(self, bins: Ints, values: Floats | Bools, count: int) -> Floats:
        """Draws x bins. The first draw is the rows as they are."""
        blocks, weights = self._bootstrap
        by_block = np.bincount(blocks * count + bins, values, weights.shape[1] * count)
        return np.asarray(weights @ by_block.reshape(-1, count))

    @cached_property
    def _bootstrap(self) -> tuple[Ints, Floats]:
        blocks, weights = _blocks_and_draws(self.seed, int(self.units.max()) + 1)
        return blocks[self.units], weights


@lru_cache(maxsize=2)
def _blocks_and_draws(seed: int, units: int) -> tuple[Ints, Floats]:
    """Each unit's block, and how often each draw takes each block."""
    rng, count = np.random.default_rng([seed, 2]), min(units, _MOST_BLOCKS)
    weights = rng.multinomial(count, np.full(count, 1 / count), _DRAWS + 1).astype(float)
    weights[0] = 1
    return rng.permutation(units) % count, weights


def ratio(part: Floats, whole: Floats) -> Floats:
    """NaN where the whole is 0."""
    return np.asarray(part / np.where(whole > 0, whole, np.nan))


def band(draws: Floats, rows: Floats | float) -> tuple[Floats, Floats]:
    """The 95% interval of shares of so many `rows`, from draws of which the first is the real one.

    No draw holds a mistake where the rows hold none, so it is never narrower than Wilson's.
    """
    rising, last = np.sort(draws[1:], axis=0), np.isfinite(draws[1:]).sum(axis=0) - 1
    places = (np.rint(last * share).astype(int) for share in (1 - UPPER, UPPER))
    low, high = (rising[each, np.arange(draws.shape[1])] for each in places)
    least = wilson(draws[0].clip(0, 1), np.fmax(rows, 1), special.ndtri(UPPER))
    return np.minimum(low, least[0]), np.maximum(high, least[1])


def _banded(x: Floats, y: Floats, rows: Floats | float) -> Curve:
    heights = np.full((len(x), len(_GRID)), np.nan)
    known = np.isfinite(x + y)  # a draw lacks all its points, or those before it flags any row
    firsts = known.argmax(axis=1).tolist()
    for draw in np.flatnonzero(known[:, -1]).tolist():
        heights[draw] = np.interp(_GRID, x[draw, firsts[draw] :], y[draw, firsts[draw] :])
    return Curve(x[0], y[0], _GRID, *band(heights, rows))
