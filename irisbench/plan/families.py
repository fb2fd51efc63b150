"""An entry of `classifiers`, checked against its classes. Its grid is counted, not yet listed."""

from collections import Counter
from dataclasses import dataclass, field
from difflib import get_close_matches
from importlib.util import find_spec
from math import prod
from typing import Any

from irisbench.plan import libraries
from irisbench.plan.booleans import read_scalar
from irisbench.plan.class_parameters import SEARCH_SPACES
from irisbench.plan.estimators import Classes, described, given_parameters, import_path
from irisbench.plan.lookup import find_class, find_part, find_step
from irisbench.plan.params import as_json
from irisbench.plan.recipe import Recipe
from irisbench.registry import Registry
from irisbench.signatures import REQUIRED, parameters, takes_any_parameter
from irisbench.suite.classifiers import ClassifierEntry, read_classifier, read_range
from irisbench.suite.tree import Node, SuiteErrors, from_python
from irisbench.text import unknown


@dataclass
class Family:
    """The classifiers of one entry, which differ in their point of its `grid`."""

    entry: ClassifierEntry
    levels: dict[str, list[str]]  # of each of `AXES`
    own_axes: tuple[str, ...] = ()
    use: str = ""
    classes: Classes = field(default_factory=dict)
    steps: dict[str, str] = field(default_factory=dict)
    params: dict[str, Any] = field(default_factory=dict)
    grid: dict[str, list[Any]] = field(default_factory=dict)
    tune: dict[str, Any] = field(default_factory=dict)

    @property
    def count(self) -> int:
        return prod(map(len, [*self.grid.values(), *self.levels.values()]))

    @property
    def name(self) -> str:
        return self.entry.name or last_part(self.use)

    def recipe(self, point: dict[str, Any]) -> Recipe:
        params, options = self.params | point, self.entry.options
        return Recipe(self.use, self.classes, params, self.tune, self.steps, **options)


def last_part(use: str) -> str:
    return use.replace(":", ".").rpartition(".")[2]


def check_entry(
    entry: ClassifierEntry, levels: dict[str, list[str]], registry: Registry, errors: SuiteErrors
) -> Family | None:
    """The entry's family, or None where it has a mistake. `levels` are the suite's."""
    before, family = len(errors.messages), Family(entry, levels | entry.levels)
    reader = _Reader(family, registry, errors)
    with errors.collecting():
        reader.read()
        if len(errors.messages) == before:
            _check_options(family)
    return family if len(errors.messages) == before else None


