"""The grid as plain data: problems and their resamples."""

from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from irisbench.arrays import Ints
from irisbench.data.dataset import Dataset
from irisbench.digests import digest
from irisbench.hooks import Scoring
from irisbench.plan.candidate import Candidate


@dataclass(frozen=True, eq=False)
class Resample:
    """One division of a problem's rows, as positions in `Problem.rows`."""

    repeat: int
    fold: int
    seed: int  # of every fit on it
    n_train: int
    test: Ints
    validation: Ints
    listed_train: Ints | None  # None for all the other rows, which keeps leave-one-out small

    @property
    def train(self) -> Ints:
        if self.listed_train is not None:
            return self.listed_train
        held_out = np.concatenate([self.test, self.validation])
        return np.delete(np.arange(self.n_train + len(held_out)), held_out)

    @cached_property
    def id(self) -> str:
        """The same in any run that divides the rows in this way."""
        parts = self.listed_train, self.validation, self.test
        return digest(*(each if each is None else np.asarray(each, np.int32) for each in parts))


@dataclass(frozen=True, eq=False)
class Problem:
    """Dataset x classes x split. Its cells are its candidates, in order."""

    dataset: Dataset
    classes: str  # "setosa vs versicolor", "rest vs virginica" or "multiclass"
    split: str
    scoring: Scoring
    labels: tuple[str, ...]  # by code; of two, the second is the positive class
    rows: Ints  # positions in the dataset
    y: Ints  # the code of each of `rows`
    resamples: tuple[Resample, ...]
    candidates: tuple[Candidate, ...]
    order_by: str | None = None
    gap: float = 0  # between training and test rows, in the units of `order_by`

    @property
    def names(self) -> dict[str, str]:
        """Its columns in the tables."""
        return {"dataset": self.dataset.name, "classes": self.classes, "split": self.split}

    @cached_property
    def rows_id(self) -> str:
        """The same in any run that has these rows of the source, with these labels."""
        return digest(self.dataset.source_rows[self.rows].astype(int), self.y.astype(int))

    @cached_property
    def id(self) -> str:
        """The same in any run that fits the same values on the same resamples, with their seeds."""
        resamples = [(each.id, each.seed) for each in self.resamples]
        return digest(dataset_id(self.dataset), self.rows_id, self.scoring, resamples)

    @property
    def groups(self) -> Ints | None:
        groups = self.dataset.get_groups(is_time_split=self.order_by is not None)
        return None if groups is None else groups[self.rows]

    @cached_property
    def tested(self) -> Ints:
        """The test rows of all the resamples, end to end."""
        return np.concatenate([resample.test for resample in self.resamples])

    @cached_property
    def offsets(self) -> Ints:
        """Resample `r` tests `tested[offsets[r] : offsets[r + 1]]`."""
        return np.cumsum([0, *(len(resample.test) for resample in self.resamples)])


_DATASET_IDS: WeakKeyDictionary[Dataset, str] = WeakKeyDictionary()


def dataset_id(dataset: Dataset) -> str:
    """Of the values alone: names, spellings and the file's format are no part of it."""
    if dataset not in _DATASET_IDS:
        is_numeric = [feature.categories is None for feature in dataset.features]
        y = dataset.y.astype(np.int64)
        _DATASET_IDS[dataset] = digest(dataset.X.T, is_numeric, y, dataset.groups)
    return _DATASET_IDS[dataset]
