"""A bounded sample of a table, on which the checks take the same time at any size."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from irisbench.arrays import Bools, Floats, Ints
from irisbench.data.leakage.records import LabelledTable

MAX_MODEL_ROWS = 1_500
_MAX_ROWS = 20_000
_MAX_COLUMNS = 48
_MAX_CLASSES = 30
_RUN_COUNT = 50


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows and features of a table. The arrays of values are rows x features."""

    rows: Ints  # indices into the table, ascending
    y: Ints
    names: tuple[str, ...]
    is_categorical: Bools
    values: Floats  # NaN where missing
    ranks: Floats  # from 0 to 1, and negative where missing

    def take(self, indices: Ints) -> Self:
        arrays = {name: getattr(self, name)[indices] for name in ("rows", "y", "values", "ranks")}
        return replace(self, **arrays)

    def drop_columns(self, names: Collection[str | None]) -> Self:
        kept = [index for index, name in enumerate(self.names) if name not in names]
        return replace(
            self,
            names=tuple(self.names[index] for index in kept),
            is_categorical=self.is_categorical[kept],
            values=self.values[:, kept],
            ranks=self.ranks[:, kept],
        )

    def measure_distances(self, first: Ints, second: Ints) -> Floats:
        """Return each feature's mean distance over the pairs of rows `first` and `second`."""
        distances = np.abs(self.ranks[first] - self.ranks[second])
        means: Floats = np.where(self.is_categorical, distances > 0, distances).mean(axis=0)
        return means


def draw_sample(table: LabelledTable, rows: Ints, columns: Sequence[int]) -> Sample:
    """Sample `rows` in runs, which keeps neighbours together, with the most relevant `columns`."""
    rows = rows[select_runs(len(rows), _MAX_ROWS)]
    common_classes = np.argsort(-np.bincount(table.y[rows]), kind="stable")[:_MAX_CLASSES]
    rows = rows[np.isin(table.y[rows], common_classes)]
    if len(columns) > _MAX_COLUMNS:
        columns = _select_columns(table, rows, np.array(columns))
    features = [table.features[column] for column in columns]
    values = np.asfortranarray(table.X[np.ix_(rows, np.array(columns, np.intp))])
    ranks, rng = np.empty(values.shape), np.random.default_rng(0)
    for index, feature in enumerate(features):
        column = values[:, index]
        column[feature.is_missing(column)] = np.nan
        if feature.categories:  # codes follow the order of the file, which must not show
            column_codes = np.nan_to_num(column).astype(np.intp)
            column = rng.permutation(len(feature.categories))[column_codes] + 0 * column
        ranks[:, index] = compute_ranks(column)
    is_categorical = np.array([feature.categories is not None for feature in features], bool)
    names = tuple(feature.name for feature in features)
    return Sample(rows, table.y[rows], names, is_categorical, values, ranks)


def compute_ranks(values: Floats) -> Floats:
    """Return mid-ranks from 0 to 1, and -0.25 for NaN."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.where(np.isnan(values), -0.25, (counts.cumsum() - counts / 2)[codes] / len(values))


def select_runs(row_count: int, limit: int, run_count: int = _RUN_COUNT) -> Ints:
    """Return at most `limit` indices, in evenly spaced runs of consecutive ones."""
    if row_count <= limit:
        return np.arange(row_count)
    length = limit // run_count
    starts = np.linspace(0, row_count - length, run_count).astype(np.intp)
    return (starts[:, None] + np.arange(length)).ravel()


def select_groups(codes: Ints, limit: int = MAX_MODEL_ROWS) -> Ints:
    """Return at most `limit` ascending indices: whole small groups, and parts of large ones."""
    if len(codes) <= limit:
        return np.arange(len(codes))
    rng = np.random.default_rng(0)
    indices = np.flatnonzero(np.isin(codes, rng.choice(codes, limit // 2)))
    if len(indices) > limit:  # fewer groups, which then keep more of their rows
        indices = np.flatnonzero(np.isin(codes, rng.choice(codes, limit // 8)))
    return np.sort(rng.permutation(indices)[:limit])


def select_balanced(y: Ints, limit: int = MAX_MODEL_ROWS) -> Ints:
    """Return at most `limit` ascending indices, taken from the classes in turn."""
    order = np.lexsort((np.random.default_rng(0).random(len(y)), y))
    index_in_class = np.arange(len(y)) - np.searchsorted(y[order], y[order])
    return np.sort(order[np.argsort(index_in_class, kind="stable")[:limit]])


def find_neighbours(points: Floats, count: int = 1) -> Ints:
    """Return the indices of each point's `count` nearest other points, in no particular order."""
    # The jitter breaks ties at random; by index they would favour adjacent rows.
    points = points + np.random.default_rng(0).normal(0, 1e-6, points.shape)
    distances = np.square(points).sum(axis=1) - 2 * points @ points.T
    np.fill_diagonal(distances, np.inf)
    if count == 1:
        return np.asarray(distances.argmin(axis=1, keepdims=True))
    return np.asarray(distances.argpartition(count - 1, axis=1)[:, :count])


def measure_agreement(y: Ints, first: Ints, second: Ints) -> float:
    """Return how often these pairs of rows share a label: 0 as by chance, and 1 if always."""
    shares = np.bincount(y) / len(y)
    return float(1 - np.mean(y[first] != y[second]) / max(1 - shares @ shares, 1e-9))


def measure_roughness(values: Floats | Ints, y: Ints) -> float:
    """Return how much more often rows share a label if adjacent in value than if merely close."""
    shuffled = np.random.default_rng(0).permutation(len(y))  # so that ties are in no order
    order = shuffled[np.argsort(values[shuffled], kind="stable")]
    lag = max(len(y) // 15, 2)
    adjacent = measure_agreement(y, order[:-1], order[1:])
    return adjacent - measure_agreement(y, order[:-lag], order[lag:])


def _select_columns(table: LabelledTable, rows: Ints, columns: Ints) -> list[int]:
    """Prefer those that may be ids or categories, and then those whose class means differ most."""
    rows = rows[select_balanced(table.y[rows], 200)]
    values, y = table.X.T[:, rows][columns].T, table.y[rows]
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    id_ranges = np.nan_to_num(high - low) * ~(values[:30] > np.floor(values[:30])).any(axis=0)
    np.copyto(values, np.nan_to_num(2 * low - high - 1), where=np.isnan(values))
    values -= values.mean(axis=0)
    indicators = np.equal.outer(np.unique(y), y).astype(float)
    between = (np.square(indicators @ values) / indicators.sum(axis=1, keepdims=True)).sum(axis=0)
    priorities = between / np.maximum(np.square(values).sum(axis=0), 1e-300)
    is_categorical = [table.features[column].categories is not None for column in columns]
    priorities[np.flatnonzero(is_categorical)[: _MAX_COLUMNS // 3]] += 1
    priorities[: _MAX_COLUMNS // 6] += 1
    priorities[np.argsort(-id_ranges, kind="stable")[: _MAX_COLUMNS // 12]] += 1
    return sorted(columns[np.argsort(-priorities, kind="stable")[:_MAX_COLUMNS]].tolist())
