"""The entries of `classifiers`, and of their `steps`."""

from dataclasses import dataclass, field, replace
from math import isfinite
from typing import Any

from irisbench.suite.axes import AXES, given_levels
from irisbench.suite.forms import ClassifierForm, SearchForm, StepForm, read_form
from irisbench.suite.tree import Node, SuiteErrors
from irisbench.text import unknown

RANGES = ("log", "uniform", "int")


@dataclass(frozen=True)
class ClassifierEntry:
    """A classifier or a step, before its class is looked up."""

    node: Node
    use: Node
    name: str | None = None
    params: dict[str, Node] = field(default_factory=dict)
    grid: dict[str, Node] = field(default_factory=dict)
    tune: dict[str, Node] = field(default_factory=dict)
    tunes_default: bool = False  # over the space that its class declares
    steps: tuple[ClassifierEntry, ...] = ()
    levels: dict[str, list[str]] = field(default_factory=dict)  # in place of the suite's
    options: dict[str, Any] = field(default_factory=dict)  # `search`, `input` and `validation`


def read_classifier(node: Node, errors: SuiteErrors) -> ClassifierEntry:
    entry, form = _read(ClassifierForm, node, errors)
    if not isinstance(form, ClassifierForm):
        return entry
    options: dict[str, Any] = form.model_dump(include={"input", "validation"}, exclude_none=True)
    if form.search:
        search = read_form(SearchForm, node.keys["search"], errors)
        options["search"] = search.model_dump(exclude_defaults=True)
    steps = [_read(StepForm, each, errors)[0] for each in _entries(node.keys.get("steps"))]
    options = {key: value for key, value in options.items() if value}
    return replace(entry, steps=tuple(steps), levels=given_levels(node), options=options)


def _entries(node: Node | None) -> list[Node]:
    return [] if node is None or node.is_empty else node.entries


def _read(
    kind: type[StepForm], node: Node, errors: SuiteErrors
) -> tuple[ClassifierEntry, StepForm | None]:
    if not isinstance(node.value, dict):
        return ClassifierEntry(node, node), None
    if len(node.keys) == 1 and not node.keys.keys() & kind.model_fields:
        (name,) = node.keys
        raise node.error(f"write this classifier as {{use: {name}, params: {{...}}}}.")
    form = read_form(kind, node, errors, AXES if kind is ClassifierForm else ())
    if form.tune not in (None, "default") and not isinstance(form.tune, dict):
        raise node.keys["tune"].error("'tune' is `default`, or a mapping such as {k: [1, 3]}.")
    parts = {key: node.keys[key].keys for key in ("params", "grid", "tune") if getattr(form, key)}
    seen: dict[str, str] = {}
    for key, part in parts.items():
        for name, values in part.items():
            if seen.setdefault(name, key) != key:
                raise values.error(f"'{name}' is in both '{seen[name]}' and '{key}'. Keep one.")
            if key != "params" and not values.entries:
                raise values.error(f"'{name}' needs at least one value to try.")
            if key == "grid" and values.keys.keys() & RANGES:
                raise values.error("a range needs 'tune'. For a 'grid', list the values.")
    given = [parts.get(key, {}) for key in ("params", "grid", "tune")]
    entry = ClassifierEntry(node, node.keys["use"], form.name, given[0], given[1], given[2])
    return replace(entry, tunes_default=form.tune == "default"), form


def read_range(node: Node) -> dict[str, list[float]] | None:
    """A value of `tune` as {kind: [low, high]}, or None where it lists its values."""
    if not isinstance(node.value, dict) or "use" in node.keys:
        return None
    if len(node.keys) != 1:
        raise node.error(
            "a range is {log: [a, b]}, {uniform: [a, b]} or {int: [a, b]}. "
            "To try a mapping as a value, put it in a list."
        )
    [(kind, given)] = node.keys.items()
    if kind not in RANGES:
        raise node.error(unknown("range", kind, RANGES) + " Or give a list of values.")
    ends = [each.value for each in given.entries]
    numbers = (int,) if kind == "int" else (int, float)
    if len(ends) != 2 or not all(type(end) in numbers and isfinite(end) for end in ends):
        whole = "whole " * (kind == "int")
        raise given.error(f"a range is two {whole}numbers, as in {{{kind}: [1, 100]}}.")
    if ends[0] >= ends[1]:
        raise given.error(f"a range goes from low to high, not from {ends[0]} to {ends[1]}.")
    if kind == "log" and ends[0] <= 0:
        raise given.error("a `log` range must start above 0. Raise it, or use `uniform`.")
    return {kind: ends}
