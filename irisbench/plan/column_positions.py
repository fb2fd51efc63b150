"""Finds estimators that expect the dataset's own columns, but would be given one-hot columns."""

from collections.abc import Iterator, Sequence
from math import inf
from typing import Any

from irisbench.data.dataset import Feature
from irisbench.errors import InputError
from irisbench.plan.estimators import descriptions_in
from irisbench.plan.recipe import Recipe

_CATEGORY_ENCODERS = {"TargetEncoder", "OrdinalEncoder", "OneHotEncoder", "SMOTEN"}
# Parameters that list column positions, and parameters that list one value for each column.
_POSITION_LISTS = {
    *("categorical_features", "categorical_feature", "cat_features", "ignored_features"),
    *("interaction_constraints", "interaction_cst"),
}
_VALUE_LISTS = {"monotone_constraints", "monotonic_cst", "feature_types", "feature_weights"}


def check_column_positions(name: str, recipe: Recipe, features: Sequence[Feature]) -> None:
    """Raise InputError if encoding `features` changes what the classifier `name` selects."""
    if recipe.input or recipe.input_form == "raw":
        return
    for index, feature in enumerate(features):
        if feature.categories is None:
            continue
        for usage, max_position in _list_usages(recipe):
            if max_position >= index:
                raise InputError(
                    f"in {name}, {usage}, but '{feature.name}' would already be one-hot encoded. "
                    "Add `input: raw` for the dataset's own columns, or `input: prepared` if the "
                    "encoded columns are intended."
                )
        return


def _list_usages(recipe: Recipe) -> Iterator[tuple[str, float]]:
    """Each use of the original columns, with the highest position that it refers to."""
    for point in recipe.points:
        for params in (point, *(nested.get("params", {}) for nested in descriptions_in(point))):
            for path, value in params.items():
                if selection := _get_selection(path.rpartition("__")[2], value):
                    yield f"'{path}' selects columns by position", _get_max_position(selection)
    for cls in recipe.classes.values():
        bases = getattr(cls, "__mro__", ())
        is_encoder = any(base.__name__ in _CATEGORY_ENCODERS for base in bases)
        if is_encoder or cls.__module__.startswith("category_encoders."):
            yield f"{cls.__name__} expects categorical columns", inf


def _get_selection(parameter: str, value: Any) -> list[Any]:
    if not isinstance(value, list | tuple):
        return []
    if parameter == "transformers":  # of a ColumnTransformer: (name, transformer, columns)
        return [part[-1] for part in value if isinstance(part, list | tuple)]
    if parameter in _VALUE_LISTS:
        return [len(value) - 1]
    return list(value) if parameter in _POSITION_LISTS else []


def _get_max_position(selection: Any) -> float:
    match selection:
        case bool():  # part of a mask over all the columns
            return inf
        case int():
            return selection if selection >= 0 else inf
        case slice(stop=int(stop)) if stop > 0:
            return stop - 1
        case slice():
            return inf
        case list() | tuple() | set():
            return max(map(_get_max_position, selection), default=-1)
    return -1
