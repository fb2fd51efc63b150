"""Consecutive rows that depend on each other: overlapping windows, recordings and drift."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench.data.dataset import TimeDependence
from irisbench.data.leakage.forest import ScoreDrop, count_groups_by_class, measure_group_drop
from irisbench.data.leakage.identifiers import is_monotonic
from irisbench.data.leakage.records import Grouping, LabelledTable
from irisbench.data.leakage.sample import (
    MAX_MODEL_ROWS,
    Sample,
    find_neighbours,
    measure_agreement,
    measure_roughness,
    select_runs,
)

_MIN_ROWS = 60
_MIN_BLOCK_COUNT = 10
_MIN_BLOCK_ROWS = 5
_MAX_ORDER_COLUMNS = 3
_MAX_FOLDS = 5
_MIN_DISTINCT_VALUES = 5
# Adjacency above the first needs a significant drop, and above the second a large one.
_HIGH_ADJACENCY = 0.3
_LOW_ADJACENCY = 0.1
_LARGE_DROP = 0.12
_LOW_ROUGHNESS = 0.2
_HIGH_ROUGHNESS = 0.5


class OrderColumn(NamedTuple):
    """A column that may give the order in which the rows were recorded."""

    name: str
    read_values: Callable[[Ints], Floats]  # for an array of row indices
    is_time: bool = False


class Adjacency(NamedTuple):
    """Shares of rows, by how far away in the file their nearest neighbour lies."""

    adjacent: float = 0  # within two rows, less the share when each class is shuffled
    nearby: float = 0  # the same, within a fortieth of the file
    peak: float = 0  # within two rows, less the share at the next few distances


def find_sequence(
    sample: Sample, y: Ints, columns: list[OrderColumn]
) -> tuple[Grouping, TimeDependence | None] | None:
    """Test the order of the file, then that of each column. `y` labels the whole table."""
    if len(sample.y) < _MIN_ROWS:
        return None
    usable = [
        (column, values)
        for column in columns[:_MAX_ORDER_COLUMNS]
        if np.isnan(values := column.read_values(sample.rows)).mean() <= 0.2
        and len(np.unique(values)) >= 2 * _MIN_BLOCK_COUNT
    ]
    rising = [(column, values) for column, values in usable if is_monotonic(values)]
    orders = [
        (None, rising[:1]),
        *((pair[0], [pair]) for pair in usable if not is_monotonic(pair[1])),
    ]
    for order_column, pairs in orders:
        if grouping := _group_in_order(sample, y, order_column):
            dependences = (
                _measure_time_dependence(sample, column.name, values)
                for column, values in pairs
                # A split in time needs a time in every row.
                if column.is_time and not np.isnan(column.read_values(np.arange(len(y)))).any()
            )
            return grouping, next(dependences, None)
    return None


def find_sequence_by_feature(table: LabelledTable, sample: Sample) -> Grouping | None:
    """Test the order of a feature along which the labels run in many stretches, as along time."""
    roughness = {
        name: measure_roughness(values, sample.y)
        for name, values in zip(sample.names, sample.values.T, strict=True)
        if len(values) >= _MIN_ROWS and np.mean(np.diff(np.sort(values)) > 0) >= 0.9
    }
    name = max(roughness, key=roughness.__getitem__, default=None)
    if name is None or roughness[name] < _HIGH_ROUGHNESS:
        return None
    index = [feature.name for feature in table.features].index(name)
    return _group_in_order(sample, table.y, OrderColumn(name, table.X[:, index].take))


def _group_in_order(sample: Sample, y: Ints, column: OrderColumn | None) -> Grouping | None:
    """Return blocks in the order of `column`, or of the file, if adjacent rows are dependent."""
    if column:
        sample = sample.take(np.argsort(column.read_values(sample.rows), kind="stable"))
    if not (drop := _test_order(sample)):
        return None
    order, codes = np.arange(len(y)), np.empty(len(y), np.intp)
    order = np.argsort(column.read_values(order), kind="stable") if column else order
    codes[order] = divide_into_blocks(y[order], _choose_block_count(sample.y))
    description = "consecutive rows" + (f" in the order of '{column.name}'" if column else "")
    evidence = f"adjacent rows are alike, and when blocks of them are kept apart, {drop}"
    return Grouping("blocks", codes, description, evidence)


def divide_into_blocks(y: Ints, block_count: int) -> Ints:
    """Return each row's block. Half of a class that lies within one block moves to the next."""
    blocks = np.arange(len(y)) * block_count // len(y)
    for code in np.flatnonzero(count_groups_by_class(blocks, y) == 1):
        rows = np.flatnonzero(y == code)
        later = rows[len(rows) // 2 :]
        blocks[later] = (blocks[later] + 1) % block_count
    return blocks


def _choose_block_count(y: Ints) -> int:
    """A file that is sorted by class needs enough blocks for most classes to span four."""
    block_count = _MIN_BLOCK_COUNT
    while 2 * block_count * _MIN_BLOCK_ROWS <= len(y):
        blocks = np.arange(len(y)) * block_count // len(y)
        if np.mean(count_groups_by_class(blocks, y)[y] >= 4) >= 0.8:
            break
        block_count *= 2
    return block_count


def _test_order(sample: Sample) -> ScoreDrop | None:
    """Return the forest's drop if adjacent rows of `sample` depend on each other."""
    blocks = divide_into_blocks(sample.y, _choose_block_count(sample.y))
    indices = select_runs(len(sample.y), MAX_MODEL_ROWS, 20)
    sample, blocks = sample.take(indices), blocks[indices]
    is_sort_key = np.array([_is_sort_key(ranks, sample.y) for ranks in sample.ranks.T], bool)
    if is_sort_key.any():  # a column that closely follows a key is nearly sorted too
        centred = sample.ranks - sample.ranks.mean(axis=0)
        centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-9)
        is_sort_key = (np.abs(centred[:, is_sort_key].T @ centred) > 0.85).any(axis=0)
    # Tables of categories alone are often enumerated in order, and are no recordings.
    is_fine = [len(np.unique(ranks)) >= _MIN_DISTINCT_VALUES for ranks in sample.ranks.T]
    is_measurement = ~sample.is_categorical & np.array(is_fine, bool)
    if not is_measurement.any():
        return None
    ranks = sample.ranks[:, is_measurement & ~is_sort_key]
    adjacency = _measure_adjacency(ranks, sample.y)
    # Labels that run in many stretches, and not just because the file is sorted by class.
    has_runs = np.count_nonzero(np.diff(sample.y)) >= max(8, 2 * len(np.unique(sample.y)))
    has_runs &= measure_roughness(np.arange(len(sample.y)), sample.y) >= _LOW_ROUGHNESS
    if is_sort_key.any():  # nearby rows are then alike in whatever goes with that key
        is_clear = adjacency.peak >= _HIGH_ADJACENCY
        # Only a measurement that rises through the whole file may be its time.
        keys = sample.ranks[:, is_sort_key].T
        is_proposed = (
            has_runs and is_measurement[is_sort_key].all() and all(map(is_monotonic, keys))
        )
    else:
        is_clear = adjacency.adjacent >= _HIGH_ADJACENCY
        is_proposed = has_runs or max(adjacency.adjacent, adjacency.nearby) >= _LOW_ADJACENCY
    if not (is_clear or is_proposed):
        return None
    drop = measure_group_drop(sample.ranks, sample.y, blocks)
    return drop if drop.is_significant and (is_clear or drop.size >= _LARGE_DROP) else None


