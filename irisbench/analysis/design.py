"""What the statistics need to know of a problem: which rows were tested, and in which resample."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from irisbench.arrays import Bools, Floats, Ints
from irisbench.hooks import Scoring
from irisbench.plan.problem import Problem


class Visits(NamedTuple):
    """Each time that a resample tests a unit, by resample."""

    unit: Ints
    share: Floats  # of that resample's predictions
    starts: Ints  # of each resample


@dataclass(frozen=True, eq=False)
class Design:
    """`y`, `units` and `resample` have an entry for each of a cell's predictions."""

    y: Ints
    units: Ints  # what counts as one independent observation: the row, or its group
    resample: Ints  # rising
    n_train: Ints  # by resample
    n_classes: int
    scoring: Scoring
    seed: int
    test_share: float  # of the rows that a fit is trained or tested on
    in_time_order: bool = False

    @classmethod
    def of(cls, problem: Problem, seed: int) -> Self:
        groups = problem.groups
        n_train = np.array([resample.n_train for resample in problem.resamples])
        return cls(
            y=problem.y[problem.tested].astype(int),
            units=_dense(problem.tested if groups is None else groups[problem.tested]),
            resample=np.repeat(np.arange(len(problem.resamples)), np.diff(problem.offsets)),
            n_train=n_train,
            n_classes=len(problem.labels),
            scoring=problem.scoring,
            seed=seed,
            test_share=len(problem.tested) / float(len(problem.tested) + n_train.sum()),
            in_time_order=problem.order_by is not None,
        )

    def keeping(self, predictions: Bools) -> Self:
        """Only these predictions, and the resamples that hold any of them."""
        resample = self.resample[predictions]
        return replace(
            self,
            y=self.y[predictions],
            units=_dense(self.units[predictions]),
            resample=_dense(resample),
            n_train=self.n_train[np.bincount(resample, minlength=self.n_resamples) > 0],
        )

    def pooled(self) -> Self:
        """All the predictions as one resample."""
        return replace(self, resample=np.zeros_like(self.resample), n_train=self.n_train[:1])

    @property
    def n_resamples(self) -> int:
        return len(self.n_train)

    @cached_property
    def n_units(self) -> int:
        return int(self.units.max(initial=-1)) + 1

    @cached_property
    def offsets(self) -> Ints:
        return np.searchsorted(self.resample, np.arange(self.n_resamples + 1))

    @cached_property
    def sizes(self) -> Ints:
        """The predictions of each resample."""
        return np.diff(self.offsets)

    @cached_property
    def weights(self) -> Floats:
        """Each prediction's share in a cell's score."""
        if self.scoring == "pooled":
            return np.full(len(self.y), 1 / len(self.y))
        return np.repeat(1 / (self.n_resamples * self.sizes), self.sizes)

    @cached_property
    def unit_weights(self) -> Floats:
        return np.bincount(self.units, self.weights).astype(float)

    @cached_property
    def visits(self) -> Visits:
        pairs, counts = np.unique(self.resample * self.n_units + self.units, return_counts=True)
        resample, unit = np.divmod(pairs, self.n_units)
        starts = np.searchsorted(resample, np.arange(self.n_resamples))
        return Visits(unit, counts / self.sizes[resample], starts)

    @property
    def retests(self) -> int:
        """How often a unit is tested again, which is what shows the luck of training."""
        return len(self.visits.unit) - self.n_units

    @cached_property
    def effective_units(self) -> int:
        """Kish's count: groups of uneven size are worth fewer than their number."""
        sizes = np.bincount(self.units) / np.bincount(self.visits.unit)
        return max(min(2, self.n_units), round(float(sizes.sum() ** 2 / (sizes @ sizes))))

    @property
    def test_ratio(self) -> float:
        """Test rows for each training row."""
        return self.test_share / (1 - self.test_share)

    def means(self, values: Floats) -> Floats:
        """Cells x resamples, from cells x predictions."""
        return np.asarray(np.add.reduceat(values, self.offsets[:-1], axis=1) / self.sizes)


def _dense(codes: Ints) -> Ints:
    """The codes in the same order, with no gaps."""
    return np.asarray(np.cumsum(np.bincount(codes) > 0)[codes] - 1)
