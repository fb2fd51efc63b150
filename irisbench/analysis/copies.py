"""Finding the test rows that have an exact copy among their fit's training rows."""

import numpy as np
import pandas as pd

from irisbench.arrays import Bools, Ints
from irisbench.data.dataset import Dataset
from irisbench.plan.problem import Problem


def row_kinds(dataset: Dataset) -> Ints:
    """A code for each row, shared by the rows that agree in every feature."""
    kinds = np.zeros(len(dataset.y), int)
    for column in dataset.X.T:
        values = pd.factorize(column, use_na_sentinel=False)[0]
        kinds, distinct = pd.factorize(kinds * len(kinds) + values)
        if len(distinct) == len(kinds):
            break
    return kinds


def has_training_copy(problem: Problem, dataset_kinds: Ints) -> Bools:
    """For each of `problem.tested`."""
    kinds = dataset_kinds[problem.rows]
    total = np.bincount(kinds)
    if total.max() == 1:
        return np.zeros(len(problem.tested), bool)
    copied = []
    for resample in problem.resamples:
        tested = kinds[resample.test]
        if resample.listed_train is not None:
            copied.append(np.bincount(kinds[resample.train], minlength=len(total))[tested] > 0)
            continue
        # Counting the few rows held out keeps leave-one-out linear.
        held_out = np.concatenate([tested, kinds[resample.validation]])
        np.subtract.at(total, held_out, 1)
        copied.append(total[tested] > 0)
        np.add.at(total, held_out, 1)
    return np.concatenate(copied)
