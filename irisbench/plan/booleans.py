"""Reads `yes`, `no`, `on` and `off` as booleans, for the parameters that take one."""

import re
from typing import Any

from irisbench.plan.class_parameters import LABEL_PARAMETERS
from irisbench.plan.libraries import library_of
from irisbench.signatures import get_annotation, parameters
from irisbench.suite.tree import Node

_BOOLEAN_WORDS = {"yes": True, "on": True, "no": False, "off": False}


def read_scalar(node: Node, cls: type, name: str) -> Any:
    """The value of `node` for the parameter `name` of `cls`. The text "no" would be true."""
    value = node.plain()
    if not isinstance(value, str) or value.lower() not in _BOOLEAN_WORDS:
        return value
    takes_boolean = _takes_boolean(cls, name)
    if takes_boolean or (takes_boolean is None and node.is_unquoted):
        return _BOOLEAN_WORDS[value.lower()]
    return value


def _takes_boolean(cls: type, name: str) -> bool | None:
    """By the parameter's default, constraints or annotation; None if they do not say."""
    default = parameters(cls).get(name)
    if isinstance(default, bool):
        return True
    if name.rpartition("__")[2] in LABEL_PARAMETERS:
        return False
    # scikit-learn states its parameters' types nowhere but in this private attribute.
    if constraints := getattr(cls, "_parameter_constraints", {}).get(name):
        return any(kind in ("boolean", "verbose", bool) for kind in constraints)
    if types := re.findall(r"\b(bool|str|Literal)\b", get_annotation(cls, name)):
        return "bool" in types
    if library_of(cls) in (
        "xgboost",
        "lightgbm",
    ):  # none of their text parameters takes these words
        return True
    return False if isinstance(default, str) else None
