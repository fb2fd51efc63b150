"""A fit's answers for its test rows with each feature shuffled in turn, in bounded work."""

from dataclasses import dataclass
from math import ceil
from typing import Any, Self

import numpy as np

from irisbench.arrays import Ints
from irisbench.engine.preparation import gather
from irisbench.engine.prepared import PreparedData
from irisbench.engine.pulse import beat
from irisbench.engine.stand_ins import stand_ins
from irisbench.engine.trained import Trained
from irisbench.plan.candidate import Subset
from irisbench.plan.problem import Problem, Resample

MOST_FEATURES = 100
_ANSWERS = 30_000  # rows that a cell is asked about, or an eighth of the problem's if that is more
_MOST_VALUES = 30_000_000  # rows x features, likewise
_VALUES_AT_ONCE = 1_000_000
_VISITS = 1.2  # to each of the problem's rows: four usual holdouts, or every fold
_USUAL_CLASSES = 25
_MOST_RESAMPLES = 200
_MOST_REPEATS = 3
_FEW_ROWS, _FEW_GROUPS = 20, 5


@dataclass(frozen=True)
class Shuffles:
    """How much a cell is asked. The cache keeps a fit's answers whatever other fits a suite has,
    so this owes nothing to them, nor to the clock."""

    resamples: int  # the first ones, if there are so many
    places: Ints  # among this resample's test rows, rising
    repeats: int

    @classmethod
    def of(cls, problem: Problem, resample: Resample, n_features: int) -> Self:
        answers = min(max(_ANSWERS, len(problem.rows) // 8), _MOST_VALUES // n_features)
        answers //= max(1, len(problem.labels) // _USUAL_CLASSES)  # each may hold every class
        affordable = max(answers // min(n_features, MOST_FEATURES), 100)
        rows = min(affordable, _VISITS * len(problem.rows))
        resamples = min(max(round(rows / len(resample.test)), 1), _MOST_RESAMPLES)
        order = np.random.default_rng(resample.seed).permutation(len(resample.test))
        places = np.sort(order[: ceil(affordable / resamples)])
        return cls(resamples, places, int(min(affordable // rows, _MOST_REPEATS)))


def shuffled_sets(
    problem: Problem, resample: Resample, features: tuple[int, ...]
) -> list[tuple[int, ...]]:
    """What is shuffled in turn: nothing, each feature, and then those that are alike, together."""
    if len(features) > MOST_FEATURES:
        data = PreparedData(problem, resample, "standard", features)
        features = data.chosen_features(Subset("", features, ("best", MOST_FEATURES)))
    return [(), *((feature,) for feature in features), *stand_ins(problem, features)]


def shuffled(data: PreparedData, trained: Trained, needs: str) -> Any:
    """Sets x repeats x rows of what a metric `needs`, or None if the classifier has none."""
    problem, resample, features = data.problem, data.resample, trained.features
    plan = Shuffles.of(problem, resample, len(features))
    rows = resample.test[plan.places]
    donors = np.concatenate([_donors(data, rows, repeat) for repeat in range(plan.repeats)])
    own, lent = (
        gather(problem.dataset, features, problem.rows[each])
        for each in (np.tile(rows, plan.repeats), donors)
    )
    sets, preparation = shuffled_sets(problem, resample, features), data.only(features).preparation
    step = max(1, _VALUES_AT_ONCE // (len(donors) * preparation.starts[-1]))
    answers = []
    for start in range(0, len(sets), step):
        is_lent = np.array([np.isin(features, each) for each in sets[start : start + step]]).T
        copies = np.where(is_lent[..., None], lent[:, None], own[:, None])
        beat()
        X = trained.inputs(preparation, copies.reshape(len(features), -1))
        answers.append(trained.output(needs, X))
    return None if answers[0] is None else np.concatenate(answers)


def _donors(data: PreparedData, rows: Ints, repeat: int) -> Ints:
    """The row from which each takes its new values."""
    rng, groups = np.random.default_rng([data.resample.seed, repeat + 1]), data.problem.groups
    # Shuffling one row, or one patient's rows, would change little or nothing.
    if len(rows) < _FEW_ROWS or (groups is not None and len(set(groups[rows])) < _FEW_GROUPS):
        return rng.choice(data.train, len(rows))
    return rng.permutation(rows)
