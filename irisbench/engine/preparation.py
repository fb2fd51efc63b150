"""Filling, encoding and scaling, learned from a fit's training rows alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy import pandas as pd

from irisbench.arrays import Floats, Ints, in_order_of_appearance, recode
from irisbench.data.dataset import Dataset, Feature

_EPSILON = np.finfo(np.float64).eps


def gather(dataset: Dataset, features: Sequence[int], rows: Ints) -> Floats:
    """Features x rows. Each feature is summed alone, so no other can change its last digit."""
    if len(features) == len(dataset.features):
        return np.take(dataset.X.T, rows, axis=1)
    return np.stack([dataset.X[:, feature].take(rows) for feature in features])


class Preparation:
    """Turns features x rows, as they were read, into rows x columns for a classifier.

    A gap in a number gets the training median, and numbers are scaled. A categorical feature gets
    a 0/1 column for each category that training saw.
    """

    def __init__(self, raw: Floats, features: Sequence[Feature], scaling: str) -> None:
        self.features = tuple(features)
        self._scaling = scaling
        self._numeric = np.array([feature.categories is None for feature in features])
        self._categories = {
            int(feature): in_order_of_appearance(raw[feature].astype(int))
            for feature in np.flatnonzero(~self._numeric)
        }
        widths = np.ones(len(raw), int)
        widths[~self._numeric] = [len(codes) for codes in self._categories.values()]
        self.starts = np.append(0, np.cumsum(widths))  # of each feature's columns
        self._training = raw[self._numeric] if self._categories else raw
        gaps = np.isnan(self._training)
        self._never_seen = gaps.all(axis=1)
        self._medians = np.full((len(gaps), 1), np.nan)
        self._medians[self._never_seen] = 0
        numbers = self._filled(self._training.copy()) if gaps.any() else self._training
        with np.errstate(over="ignore", invalid="ignore"):
            self._shift, self._scale = _SCALERS[scaling](numbers)
        self.too_large = np.flatnonzero(self._numeric)[
            ~np.isfinite(self._shift + self._scale)[:, 0]
        ]

    def apply(self, raw: Floats) -> Floats:
        numbers = self._scaled(self._filled(raw[self._numeric]))
        if not self._categories:
            return np.ascontiguousarray(numbers.T)
        # Memory is taken only as it is written to, and most of a wide row stays 0.
        X = np.zeros((raw.shape[1], self.starts[-1]))
        X[:, self.starts[:-1][self._numeric]] = numbers.T
        for feature in self._categories:
            codes = self.seen_codes(feature, raw)
            rows = np.flatnonzero(codes >= 0)
            X[rows, self.starts[feature] + codes[rows]] = 1
        return X

    def frame(self, raw: Floats, positions: Sequence[int] | Ints) -> Any:
        """These features as they were read: NaN for a gap, and the categories of training."""
        if not self._categories:  # in one piece, which is far quicker for a wide table
            names = [self.features[at].name for at in positions]
            return pd.DataFrame(raw[list(positions)].T, columns=names, copy=False)
        columns = {}
        for at in positions:
            feature = self.features[at]
            columns[feature.name] = raw[at]
            if feature.categories is not None:
                seen = [
                    code for code in self._categories[at] if feature.categories[code] is not None
                ]
                codes = recode(raw[at].astype(int) + 1, np.array(seen, int) + 1)
                # XGBoost refuses a column with no category, so it gets one that no row has.
                levels = [feature.categories[code] for code in seen] or ["(missing)"]
                columns[feature.name] = pd.Categorical.from_codes(codes, levels)
        return pd.DataFrame(columns)

    def seen_codes(self, feature: int, raw: Floats) -> Ints:
        """Each row's category by its place among those of training, or -1."""
        return recode(raw[feature].astype(int) + 1, self._categories[feature] + 1)

    def columns(self, features: Ints) -> Ints:
        if not self._categories:
            return features
        return np.concatenate([np.arange(self.starts[f], self.starts[f + 1]) for f in features])

    def column_names(self) -> list[str]:
        names = []
        for position, feature in enumerate(self.features):
            if feature.categories is None:
                names.append(feature.name)
            else:
                seen = (feature.categories[code] for code in self._categories[position])
                names += [f"{feature.name}={'(missing)' if c is None else c}" for c in seen]
        return names

    def in_data_units(self, coefficients: Floats, intercept: Floats) -> tuple[Floats, Floats]:
        """The same linear model, for numbers as they stand in the data."""
        slope, at_zero = np.ones(self.starts[-1]), np.zeros(self.starts[-1])
        columns = self.starts[:-1][self._numeric]
        slope[columns] = (self._scale if self._scaling == "minmax" else 1 / self._scale)[:, 0]
        at_zero[columns] = self._scaled(np.zeros_like(self._shift))[:, 0]
        return coefficients * slope, intercept + coefficients @ at_zero

    def _filled(self, numbers: Floats) -> Floats:
        gaps = np.isnan(numbers)
        gaps[self._never_seen] = True
        if gaps.any():
            # Medians are slow, so each waits until its feature has a gap.
            wanted = gaps.any(axis=1) & np.isnan(self._medians[:, 0])
            for feature in np.flatnonzero(wanted):
                self._medians[feature] = np.nanmedian(self._training[feature])
            np.copyto(numbers, self._medians, where=gaps)
        return numbers

    def _scaled(self, numbers: Floats) -> Floats:
        # The operations and their order are scikit-learn's, so that the values agree to the bit.
        if self._scaling == "standard":
            numbers -= self._shift
            numbers /= self._scale
        elif self._scaling == "minmax":
            numbers *= self._scale
            numbers += self._shift
        return numbers

    def __getstate__(self) -> dict[str, object]:
        """A saved model carries its medians, and none of the training rows."""
        self._filled(np.full_like(self._medians, np.nan))
        return vars(self) | {"_training": None}


def _standard(numbers: Floats) -> tuple[Floats, Floats]:
    n = numbers.shape[1]
    mean = numbers.sum(axis=1, keepdims=True) / n
    centred = numbers - mean
    drift = centred.sum(axis=1, keepdims=True)
    variance = (np.square(centred, out=centred).sum(axis=1, keepdims=True) - drift**2 / n) / n
    rounding = n * _EPSILON * variance + (n * mean * _EPSILON) ** 2
    is_constant = np.isfinite(variance) & (variance <= rounding)
    return mean, np.sqrt(np.where(is_constant, 1.0, variance))


def _minmax(numbers: Floats) -> tuple[Floats, Floats]:
    low = numbers.min(axis=1, keepdims=True)
    span = numbers.max(axis=1, keepdims=True) - low
    scale = 1 / np.where(span < 10 * _EPSILON, 1.0, span)
    return 0 - low * scale, scale


def _none(numbers: Floats) -> tuple[Floats, Floats]:
    return np.zeros((len(numbers), 1)), np.ones((len(numbers), 1))


_SCALERS = {"standard": _standard, "minmax": _minmax, "none": _none}
