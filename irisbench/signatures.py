"""The parameters that other people's classes and functions take."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from typing import Any

REQUIRED = inspect.Parameter.empty
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def signature(function: Callable[..., Any]) -> inspect.Signature:
    """Its annotations are not evaluated: they may name what only a type checker imports."""
    return inspect.signature(function, annotation_format=Format.STRING)


def parameters(cls: type) -> dict[str, Any]:
    """Each parameter's default, or REQUIRED. `**kwargs` is followed into the base classes."""
    found: dict[str, Any] = {}
    constructors = [base for base in cls.__mro__[:-1] if "__init__" in vars(base)]
    for base in constructors:
        _, *declared = signature(vars(base)["__init__"]).parameters.values()
        for each in declared:
            if each.kind not in _VARIADIC:
                # A subclass may supply what its base requires.
                optional = base is not constructors[0] and each.default is REQUIRED
                found.setdefault(each.name, None if optional else each.default)
        if not takes_any_parameter(base):
            break
    return found


def get_annotation(cls: Any, name: str) -> str:
    """The source text of the annotation of the constructor's parameter `name`, or ""."""
    parameter = signature(cls.__init__).parameters.get(name)
    return "" if not parameter or parameter.annotation is REQUIRED else str(parameter.annotation)


def takes_any_parameter(cls: Any) -> bool:
    declared = signature(cls.__init__).parameters.values()
    return cls.__init__ is not object.__init__ and any(p.kind is p.VAR_KEYWORD for p in declared)
