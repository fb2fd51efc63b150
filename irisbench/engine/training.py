"""Fit one candidate on one resample. Whatever it chooses, it chooses without the test rows."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench.engine import thresholds
from irisbench.engine.answers import has_probabilities
from irisbench.engine.inner import InnerEvaluator
from irisbench.engine.learning import learn
from irisbench.engine.prepared import PreparedData
from irisbench.engine.pulse import beat
from irisbench.engine.searching import Searcher
from irisbench.engine.trained import Trained
from irisbench.engine.trials import Trial
from irisbench.plan.candidate import Candidate
from irisbench.plan.recipe import Recipe
from irisbench.suite.thresholds import rule_of

_LOG_ODDS_ROWS = 50
_OUT_OF_BAG_ENOUGH = 0.9  # of each class's rows


def needs_evaluator(candidate: Candidate, recipe: Recipe) -> bool:
    sets_aside = recipe.validation or recipe.needs_validation
    selects = recipe.tune or candidate.subset.is_forward
    return bool(selects or sets_aside) or candidate.level("threshold") != "default"


def chooses_by_threshold(candidate: Candidate, recipe: Recipe, inner: InnerEvaluator) -> bool:
    return bool(recipe.tune or candidate.subset.is_forward) and inner.minds_threshold


def train(
    data: PreparedData, candidate: Candidate, recipe: Recipe, inner: InnerEvaluator | None
) -> Trained:
    return Training(data, candidate, recipe, inner).at(candidate.level("threshold"))


@dataclass(slots=True)
class Training:
    """One fit. It serves every threshold, unless it `chooses_by_threshold`."""

    data: PreparedData
    candidate: Candidate
    recipe: Recipe
    inner: InnerEvaluator | None
    _trial: Trial = field(init=False)
    _trained: Trained = field(init=False)
    _held_out: tuple[Ints, Floats] | None = None

    def __post_init__(self) -> None:
        data, recipe, inner = self.data, self.recipe, self.inner
        subset = self.candidate.subset
        self._trial = Trial(subset, {})
        if inner:
            if recipe.tune or subset.is_forward:
                folds, level = inner.folds(data, recipe), self.candidate.level("threshold")
                searcher = Searcher(inner, folds, recipe, data.resample.seed, level)
                self._trial = searcher.choose(subset)
                beat()
            data = inner.with_validation(data, recipe.validation)
        self._trained = self._learn(data)

    def at(self, level: str) -> Trained:
        trained = self._trained
        if level == "default" or len(trained.present) == 1:
            return trained
        rule = rule_of(level)
        as_probabilities = thresholds.goes_by_probabilities(rule, trained.model)
        if thresholds.is_given(rule, as_probabilities):
            return replace(trained, threshold=thresholds.Threshold(True, rule.values[0]))
        if self._held_out is None:
            self._held_out = self._out_of_bag() or self._out_of_fold(as_probabilities)
        threshold = thresholds.learn(rule, *self._held_out, as_probabilities)
        if trained.n_classes == 2 and not as_probabilities:
            threshold = replace(threshold, is_log_odds=self._has_log_odds())
        return replace(trained, threshold=threshold)

    def _has_log_odds(self) -> bool:
        """Whether the decision values are the logits of the probabilities, on training rows."""
        trained = self._trained
        if not has_probabilities(trained.model):
            return False
        with suppress(Exception):  # the threshold does not need `predict_proba` to work
            X = trained.test_inputs(self.data, "train")[:_LOG_ODDS_ROWS]
            scores = trained.class_scores(X, False), trained.class_scores(X, True)
            return thresholds.are_log_odds(*scores)
        return False

    def _learn(self, data: PreparedData) -> Trained:
        subset, params = self._trial
        return learn(data, data.chosen_features(subset), self.recipe, params)

    def _out_of_fold(self, as_probabilities: bool) -> tuple[Ints, Floats]:
        assert self.inner
        y, scores = [], []
        for fold in self.inner.folds(self.data, self.recipe):
            beat()
            if len(fold.present) > 1:
                trained = self._learn(fold)
                scores.append(trained.class_scores(trained.test_inputs(fold), as_probabilities))
                y.append(fold.problem.y[fold.resample.test])
        if not y:
            raise ValueError("a threshold needs more training rows of each class.")
        return np.concatenate(y), np.concatenate(scores)

    def _out_of_bag(self) -> tuple[Ints, Floats] | None:
        """A bagged model's own held-out rows need no more fits, where rows are independent."""
        data, trained, problem = self.data, self._trained, self.data.problem
        # Steps and selected features have learned from the rows that a tree left out.
        is_alone = not (
            self.recipe.steps or self.recipe.validation or self.candidate.subset.selection
        )
        is_related = problem.order_by is not None or problem.dataset.groups is not None
        has_it = hasattr(trained.model, "out_of_bag_proba") and not hasattr(
            trained.model, "decision_function"
        )
        if is_related or not (is_alone and has_it):
            return None
        scores = np.zeros((len(data.train), trained.n_classes))
        scores[:, data.present] = trained.model.out_of_bag_proba(trained.test_inputs(data, "train"))
        known = ~np.isnan(scores).any(axis=1)
        if (
            np.bincount(data.y_train, known) < _OUT_OF_BAG_ENOUGH * np.bincount(data.y_train)
        ).any():
            return None
        scores = scores[:, 1] if trained.n_classes == 2 else scores
        return problem.y[data.train][known], scores[known]
