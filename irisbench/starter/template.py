"""The text of a first suite for a dataset."""

from collections.abc import Mapping, Sequence
from math import ceil
from textwrap import wrap
from typing import Any

import numpy as np

from irisbench.data.cells import quote_value
from irisbench.data.dataset import Dataset
from irisbench.errors import InputError
from irisbench.starter.settings import as_yaml
from irisbench.starter.sizing import WEIGHTED, Size
from irisbench.text import listed

_HINTS = {
    "ignore": "[column]        # leave a column out",
    "keep": "[column]          # use a column that was left out",
    "categorical": "[column]   # numbers that are really codes",
    "groups": "column          # rows that belong together, such as one patient's",
}
_SPLITS = """\
# Test on a random 30% of each class. Also: {{folds: 10}}, 70/20/10.
splits: [0.3]
repeats: {repeats}"""
_IN_TIME = """\
# Train on the past and test on the future. Training ends `gap` before each test begins, since rows
# that are closer than that depend on each other. For dates it is in days.
splits: [{split}]"""
_PREDEFINED = """\
# Train on the main rows, and test on the test rows.
splits: [predefined]"""
_TEMPLATE = """\
{found}

datasets:
  - {keys}

# {subsets_remark}
feature_subsets: {subsets}

{splits}
{threshold}
# `irisbench list` shows the others. Add `tune: default` to search one's parameters.{left_out}
classifiers:
  - {classifiers}

# The first metric ranks{metrics_remark}.
metrics: [{metrics}, f1_macro]
"""
_BALANCED = """
# The classes are uneven, so each decision is learned to make them count alike. A classifier that
# weights the classes as it fits needs no such step. To favour the common class, remove both.
threshold: balanced
"""
_WEIGHTED = "{{use: {}, params: {{class_weight: balanced}}, threshold: default}}"


def starter_suite(
    dataset: Dataset, size: Size, keys: Mapping[str, Any], found: Sequence[str]
) -> str:
    """`keys` are the dataset's, and `found` is what to say of it in a comment at the top."""
    lines = [f"{key}: {as_yaml(value)}" for key, value in keys.items()]
    lines += [f"# {key}: {hint}" for key, hint in _HINTS.items() if key not in keys]
    return _TEMPLATE.format(
        found="\n".join(f"# {line}" for text in found for line in wrap(_plain(text), 98)),
        keys="\n    ".join(lines),
        subsets=f"[full, {{best: {list(size.best)}}}]" if size.best else "[full]",
        subsets_remark="Every feature, and the few most telling in each fit. Also: {forward: 5}."
        if size.best
        else "Every feature together. Also: drop_one, {size: 1}, {best: 3}, {forward: 3}.",
        splits=_format_splits(dataset, size),
        threshold=_BALANCED * (size.is_uneven and not dataset.time_dependence),
        left_out=f"\n# Too slow for a table of this size: {listed(size.left_out)}."
        * bool(size.left_out),
        classifiers="\n  - ".join(
            _entry(name, size.is_uneven, dataset) for name in size.classifiers
        ),
        metrics="balanced_accuracy, accuracy" if size.is_uneven else "accuracy, balanced_accuracy",
        metrics_remark=": the classes are uneven, so each counts alike" * size.is_uneven,
    )


def _format_splits(dataset: Dataset, size: Size) -> str:
    if dataset.in_test_file is not None:
        return _PREDEFINED
    if dataset.time_dependence:
        column, gap, _ = dataset.time_dependence
        split = {"folds": str(size.repeats), "order_by": column}
        split["gap"] = np.format_float_positional(gap, trim="-")
        return _IN_TIME.format(split=as_yaml(split))
    return _SPLITS.format(repeats=size.repeats)


def _entry(name: str, is_uneven: bool, dataset: Dataset) -> str:
    if is_uneven and dataset.time_dependence:
        # Early inner folds may hold one class, from which no threshold can be learned.
        return _WEIGHTED.format(name) if name in (*WEIGHTED, "forest") else name
    if is_uneven and name == "forest":  # one fit serves both
        return "{use: forest, threshold: [balanced, default]}"
    return _WEIGHTED.format(name) if is_uneven and name in WEIGHTED else name


def check_enough_rows(dataset: Dataset) -> None:
    counts = np.bincount(dataset.y)
    training = len(dataset.y) - ceil(len(dataset.y) * 3 / 10)
    if training <= max(len(counts), 3) or np.count_nonzero(counts > 1) < 2:
        sizes = (f"{name} ({count})" for name, count in zip(dataset.labels, counts, strict=True))
        raise InputError(
            f"{dataset.file_name} has too few rows to both train and test: {listed(sizes)}. "
            "Add rows, so that at least two classes have several each."
        )
    if lone := [dataset.labels[code] for code in np.flatnonzero(counts == 1)]:
        row = int(np.argmax(counts[dataset.y] == 1))
        line = "" if dataset.lines is None else f", line {dataset.lines[row]}"
        markers = as_yaml({dataset.target: lone})
        raise InputError(
            f"{dataset.file_name}{line}: only one row has the label "
            f"{listed(map(quote_value, lone))}, so "
            "that class cannot be both trained and tested on. If it is a slip or part of the "
            f"header, correct it. To leave the row out, set `missing: {markers}`.",
            key="target",
            settings={"missing": {dataset.target: lone}},
        )


def _plain(text: str) -> str:
    """YAML refuses some characters even in a comment."""
    return "".join(each if each.isprintable() else " " for each in text)
