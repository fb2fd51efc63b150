"""The output of every reader: named columns of Arrow values, in the type that the file stores."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from irisbench.arrays import Bools, Ints
from irisbench.data.cells import ORANGE_PREFIX, format_value, normalize_text, quote_value
from irisbench.data.dataset import Note
from irisbench.data.float32 import widen_float32
from irisbench.data.schema import ColumnKind
from irisbench.errors import InputError
from irisbench.text import counted, unknown


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a file, with the metadata that the file declares for it."""

    header: str  # the name as the file spells it
    values: pa.ChunkedArray
    index: int = 0  # among the fields of a line, from 0
    kind: ColumnKind | None = None  # None unless the file declares it
    exclusion: str | None = None  # the reason, if the file marks the column as no feature
    value_labels: Mapping[str, str] = field(default_factory=dict)
    # Where typed numbers are mixed with text: the cells that hold a number's `format_value`.
    is_typed_number: pa.ChunkedArray | None = None
    # `build_table` sets the remaining fields.
    name: str = ""
    origin: str = ""  # the file, as messages name it
    lines: Ints = field(default_factory=lambda: np.empty(0, int))  # from 1
    has_lines: bool = False  # if False, `lines` are row numbers

    @property
    def is_text(self) -> bool:
        return bool(pa.types.is_string(self.values.type))

    @property
    def is_numeric(self) -> bool:
        dtype = self.values.type
        return bool(
            pa.types.is_floating(dtype) or pa.types.is_integer(dtype) or pa.types.is_decimal(dtype)
        )

    @property
    def is_unnamed(self) -> bool:
        return _is_unnamed(normalize_text(self.header))

    @cached_property
    def distinct_texts(self) -> tuple[pa.Array, Ints]:
        """The distinct values as non-null strings, and each row's index into them."""
        values = self.values
        if pa.types.is_nested(values.type):
            values = pa.chunked_array([map(format_value, values.to_pylist())], pa.string())
        encoded = values.dictionary_encode(null_encoding="encode").combine_chunks()
        texts = encoded.dictionary
        if pa.types.is_float32(texts.type):
            texts = cast_to_float64(texts)
        if pa.types.is_temporal(texts.type) and not pa.types.is_duration(texts.type):
            texts = pc.replace_substring_regex(texts.cast(pa.string()), r"\.0+(\D|$)", r"\1")
        elif not (self.is_text or pa.types.is_integer(texts.type)):
            texts = pa.array(map(format_value, texts.to_pylist()), pa.string())
        return texts.cast(pa.string()).fill_null(""), encoded.indices.to_numpy()

    def add_labelled_codes(self, markers: Collection[str]) -> Collection[str]:
        """Return `markers`, and the codes whose value label is one of them."""
        if not self.value_labels:
            return markers
        return (*markers, *(code for code, label in self.value_labels.items() if label in markers))

    def replace_texts(self, replacements: Mapping[str, str]) -> Column:
        """Return the column as text, with each value that is a key of `replacements` replaced."""
        texts, indices = self.distinct_texts
        texts = pa.array([replacements.get(text, text) for text in texts.to_pylist()])
        values = pa.chunked_array([texts.take(indices)])
        return replace(self, values=values, value_labels={}, is_typed_number=None)

    def apply_labels(self) -> Column:
        """Return the column with its value labels as values, if every code has one."""
        labels = self.value_labels
        is_labelled = labels and set(self.distinct_texts[0].to_pylist()) <= {"", *labels}
        return self.replace_texts(labels) if is_labelled else self

    def select_rows(self, rows: Ints, lines: Ints | None = None) -> Column:
        """Return the column restricted to `rows`. Pass `lines` to share one array among columns."""
        values = self.values.take(rows)
        is_typed_number = self.is_typed_number and self.is_typed_number.take(rows)
        lines = self.lines[rows] if lines is None else lines
        return replace(self, values=values, is_typed_number=is_typed_number, lines=lines)

    def get_head(self, row_count: int) -> Column:
        if len(self.values) <= row_count:
            return self
        is_typed_number = self.is_typed_number and self.is_typed_number[:row_count]
        return replace(self, values=self.values[:row_count], is_typed_number=is_typed_number)

    def describe_cell(self, row: int) -> str:
        """Format the location and the value of a cell, for the start of a message."""
        line = f"{'line' if self.has_lines else 'row'} {self.lines[row]}"
        text = self.select_rows(np.array([row])).apply_labels().distinct_texts[0][0].as_py()
        return f"{self.origin}, {line}, column '{self.name}': {quote_value(text)}"

    def reject_cells(self, is_invalid: Bools, problem: str, key: str = "path") -> None:
        """Raise InputError for the first cell where `is_invalid` is true, if there is one."""
        if is_invalid.any():
            raise InputError(f"{self.describe_cell(int(is_invalid.argmax()))} {problem}", key=key)


