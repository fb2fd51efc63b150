"""Keeps each group on one side of the inner folds of estimators that have a `cv` parameter.

scikit-learn gives a splitter its `groups` only through metadata routing, which stacking, bagging
and samplers do not support. So the splitter here finds the groups of the rows that it is given.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
lazy import pandas as pd
lazy from sklearn import model_selection

from irisbench.arrays import Ints
from irisbench.signatures import parameters

_MAX_STRATIFIED_GROUPS = 200  # `StratifiedGroupKFold` loops over the groups in Python


class GroupedFolds:
    """The groups of one fit's training rows, shared by all the splitters of that fit."""

    def __init__(self, y: Ints, groups: Ints) -> None:
        # The labels and groups of all the rows, and then of each inner training set.
        self._subsets: dict[bytes, tuple[Ints, Ints]] = {}
        self._tables: list[tuple[Any, Ints]] = []
        self.add_subset(y, groups)

    def __deepcopy__(self, memo: object) -> Self:
        return self  # `sklearn.clone` copies a splitter, and the copy must share this state

    def replace_splitters(self, estimator: Any, X: Any, y: Ints) -> None:
        """Replace each `cv` within `estimator`, which is about to be fitted on `X` and `y`."""
        is_sampler = hasattr(estimator, "fit_resample")
        owners = _find_cv_owners(estimator)
        if owners or is_sampler:
            self._tables.append((X.copy(), self.find_groups(X, y)))
        for owner in owners:
            owner.cv = _GroupedSplitter(owner.cv, self)

    def clear_rows(self) -> None:
        """Drop the training rows, which a saved model must not carry."""
        self._subsets, self._tables = {}, []

    def add_subset(self, y: Ints, groups: Ints) -> None:
        self._subsets[groups.tobytes()] = y, groups

    def find_groups(self, X: Any, y: Any) -> Ints:
        """The group of each row. A row that a sampler has synthesised is a group of its own.

        Transformers change values but not labels, so a known subset is recognised by its labels.
        Rows that a sampler or a bootstrap has drawn are recognised by their values.
        """
        labels = np.ravel(y)
        matches = [
            groups for known, groups in self._subsets.values() if _is_recoding(labels, known)
        ]
        if matches and all(np.array_equal(groups, matches[0]) for groups in matches):
            return matches[0]
        by_hash: dict[int, int] = {}
        for table, groups in self._tables:
            by_hash.update(zip(_hash_rows(table), groups.tolist(), strict=True))
        groups = np.array([by_hash.get(key, -1 - row) for row, key in enumerate(_hash_rows(X))])
        if (groups < 0).all():
            warnings.warn(
                "the inner folds of `cv` ignore the groups, because its rows were both transformed "
                "and resampled inside another estimator. Use `steps` and `tune` in its place.",
                stacklevel=1,
            )
        self.add_subset(labels, groups)
        return groups


@dataclass(repr=False)
class _GroupedSplitter:
    """Applies `cv`, which is a fold count, a test share, None or a splitter, to whole groups."""

    cv: Any
    folds: GroupedFolds

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if X is None:
            return int(self._make_splitter().get_n_splits())
        return sum(1 for _ in self._split_rows(np.ravel(y), self.folds.find_groups(X, y)))

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Ints, Ints]]:
        labels, groups = np.ravel(y), self.folds.find_groups(X, y)
        for train, test in self._split_rows(labels, groups):
            self.folds.add_subset(labels[train], groups[train])
            yield train, test

    def __repr__(self) -> str:
        return f"{self.cv!r} by group"

    def _make_splitter(self) -> Any:
        if isinstance(self.cv, float):
            return model_selection.StratifiedShuffleSplit(1, test_size=self.cv)
        if self.cv is None or isinstance(self.cv, int):
            return model_selection.StratifiedKFold(self.cv or 5)
        return self.cv

    def _split_rows(self, labels: Any, groups: Ints) -> Iterator[tuple[Ints, Ints]]:
        splitter, units = self._make_splitter(), pd.factorize(groups)[0]
        if isinstance(splitter, model_selection.StratifiedKFold):
            # Merging groups divides none of them.
            groups = np.unique(groups, return_inverse=True)[1] % _MAX_STRATIFIED_GROUPS
            splitter = model_selection.StratifiedGroupKFold(
                min(splitter.n_splits, units.max() + 1),
                shuffle=splitter.shuffle,
                random_state=splitter.random_state,
            )
        if "Group" in type(splitter).__name__:
            yield from (fold for fold in splitter.split(labels, labels, groups) if len(fold[1]))
            return
        # Any other splitter divides the groups as it would rows, each with its first row's label.
        unit_labels = labels[np.unique(units, return_index=True)[1]]
        for train, test in splitter.split(unit_labels, unit_labels):
            yield np.flatnonzero(np.isin(units, train)), np.flatnonzero(np.isin(units, test))


def _is_recoding(labels: Any, known: Any) -> bool:
    """Whether `labels` is a function of `known`, such as its one-vs-rest binarisation."""
    if len(labels) != len(known):
        return False
    _, first, codes = np.unique(known, return_index=True, return_inverse=True)
    return bool((labels[first][codes] == labels).all())


def _hash_rows(X: Any) -> list[int]:
    table = pd.DataFrame(X.toarray() if hasattr(X, "toarray") else X)
    return list(pd.util.hash_pandas_object(table, index=False))


def _find_cv_owners(estimator: Any) -> list[Any]:
    """The scikit-learn estimators, at any depth, whose `cv` divides the rows by a rule."""
    parts = estimator.get_params().values() if hasattr(estimator, "get_params") else ()
    return [
        part
        for part in {id(part): part for part in (estimator, *parts)}.values()
        if hasattr(part, "fit")
        and hasattr(part, "cv")
        and _has_sklearn_cv(type(part))
        and not isinstance(part.cv, str | list | tuple | model_selection.PredefinedSplit)
    ]


def _has_sklearn_cv(cls: type) -> bool:
    bases = (base for base in cls.__mro__ if base.__module__.startswith("sklearn."))
    return any("cv" in parameters(base) for base in bases)
