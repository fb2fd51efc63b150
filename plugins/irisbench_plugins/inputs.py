"""Checks of what the classifiers are given. They run for every fit, so they are cheap ones."""

from math import inf
from typing import Any

import numpy as np

from irisbench.arrays import Floats, Ints

_WHOLE = (int, np.integer)
_NUMBER = (float, int, np.floating, np.integer)


def refusal(name: str, allowed: str, given: object) -> ValueError:
    return ValueError(f"{name} must be {allowed}, not {given!r}")


def count(name: str, value: int) -> int:
    if isinstance(value, _WHOLE) and not isinstance(value, bool) and 1 <= value < 2**63:
        return value
    raise refusal(name, "a whole number of 1 or more", value)


def is_whole(value: object) -> bool:
    return isinstance(value, _WHOLE) and not isinstance(value, bool)


def count_or_share(name: str, value: Any, others: str = "") -> Any:
    if is_whole(value):
        return count(name, value)
    if isinstance(value, (float, np.floating)) and 0 < value <= 1:
        return value
    raise refusal(name, f"{others}a whole number of 1 or more, or a share of up to 1.0", value)


def positive(name: str, value: float, allowed: str = "a number above 0") -> float:
    if isinstance(value, _NUMBER) and not isinstance(value, bool) and 0 < value < inf:
        return float(value)
    raise refusal(name, allowed, value)


def share(name: str, value: float) -> float:
    if isinstance(value, _NUMBER) and not isinstance(value, bool) and 0 <= value < 1:
        return value
    raise refusal(name, "a number from 0 up to but not including 1", value)


def flag(name: str, value: bool) -> bool:
    if isinstance(value, (bool, np.bool_)):
        return value
    raise refusal(name, "true or false", value)


def seed(value: int) -> int:
    if isinstance(value, _WHOLE) and 0 <= value < 2**64:
        return value
    raise refusal("random_state", "a whole number of 0 or more", value)


def training_rows(X: Floats, y: Ints) -> tuple[Floats, Ints, int]:
    """The rows as the kernels take them, and the number of classes."""
    X, y = np.ascontiguousarray(X, np.float64), np.asarray(y)
    if X.ndim != 2 or not X.size or y.shape != X.shape[:1]:
        raise ValueError(f"X must have a row for each label, not the shapes {X.shape}, {y.shape}")
    if y.dtype.kind not in "iub" or 0 in (sizes := np.bincount(y).tolist()):
        raise ValueError("y must hold the class codes 0, 1, 2 and so on, with none left out")
    return X, np.ascontiguousarray(y, np.int64), len(sizes)


def finite(X: Floats) -> Floats:
    if not np.isfinite(X).all():
        raise ValueError("X must hold finite numbers, with no gap")
    return X


def query_rows(X: Floats, columns: int) -> Floats:
    """The rows to predict, as the kernels take them."""
    X = np.ascontiguousarray(X, np.float64)
    if X.ndim != 2 or X.shape[1] != columns:
        raise ValueError(f"X must have the {columns} columns of the fit, not the shape {X.shape}")
    return X
