"""The dataset that the other packages use: a feature matrix, class codes and notes."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from irisbench.arrays import Bools, Floats, Ints
from irisbench.data.schema import TableSchema

LabelValue = str | int | float | bool


@dataclass(frozen=True)
class Feature:
    """One column of `Dataset.X`."""

    name: str
    # A categorical feature's values by code, in order of first appearance; None is "missing".
    categories: tuple[str | None, ...] | None = None

    def is_missing(self, values: Floats) -> Bools:
        if self.categories is None or None not in self.categories:
            return np.isnan(values)
        return np.equal(values, self.categories.index(None))


class Subgroup(NamedTuple):
    """A column by which scores are broken down."""

    levels: tuple[str, ...]  # names by code, in the order in which to show them
    codes: Ints  # one for each of the dataset's rows

    def select_rows(self, rows: Ints | slice) -> Subgroup:
        """Keep `rows`, and the levels that occur in them."""
        present, codes = np.unique(self.codes[rows], return_inverse=True)
        return Subgroup(tuple(self.levels[code] for code in present), codes)


class Suspect(NamedTuple):
    """A feature that is probably known only after the outcome."""

    column: str
    reason: str
    # The quick forest's balanced accuracy, with all the dataset's suspects and with none.
    score_with: float | None = None
    score_without: float | None = None


class TimeDependence(NamedTuple):
    """Rows that are close in `column` depend on each other, until they are `gap` apart."""

    column: str
    gap: float
    max_folds: int  # with more, the first would train on a single class


@dataclass(frozen=True)
class Note:
    """A message for the user about how the table was read, or about its content."""

    kind: str  # such as "left_out", "unlabelled", "missing", "constant", "repeated", "suspects"
    text: str  # whole sentences, with no path
    level: Literal["info", "warning"] = "info"
    column: str | None = None


@dataclass(frozen=True, eq=False)
class Dataset:
    """The labelled rows of a source, followed by those of its test file."""

    name: str
    target: str
    features: tuple[Feature, ...]
    X: Floats  # rows x features, column-major. A missing number is NaN; a category is its code.
    y: Ints
    labels: tuple[str, ...]  # the classes by code, in order of first appearance
    source_rows: Ints  # each row's index among the source's data rows, from 0
    lines: Ints | None = None  # each row's line in its file or sheet, from 1, where it has lines
    in_test_file: Bools | None = None
    groups: Ints | None = None  # coded by first appearance
    orders: dict[str, Floats] = field(default_factory=dict)  # `order_by` column -> days or values
    left_out: dict[str, str] = field(default_factory=dict)  # column -> reason: "a row counter"
    notes: tuple[Note, ...] = ()
    schema: TableSchema = field(default_factory=TableSchema)
    file_name: str | None = None  # without its directory
    positive: int | None = None  # the positive class's code, where there are two classes
    grouped_by: str | None = None  # the column that `groups` came from
    subgroups: dict[str, Subgroup] = field(default_factory=dict)  # by column
    has_blocks: bool = False  # `groups` are blocks of consecutive rows
    suspects: tuple[Suspect, ...] = ()
    time_dependence: TimeDependence | None = None
    # Copies that stay for a split on the test file, and that no other split uses.
    is_duplicate: Bools | None = None
    # The test file's rows that are copies of training rows, or belong to their subjects.
    overlaps_training: Bools | None = None
    origin: str | None = None  # where fetched data came from: "OpenML 61, version 1, MD5 ..."
    label_values: tuple[LabelValue, ...] | None = None  # `labels`, where the source typed them

    def get_groups(self, *, is_time_split: bool) -> Ints | None:
        """Return `groups`. A split in time keeps adjacent rows together, and needs no blocks."""
        return None if is_time_split and self.has_blocks else self.groups

    def select_rows(self, rows: Ints) -> Dataset:
        """Keep `rows`, which hold the first of every class and category. `X` is overwritten."""
        for column in self.X.T:  # in place, so that a large table is never held twice
            column[: len(rows)] = column[rows]
        names = "y", "source_rows", "lines", "in_test_file", "groups", "overlaps_training"
        by_row = {name: getattr(self, name) for name in names}
        return replace(
            self,
            X=np.asfortranarray(self.X[: len(rows)]),
            orders={name: times[rows] for name, times in self.orders.items()},
            subgroups={name: column.select_rows(rows) for name, column in self.subgroups.items()},
            **{name: values[rows] for name, values in by_row.items() if values is not None},
        )
