"""Extraction of the table from a grid that may also hold titles, header rows and footnotes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from irisbench.data import limits
from irisbench.data.cells import normalize_name
from irisbench.data.dataset import Note
from irisbench.data.readers.boundaries import count_footnotes, find_data_start, is_footnote_like
from irisbench.data.readers.dialect import SPACES
from irisbench.data.readers.grid import Grid, Row, is_blank
from irisbench.data.readers.orange import apply_orange_flags
from irisbench.data.readers.subheaders import complete_names, find_subheaders
from irisbench.data.table import Column, Table, build_table
from irisbench.errors import InputError
from irisbench.suite.source import Source
from irisbench.text import counted

MAX_SEARCH_ROWS = 200  # at each end of the grid, for the header and for footnotes


class Header(NamedTuple):
    """The rows above the data."""

    row: Row | None  # the row of names
    subheaders: list[Row]
    title_count: int
    first_data_line: int


def find_header(rows: list[Row], origin: str, source: Source) -> Header:
    """Locate the header among `rows`, the first non-blank rows of a file or a sheet."""
    if not rows:
        raise InputError(f"{origin} is empty.", key="path")
    search_count = _get_search_count(len(rows[0].cells))
    lines = [row.line for row in rows]
    for line in set(source.header_lines) - set(lines):
        message = (
            f"`header` is a line number from 1, but line {line} of {origin} is empty or absent."
        )
        raise InputError(message, key="header")
    header: Row | None
    if indices := [lines.index(line) for line in source.header_lines]:
        header, *subheaders = (rows[index] for index in indices)
        start = indices[-1] + 1
    else:
        (header, start), subheaders = find_data_start(rows[:search_count], source), []
    if header and not isinstance(source.header, tuple):
        subheaders = find_subheaders(header, rows[start : start + search_count], source)
        start += len(subheaders)
    title_count = start - (header is not None) - len(subheaders)
    return Header(header, subheaders, title_count, [*lines, lines[-1] + 1][min(start, len(lines))])


def extract_table(
    grid: Grid, header: Header, origin: str, source: Source, separator: str | None = None
) -> Table:
    """Build the table from `grid`, which starts at `header.first_data_line`."""
    grid, footnote_count = grid.drop_blank_rows(), 0
    width = len(grid.columns)
    limits.check_shape(origin, len(grid.lines), width)
    if any(map(is_footnote_like, grid.get_last_rows(1))):
        footnote_count = count_footnotes(grid.get_last_rows(_get_search_count(width)))
        grid = grid.slice_rows(0, len(grid.lines) - footnote_count)

    def is_empty(index: int) -> bool:
        return bool(is_blank(grid.columns[index][:1]).all() and is_blank(grid.columns[index]).all())

    names = get_column_names(header, width, is_empty, source, origin)
    columns = [Column(name, grid.columns[index], index) for index, name in names.items()]
    table = build_table(origin, columns, grid.lines)
    table.has_header = header.row is not None or source.columns is not None
    table.separator = separator
    apply_orange_flags(table, header.subheaders)
    short_row_count = _count_short_rows(grid, table, source)
    remarks = [
        (header.title_count, "line", "Skipped {} above the table in {}."),
        (len(header.subheaders), "line", "Read {} below the names in {} as part of the header."),
        (short_row_count, "short row", "Padded {} of {} with missing values."),
        (footnote_count, "line", "Skipped {} below the table in {}."),
    ]
    for count, noun, template in remarks:
        if count:
            table.notes.append(Note("layout", template.format(counted(count, noun), origin)))
    return table


def get_column_names(
    header: Header, width: int, is_empty: Callable[[int], bool], source: Source, origin: str
) -> dict[int, str]:
    """Return the names by column index, omitting columns that have neither a name nor a value."""
    names = [""] * width
    if row := header.row:
        names = [row.cells[0].removeprefix("# "), *row.cells[1:]]
        if row.field_count not in (width, width - 1):
            raise InputError(
                f"{origin}, line {row.line}: the header has {counted(row.field_count, 'name')}, "
                f"but the rows have {width} fields. Quote any name or value that holds the "
                "separator, or set `separator` or `header`.",
                key="separator",
            )
        if row.field_count < width and not is_empty(width - 1):  # R writes no name for row names
            names = ["", *names[:-1]]
    indices = [index for index in range(width) if names[index] or not is_empty(index)]
    if source.columns is None:
        names = complete_names(names, header.subheaders)
        return {index: names[index] if row else f"c{n}" for n, index in enumerate(indices, 1)}
    if len(source.columns) not in (width, len(indices)):
        raise InputError(
            f"`columns` gives {counted(len(source.columns), 'name')}, but {origin} has "
            f"{counted(len(indices), 'column')}. Give a name for each.",
            key="columns",
        )
    indices = list(range(width)) if len(source.columns) == width else indices
    return dict(zip(indices, source.columns, strict=True))


def _get_search_count(width: int) -> int:
    return max(12, min(MAX_SEARCH_ROWS, 20_000 // width))


def _count_short_rows(grid: Grid, table: Table, source: Source) -> int:
    """Count the rows that omit their trailing empty fields. Raise for any other irregular row."""
    width, field_counts = len(grid.columns), grid.field_counts
    irregular = np.flatnonzero(field_counts != width)
    if not len(irregular):
        return 0
    min_count = field_counts.min()
    omitted_names = [name for name, column in table.columns.items() if column.index >= min_count]
    is_writer_convention = (
        table.separator != SPACES  # between spaces, a missing value anywhere shortens the row
        and 1 < min_count <= field_counts.max() == width
        and len(irregular) >= max(2, len(field_counts) / 100)
        and not (is_blank(grid.columns[-1]) & (field_counts == width)).any()
        and normalize_name(source.target_name) not in map(normalize_name, omitted_names)
    )
    if is_writer_convention:
        return len(irregular)
    row = np.argmax(field_counts > width) if field_counts.max() > width else irregular[0]
    others = f" ({len(irregular):,} lines are uneven)" if len(irregular) > 1 else ""
    raise InputError(
        f"{table.origin}, line {grid.lines[row]}: {counted(field_counts[row], 'field')}, where the "
        f"table has {width}{others}. Correct the line, quote a value that holds the separator, or "
        "set `separator`.",
        key="path",
    )
