"""JSON and JSON Lines. The fields of a nested record become columns with dotted names."""

import json
import re
from collections.abc import Iterator
from io import TextIOWrapper
from typing import Any

from irisbench.data import limits
from irisbench.data.readers.files import DataFile
from irisbench.data.readers.frames import build_column
from irisbench.data.table import Table, build_table
from irisbench.errors import InputError
from irisbench.suite.source import Source

_NON_SPACE = re.compile(r"\S")


def is_json(stream: TextIOWrapper) -> bool:
    return re.match(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', stream.read(1_000)) is not None


def read_json(file: DataFile, source: Source) -> Table:
    try:
        documents = list(_iter_documents(file.read_text(source.encoding)))
        rows = _extract_rows(documents[0]) if len(documents) == 1 else documents
        if not (row_types := set(map(type, rows))) <= {dict} and row_types != {list}:
            raise ValueError("expected a list of records, or one record on each line")
        records = [row if isinstance(row, dict) else dict(enumerate(row)) for row in rows]
        columns = []
        for index, (name, values) in enumerate(_iter_fields(records)):
            limits.check_shape(file.name, len(records), index + 1)
            columns.append(build_column(name if dict in row_types else "", values, index))
    except (ValueError, RecursionError) as error:
        message = f"{file.name} cannot be read as JSON ({error}). Correct it, or save it as CSV."
        raise InputError(message, key="path") from None
    table = build_table(file.name, columns)
    table.has_header = dict in row_types
    return table


def _iter_documents(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while match := _NON_SPACE.search(text, position):
        document, position = decoder.raw_decode(text, match.start())
        yield document


def _extract_rows(document: Any) -> list[Any]:
    """Return the rows of a list, of an object that wraps a list, or of a layout of pandas."""
    match document:
        case list():
            return document
        case {"columns": list(names), "data": [list(), *_] as rows}:
            return [dict(zip(names, row, strict=True)) for row in rows]
        case dict() if document:
            values = list(document.values())
            lists = [value for value in values if isinstance(value, list)]
            record_lists = [value for value in lists if value and isinstance(value[0], dict)]
            if len(record_lists) == 1:
                return record_lists[0]
            if len(lists) == len(values):
                return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
            if all(isinstance(value, dict) for value in values):
                if len(values) > len(values[0]) and not all(map(str.isdecimal, values[0])):
                    return values  # keyed by row, then by column
                keys = dict.fromkeys(key for column in values for key in column)
                return [
                    {name: column.get(key) for name, column in document.items()} for key in keys
                ]
    return [document]


def _iter_fields(
    records: list[dict[Any, Any]], prefix: str = ""
) -> Iterator[tuple[str, list[Any]]]:
    for key in dict.fromkeys(key for record in records for key in record):
        values = [record.get(key) for record in records]
        if set(map(type, values)) - {type(None)} == {dict}:
            yield from _iter_fields([value or {} for value in values], f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", values
