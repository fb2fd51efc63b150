"""Finished fits whose predictions a test writes by hand."""

import json
from dataclasses import replace

import numpy as np
from irisbench_plugins import metrics

from irisbench.analysis.analyse import analyse
from irisbench.analysis.board import Options
from irisbench.data.dataset import Dataset, Feature
from irisbench.engine.fits import Fits, fit_table
from irisbench.plan.candidate import Candidate, Classifier, Subset
from irisbench.plan.problem import Problem, Resample


def table(rows=100, classes=2, **changes):
    y = np.arange(rows) % classes
    X = np.random.default_rng(rows).normal(size=(rows, 3)) + np.outer(y, [0, 2, 1])
    features, labels = tuple(map(Feature, "abc")), tuple("pqrst"[:classes])
    return replace(Dataset("toy", "y", features, X, y, labels, np.arange(rows)), **changes)


def cell(classifier="model", columns=(0, 1, 2), scaling="none", **params):
    subset = Subset("+".join("abc"[column] for column in columns), columns)
    return Candidate(
        subset,
        Classifier(classifier, classifier, json.dumps(params)),
        (("scaling", scaling), ("threshold", "default")),
    )


def holdouts(rows=100, repeats=30):
    rng = np.random.default_rng(0)
    return [rng.permutation(rows)[: rows * 3 // 10] for _ in range(repeats)]


def fitted(wrong, tests=None, scoring="mean", data=None, failed=(), **columns):
    """`wrong` gives the rows that each cell takes for the next class, whenever it is tested."""
    data = data or table()
    rows, n_classes = np.arange(len(data.y)), len(data.labels)
    resamples = tuple(
        Resample(repeat, 0, 0, len(rows) - len(test), test, rows[:0], None)
        for repeat, test in enumerate(map(np.array, tests or holdouts(len(rows))))
    )
    split = f"{resamples[0].n_train} rows"
    problem = Problem(data, "all", split, scoring, data.labels, rows, data.y, resamples, (*wrong,))
    predicted = [
        (data.y[each.test] + np.isin(each.test, list(missed))) % n_classes
        for missed in wrong.values()
        for each in resamples
    ]
    status = ["error" if fit in failed else "ok" for fit in range(len(predicted))]
    predicted = [each[: 0 if fit in failed else None] for fit, each in enumerate(predicted)]
    codes, lengths = np.concatenate(predicted), np.array(list(map(len, predicted)))
    probabilities = np.eye(n_classes)[codes] * 0.8 + 0.2 / n_classes
    columns = {
        "predicted": (codes, lengths),
        "scores": (probabilities[:, 1], lengths),
        "probabilities": (probabilities.ravel(), lengths * n_classes),
    } | columns
    return Fits(problem, fit_table(len(status), status=status, **columns))


def analysed(*fits, by="accuracy", margin=0.02, **plugins):
    built_in = {name: getattr(metrics, name) for name in by.split()}
    return analyse(fits, plugins | built_in, Options(margin=margin))


SPLITS = {
    "holdouts": {},
    "one holdout": {"tests": [range(40)]},
    "leave-one-out": {"tests": [[row] for row in range(100)], "scoring": "pooled"},
}
