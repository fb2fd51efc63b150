"""Numeric columns that identify a row or date it, and so leak wherever the rows are sorted."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from irisbench.arrays import Floats, Ints
from irisbench.data.leakage.names import NameHint, get_name_hints
from irisbench.data.leakage.records import LabelledTable
from irisbench.data.leakage.sample import compute_ranks, select_runs
from irisbench.data.parsing.day_codes import are_day_codes

_DISTINCT_SHARE = 0.9
_MIN_ROWS = 20  # fewer distinct numbers are no evidence
_MAX_ROWS = 20_000
_TIMESTAMP_RANGES = [(6e8 * 1000**power, 2.2e9 * 1000**power) for power in range(4)]  # 1989-2039
_SERIAL_DAY_RANGE = (10_000, 55_000)  # a spreadsheet's days, 1927-2050
_DATE = "a date or time"


class Identifier(NamedTuple):
    """Why a column is no measurement."""

    reason: str  # such as "a row counter"
    evidence: str
    may_be_subject: bool = True  # a few rows may share an id, or it may stand on first rows alone

    @property
    def is_date(self) -> bool:
        return self.reason == _DATE


def find_identifiers(table: LabelledTable, rows: Ints) -> Iterator[tuple[int, Identifier]]:
    """Test each feature on `rows`, which hold no repeated row. Yield those found, by column."""
    row_count, rows = len(rows), rows[select_runs(len(rows), _MAX_ROWS)]
    # Most measurements are cleared here, for all columns at once: they repeat, or have fractions.
    head = np.sort(table.X[rows[:50]], axis=0)
    distinct_counts = 1 + (head[1:] > head[:-1]).sum(axis=0)
    is_plausible = (2 * distinct_counts >= (~np.isnan(head)).sum(axis=0)) & ~(
        head > np.floor(head)
    ).any(0)
    is_plausible |= head[0] > _SERIAL_DAY_RANGE[0]
    for column, feature in enumerate(table.features):
        is_unnamed = feature.name in table.unnamed_columns
        if feature.categories is not None:  # copies of rows may have made distinct text repeat
            if len(feature.categories) >= _DISTINCT_SHARE * row_count >= _MIN_ROWS:
                yield column, Identifier("an identifier", "nearly every row has its own value")
        elif is_plausible[column] or is_unnamed:
            known_rows = rows[~np.isnan(table.X[rows, column])]
            values, y = table.X[known_rows, column], table.y[known_rows]
            hints = get_name_hints(feature.name)
            if NameHint.PLACEHOLDER in hints and feature.name == table.first_column:
                hints |= NameHint.NUMBERING
            if len(values) >= 3 and (
                identifier := _test_date(values, hints)
                or _test_order(values, y, hints, is_unnamed)
                or _test_distinct(values, y, hints, row_count * len(values) / len(rows))
            ):
                yield column, identifier


def _test_date(values: Floats, hints: NameHint) -> Identifier | None:
    low, high = values.min(), values.max()
    if are_day_codes(values):
        return Identifier(_DATE, "every value reads as yyyymmdd", may_be_subject=False)
    is_timestamp = any(start <= low < high <= stop for start, stop in _TIMESTAMP_RANGES)
    if is_timestamp and is_monotonic(values):
        return Identifier(_DATE, "its values read as timestamps, and are in order")
    is_serial_day = _SERIAL_DAY_RANGE[0] <= low < high <= _SERIAL_DAY_RANGE[1]
    if (is_timestamp or is_serial_day) and NameHint.DATE in hints:
        return Identifier(_DATE, "its values read as dates, as its name suggests")
    return None


def _test_order(values: Floats, y: Ints, hints: NameHint, is_unnamed: bool) -> Identifier | None:
    steps = np.diff(values)
    is_distinct = len(np.unique(values)) >= _DISTINCT_SHARE * len(values)
    if is_unnamed and (is_distinct or np.mean(steps > 0) >= _DISTINCT_SHARE):
        return Identifier("an unnamed index", "it has no name, and numbers the rows")
    if not is_distinct or 1500 <= values.min() <= values.max() <= 2100:  # one row for each year
        return None
    if np.mean(steps == 1) >= 0.7:
        return Identifier("a row counter", "it counts up by one")
    if len(values) < 10 or (steps <= 0).any() or (values % 1).any():
        return None
    if NameHint.PLACEHOLDER in hints and np.median(steps) <= 10:
        return Identifier("an unnamed index", "it rises with every row, as filtered row numbers do")
    if np.ptp(steps) > 0 and (_is_blocked_by_class(y) or np.mean(steps == 1) >= 0.3):
        return Identifier("a row counter", "it rises with every row")
    return None


def _test_distinct(values: Floats, y: Ints, hints: NameHint, row_count: float) -> Identifier | None:
    """`values` are a sample of `row_count`."""
    distinct_count = len(np.unique(values))
    is_long = values.min() >= 0 and np.median(values) >= 10_000 and np.mean(values % 10 == 0) < 0.5
    min_share = 0.8 if is_long else _DISTINCT_SHARE
    if (values % 1).any() or distinct_count < min_share * len(values):
        return None
    if hints & (NameHint.IDENTIFIER | NameHint.SUBJECT):
        return Identifier("an identifier", "its whole numbers are distinct, and it is named as one")
    if len(values) < _MIN_ROWS:
        return None
    low, high = values.min(), values.max()
    is_dense = high - low < row_count / _DISTINCT_SHARE and not 1500 <= low <= high <= 2100
    is_code = is_long and low >= 1e6 and int(np.log10(low)) == int(np.log10(high))
    is_named = NameHint.NUMBERING in hints and (is_long or NameHint.PLACEHOLDER not in hints)
    if not (is_dense or is_code or is_named):
        return None
    reason = "a row counter" if is_dense else "an identifier"
    if _is_blocked_by_class(y[np.argsort(values)]):
        return Identifier(reason, "its whole numbers are distinct, and were issued class by class")
    if not _predicts_label(values, y):
        return Identifier(
            reason, "its whole numbers are distinct, and measure nothing about the label"
        )
    return None


def is_monotonic(values: Floats) -> bool:
    """Whether nearly all the steps between known values go one way."""
    steps = np.diff(values[~np.isnan(values)])
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(min(rises, falls) <= 0.02 * max(rises, falls) > 0)


def _is_blocked_by_class(y: Ints) -> bool:
    """Whether the labels, in this order, change hardly more often than they must."""
    return bool(np.count_nonzero(np.diff(y)) < 2 * len(np.unique(y)) <= len(y) / 5)


def _predicts_label(values: Floats, y: Ints) -> bool:
    """Whether `values` tell some class from the others: an AUC of 0.6, and beyond noise."""
    counts = np.maximum(np.bincount(y), 1)
    others = np.maximum(len(y) - counts, 1)
    auc_excess = np.abs(np.bincount(y, compute_ranks(values) - 0.5)) / counts * len(y) / others
    return bool((auc_excess >= np.maximum(0.1, 3 * np.sqrt(len(y) / (12 * counts * others)))).any())
