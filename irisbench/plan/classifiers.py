"""The entries of `classifiers` -> a recipe for each distinct classifier."""

import ast
import re
from itertools import product
from typing import Any

from irisbench.errors import InputError
from irisbench.plan.candidate import Classifier
from irisbench.plan.estimators import descriptions_in
from irisbench.plan.families import Family, last_part
from irisbench.plan.lookup import find_part
from irisbench.plan.params import as_json, as_literal
from irisbench.plan.recipe import Recipe
from irisbench.plan.spaces import combinations
from irisbench.registry import Registry
from irisbench.signatures import parameters
from irisbench.suite.classifiers import ClassifierEntry
from irisbench.suite.tree import Node, SuiteErrors

Variant = tuple[Classifier, tuple[tuple[str, str], ...]]  # a candidate, but for its features


def list_recipes(
    families: list[Family], errors: SuiteErrors
) -> tuple[dict[Classifier, Recipe], list[Variant]]:
    """The distinct classifiers, and each under each combination of its levels."""
    by_name: dict[str, Family] = {}
    distinct: dict[tuple[str, str], tuple[Classifier, Recipe]] = {}
    by_settings: dict[tuple[tuple[str, str], ...], dict[tuple[str, str], None]] = {}
    for family in families:
        first, cls = by_name.setdefault(family.name, family), family.classes[family.use]
        if first.classes[first.use] is not cls:
            errors.add(
                family.entry.node.place,
                f"the name '{family.name}' already stands for {first.use}. Give this one its own, "
                "as in {use: ..., name: other}.",
            )
        defaults = {
            k: v for k, v in parameters(cls).items() if isinstance(v, str | int | float | None)
        }
        for point in combinations(family.grid):
            recipe = family.recipe(point)
            shown = _shown(family, recipe)
            classifier = Classifier(
                family.name, family.use, as_json(shown), _exact(family, recipe), family.own_axes
            )
            same = family.name, as_json(defaults | shown | _accepted(family, recipe, errors))
            # Of two spellings of one classifier, the one that says more is shown.
            if same not in distinct or len(classifier.params) > len(distinct[same][0].params):
                distinct[same] = classifier, recipe
            for levels in product(*family.levels.values()):
                settings = tuple(zip(family.levels, levels, strict=True))
                by_settings.setdefault(settings, {})[same] = None
    variants = [(distinct[same][0], each) for each, alike in by_settings.items() for same in alike]
    return dict(distinct.values()), variants


def _shown(family: Family, recipe: Recipe) -> dict[str, Any]:
    """Its `params` in the tables, which also hold the other keys that make it what it is."""
    params = recipe.params | {name: {"tune": values} for name, values in recipe.tune.items()}
    steps = {"steps": [*map(last_part, recipe.steps.values())]} if recipe.steps else {}
    others = steps | family.entry.options
    return params | {key + "_" * (key in params): value for key, value in others.items()}


def _exact(family: Family, recipe: Recipe) -> str | None:
    options = ({"steps": recipe.steps} if recipe.steps else {}) | family.entry.options
    parts = [dict(sorted(each.items())) for each in (recipe.params, recipe.tune, options)]
    return as_literal(parts if options else parts[:2])


def recipe_of(classifier: Classifier, registry: Registry) -> Recipe:
    """The recipe that a stored classifier names."""
    parts: list[dict[str, Any]] = [*ast.literal_eval(classifier.exact or "[{}, {}]"), {}]
    params, tune, options = parts[:3]
    nested = (each["use"] for each in descriptions_in([params, tune]))
    uses = [classifier.use, *options.get("steps", {}).values(), *nested]
    if classifier.exact is None or any(use.startswith("__main__.") or "<" in use for use in uses):
        raise InputError(
            f"'{classifier.name}' was given as Python objects, which a run folder does not keep. "
            "Call refit on the run that irisbench.run returns."
        )
    classes = {use: find_part(use, registry) for use in uses}
    return Recipe(classifier.use, classes, params, tune, **options)


def _accepted(family: Family, recipe: Recipe, errors: SuiteErrors) -> dict[str, Any]:
    """Let a class check its parameters, and return the numbers as it keeps them: 1.0 for 1.

    Classes that do not offer this are made only in workers, where a crash or a hang costs one fit.
    """
    kept, search = {}, recipe.searched
    checks_itself = getattr(recipe.cls, "validates_parameters", False)
    has_sklearn_range = search.has_ranges and recipe.is_plain_sklearn
    for chosen in search.samples() if checks_itself or has_sklearn_range else ():
        try:
            made = recipe.make(0, chosen)
            if has_sklearn_range:
                made._validate_params()
            kept = {name: getattr(made, name, None) for name in recipe.params}
        except Exception as error:
            errors.add(_culprit(family.entry, recipe.params | chosen, str(error)).place, str(error))
    return {k: v for k, v in kept.items() if isinstance(v, float) and v == recipe.params[k]}


def _culprit(entry: ClassifierEntry, params: dict[str, Any], message: str) -> Node:
    """The value of the first parameter that the message names."""
    given = entry.params | entry.grid | entry.tune
    for name in re.findall(r"\w+", message):
        if name in given:
            return next((n for n in given[name].entries if n.value == params[name]), given[name])
    return entry.node
