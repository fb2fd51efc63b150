"""Leave out the cells that the entries of `exclude` match."""

import re
from typing import Any

from irisbench.data.dataset import Dataset
from irisbench.plan.booleans import read_scalar
from irisbench.plan.candidate import Candidate, Classifier
from irisbench.plan.grid import ProblemSpec
from irisbench.plan.recipe import Recipe
from irisbench.signatures import parameters
from irisbench.suite.entries import Exclusion
from irisbench.suite.tree import Node, SuiteErrors
from irisbench.text import listed, unknown

_Axes = dict[str, set[str | frozenset[str]]]  # axis -> the names that its value goes by


class Excluder:
    """Filters candidates, and remembers which entries matched none."""

    def __init__(self, exclusions: list[Exclusion], recipes: dict[Classifier, Recipe]) -> None:
        self._exclusions = exclusions
        self._classifiers = [
            {each for each, recipe in recipes.items() if _has_params(exclusion, recipe)}
            for exclusion in exclusions
        ]
        self._used: set[int] = set()
        self._seen: dict[str, dict[str, None]] = {}

    def kept(self, spec: ProblemSpec, candidates: tuple[Candidate, ...]) -> tuple[Candidate, ...]:
        dataset, classes = spec.dataset, spec.classes
        problem: _Axes = {
            "dataset": {dataset.name},
            "classes": {classes.title(dataset), frozenset(classes.labels(dataset))},
            "split": {
                spec.split.label,
                re.sub(r"( unstratified)?( x\d+)?$", "", spec.split.label),
            },
        }
        dropped: set[int] = set()
        for index, exclusion in enumerate(self._exclusions):
            if self._matches(exclusion, problem):
                for cell, candidate in enumerate(candidates):
                    axes = _axes(candidate, dataset)
                    if self._matches(exclusion, axes) and (
                        candidate.classifier in self._classifiers[index]
                    ):
                        dropped.add(cell)
                        self._used.add(index)
        if not dropped:
            return candidates
        return tuple(each for cell, each in enumerate(candidates) if cell not in dropped)

    def report_unused(self, errors: SuiteErrors) -> None:
        for index, exclusion in enumerate(self._exclusions):
            if index not in self._used:
                errors.add(
                    exclusion.node.place,
                    f"this 'exclude' entry matches no cell. {self._why_not(exclusion)}",
                )

    def _matches(self, exclusion: Exclusion, axes: _Axes) -> bool:
        for axis, values in axes.items():
            self._seen.setdefault(axis, {}).update({v: None for v in values if isinstance(v, str)})
        return all(
            axis not in exclusion.axes or not values.isdisjoint(exclusion.axes[axis])
            for axis, values in axes.items()
        )

    def _why_not(self, exclusion: Exclusion) -> str:
        for axis, values in exclusion.axes.items():
            seen = self._seen.get(axis, {})
            if seen and isinstance(values[0], str) and set(values).isdisjoint(seen):
                return f"It has an {unknown(axis, values[0], seen)}"
        return f"Check its {listed(exclusion.node.keys)} against the suite, or remove it."


def _axes(candidate: Candidate, dataset: Dataset) -> _Axes:
    axes: _Axes = {axis: {label} for axis, label in candidate.labels.items()}
    axes["classifier"].add(candidate.classifier.use)
    if not (subset := candidate.subset).selection:
        axes["features"].add(frozenset(dataset.features[each].name for each in subset.columns))
        if subset.size == len(dataset.features):
            axes["features"].add("full")
    return axes


def _has_params(exclusion: Exclusion, recipe: Recipe) -> bool:
    defaults = parameters(recipe.cls)
    actual = defaults | recipe.params
    return all(
        name in actual
        and name not in recipe.tune
        and any(_is_equal(actual[name], each, recipe.cls, name) for each in (node, *node.entries))
        for name, node in exclusion.params.items()
    )


def _is_equal(actual: Any, node: Node, cls: type, name: str) -> bool:
    """Whether `node` gives the value `actual` for the parameter `name`. YAML has no tuples."""
    expected = read_scalar(node, cls, name)
    return bool(
        actual
        == (tuple(expected) if type(actual) is tuple and type(expected) is list else expected)
    )
