"""The schema that a dataset's main file defines, and through which every other file is read."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum


class ColumnKind(StrEnum):
    """The type of a column's values. Numeric and categorical columns are features by default."""

    NUMERIC = "numeric"
    CATEGORICAL = "categorical"
    DATETIME = "datetime"
    TEXT = "text"


@dataclass(frozen=True)
class NumberFormat:
    """How a numeric column is written in the main file."""

    # Such as "kg", "$" or "%". None if unknown, which allows dates and durations.
    unit: str | None = ""
    marks: str = ""  # the decimal and thousands marks that occur in the column
    bounds: tuple[float, float] = (0, 0)  # the range, which separates 45 (%) from 0.45
    stores_fractions: bool = False  # the file stores 45% as 0.45, as a workbook does
    is_pair: bool = False  # each cell holds two numbers, as in 139/85


@dataclass(frozen=True)
class ColumnSchema:
    """The rules that convert one column's cells to feature values."""

    name: str
    kind: ColumnKind
    missing_markers: tuple[str, ...] = ()  # an empty cell is always missing
    missing_count: int = 0  # in the main file
    number_format: NumberFormat = field(default_factory=NumberFormat)
    levels: tuple[str | None, ...] = ()  # by code, in order of first appearance; None is missing
    value_labels: dict[str, str] = field(default_factory=dict)  # code -> label (Stata, SPSS)
    day_first: bool | None = None  # whether 01/02/2024 is in February; None if no date shows it
    detects_sentinels: bool = False  # a code such as -999, far outside `bounds`, is missing

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The names of the features that the column is converted to."""
        if self.number_format.is_pair:
            return f"{self.name} (1)", f"{self.name} (2)"
        return (self.name,)


@dataclass(frozen=True)
class TableSchema:
    """The schema of each column of the main file."""

    columns: dict[str, ColumnSchema] = field(default_factory=dict)
    row_count: int = 0  # labelled rows of the main file
    decimal_mark: str = "."
    letter_case: str | None = None  # the dataset key of that name

    def has_mark(self, name: str, mark: str) -> bool:
        """Test whether the numbers of the column `name`, in any letter case, contain `mark`."""
        keys = (key for key in self.columns if key.casefold() == name.casefold())
        return any(mark in self.columns[key].number_format.marks for key in keys)

    def select_columns(self, feature_names: Iterable[str]) -> TableSchema:
        """Return the schema of only the columns that supply the features in `feature_names`."""
        names = set(feature_names)
        columns = {
            name: column
            for name, column in self.columns.items()
            if not names.isdisjoint(column.feature_names)
        }
        return replace(self, columns=columns)