@dataclass
class _Reader:
    family: Family
    registry: Registry
    errors: SuiteErrors

    def read(self) -> None:
        family = self.family
        family.use, preset = self._look_up(family.entry, find_class)
        found = [self._look_up(step, find_step) for step in family.entry.steps]
        names = [
            s.name or last_part(use).lower()
            for s, (use, _) in zip(family.entry.steps, found, strict=True)
        ]
        for at, (step, (use, own)) in enumerate(zip(family.entry.steps, found, strict=True)):
            name = names[at] + f"-{at + 1}" * (Counter(names)[names[at]] > 1)
            family.steps[name] = use
            self._add(step, use, own, f"{name}__")
        self._add(family.entry, family.use, preset, "")

    def _look_up(self, entry: ClassifierEntry, find: Any) -> tuple[str, dict[str, Any]]:
        """Its name or import path, and the parameters that it has if it is an object."""
        given, preset = entry.use.text or entry.use.plain(), {}
        classes = self.family.classes
        if not isinstance(given, type) and hasattr(given, "get_params"):
            given, preset = type(given), described(given_parameters(given), classes)
        with entry.use.blamed():
            found = find(given, self.registry)
        use = entry.use.text or import_path(found)
        classes[use] = found
        return use, preset

    def _add(self, entry: ClassifierEntry, use: str, preset: dict[str, Any], prefix: str) -> None:
        family, cls = self.family, self.family.classes[use]
        tune = self._declared_space(entry, cls) if entry.tunes_default else entry.tune
        self._check_names(entry, cls, entry.params | entry.grid | tune, preset)

        def tried(name: str, node: Node) -> list[Any]:
            values = [self._value(each, cls, name) for each in node.entries]
            return list({as_json(each): each for each in values}.values())

        params = {name: self._value(node, cls, name) for name, node in entry.params.items()}
        family.params |= {prefix + k: v for k, v in (preset | params).items() if k not in tune}
        family.grid |= {prefix + name: tried(name, node) for name, node in entry.grid.items()}
        family.tune |= {prefix + k: read_range(node) or tried(k, node) for k, node in tune.items()}

    def _declared_space(self, entry: ClassifierEntry, cls: type) -> dict[str, Node]:
        space = from_python(getattr(cls, "search_space", None), f"{cls.__name__}.search_space").keys
        if not space:
            raise entry.node.keys["tune"].error(
                f"{cls.__name__} declares no `search_space`. Say what to try, as in "
                "tune: {C: {log: [0.01, 100]}}."
            )
        return {name: node for name, node in space.items() if name not in entry.params | entry.grid}

    def _value(self, node: Node, cls: type | None = None, name: str = "") -> Any:
        """With each `{use: ...}` checked, and each object described.

        `cls` and `name` give the parameter, if `node` is its whole value and not a part of it.
        """
        if "use" in node.keys:
            return self._nested(node)
        if name in SEARCH_SPACES and isinstance(node.value, list | dict):
            return self._read_search_space(node)
        if node.keys:
            return {each.key: self._value(each) for each in node.keys.values()}
        if isinstance(node.value, list):
            values = [self._value(each) for each in node.value]
            default = cls and parameters(cls).get(name)
            # scikit-learn wants its named parts as tuples.
            is_named = (
                len(values) > 1 and isinstance(values[0], str) and "use" in node.value[1].keys
            )
            return (
                tuple(values) if node.is_tuple or isinstance(default, tuple) or is_named else values
            )
        return described(read_scalar(node, cls, name) if cls else node.plain(), self.family.classes)

    def _read_search_space(self, node: Node) -> Any:
        """A scikit-learn search's space, or list of them. The owners of its keys are unknown."""
        if isinstance(node.value, list):
            return [self._read_search_space(space) for space in node.value]
        return {
            name: [self._value(value, object, name) for value in values.value]
            if isinstance(values.value, list)
            else self._value(values)
            for name, values in node.keys.items()
        }

    def _nested(self, node: Node) -> dict[str, Any]:
        for key in node.keys.keys() - {"use", "params"}:
            raise node.keys[key].error(
                f"an estimator inside another takes only 'use' and 'params', not '{key}'. Vary its "
                "parameters in the outer one, as in tune: {estimator__C: [1, 10]}."
            )
        entry = read_classifier(node, self.errors)
        use, preset = self._look_up(entry, find_part)
        if not isinstance(cls := self.family.classes[use], type):
            return {"use": use}
        self._check_names(entry, cls, entry.params, preset)
        params = {name: self._value(each, cls, name) for name, each in entry.params.items()}
        return {"use": use} | ({"params": preset | params} if preset or params else {})

    def _has_part(self, cls: type, name: str, node: Node, given: dict[str, Any]) -> bool:
        """Whether `owner__parameter` may have an owner. A step's parameter is checked too."""
        owner, _, own = name.partition("__")
        if owner in self.family.steps:
            step = self.family.classes[self.family.steps[owner]]
            if own.partition("__")[0] not in parameters(step) and not takes_any_parameter(step):
                self.errors.add(node.key_place, unknown("parameter", own, parameters(step)))
            return True
        names_parts = given.keys() & {"steps", "estimators", "transformers", "transformer_list"}
        is_closed = cls.__module__.startswith(("sklearn.", "irisbench_plugins."))
        return hasattr(cls, "set_params") and bool(
            owner in parameters(cls) or names_parts or not is_closed
        )

    def _check_names(
        self, entry: ClassifierEntry, cls: type, given: dict[str, Node], preset: dict[str, Any]
    ) -> None:
        defaults, others = parameters(cls), libraries.other_parameters(cls)
        for name, node in given.items():
            if name in defaults or name in (others or ()):
                continue
            if "__" in name and self._has_part(cls, name, node, given | preset):
                continue
            # **kwargs would swallow a typing mistake, so a near miss is one there too.
            is_open = takes_any_parameter(cls) and others is None
            if not is_open or get_close_matches(name, defaults, cutoff=0.85):
                self.errors.add(node.key_place, unknown("parameter", name, defaults))
        for name in sorted(defaults.keys() - {*given, *preset, "random_state"}):
            if defaults[name] is REQUIRED:
                needs = f"{cls.__name__} needs '{name}'. Give it in 'params'."
                self.errors.add(entry.node.place, needs)


def _check_options(family: Family) -> None:
    recipe, keys = family.recipe({}), family.entry.node.keys
    search = recipe.searched
    if search.method == "grid" and (search.has_ranges or search.trials):
        raise keys["search"].error(
            "`grid` tries every combination of lists. With a range or 'trials', use `random`."
        )
    if search.method == "tpe" and not find_spec("optuna"):
        raise keys["search"].error(
            '`tpe` needs Optuna. In a clone of irisbench, run: pip install ".[optuna]"'
        )
    if (search.method or search.trials) and not family.tune:
        raise keys["search"].error("there is nothing to search. Add 'tune', or remove this.")
    if recipe.validation and not libraries.validation_keywords(recipe.cls):
        raise keys["validation"].error(
            f"the fit of {family.name} takes no validation rows. Remove 'validation'."
        )
    family.own_axes = tuple(family.entry.levels)
    if recipe.input_form == "raw":
        if family.entry.levels.get("scaling", ["none"]) != ["none"]:
            raise keys["scaling"].error(
                f"{family.name} takes raw input, which is never scaled. Remove 'scaling', or add "
                "`input: prepared`."
            )
        family.levels["scaling"] = ["none"]
        family.own_axes = tuple(dict.fromkeys([*family.own_axes, "scaling"]))
