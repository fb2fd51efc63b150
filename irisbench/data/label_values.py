"""Labels in the type that the user's target column has: `1`, `1.5` and `True` as well as text."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from irisbench.arrays import Ints
from irisbench.data.dataset import Dataset, LabelValue
from irisbench.data.table import Column


def get_typed_labels(target: Column, y: Ints) -> tuple[LabelValue, ...] | None:
    """Return the first value of each class, if `target` has them all in a type that JSON has."""
    first_rows = np.unique(y, return_index=True)[1]
    if len(target.values) <= first_rows.max():
        return None
    values = tuple(target.values.take(first_rows).to_pylist())
    return values if isinstance(values[0], str | int | float) else None


def get_label_values(dataset: Dataset, labels: Sequence[str]) -> Sequence[LabelValue]:
    """Return the typed values of `labels`. If one is not a class, such as "rest", all are text."""
    if not set(labels) <= set(dataset.labels):
        return labels
    is_padded = any(re.match(r"0\d", label) for label in dataset.labels)  # codes, such as 01
    values = dataset.label_values or (dataset.labels if is_padded else parse_labels(dataset.labels))
    return [values[dataset.labels.index(label)] for label in labels]


def parse_labels(labels: Sequence[str]) -> Sequence[LabelValue]:
    """Convert `labels` as `pandas.read_csv` does, unless two of them would become equal."""
    values: Sequence[LabelValue] = labels
    if all(label.casefold() in ("false", "true") for label in labels):
        values = [label.casefold() == "true" for label in labels]
    elif all(re.fullmatch(r"[-+]?[0-9]{1,18}", label) for label in labels):
        values = [int(label) for label in labels]
    elif all(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", label) for label in labels):
        values = [float(label) for label in labels]
    return values if len(set(values)) == len(labels) else labels


def to_label_array(values: Sequence[Any]) -> Any:
    """Return `values` as an array, with text as objects, as pandas holds it."""
    return np.array(values, object if any(isinstance(value, str) for value in values) else None)