@dataclass(eq=False)
class Table:
    """The columns of one file, sheet or DataFrame."""

    origin: str
    columns: dict[str, Column]
    lines: Ints
    has_lines: bool = False
    has_header: bool = True
    separator: str | None = None
    target: str | None = None  # the column that the file marks as the class
    is_sparse: bool = False  # a column that the file omits holds zeros
    notes: list[Note] = field(default_factory=list)

    def get_column(self, name: str, key: str | None = None) -> Column:
        """Return the column `name`, or else the only one that matches it in another letter case."""
        if (column := self.find_column(name)) is not None:
            return column
        message = f"{self.origin}: {unknown('column', name, self.columns)}"
        if not self.has_header:
            message += " No header was found: name the columns with `columns`, or set `header`."
        elif self.has_lines and not name.isascii():
            message += " If those look garbled, set `encoding`."
        raise InputError(message, key=key)

    def find_column(self, name: str) -> Column | None:
        name = normalize_text(name)
        if name in self.columns:
            return self.columns[name]
        spellings = {name.casefold(), ORANGE_PREFIX.sub("", name).casefold()}
        matches = [column for key, column in self.columns.items() if key.casefold() in spellings]
        return matches[0] if len(matches) == 1 else None

    def rename_columns(self, names: Sequence[str]) -> None:
        if len(names) != len(self.columns):
            raise InputError(
                f"`columns` gives {counted(len(names), 'name')}, but {self.origin} has "
                f"{counted(len(self.columns), 'column')}. Give a name for each.",
                key="columns",
            )
        self.columns = {
            name: replace(column, name=name, header=header)
            for name, header, column in zip(
                _make_unique_names(names), names, self.columns.values(), strict=True
            )
        }

    def align_columns(self, names: Collection[str]) -> None:
        """Give a table that has no header the `names` of the table that it continues."""
        if self.is_sparse and all(re.fullmatch(r"c\d+|qid", name) for name in names):
            zeros = pa.chunked_array([np.zeros(len(self.lines))])
            for name in [name for name in names if name not in self.columns]:
                self.columns[name] = Column(
                    name, zeros, name=name, origin=self.origin, lines=self.lines
                )
        elif not self.has_header and len(self.columns) == len(names):
            self.rename_columns(list(names))

    def update_column(self, name: str, **changes: Any) -> None:
        self.columns[name] = replace(self.columns[name], **changes)

    def keep_rows(self, rows: Ints) -> None:
        """Keep only `rows`, one column at a time so that the table is never held twice."""
        self.lines = self.lines[rows]
        for name, column in self.columns.items():
            self.columns[name] = column.select_rows(rows, self.lines)


def build_table(origin: str, columns: Sequence[Column], lines: Ints | None = None) -> Table:
    """Name and locate `columns`. `lines` is None for a format that has no lines."""
    if not columns or not len(columns[0].values):
        raise InputError(f"{origin} has no rows of data.", key="path")
    has_lines = lines is not None
    lines = np.arange(1, len(columns[0].values) + 1) if lines is None else lines
    names = _make_unique_names([column.header for column in columns])
    named_columns = {
        name: replace(column, name=name, origin=origin, lines=lines, has_lines=has_lines)
        for name, column in zip(names, columns, strict=True)
    }
    return Table(origin, named_columns, lines, has_lines)


def cast_to_float64(values: Any) -> Any:
    """Cast Arrow numbers so that a float32 or a decimal 999.9 equals the float64 999.9."""
    if values.type == pa.float64():
        return values
    if pa.types.is_float32(values.type):
        return pa.array(widen_float32(values.to_numpy(zero_copy_only=False)), from_pandas=True)
    if pa.types.is_decimal(values.type):
        values = values.cast(pa.string())  # Arrow's direct cast is not correctly rounded
    return values.cast(pa.float64(), safe=False)


def _is_unnamed(name: str) -> bool:
    return not name or (name.startswith("Unnamed") and bool(re.fullmatch(r"Unnamed: \d+", name)))


def _make_unique_names(headers: Sequence[str]) -> list[str]:
    """Name unnamed columns by position (`c1`), and number duplicates as pandas does (`a.1`)."""
    names = [
        f"c{position}" if _is_unnamed(name) else name
        for position, name in enumerate(map(normalize_text, headers), 1)
    ]
    reserved, counts = set(names), Counter[str]()
    for index, name in enumerate(names):
        while counts[name] and names[index] in reserved:
            names[index] = f"{name}.{counts[name]}"
            counts[name] += names[index] in reserved
        counts[name] += 1
        reserved.add(names[index])
    return names
