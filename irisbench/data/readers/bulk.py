"""The fast path for long, regular delimited text. It gives the same table as the line reader."""

import re
from collections.abc import Collection, Sequence
from itertools import filterfalse

import numpy as np
import pyarrow as pa
import pyarrow.csv

from irisbench.data.cells import DEFAULT_MISSING_MARKERS, ORANGE_PREFIX, normalize_name
from irisbench.data.readers.dialect import Dialect
from irisbench.data.readers.files import DataFile
from irisbench.data.readers.grid import Grid, Row
from irisbench.data.readers.layout import Header, get_column_names
from irisbench.suite.source import Source

# Integers of more than 15 digits may not fit a float64, so they stay text.
_PLAIN_NUMBERS = re.compile(r"(?:[-+]?(?:\d{1,15}(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?\n)+")


def read_bulk(
    file: DataFile, first_row: Row, dialect: Dialect, numeric: Collection[int], source: Source
) -> Grid | None:
    """Read from `first_row` on, the columns in `numeric` as float64.

    Returns None unless each line is one record of the same width.
    """
    names = [str(index) for index in range(len(first_row.cells))]
    read_options = pyarrow.csv.ReadOptions(
        column_names=names,
        skip_rows=first_row.line - 1,
        encoding=source.encoding,
        block_size=max(2**21, len(names) * 2**12),
    )
    parse_options = pyarrow.csv.ParseOptions(delimiter=dialect.separator, ignore_empty_lines=False)
    convert_options = pyarrow.csv.ConvertOptions(
        column_types={
            name: pa.float64() if int(name) in numeric else pa.string() for name in names
        },
        null_values=list(_get_null_values(source)),
    )
    try:
        with file.open_binary() as stream:
            table = pyarrow.csv.read_csv(stream, read_options, parse_options, convert_options)
    except pa.ArrowInvalid, UnicodeError:
        # A later word fails the conversion to float64. Read as text, it can be reported.
        return read_bulk(file, first_row, dialect, (), source) if numeric else None
    columns = table.columns
    texts = (column for index, column in enumerate(columns) if index not in numeric)
    # Arrow neither counts the lines in a cell nor recognises a quote after padding.
    irregular = [b"\n", b"\r", *([b' "'] if dialect.skips_padding else [])]
    for content in (bytes(chunk.buffers()[2]) for column in texts for chunk in column.chunks):
        if any(pattern in content for pattern in irregular):
            return None
    return Grid(columns, np.arange(len(table)) + first_row.line, np.full(len(table), len(names)))


def find_numeric_columns(
    header: Header, rows: Sequence[Row], separator: str, source: Source, origin: str
) -> set[int]:
    """Return the indices of the columns of plain numbers whose spelling is not needed later."""
    # Without a named target, any column may be the labels or be written out again.
    if source.target_name is None or header.subheaders or source.decimal == ",":
        return set()
    columns = list(zip(*(row.cells for row in rows), strict=True))
    is_empty = [not any(cells) for cells in columns]
    names_may_shift = any(is_empty) and (source.columns or not header.row)
    may_have_decimal_commas = source.decimal is None and (
        separator == ";" or any(re.search(r",(?<=\d,)\d", "\n".join(row.cells)) for row in rows)
    )
    if names_may_shift or may_have_decimal_commas:
        return set()
    names = get_column_names(header, len(columns), is_empty.__getitem__, source, origin)
    text_names = [source.target_name, source.group_column, *source.categorical]
    text_keys = set(map(normalize_name, filter(None, text_names)))
    if not text_keys <= set(map(normalize_name, names.values())):
        return set()
    null_values = _get_null_values(source)
    return {
        index
        for index, name in names.items()
        if normalize_name(name) not in text_keys
        and not ORANGE_PREFIX.match(name)
        and _PLAIN_NUMBERS.fullmatch(
            "\n".join([*filterfalse(null_values.__contains__, columns[index]), ""])
        )
    }


def _get_null_values(source: Source) -> set[str]:
    return {"", *(DEFAULT_MISSING_MARKERS if source.markers is None else source.markers)}
