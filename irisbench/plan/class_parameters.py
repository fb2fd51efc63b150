"""Parameters that name classes, from the user's labels to the codes that classifiers see."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import partial
from typing import Any, NamedTuple

from irisbench.errors import InputError
from irisbench.plan.estimators import Classes, is_description, mapped
from irisbench.plan.spaces import Point
from irisbench.text import listed, unknown

_BY_CLASS = ("class_weight", "class_weights", "sampling_strategy")  # a mapping from a class
_SHARES = ("priors", "class_prior")  # a list, in the order of the sorted labels
_LISTS = (*_SHARES, "class_weights")
LABEL_PARAMETERS = ("constant", "pos_label", "outlier_label")
SEARCH_SPACES = ("param_grid", "param_distributions")  # of scikit-learn's searches
_TWO_CLASS_WRAPPERS = {"OneVsRestClassifier", "OneVsOneClassifier", "OutputCodeClassifier"}
# Their parts know a class by its position among the sorted labels.
_RECODING_WRAPPERS = {"VotingClassifier", "StackingClassifier", "BaggingClassifier"}


class Coding(NamedTuple):
    """The classes of one fit."""

    trained: Sequence[str]  # by the code that the classifier sees
    problem: Sequence[str]
    dataset: Sequence[str]


Change = Callable[[str, Any, bool], Any]  # a name, its value, and whether numbers are positions


def changed(
    cls: Any, params: Point, classes: Classes, change: Change, by_position: bool = False
) -> Point:
    """The parameters, with `change` made to each that names classes, at any depth."""
    bases = {base.__name__ for base in getattr(cls, "__mro__", ())}
    if bases & _TWO_CLASS_WRAPPERS:  # their parts see 0 and 1, whatever the labels
        return params
    inside = by_position or bool(bases & _RECODING_WRAPPERS)

    def visit(name: str, value: Any) -> Any:
        if _names_classes(cls, name, value):
            return change(name, value, inside)
        if "pos_label" in getattr(value, "_kwargs", ()):  # a scorer
            value = deepcopy(value)
            value._kwargs["pos_label"] = change("pos_label", value._kwargs["pos_label"], inside)
        if is_description(value) and "params" in value:
            own = changed(classes[value["use"]], value["params"], classes, change, inside)
            return value | {"params": own}
        if name in SEARCH_SPACES and isinstance(value, dict):
            return {key: mapped(tried, partial(visit, key)) for key, tried in value.items()}
        return mapped(value, partial(visit, name if name in SEARCH_SPACES else ""))

    return {name: visit(name, value) for name, value in params.items()}


def _names_classes(cls: type, name: str, value: Any) -> bool:
    name = name.rpartition("__")[2]
    if isinstance(value, dict):
        return name in _BY_CLASS and not is_description(value)
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1:
        return name in _LISTS
    # These words may mean something else to a class that does not follow scikit-learn.
    is_meant = name == "pos_label" or hasattr(cls, "get_params")
    return name in LABEL_PARAMETERS and is_meant and value not in (None, "most_frequent")


def coded(coding: Coding, name: str, value: Any, by_position: bool) -> Any:
    """The `Change` for one fit."""

    def label_of(given: Any) -> str:
        is_position = by_position and type(given) is int and 0 <= given < len(coding.problem)
        return _sorted(coding.problem)[given] if is_position else _label(name, given, coding)

    if isinstance(value, dict):
        weights = {label_of(key): each for key, each in value.items()}
        return {code: weights[each] for code, each in enumerate(coding.trained) if each in weights}
    if name.rpartition("__")[2] in _LISTS:
        return _in_code_order(name, list(value), coding)
    if (label := label_of(value)) not in coding.trained:
        raise InputError(f"'{name}' is '{label}', which is not among {listed(coding.trained)}.")
    return coding.trained.index(label)


def _label(name: str, given: Any, coding: Coding) -> str:
    # Where classes are pooled into the rest, one of them cannot be named on its own.
    known = coding.dataset if set(coding.problem) <= set(coding.dataset) else coding.problem
    for same in (str, lambda each: str(each).casefold(), _number):
        found = [label for label in known if same(label) == same(given) is not None]
        if len(found) == 1:
            return found[0]
    if str(given) in coding.dataset:
        raise InputError(f"'{name}' names '{given}', which is pooled into '{known[0]}' here.")
    raise InputError(f"'{name}' names an {unknown('class', str(given), known)}")


def _in_code_order(name: str, values: list[Any], coding: Coding) -> list[Any]:
    labels = coding.dataset if len(values) == len(coding.dataset) else coding.problem
    in_order = _sorted(labels)
    if len(values) != len(labels) or not set(coding.problem) <= set(coding.dataset):
        raise InputError(
            f"'{name}' must list a value for each of the data's classes, in the order "
            f"{listed(_sorted(coding.dataset))}. One class against the rest has no such order."
        )
    kept = [values[in_order.index(label)] for label in coding.trained]
    if len(kept) < len(values) and name.rpartition("__")[2] in _SHARES:
        return [each / sum(kept) for each in kept]
    return kept


def _sorted(labels: Sequence[str]) -> list[str]:
    """As scikit-learn sorts the column that pandas would read."""
    are_numbers = None not in map(_number, labels)
    return sorted(labels, key=lambda each: _number(each) or 0) if are_numbers else sorted(labels)


def _number(label: Any) -> float | None:
    try:
        return float({"true": 1, "false": 0}.get(str(label).casefold(), label))
    except TypeError, ValueError:
        return None
