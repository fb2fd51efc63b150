"""One fit and its outputs, with what it shares with the fits before it."""

import json
from functools import lru_cache
from time import perf_counter
from typing import Any

from irisbench.engine.inner import InnerEvaluator
from irisbench.engine.learning import learn, learn_together
from irisbench.engine.outputs import outputs_of
from irisbench.engine.prepared import PreparedData
from irisbench.engine.trained import Trained
from irisbench.engine.training import Training, chooses_by_threshold
from irisbench.plan.candidate import Candidate, Classifier, Subset
from irisbench.plan.problem import Problem
from irisbench.plan.recipe import Recipe


class Fitting:
    """Makes the fits of a worker, one at a time."""

    def __init__(self, problems: list[Problem]) -> None:
        self._problems = problems
        self._features: dict[int, tuple[int, ...]] = {}
        self._resample = (-1, -1)
        self._prepared: dict[str, PreparedData] = {}
        self._shared_by: tuple[PreparedData, Subset] | None = None
        self._shared: dict[Classifier, tuple[Training, float]] = {}
        self.ready: dict[int, Trained] = {}  # by cell: fitted together, on the latest resample
        self.data: PreparedData | None = None  # of the latest fit, for wording its failure

    def fit(
        self,
        problem: int,
        cell: int,
        resample: int,
        recipe: Recipe,
        inner: InnerEvaluator | None,
        wanted: int,
    ) -> dict[str, Any]:
        """The fit's values, by column."""
        candidate = self._problems[problem].candidates[cell]
        self.data = None
        data = self.data = self._data(problem, resample, candidate.level("scaling"))
        if data.is_shared and recipe.input_form != "raw":
            _ = data.matrix("train"), data.matrix("test")  # shared, so off this fit's clock
        start = perf_counter()
        trained, seconds = self.ready.pop(cell, None), 0.0
        if inner:
            training, seconds = self._training(data, candidate, recipe, inner)
            trained = training.at(candidate.level("threshold"))
        elif trained is None:
            trained = learn(data, data.chosen_features(candidate.subset), recipe, {})
        X = trained.test_inputs(data)
        predicted = trained.predict(X)
        fit = {"status": "ok", "predicted": predicted, "seconds": perf_counter() - start + seconds}
        if weights := trained.weights(X.shape[1]):
            fit["coefficients"], fit["intercept"] = weights
        fit |= trained.get_threshold_columns()
        if trained.params or candidate.subset.selection:
            choice = {
                "params": trained.params,
                "features": candidate.subset.selection and trained.features,
            }
            fit["choice"] = json.dumps({key: v for key, v in choice.items() if v}, default=repr)
        return fit | outputs_of(data, trained, wanted)

    def fit_together(self, problem: int, resample: int, recipes: dict[int, Recipe]) -> None:
        """Make these cells `ready`. Their features and levels are the same."""
        candidate = self._problems[problem].candidates[next(iter(recipes))]
        data = self._data(problem, resample, candidate.level("scaling"))
        features = data.chosen_features(candidate.subset)
        trained = learn_together(data, features, [(each, {}) for each in recipes.values()])
        self.ready.update(zip(recipes, trained, strict=True))

    def _training(
        self, data: PreparedData, candidate: Candidate, recipe: Recipe, inner: InnerEvaluator
    ) -> tuple[Training, float]:
        """Cells that differ only in their threshold share one. With it comes the time saved."""
        if not _has_several_thresholds(data.problem) or chooses_by_threshold(
            candidate, recipe, inner
        ):
            return Training(data, candidate, recipe, inner), 0
        if self._shared_by != (data, candidate.subset):
            self._shared_by, self._shared = (data, candidate.subset), {}
        if shared := self._shared.get(candidate.classifier):
            return shared
        start = perf_counter()
        training = Training(data, candidate, recipe, inner)
        self._shared[candidate.classifier] = training, perf_counter() - start
        return training, 0

    def forget(self) -> None:
        """Let the next fit take nothing that a classifier made for an earlier one."""
        self._resample, self._prepared, self.ready = (-1, -1), {}, {}

    def _data(self, index: int, resample: int, scaling: str) -> PreparedData:
        if self._resample != (index, resample):
            self._resample, self._prepared, self.ready = (index, resample), {}, {}
        if scaling not in self._prepared:
            problem = self._problems[index]
            if index not in self._features:
                used = set().union(*(each.subset.columns for each in problem.candidates))
                self._features[index] = tuple(sorted(used))
            features = self._features[index]
            self._prepared[scaling] = PreparedData(
                problem, problem.resamples[resample], scaling, features
            )
        return self._prepared[scaling]


@lru_cache(maxsize=4)
def _has_several_thresholds(problem: Problem) -> bool:
    pairs = {(each.classifier, each.level("threshold")) for each in problem.candidates}
    return len(pairs) > len({classifier for classifier, _ in pairs})
