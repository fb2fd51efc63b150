"""One resample's rows under one scaling, prepared once and shared by the cells that use them."""

from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np

from irisbench.arrays import Floats, Ints, recode
from irisbench.engine.preparation import Preparation, gather
from irisbench.plan.candidate import Subset
from irisbench.plan.problem import Problem, Resample

Part = Literal["train", "validation", "test"]
_MOST_SHARED = 2**25  # numbers. A larger matrix is made for each fit, and so never held twice.


class PreparedData:
    """The training, validation and test rows of a resample, as classifiers get them."""

    def __init__(
        self, problem: Problem, resample: Resample, scaling: str, features: tuple[int, ...]
    ) -> None:
        """`features` are those that any of the cells needs, rising."""
        self.problem, self.resample, self.scaling = problem, resample, scaling
        self.features = features
        self.train = resample.train
        # A classifier sees the codes 0..K-1 of the classes that it is trained on.
        self.present = np.flatnonzero(np.bincount(problem.y[self.train]))
        self.y_train = recode(problem.y[self.train], self.present)
        self._raw: dict[Part, Floats] = {}
        self._matrices: dict[Part, Floats] = {}
        described = [problem.dataset.features[feature] for feature in features]
        self.preparation = Preparation(self.raw("train"), described, scaling)
        self.is_shared = len(problem.rows) * int(self.preparation.starts[-1]) <= _MOST_SHARED

    @cached_property
    def validation(self) -> Ints:
        """The validation rows whose class a classifier can know."""
        rows = self.resample.validation
        return rows[np.isin(self.problem.y[rows], self.present)]

    def raw(self, part: Part) -> Floats:
        """Features x rows, as they were read."""
        if part not in self._raw:
            rows = self.resample.test if part == "test" else getattr(self, part)
            self._raw[part] = gather(self.problem.dataset, self.features, self.problem.rows[rows])
        return self._raw[part]

    def matrix(self, part: Part) -> Floats:
        """Rows x the columns of all the features. It is shared, so it must not be changed."""
        if part not in self._matrices:
            self._matrices[part] = self.preparation.apply(self.raw(part))
        return self._matrices[part]

    def rows(self, part: Part, features: tuple[int, ...], as_frame: bool = False) -> Any:
        """A classifier may write to its inputs, so each call gives a new copy."""
        if as_frame:
            return self.preparation.frame(self.raw(part), _positions(features, self.features))
        if len(self.preparation.too_large):
            self._check_size(features)
        is_whole = len(features) == len(self.features)
        if not self.is_shared:
            data = self if is_whole else self.only(features)
            return data.preparation.apply(data.raw(part))
        if is_whole:
            return self.matrix(part).copy()
        columns = self.preparation.columns(_positions(features, self.features))
        return self.matrix(part).take(columns, axis=1)

    def chosen_features(self, subset: Subset) -> tuple[int, ...]:
        """Its own, or for `{best: n}` those of these training rows."""
        if subset.selection is None or subset.is_forward:
            return subset.columns
        return tuple(sorted(self.features[each] for each in self._ranking[-subset.size :]))

    def only(self, features: tuple[int, ...]) -> PreparedData:
        """The same rows, whose `preparation` takes these features alone."""
        return PreparedData(self.problem, self.resample, self.scaling, features)

    def on(self, resample: Resample) -> PreparedData:
        return PreparedData(self.problem, resample, self.scaling, self.features)

    def setting_aside(self, train: Ints, validation: Ints) -> PreparedData:
        """Its training rows in two parts. Filling and scaling stay those of both together."""
        parted = self.on(
            replace(self.resample, n_train=len(train), validation=validation, listed_train=train)
        )
        parted.preparation = self.preparation
        parted.is_shared = True  # or a subset would be prepared anew
        return parted

    @cached_property
    def _ranking(self) -> Ints:
        """Features by rising ANOVA F. A categorical one counts by its best category."""
        described, ratios = self.preparation.features, np.empty(len(self.features))
        numeric = [at for at, each in enumerate(described) if each.categories is None]
        if numeric:
            data = self.only(tuple(self.features[at] for at in numeric))
            ratios[numeric] = _of_numbers(data.matrix("train"), self.y_train)
        for at in set(range(len(described))).difference(numeric):
            ratios[at] = _of_categories(
                self.preparation.seen_codes(at, self.raw("train")), self.y_train
            )
        return np.argsort(ratios, kind="stable")

    def _check_size(self, features: tuple[int, ...]) -> None:
        for position in self.preparation.too_large:
            if self.features[position] in features:
                name = self.preparation.features[position].name
                raise OverflowError(f"the values of '{name}' are too large to scale.")


@lru_cache(maxsize=4096)
def _positions(features: tuple[int, ...], among: tuple[int, ...]) -> Ints:
    return np.searchsorted(among, features)


@np.errstate(divide="ignore", invalid="ignore")
def _of_numbers(X: Floats, y: Ints) -> Floats:
    """Each column's variation between the classes, over that within them."""
    sizes = np.bincount(y)
    means = np.stack([X[y == code].mean(axis=0) for code in range(len(sizes))])
    between, within = sizes @ (means - X.mean(axis=0)) ** 2, ((X - means[y]) ** 2).sum(axis=0)
    return np.where(np.ptp(X, axis=0) > 0, between / within, -1.0)


@np.errstate(divide="ignore", invalid="ignore")
def _of_categories(codes: Ints, y: Ints) -> float:
    """The same for the best of their 0/1 columns, from counts alone."""
    sizes, totals = np.bincount(y), np.bincount(codes)
    if np.count_nonzero(totals) == 1:
        return -1.0
    counts = np.bincount(codes * len(sizes) + y, minlength=len(totals) * len(sizes))
    squares = (counts.reshape(len(totals), -1) ** 2 / sizes).sum(axis=1)
    return float(np.nanmax((squares - totals**2 / len(y)) / np.abs(totals - squares)))
