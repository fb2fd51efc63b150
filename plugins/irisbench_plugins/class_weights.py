"""The parameter `class_weight`, as scikit-learn means it."""

from collections.abc import Mapping
from math import inf
from numbers import Real
from typing import Any

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench_plugins.inputs import refusal

ClassWeight = str | Mapping[Any, float] | None


def checked(value: ClassWeight, *names: str) -> ClassWeight:
    """A mapping's keys are not judged yet: before a run they are still the user's labels."""
    if value is None or (isinstance(value, str) and value in names):
        return value
    if isinstance(value, Mapping) and all(map(_is_weight, value.values())):
        return value
    allowed = f"null, {', '.join(names)}, or a mapping from classes to numbers of 0 or more"
    raise refusal("class_weight", allowed, value)


def _is_weight(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < inf


def by_class(value: ClassWeight, y: Ints, classes: int) -> Floats:
    """The weight of one row of each class."""
    if value is None:
        return np.ones(classes)
    if isinstance(value, str):
        return len(y) / (classes * np.bincount(y))
    if not all(isinstance(code, (int, np.integer)) for code in value):
        raise refusal("class_weight", "keyed by the class codes 0, 1, 2 and so on", value)
    weights = np.array([value.get(code, 1.0) for code in range(classes)], np.float64)
    if not weights.any():
        raise refusal("class_weight", "above 0 for some class", value)
    return weights
