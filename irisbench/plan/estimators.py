"""Estimators as plain values, {"use": ..., "params": ...}, and back.

Nothing that an object has learned survives being described, and a description can be stored and
cached.
"""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import cache
from inspect import isclass, isroutine
from typing import Any

lazy from sklearn import clone

from irisbench.plan import libraries
from irisbench.signatures import parameters, takes_any_parameter
lazy from irisbench.plan.adapter import Adapter

Classes = dict[str, Any]  # by name or import path. A function may be among them.
_PLAIN = str | int | float | None


def is_description(value: Any) -> bool:
    return isinstance(value, dict) and "use" in value


def import_path(thing: Any) -> str:
    return f"{thing.__module__}.{thing.__qualname__}"


def described(value: Any, classes: Classes) -> Any:
    """The value with its scikit-learn objects described. Their classes are added to `classes`."""
    if isclass(value) or isroutine(value):
        is_named = hasattr(value, "__module__") and "<" not in value.__qualname__
        is_method = isroutine(value) and hasattr(value, "__func__")
        if not is_named or is_method or classes.setdefault(import_path(value), value) is not value:
            return value
        return {"use": import_path(value), "built": False}
    if not hasattr(value, "get_params"):
        return mapped(value, lambda each: described(each, classes))
    cls, path = type(value), import_path(type(value))
    # A frozen estimator is meant to stay fitted, and only a clone keeps a request for metadata.
    is_special = cls.__name__ == "FrozenEstimator" or "_metadata_request" in vars(value)
    if is_special or classes.setdefault(path, cls) is not cls:
        return clone(value)
    params = {name: described(each, classes) for name, each in given_parameters(value).items()}
    output = getattr(value, "_sklearn_output_config", None)
    return {"use": path, "params": params, "seeded": False} | ({"output": output} if output else {})


def given_parameters(estimator: Any) -> dict[str, Any]:
    """Those that are not its class's defaults."""
    cls = type(estimator)
    defaults, given = parameters(cls), estimator.get_params(deep=False)
    if not given and takes_any_parameter(cls):  # scikit-learn does not look through **kwargs
        defaults = vars(cls())
        given = {name: each for name, each in vars(estimator).items() if name in parameters(cls)}
    return {
        k: v
        for k, v in given.items()
        if hasattr(v, "get_params") or repr(v) != repr(defaults.get(k))
    }


def descriptions_in(value: Any) -> Iterator[dict[str, Any]]:
    """At any depth."""
    if is_description(value):
        yield value
    if isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from descriptions_in(each)


@dataclass(frozen=True)
class Builder:
    """Makes the estimators of one fit."""

    classes: Classes
    seed: int

    def build(
        self, cls: Any, params: dict[str, Any], seeded: bool = True, adapt: bool = False
    ) -> Any:
        own = {name: self._value(cls, value) for name, value in params.items()}
        own = libraries.convert_parameters(cls, own)
        if seeded and is_unseeded(cls, own):
            own["random_state"] = self.seed
        if adapt:
            return Adapter(cls, **own)
        # The parameters of its parts, such as a pipeline's `svc__C`.
        parts = {k: own.pop(k) for k in params if "__" in k and k not in _parameters(cls)}
        return cls(**own).set_params(**parts) if parts else cls(**own)

    def _value(self, owner: type, value: Any) -> Any:
        if isinstance(value, _PLAIN):
            return value
        if type(value) not in (dict, list, tuple):
            return deepcopy(value)
        if not is_description(value):
            return mapped(value, lambda each: self._value(owner, each))
        cls = self.classes[value["use"]]
        if not isclass(cls) or not value.get("built", True):
            return cls
        adapt = (
            hasattr(owner, "get_params")
            and hasattr(cls, "predict")
            and not hasattr(cls, "get_params")
        )
        params = libraries.defaults(cls, False) | value.get("params", {})
        made = self.build(cls, params, value.get("seeded", True), adapt)
        return made.set_output(**value["output"]) if "output" in value else made


_parameters = cache(parameters)


def is_unseeded(cls: type, params: dict[str, Any]) -> bool:
    """Whether `cls` accepts a `random_state` beside `params`, and they set no seed."""
    defaults = _parameters(cls)
    if "random_state" not in defaults or defaults["random_state"] == "deprecated":
        return False
    if hasattr(cls, "split") and not (defaults | params).get("shuffle", True):
        return False  # a splitter that does not shuffle refuses a seed
    return all(params.get(name) is None for name in libraries.seed_names(cls))


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    if type(value) is dict:
        return {key: change(each) for key, each in value.items()}
    return type(value)(map(change, value)) if type(value) in (list, tuple) else value
