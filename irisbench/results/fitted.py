"""A cell fitted on all its rows, with all that it needs to read new ones."""

import pickle
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench.data.dataset import Feature, LabelValue
from irisbench.data.label_values import get_label_values
from irisbench.data.new_rows import UNSEEN
from irisbench.data.schema import TableSchema
from irisbench.engine.inner import InnerEvaluator
from irisbench.engine.preparation import Preparation
from irisbench.engine.prepared import PreparedData
from irisbench.engine.thresholds import Cut
from irisbench.engine.trained import Trained
from irisbench.engine.training import needs_evaluator, train
from irisbench.forks import exiting_forked_children
from irisbench.installed_code import InstalledCode
from irisbench.local_code import LocalCode
from irisbench.pickling import serialize_object
from irisbench.plan.candidate import Candidate
from irisbench.plan.classifiers import recipe_of
from irisbench.plan.problem import Problem, Resample
from irisbench.plan.resamples import NO_ROWS, fit_seed
from irisbench.registry import BUILT_IN_PACKAGE, Registry
from irisbench.text import counted, listed

_CELLS_PER_BLOCK = 2_000_000  # of the encoded rows that a classifier predicts at once


@dataclass(eq=False, repr=False)
class Fitted:
    """Its methods take rows x `features` from `encode_rows`, and answer in the problem's codes."""

    target: str
    labels: tuple[str, ...]  # by code
    values: Sequence[LabelValue]  # the same, as the target column holds them
    trained: Trained
    preparation: Preparation
    schema: TableSchema  # of the columns that supply `features`
    code: LocalCode
    installed: InstalledCode
    plugin_names: tuple[str, ...]  # of the plugins and files that the fit loaded, but the built-in

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.preparation.features

    @property
    def present(self) -> Ints:
        return self.trained.present

    @property
    def cut(self) -> Cut | None:
        return self.trained.threshold.get_cut() if self.trained.threshold else None

    def predict(self, raw: Floats) -> Ints:
        return np.asarray(self._ask(self.trained.predict, raw))

    def probabilities(self, raw: Floats) -> Floats | None:
        found: Floats | None = self._ask(self.trained.probabilities, raw)
        return found

    def decision_values(self, raw: Floats) -> Floats:
        return np.asarray(self._ask(lambda X: self.trained.class_scores(X, False), raw))

    def unseen(self, raw: Floats) -> Iterator[str]:
        """A sentence for each feature that has categories which the dataset never had."""
        for feature, values in zip(self.features, raw.T, strict=True):
            if feature.categories and (unseen := np.count_nonzero(values == UNSEEN)):
                known = listed(filter(None, feature.categories))
                yield (
                    f"Unseen categories: '{feature.name}' has none of its known categories "
                    f"({known}) in {counted(int(unseen), 'row')}."
                )

    def _ask(self, method: Callable[[Any], Any], raw: Floats) -> Any:
        # Most classifiers refuse no rows at all, so one is made up to learn the answer's shape.
        rows = raw if len(raw) else np.zeros((1, len(self.features)))
        block_size = max(_CELLS_PER_BLOCK // int(self.preparation.starts[-1]), 1)
        with self.code.importable():
            blocks = [
                method(self.trained.inputs(self.preparation, rows[start : start + block_size].T))
                for start in range(0, len(rows), block_size)
            ]
        return None if blocks[0] is None else np.concatenate(blocks)[: len(raw)]

    # A saved model carries its plugin files and notebook classes, so it loads where they are not.
    def __getstate__(self) -> dict[str, Any]:
        with self.code.importable():
            return vars(self) | {"trained": serialize_object(self.trained)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state["code"] = state["installed"].restore_modules(state["code"])
        with state["code"].importable():
            vars(self).update(state, trained=pickle.loads(state["trained"]))


def refit(
    problem: Problem,
    candidate: Candidate,
    packed: bytes | None,
    code: LocalCode,
    installed: InstalledCode,
    metric: str,
    seed: int,
) -> Fitted:
    # Shuffled as the benchmark's training rows were, for classifiers that mind their order.
    seed = fit_seed(seed, 0, 0)
    rows = np.arange(len(problem.rows))
    if (np.diff(problem.resamples[0].train) < 0).any() and problem.order_by is None:
        rows = np.random.default_rng(seed).permutation(rows)
    everything = Resample(0, 0, seed, len(rows), NO_ROWS, NO_ROWS, rows)
    data = PreparedData(problem, everything, candidate.level("scaling"), candidate.subset.columns)
    code = installed.restore_modules(code)
    registry = Registry(code, installed.providers)
    with code.importable(), _keeping_random_state(), exiting_forked_children():
        if packed:
            recipe, inner = pickle.loads(packed)
        else:
            recipe = recipe_of(candidate.classifier, registry)
            inner = (
                InnerEvaluator.of(metric, registry) if needs_evaluator(candidate, recipe) else None
            )
        if recipe.needs_validation and not recipe.validation:  # as many as the split had
            first = problem.resamples[0]
            share = len(first.validation) / (first.n_train + len(first.validation))
            recipe = replace(recipe, validation=share)
        trained = train(data, candidate, recipe, inner)
    dataset, preparation = problem.dataset, data.only(trained.features).preparation
    return Fitted(
        dataset.target,
        problem.labels,
        get_label_values(dataset, problem.labels),
        trained,
        preparation,
        dataset.schema.select_columns(feature.name for feature in preparation.features),
        code,
        installed,
        _list_plugin_names(registry, installed),
    )


def _list_plugin_names(registry: Registry, installed: InstalledCode) -> tuple[str, ...]:
    plugins = {module.partition(".")[0]: name for module, name in registry.loaded.items()}
    files = registry.code.list_imported_files()
    imported = [*files, *(module for module in installed.modules if module in sys.modules)]
    for module in imported:
        package = module.partition(".")[0]
        plugins.setdefault(package, files.get(package, package).replace("__init__.py", package))
    plugins.pop(BUILT_IN_PACKAGE, None)
    return tuple(plugins.values())


@contextmanager
def _keeping_random_state() -> Iterator[None]:
    """A fit seeds the global generators, and here they are the user's."""
    of_numpy, of_python = np.random.get_state(), random.getstate()
    try:
        yield
    finally:
        np.random.set_state(of_numpy)
        random.setstate(of_python)
