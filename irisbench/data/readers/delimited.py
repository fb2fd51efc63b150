"""Text with a separator between its fields."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from irisbench.data import limits
from irisbench.data.readers.bulk import find_numeric_columns, read_bulk
from irisbench.data.readers.dialect import SPACES, Dialect, detect_dialect, infer_width
from irisbench.data.readers.files import DataFile
from irisbench.data.readers.grid import Record, build_grid, iter_rows
from irisbench.data.readers.layout import extract_table, find_header
from irisbench.data.table import Table
from irisbench.errors import InputError
from irisbench.suite.source import Source

_HEAD_LINES = 500
_MAX_LONG_HEAD_LINES = 16
_LONG_LINE_LENGTH = 5_000


def read_delimited(file: DataFile, source: Source) -> Table:
    with file.open_text(source.encoding) as stream:
        lines = list(islice(stream, max(source.header_lines, default=0)))
        lines += _read_head(stream)
        dialect = detect_dialect(lines, source)
        records = dialect.iter_records(chain(lines, stream))
        try:
            return _read_records(list(islice(records, len(lines))), records, file, dialect, source)
        except csv.Error as error:
            raise InputError(
                f'{file.name}, line {error.args[0]}: a quote (") opens a field that runs over the '
                f"rows below, or past {csv.field_size_limit():,} characters. Close or remove it.",
                key="path",
            ) from None


def _read_head(stream: Iterable[str]) -> Iterator[str]:
    """Yield the lines that determine the layout: fewer if they are long, as Python splits them."""
    long_line_count = 0
    for line in islice(stream, _HEAD_LINES):
        yield line
        long_line_count += len(line) > _LONG_LINE_LENGTH
        if long_line_count == _MAX_LONG_HEAD_LINES:
            return


def _read_records(
    head: list[Record], tail: Iterator[Record], file: DataFile, dialect: Dialect, source: Source
) -> Table:
    limits.check_shape(file.name, 1, max((len(fields) for _, fields in head), default=0))
    first_line = min(source.header_lines, default=1)
    width = infer_width([fields for _, fields in head[first_line - 1 :] or head])
    if width == 1 and source.separator is None:
        raise InputError(
            f"{file.name} does not split into columns. A table needs a target and at least one "
            "feature. If it has them, set `separator` to the character between them.",
            key="separator",
        )
    if file.size > limits.MAX_CELLS:  # each cell takes at least one byte
        _check_line_count(file, width)
    rows = list(iter_rows(_check_quotes(head, dialect.separator, width), width))
    header = find_header(rows, file.name, source)
    rows = [row for row in rows if row.line >= header.first_data_line]

    grid, next_records = None, list(islice(tail, 1))
    is_regular = rows and all(row.field_count == width for row in rows)
    if next_records and is_regular and dialect.separator != SPACES and dialect.quote == '"':
        numeric_columns = find_numeric_columns(header, rows, dialect.separator, source, file.name)
        grid = read_bulk(file, rows[0], dialect, numeric_columns, source)
    if grid is None:
        records = _check_quotes(chain(head, next_records, tail), dialect.separator, width)
        grid = build_grid((item for item in records if item[0] >= header.first_data_line), width)
    return extract_table(grid, header, file.name, source, dialect.separator)


def _check_line_count(file: DataFile, width: int) -> None:
    """Check the cell limit from the number of line breaks, before the file is parsed."""
    line_count = 0
    for block in file.iter_blocks():
        line_count += block.count(b"\n") or block.count(b"\r")
        limits.check_shape(file.name, line_count, width)


def _check_quotes(records: Iterable[Record], separator: str, width: int) -> Iterator[Record]:
    """Yield `records`. Raise `csv.Error` if an unclosed quote has merged whole rows into one."""
    for line, fields in records:
        text = "".join(fields)
        if text.count("\n") > 1:
            inner_lines = list(filter(None, text.split("\n")[1:-1]))
            are_rows = all(inner.count(separator) == width - 1 for inner in inner_lines)
            # A merge that keeps the width also contains one row's separators in its outer lines.
            is_closed = len(fields) == width and not text.endswith("\n")
            is_prose = is_closed and text.count(separator) < (len(inner_lines) + 1) * (width - 1)
            if inner_lines and are_rows and not is_prose:
                raise csv.Error(line)
        yield line, fields
