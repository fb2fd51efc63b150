"""Fit several trials on inner folds, sharing what work their class allows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from irisbench.engine import thresholds
from irisbench.engine.learning import learn, learn_together
from irisbench.engine.prepared import PreparedData
from irisbench.engine.pulse import beat
from irisbench.engine.trained import Trained
from irisbench.plan.candidate import Subset
from irisbench.plan.recipe import Recipe
from irisbench.plan.spaces import Point
from irisbench.suite.thresholds import Rule

Answers = dict[int, Any]  # by trial
Failures = dict[int, Exception]  # by trial. One that fails is added, and is not tried again.
_MOST_TOGETHER = 32  # fitted models held at once


class Trial(NamedTuple):
    """Something that a fit might choose."""

    subset: Subset
    params: Point


def answers_on(
    data: PreparedData,
    recipe: Recipe,
    trials: Sequence[Trial],
    ask: Callable[[PreparedData, Trained], Any],
    failures: Failures,
) -> Answers:
    found = {}
    for at, trained in _learned(data, recipe, trials, failures):
        try:
            found[at] = ask(data, trained)
        except Exception as error:
            failures[at] = error
    return found


def decisions_on(
    folds: list[PreparedData],
    recipe: Recipe,
    trials: Sequence[Trial],
    rule: Rule,
    failures: Failures,
) -> list[Answers]:
    """By fold. Each trial gets the threshold that its scores on all the folds give."""

    def ask(data: PreparedData, trained: Trained) -> Any:
        as_probabilities = thresholds.goes_by_probabilities(rule, trained.model)
        return trained.class_scores(trained.test_inputs(data), as_probabilities), as_probabilities

    scored = [answers_on(data, recipe, trials, ask, failures) for data in folds]
    y = np.concatenate([data.problem.y[data.resample.test] for data in folds])
    decided: list[Answers] = [{} for _ in folds]
    for at in set(range(len(trials))) - failures.keys():
        scores = [fold[at][0] for fold in scored]
        threshold = thresholds.learn(rule, y, np.concatenate(scores), scored[0][at][1])
        for fold, own in zip(decided, scores, strict=True):
            fold[at] = threshold.decide(own)
    return decided


def _learned(
    data: PreparedData, recipe: Recipe, trials: Sequence[Trial], failures: Failures
) -> Iterator[tuple[int, Trained]]:
    by_features: dict[tuple[int, ...], list[int]] = {}
    for at, trial in enumerate(trials):
        if at not in failures:
            by_features.setdefault(data.chosen_features(trial.subset), []).append(at)
    can_share = recipe.fits_together and not (recipe.takes_validation and len(data.validation))
    for features, alike in by_features.items():
        for start in range(0, len(alike), _MOST_TOGETHER):
            batch, shared = alike[start : start + _MOST_TOGETHER], None
            if can_share and len(batch) > 1:
                beat()
                with suppress(Exception):  # fitting each alone finds the one at fault
                    variants = [(recipe, trials[at].params) for at in batch]
                    shared = learn_together(data, features, variants)
            for nth, at in enumerate(batch):
                beat()
                try:
                    trained = (
                        shared[nth] if shared else learn(data, features, recipe, trials[at].params)
                    )
                except Exception as error:
                    failures[at] = error
                else:
                    yield at, trained
