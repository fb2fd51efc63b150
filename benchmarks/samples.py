"""Many samples of one population, each resampled and predicted by three quick classifiers.

A sample has two views: each of its rows is two rows of one class, drawn apart. So a classifier is
exactly as good on one view as on the other, and any winner between the two is false.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numba
import numpy as np
import pandas as pd
from irisbench_plugins import splitters

from irisbench import Rows
from irisbench.analysis.design import Design
from irisbench.arrays import Floats, Ints
from irisbench.hooks import Scoring

CLASSIFIERS = "LDA", "1-NN", "tree"


@dataclass(frozen=True)
class Population:
    X: Floats
    y: Ints  # 0 or 1
    positives: float  # their share of a sample, on average


@dataclass(frozen=True)
class Sample:
    design: Design
    scores: Floats  # (classifier, view) x the tests end to end. Above 0.5 predicts class 1


def gaussian() -> Population:
    y = np.arange(20_000) % 2
    return Population(np.random.default_rng(0).normal(size=(len(y), 3)) + y[:, None], y, 0.5)


def real_tables(folder: Path) -> dict[str, Population]:
    letter = pd.read_csv(folder / "letter-recognition.data", header=None)
    wine = pd.read_csv(folder / "winequality-white.csv", sep=";").drop_duplicates()
    scans = pd.read_csv(folder / "mammography.csv", header=None).drop_duplicates()
    round_ones = letter[letter[0].isin([*"OQDG"])]
    tables = {
        "letter, A to M": (letter.iloc[:, 7:15], letter[0] <= "M", 0.5),
        "letter, O and Q": (round_ones.iloc[:, 7:15], round_ones[0].isin([*"OQ"]), 0.5),
        "wine": (wine.iloc[:, [1, 3, 5, 7, 9, 10]], wine["quality"] > 5, 0.66),
        "mammography": (scans.iloc[:, :6], scans[6] == "'1'", 0.2),
    }
    return {
        name: Population(((X - X.mean()) / X.std()).to_numpy(), y.to_numpy(int), share)
        for name, (X, y, share) in tables.items()
    }


def samples(
    population: Population, rows: int, split: dict[str, Any], count: int, seed: int
) -> Iterator[Sample]:
    """`split` has `repeats`, and `test` or `folds`. With neither it is leave-one-out."""
    by_class = [np.flatnonzero(population.y == code) for code in (0, 1)]
    params = {key: value for key, value in split.items() if key != "repeats"}
    kind = "holdout" if "test" in split else "folds" if "folds" in split else "leave_one_out"
    splitter = getattr(splitters, kind)
    for number in range(count):
        rng = np.random.default_rng([seed, rows, number])
        y = (rng.random(rows) < population.positives).astype(int)
        drawn = np.where(y, *(rng.choice(each, (2, rows)) for each in by_class[::-1]))
        resamples = [
            each
            for _ in range(split["repeats"])
            for each in splitter.split(Rows(y, ("0", "1")), rng, **params)
        ]
        views = [_predict(population.X[view], y, resamples) for view in drawn]
        scores = np.stack(views, axis=1).reshape(2 * len(CLASSIFIERS), -1)
        yield Sample(_design(y, [each.test for each in resamples], splitter.scoring), scores)


def _design(y: Ints, tests: list[Ints], scoring: Scoring) -> Design:
    tested, sizes = np.concatenate(tests), np.array([len(test) for test in tests])
    return Design(
        y=y[tested],
        units=np.unique(tested, return_inverse=True)[1],
        resample=np.repeat(np.arange(len(tests)), sizes),
        n_train=len(y) - sizes,
        n_classes=2,
        scoring=scoring,
        seed=0,
        test_share=sizes.mean() / len(y),
    )


def _predict(X: Floats, y: Ints, resamples: list[Any]) -> Floats:
    squares = (X**2).sum(axis=1)
    distances = squares[:, None] + squares - 2 * X @ X.T
    nearest, ordered = np.argsort(distances, axis=1), np.argsort(X.T, axis=1)
    each = []
    for _, test, _ in resamples:
        trained = np.ones(len(y), bool)
        trained[test] = False
        lda, tree = _lda(X[trained], y[trained], X[test]), _tree(X, y, ordered, trained)
        each.append([lda, y[_first_trained(nearest, trained, test)], tree[test]])
    return np.concatenate(each, axis=1)


def _lda(X: Floats, y: Ints, test: Floats) -> Floats:
    counts = np.bincount(y)
    means = np.eye(2)[y].T @ X / counts[:, None]
    within = X - means[y]
    covariance = within.T @ within / len(y) + 0.05 * np.eye(X.shape[1])
    weights = np.linalg.solve(covariance, means[1] - means[0])
    odds = (test - means.sum(axis=0) / 2) @ weights + np.log(counts[1] / counts[0])
    return np.asarray(0.5 + 0.5 * np.tanh(odds / 2))


@numba.njit
def _first_trained(nearest: Any, trained: Any, test: Any) -> Any:
    found = np.empty_like(test)
    for at, row in enumerate(test):
        place = 0
        while not trained[nearest[row, place]]:
            place += 1
        found[at] = nearest[row, place]
    return found


@numba.njit
def _tree(X: Any, y: Any, ordered: Any, trained: Any) -> Any:
    """Grow a full tree by Gini's index, a level at a time, and give each row its leaf's mean."""
    node, first, count = np.zeros(len(y), np.int64), 0, 1
    share = np.zeros(len(y))
    while first < count:
        size, ones = np.zeros(count), np.zeros(count)
        for row in range(len(y)):
            size[node[row]] += trained[row]
            ones[node[row]] += trained[row] * y[row]
        best, column, cut = np.full(count, -1.0), np.zeros(count, np.int64), np.zeros(count)
        for feature in range(X.shape[1]):
            left, left_ones, last = np.zeros(count), np.zeros(count), np.zeros(count)
            for row in ordered[feature]:
                at, value = node[row], X[row, feature]
                if at < first or not trained[row] or ones[at] == 0 or ones[at] == size[at]:
                    continue
                if left[at] and value > last[at]:
                    right, right_ones = size[at] - left[at], ones[at] - left_ones[at]
                    purity = left_ones[at] ** 2 / left[at] + right_ones**2 / right
                    if purity > best[at]:
                        best[at], column[at], cut[at] = purity, feature, (value + last[at]) / 2
                left[at], left_ones[at], last[at] = left[at] + 1, left_ones[at] + y[row], value
        child, first = np.zeros(count, np.int64), count
        for at in range(first):
            if best[at] >= 0:
                child[at], count = count, count + 2
        for row in range(len(y)):
            at = node[row]
            share[row] = ones[at] / size[at]
            if child[at]:
                node[row] = child[at] + (X[row, column[at]] > cut[at])
    return share
