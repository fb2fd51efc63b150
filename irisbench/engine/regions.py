"""The lattice on which a two-feature cell's decision regions are predicted."""

import numpy as np

from irisbench.arrays import Floats
from irisbench.engine.preparation import gather
from irisbench.plan.candidate import Subset
from irisbench.plan.problem import Problem

SIDE = 120
_MARGIN = 0.06


def has_regions(problem: Problem, subset: Subset) -> bool:
    if subset.selection or len(subset.columns) != 2:
        return False
    return all(problem.dataset.features[column].categories is None for column in subset.columns)


def axes(problem: Problem, features: tuple[int, ...]) -> tuple[Floats, Floats]:
    """The values along each of the two features, in the data's units."""
    raw = gather(problem.dataset, features, problem.rows)
    low, high = np.nan_to_num(np.fmin.reduce(raw, 1)), np.nan_to_num(np.fmax.reduce(raw, 1))
    margin = np.where(high > low, (high - low) * _MARGIN, 0.5)
    across, up = np.linspace(low - margin, high + margin, SIDE, axis=1)
    return across, up


def lattice(problem: Problem, features: tuple[int, ...]) -> Floats:
    """2 x points, with the first feature changing fastest."""
    return np.stack([each.ravel() for each in np.meshgrid(*axes(problem, features))])
