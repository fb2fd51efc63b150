"""Cache keys. Between them they cover all that irisbench gives to a fit."""

from collections.abc import Iterable
from functools import cache
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

from irisbench.cache.classifier_keys import ClassifierKeys
from irisbench.digests import digest
from irisbench.plan.candidate import Candidate, Subset
from irisbench.plan.problem import Problem

Keys = NDArray[np.uint64]


def problem_key(problem: Problem) -> str:
    order = problem.order_by and digest(problem.dataset.orders[problem.order_by], problem.gap)
    size = problem.resamples[0].n_train  # it only keeps one split's files apart from another's
    return digest(problem.rows, problem.y, len(problem.labels), problem.groups, order, size)


def resample_keys(problem: Problem) -> Keys:
    return _short(f"{each.id} {each.seed}" for each in problem.resamples)


def cell_keys(problem: Problem, code: ClassifierKeys) -> Keys:
    """0 for a cell that must not be cached."""
    features = problem.dataset.features

    @cache
    def column(position: int) -> str:
        return digest(problem.dataset.X[:, position], features[position].categories is None)

    @cache
    def columns(subset: Subset, reads_names: bool) -> str:
        named = [
            (features[at].name, features[at].categories) for at in subset.columns if reads_names
        ]
        positions = subset.selection and subset.key  # a fit gives what it selects by position
        return digest(
            [*map(column, subset.columns)], positions, named, reads_names and problem.labels
        )

    def key(each: Candidate) -> str | None:
        own, recipe = code.keys.get(each.classifier), code.recipes[each.classifier]
        metric = code.metric if recipe.tune or each.subset.is_forward else "none"
        return (
            own
            and metric
            and f"{own}{metric}{columns(each.subset, recipe.reads_names)}{each.settings}"
        )

    return _short(map(key, problem.candidates))


def _short(texts: Iterable[str | None]) -> Keys:
    heads = (sha256(text.encode()).digest()[:8] if text else b"" for text in texts)
    return np.array([int.from_bytes(head) for head in heads], np.uint64)
