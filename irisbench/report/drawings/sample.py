"""The rows, features and classes that a picture of a dataset has room for."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench.data.dataset import Dataset
from irisbench.report.context import ReportContext
from irisbench.report.palette import CLASS_COLOURS, Key, dataset_keys

MOST_ROWS = 400
_MOST_FEATURES = 4


class Sample(NamedTuple):
    dataset: str
    names: list[str]  # the most telling first
    values: Floats  # features x rows
    y: Ints
    keys: dict[int, Key]  # by class code
    note: str  # what was left out


def some_of(rows: Ints) -> Ints:
    return np.sort(np.random.default_rng(0).choice(rows, min(len(rows), MOST_ROWS), replace=False))


def telling_features(report: ReportContext, dataset: Dataset) -> dict[str, float]:
    """How well each separates the classes, in the dataset's problems that have the most."""
    problems = [view.problem for view in report.every if view.problem.dataset is dataset]
    widest = max(len(problem.labels) for problem in problems)
    classes = {problem.classes for problem in problems if len(problem.labels) == widest}
    telling: dict[str, float] = {}
    for each in report.findings("separation"):
        if each["dataset"] == dataset.name and each["classes"] in classes:
            telling[each["feature"]] = telling.get(each["feature"], 0) + each["explained"]
    return telling


def sample_of(dataset: Dataset, telling: Mapping[str, float]) -> Sample:
    """`telling` says how well each feature separates the classes."""
    largest = np.argsort(-np.bincount(dataset.y), kind="stable")[: len(CLASS_COLOURS)]
    rows = some_of(np.flatnonzero(np.isin(dataset.y, largest)))
    X, features = dataset.X[rows], dataset.features
    varies = np.fmin.reduce(X) < np.fmax.reduce(X)
    columns = [at for at, each in enumerate(features) if each.categories is None and varies[at]]
    columns = sorted(columns, key=lambda at: -telling.get(features[at].name, 0))[:_MOST_FEATURES]
    complete = ~np.isnan(X[:, columns]).any(axis=1)
    columns = columns if complete.sum() > 1 else []
    y = dataset.y[rows[complete]]
    parts = [
        f"the {len(columns)} most telling numeric features" * (len(columns) < len(features)),
        f"the {len(largest)} largest classes" * (len(largest) < len(dataset.labels)),
        f"{len(y):,} of the {len(dataset.y):,} rows" * (len(y) < len(dataset.y)),
    ]
    return Sample(
        dataset.name,
        [features[at].name for at in columns],
        X[complete][:, columns].T,
        y,
        {code: key for code, key in enumerate(dataset_keys(dataset)) if code in y},
        f" Drawn: {', '.join(filter(None, parts))}." if any(parts) else "",
    )