def _is_sort_key(ranks: Floats, y: Ints) -> bool:
    """Whether the file is sorted by this column: whole, within each class or within long parts."""
    if 0 < np.count_nonzero(np.diff(ranks)) < len(np.unique(ranks)) <= len(ranks) / 2:
        return True  # each category is one run
    for ordered in (ranks, ranks[np.argsort(y, kind="stable")]):
        steps = np.diff(ordered[ordered >= 0])
        fewer, more = sorted([np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)])
        if more > 0 and fewer <= more / 6:
            return True
    return False


def _measure_adjacency(ranks: Floats, y: Ints) -> Adjacency:
    distinct = np.sort(np.unique(ranks, axis=0, return_index=True)[1])
    if len(distinct) < _MIN_ROWS:
        return Adjacency()
    ranks, y = ranks[distinct], y[distinct]
    shuffled, rng = np.empty(len(y), np.intp), np.random.default_rng(0)
    shuffled[np.argsort(y, kind="stable")] = np.lexsort((rng.random(len(y)), y))
    steps, random_steps = (
        np.abs(np.diff(rows, axis=0)).mean(0) for rows in (ranks, ranks[shuffled])
    )
    # A few drifting features are enough to leak, so the others must not hide them.
    weights = np.where(steps < 0.8 * random_steps, 1, 0.1)
    neighbours = find_neighbours(ranks * weights)[:, 0]
    lags, random_lags = (
        np.abs(neighbours - np.arange(len(y))),
        np.abs(shuffled[neighbours] - shuffled),
    )
    adjacent, nearby = (
        np.mean(lags <= lag) - np.mean(random_lags <= lag) for lag in (2, len(y) / 40)
    )
    return Adjacency(adjacent, nearby, np.mean(lags <= 2) - np.mean((lags > 2) & (lags <= 6)) / 2)


def _measure_time_dependence(sample: Sample, column: str, days: Floats) -> TimeDependence | None:
    """The gap is the time after which two rows share their label no more often than by chance."""
    order = np.argsort(days, kind="stable")
    y, days = sample.y[order], days[order]
    indices = np.arange(len(y))
    for lag in np.unique(np.geomspace(1, len(y) // 10, 30).astype(int)):
        if measure_agreement(y, indices[:-lag], indices[lag:]) < 0.05:
            break
    gap = float(f"{np.median(days[lag:] - days[:-lag]):.2g}")
    for fold_count in range(_MAX_FOLDS, 1, -1):
        is_first_training = days < days[len(y) // (fold_count + 1)] - gap
        if np.count_nonzero(np.bincount(y[is_first_training]) >= _MIN_BLOCK_ROWS) > 1:
            return TimeDependence(column, gap, fold_count)
    return None
