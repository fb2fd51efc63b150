"""Names for array types, and the coding of values by first appearance."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]


def in_order_of_appearance(codes: Ints) -> Ints:
    """The distinct values of non-negative `codes`, in the order in which they first occur."""
    first = np.full(codes.max(initial=-1) + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return np.argsort(first)[: np.count_nonzero(first < len(codes))]


def recode(codes: Ints, chosen: Ints) -> Ints:
    """Each code's position in `chosen`, or -1 where it is not among them."""
    position = np.full(max(codes.max(initial=0), chosen.max(initial=0)) + 1, -1)
    position[chosen] = np.arange(len(chosen))
    return position[codes]


def as_matrix(X: Any) -> Floats:
    """What a transformer gave, as a plain classifier is promised its rows."""
    return np.array(X.toarray() if hasattr(X, "toarray") else X, float, order="C")
