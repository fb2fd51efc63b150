"""Trying things out inside one fit, on its training and validation rows alone."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any, Self

import numpy as np

from irisbench.arrays import Floats
from irisbench.engine import answers
from irisbench.engine.prepared import PreparedData
from irisbench.engine.trained import Trained
from irisbench.engine.trials import Answers, Trial, answers_on, decisions_on
from irisbench.errors import InputError
from irisbench.hooks import Metric, Split, Splitter
from irisbench.plan.problem import Resample
from irisbench.plan.recipe import Recipe
from irisbench.plan.resamples import NO_ROWS, neutral_rows
from irisbench.plan.spaces import Point
from irisbench.registry import Registry
from irisbench.scoring.metrics import score_outputs
from irisbench.suite.thresholds import rule_of


@dataclass(frozen=True)
class InnerEvaluator:
    """What searches, forward selection and thresholds go by: the first metric, on inner folds."""

    name: str
    metric: Metric
    splitter: Splitter  # into folds
    holdout: Splitter

    @classmethod
    def of(cls, metric: str, registry: Registry) -> Self:
        return cls(metric, registry.metric(metric), *map(registry.splitter, ("folds", "holdout")))

    def folds(self, data: PreparedData, recipe: Recipe) -> list[PreparedData]:
        """The validation rows where there are any, or else folds that keep groups and time."""
        folds = _folds(data, self.splitter.split, recipe.searched.folds)
        return [self.with_validation(each, recipe.validation) for each in folds]

    def with_validation(self, data: PreparedData, share: float) -> PreparedData:
        """With this share of its training rows set aside, unless it has validation rows."""
        if not share or len(data.resample.validation):
            return data
        if data.problem.order_by:
            *_, split = _splits(
                data, self.splitter.split, _fewer(max(1, round(1 / share) - 1), data)
            )
        else:
            [split] = _splits(
                data, self.holdout.split, [{"test": Fraction(share).limit_denominator(10**6)}]
            )
        return data.setting_aside(data.train[split.train], data.train[split.test])

    @property
    def minds_threshold(self) -> bool:
        return self.metric.needs in ("labels", "counts")

    def merits(
        self, folds: list[PreparedData], recipe: Recipe, trials: Sequence[Trial], level: str
    ) -> tuple[Floats, dict[int, Exception]]:
        """Each trial's mean score at this threshold, with higher better; and why any has none."""
        scores, failures = np.full((len(trials), len(folds)), np.nan), dict[int, Exception]()
        if level != "default" and self.minds_threshold:
            by_fold: Iterable[Answers] = decisions_on(
                folds, recipe, trials, rule_of(level), failures
            )
        else:
            by_fold = (answers_on(data, recipe, trials, self._answer, failures) for data in folds)
        for nth, (data, answered) in enumerate(zip(folds, by_fold, strict=True)):
            if known := {at: each for at, each in answered.items() if each is not None}:
                scores[[*known], nth] = self._scores(data, [*known.values()])
        scores[[*failures]] = np.nan
        defined = scores[:, ~np.isnan(scores).all(axis=0)]
        means = defined.mean(axis=1) if defined.size else scores[:, 0]
        return means.round(12) * (1 if self.metric.higher_is_better else -1), failures

    def _answer(self, data: PreparedData, trained: Trained) -> Any:
        if self.metric.needs == "history":
            history = answers.history(trained.model)
            return float(self.metric.score(history)) if history else None
        return trained.output(self.metric.needs, trained.test_inputs(data))

    def _scores(self, data: PreparedData, outputs: list[Any]) -> Any:
        if self.metric.needs == "history":
            return outputs
        y, n_classes = data.problem.y[data.resample.test], len(data.problem.labels)
        return score_outputs(self.metric, y, np.array(outputs), n_classes).values


@lru_cache(maxsize=1)
def _folds(data: PreparedData, split: Callable[..., Any], count: int) -> list[PreparedData]:
    outer, rows = data.resample, data.train
    if len(outer.validation):
        return [data.on(replace(outer, test=outer.validation, listed_train=rows))]
    return [
        data.on(Resample(0, 0, outer.seed, len(train), rows[test], NO_ROWS, rows[train]))
        for train, test, _ in _splits(data, split, _fewer(count, data))
        if train is not None
    ]


def _fewer(folds: int, data: PreparedData) -> list[Point]:
    """Few rows, groups or times allow fewer folds."""
    most = min(folds, len(data.train))
    return [{"folds": count} for count in range(most, 0 if data.problem.order_by else 1, -1)]


def _splits(data: PreparedData, split: Callable[..., Any], options: list[Point]) -> list[Split]:
    """Of the training rows, by the first of the splitter's `options` that can be met."""
    problem, in_dataset = data.problem, data.problem.rows[data.train]
    groups, order_by = problem.groups, problem.order_by
    rows = neutral_rows(
        problem.y[data.train],
        problem.labels,
        None if groups is None else groups[data.train],
        order=None if order_by is None else problem.dataset.orders[order_by][in_dataset],
    )
    if problem.gap:  # short training rows may leave no room for it
        options = [option | {"gap": problem.gap} for option in options] + options
    for option in options:
        for stratify in (True, False):  # a class of one row cannot be stratified
            with suppress(InputError):
                rng = np.random.default_rng(data.resample.seed)
                return list(split(rows, rng, **option, stratify=stratify))
    raise ValueError("so few training rows, groups or times cannot be divided any further.")
