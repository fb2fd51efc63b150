"""What a fit chooses by trial: the parameters of `tune`, and the features of `{forward: n}`."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from irisbench.arrays import Floats
from irisbench.engine.inner import InnerEvaluator
from irisbench.engine.prepared import PreparedData
from irisbench.engine.trials import Trial
from irisbench.plan.candidate import Subset
from irisbench.plan.recipe import Recipe
from irisbench.plan.spaces import Point


@dataclass(frozen=True)
class Searcher:
    """Of equally good trials, it takes the first."""

    inner: InnerEvaluator
    folds: list[PreparedData]
    recipe: Recipe
    seed: int
    threshold: str

    def choose(self, subset: Subset) -> Trial:
        params = self._tune(subset)
        if not subset.is_forward:
            return Trial(subset, params)
        # The best parameters for all the features serve to select, and are then chosen again.
        selected = self._select(subset, params)
        return Trial(selected, self._tune(selected))

    def _tune(self, subset: Subset) -> Point:
        search = self.recipe.searched
        if not search.space:
            return {}
        if search.method == "tpe":
            trials, merits, failures = self._by_optuna(subset)
        else:
            trials = [Trial(subset, point) for point in search.points(self.seed)]
            merits, failures = self._merits(self.recipe, trials)
        best = self._best("tune", merits, failures)
        for at, failure in sorted(failures.items()):
            warnings.warn(f"tune could not try {trials[at].params}: {failure}", stacklevel=1)
        return trials[best].params

    def _select(self, subset: Subset, params: Point) -> Subset:
        chosen = Subset("", ())
        for _ in range(subset.size):
            others = (column for column in subset.columns if column not in chosen.columns)
            trials = [
                Trial(Subset("", tuple(sorted((*chosen.columns, c)))), params) for c in others
            ]
            merits, failures = self._merits(self.recipe, trials)
            if (
                len(failures) == len(trials) and self.recipe.steps
            ):  # such as PCA, on too few features
                bare, own = self.recipe.without_steps(params)
                merits, failures = self._merits(bare, [Trial(each.subset, own) for each in trials])
            chosen = trials[self._best("forward selection", merits, failures)].subset
        return chosen

    def _merits(
        self, recipe: Recipe, trials: Sequence[Trial]
    ) -> tuple[Floats, dict[int, Exception]]:
        return self.inner.merits(self.folds, recipe, trials, self.threshold)

    def _best(self, what: str, merits: Floats, failures: dict[int, Exception]) -> int:
        if len(failures) == len(merits):
            raise failures[0]
        if np.isnan(merits).all():
            raise ValueError(
                f"{what} cannot choose: {self.inner.name} has no value for this classifier on the "
                "inner folds. Put another metric first."
            )
        return int(np.nanargmax(merits))

    def _by_optuna(self, subset: Subset) -> tuple[Sequence[Trial], Floats, dict[int, Exception]]:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        sampler = optuna.samplers.TPESampler(seed=self.seed)
        study, search = (
            optuna.create_study(direction="maximize", sampler=sampler),
            self.recipe.searched,
        )
        trials, merits, failures = [], np.empty(search.size), dict[int, Exception]()
        for at in range(search.size):
            asked = study.ask()
            drawn = {
                name: _suggest(asked, name, search.space[name]) for name in sorted(search.space)
            }
            trials.append(Trial(subset, search.point(drawn)))
            [merits[at]], failed = self._merits(self.recipe, trials[-1:])
            failures |= {at: failed[0]} if failed else {}
            if np.isnan(merits[at]):
                study.tell(asked, state=optuna.trial.TrialState.FAIL)
            else:
                study.tell(asked, merits[at])
        return trials, merits, failures


def _suggest(asked: Any, name: str, values: Any) -> Any:
    if not isinstance(values, dict):
        return asked.suggest_categorical(name, range(len(values)))
    [(kind, ends)] = values.items()
    return (
        asked.suggest_int(name, *ends)
        if kind == "int"
        else asked.suggest_float(name, *ends, log=kind == "log")
    )
