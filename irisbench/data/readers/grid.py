"""The cells of a text file or a worksheet, before the table is located among them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from irisbench.arrays import Bools, Ints
from irisbench.data.cells import format_value, is_normalized, normalize_text

Record = tuple[int, list[str]]  # the line number, from 1, and the fields

_CELLS_PER_BATCH = 200_000


class Row(NamedTuple):
    """One record as normalised text."""

    line: int
    cells: list[str]  # padded or truncated to the width of the grid
    field_count: int  # before padding or truncation

    @property
    def non_empty_cells(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True, eq=False)
class Grid:
    """Records of equal width, stored by column."""

    columns: list[pa.ChunkedArray]  # strings, or float64 where the bulk reader parsed them
    lines: Ints
    field_counts: Ints

    def get_last_rows(self, row_count: int) -> list[Row]:
        grid = self.slice_rows(max(len(self.lines) - row_count, 0), len(self.lines))
        records = zip(*(column.to_pylist() for column in grid.columns), strict=True)
        return [
            Row(int(line), [normalize_text(format_value(cell)) for cell in cells], int(field_count))
            for line, cells, field_count in zip(grid.lines, records, grid.field_counts, strict=True)
        ]

    def drop_blank_rows(self) -> Grid:
        blank = np.flatnonzero(is_blank(self.columns[0]) & (self.field_counts <= len(self.columns)))
        for column in self.columns[1:]:
            blank = blank[is_blank(column.take(blank))] if len(blank) else blank
        kept = np.delete(np.arange(len(self.lines)), blank)
        if len(kept) and kept[-1] - kept[0] < len(kept):  # contiguous, so no copy is needed
            return self.slice_rows(kept[0], kept[-1] + 1)
        columns = [column.take(kept) for column in self.columns]
        return Grid(columns, self.lines[kept], self.field_counts[kept])

    def slice_rows(self, start: int, stop: int) -> Grid:
        if stop - start == len(self.lines):
            return self
        columns = [column[start:stop] for column in self.columns]
        return Grid(columns, self.lines[start:stop], self.field_counts[start:stop])


def is_blank(values: pa.ChunkedArray) -> Bools:
    if not pa.types.is_string(values.type):
        return np.asarray(values.is_null())
    return np.asarray(pc.equal(pc.utf8_trim_whitespace(values), ""))


def iter_rows(records: Iterable[Record], width: int) -> Iterator[Row]:
    """Yield the records that are not blank as rows of `width` cells."""
    for line, fields in records:
        cells, field_count = _pad_fields(fields, width)
        if not is_normalized("".join(cells)):  # much faster than one test for each cell
            cells = list(map(normalize_text, cells))
        if any(cells) or field_count > width:
            yield Row(line, cells, field_count)


def build_grid(records: Iterable[Record], width: int) -> Grid:
    """Convert `records` in batches, which bounds the number of Python strings in memory."""
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    lines, field_counts = [], []
    for batch in batched(records, max(_CELLS_PER_BATCH // width, 100), strict=False):
        flat_cells: list[str] = []
        for line, fields in batch:
            cells, field_count = _pad_fields(fields, width)
            flat_cells += cells
            lines.append(line)
            field_counts.append(field_count)
        for index in range(width):
            chunks[index].append(pa.array(flat_cells[index::width], pa.string()))
    columns = [pa.chunked_array(column, pa.string()) for column in chunks]
    return Grid(columns, np.array(lines, int), np.array(field_counts, int))


def _pad_fields(fields: list[str], width: int) -> tuple[list[str], int]:
    """Return `width` cells, and the field count without trailing separators."""
    if len(fields) == width:
        return fields, width
    has_trailing_separators = len(fields) > width and not "".join(fields[width:]).strip()
    return (fields + [""] * width)[:width], width if has_trailing_separators else len(fields)
