"""Conversion of a test file or of new rows to feature values, by the main file's schema."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from irisbench.arrays import Floats
from irisbench.data.cells import format_yaml, normalize_text
from irisbench.data.dataset import Note
from irisbench.data.diagnostics import ErrorCollector
from irisbench.data.parsing.categories import match_levels
from irisbench.data.parsing.dates import infer_day_first, is_datetime, parse_dates
from irisbench.data.parsing.decimal_marks import infer_decimal_mark
from irisbench.data.parsing.numbers import (
    DURATION_UNIT,
    Numbers,
    is_currency,
    normalize_unit,
    parse_durations,
    parse_numbers,
    parse_pairs,
)
from irisbench.data.parsing.sentinels import find_sentinels, replace_sentinels
from irisbench.data.readers.frames import FRAME_ORIGIN
from irisbench.data.schema import ColumnKind, ColumnSchema, NumberFormat, TableSchema
from irisbench.data.table import Column, Table
from irisbench.errors import InputError
from irisbench.text import listed

_MAX_SUGGESTED_MARKERS = 10
_BOOLEANS = {"True": "1", "TRUE": "1", "true": "1", "False": "0", "FALSE": "0", "false": "0"}
_MIN_EMPTY_ROWS = 5  # in fewer rows, a column with no value is a warning and not an error


class ConvertedTable(NamedTuple):
    """The feature values of a table."""

    values: dict[str, Floats]  # by feature name
    levels: dict[str, tuple[str | None, ...]]  # the schema's levels, followed by the unseen ones
    notes: list[Note]


def convert_table(
    table: Table, schema: TableSchema, decimal_mark: str | None = None
) -> ConvertedTable:
    """Convert the columns of `schema` in `table`. Raises one InputError that lists every cause."""
    columns = get_columns(table, schema.columns)
    result, errors = ConvertedTable({}, {}, []), ErrorCollector()
    if decimal_mark is None:
        decimal_mark = schema.decimal_mark
        names = [name for name in columns if schema.columns[name].kind == ColumnKind.NUMERIC]
        numeric = [columns[name] for name in names]
        with errors.collect():
            decimal_mark = infer_decimal_mark(numeric, table.separator, schema)
    for name, column in columns.items():
        with errors.collect():
            _convert_column(column, schema.columns[name], schema, decimal_mark, result)
    errors.raise_errors()
    return result


def get_columns(table: Table, names: Iterable[str]) -> dict[str, Column]:
    """Return the columns `names` of a test file or of new rows, or name all that it lacks."""
    columns = {name: table.find_column(name) for name in names}
    if absent := [f"'{name}'" for name, column in columns.items() if column is None]:
        raise InputError(
            f"{table.origin} lacks the {'columns' if absent[1:] else 'column'} {listed(absent)}, "
            f"which the training data has. Its columns are {listed(table.columns)}.",
            key="test_path",
        )
    return {name: column for name, column in columns.items() if column is not None}


def convert_dates(column: Column, schema: ColumnSchema) -> Floats:
    day_first = infer_day_first(column, schema.day_first)
    days, is_invalid = parse_dates(column, schema.missing_markers, day_first)
    column.reject_cells(is_invalid, "is not a date. Write it like 2024-01-31.")
    return days


def reject_invalid_numbers(column: Column, numbers: Numbers, *, is_main_file: bool) -> None:
    """Raise InputError if a cell is neither a finite number nor missing."""
    rows = np.flatnonzero(numbers.is_invalid | np.atleast_2d(np.isinf(numbers.values))[0])
    if not len(rows):
        return
    texts, indices = column.distinct_texts
    words = [normalize_text(text) for text in texts.take(np.unique(indices[rows])).to_pylist()]
    markers, names = {column.name: words[:_MAX_SUGGESTED_MARKERS]}, format_yaml([column.name])
    problem = "is not a number" if numbers.is_invalid[rows[0]] else "is not a finite number"
    problem += f" like the rest ({len(rows):,} cells are not)" if len(rows) > 1 else ""
    alternatives = f", or set `categorical: {names}` or `ignore: {names}`" if is_main_file else ""
    settings: dict[str, Any] = {"missing": markers}
    if len(words) > _MAX_SUGGESTED_MARKERS:
        settings = {"ignore": [column.name]} if is_main_file else {}
    raise InputError(
        f"{column.describe_cell(rows[0])} {problem}. Correct it, or read it as missing with "
        f"`missing: {format_yaml(markers)}`{alternatives}.",
        key="path" if is_main_file else "test_path",
        settings=settings,
    )


def _convert_column(
    column: Column,
    schema: ColumnSchema,
    table_schema: TableSchema,
    decimal_mark: str,
    result: ConvertedTable,
) -> None:
    """Add the values, the levels and the notes of `column` to `result`."""
    if schema.kind == ColumnKind.CATEGORICAL:
        is_frame = column.origin == FRAME_ORIGIN
        categories = match_levels(column, schema, table_schema.letter_case, is_frame=is_frame)
        values, is_missing = categories.codes.astype(np.float64), categories.is_missing
        result.levels[schema.name] = categories.levels
    else:
        values = _convert_numbers(column, schema, decimal_mark)
        is_missing = np.isnan(values)
    bounds = schema.number_format.bounds
    if schema.detects_sentinels and (sentinels := find_sentinels(values, bounds)):
        result.notes.append(replace_sentinels(schema.name, values, sentinels))
    result.values.update(zip(schema.feature_names, np.atleast_2d(values), strict=True))
    missing_count = int(is_missing.sum()) // values.ndim
    result.notes.extend(_check_missing(column, missing_count, schema, table_schema.row_count))


def _convert_numbers(column: Column, schema: ColumnSchema, decimal_mark: str) -> Floats:
    number_format, markers = schema.number_format, schema.missing_markers
    is_unknown = number_format.unit is None
    if schema.kind == ColumnKind.DATETIME or (is_unknown and is_datetime(column, markers)):
        return convert_dates(column, schema)
    if number_format.is_pair:
        numbers = parse_pairs(column, markers)
        column.reject_cells(numbers.is_invalid, "is not a pair such as 139/85.", "test_path")
    elif number_format.unit == DURATION_UNIT and column.is_text:
        numbers = parse_durations(column, markers)
        column.reject_cells(numbers.is_invalid, "is not a duration such as 26:30:00.", "test_path")
    else:
        numbers = _parse_quantities(column, schema, decimal_mark)
    return _convert_unit(column, numbers, number_format)


def _parse_quantities(column: Column, schema: ColumnSchema, decimal_mark: str) -> Numbers:
    """Parse numbers, which may be stored as value labels, or as booleans for 0 and 1."""
    parse = partial(parse_numbers, markers=schema.missing_markers, decimal_mark=decimal_mark)
    numbers = parse(column if schema.value_labels else column.apply_labels())
    if numbers.is_invalid.any() and column.value_labels:
        numbers = parse(column)
    elif numbers.is_invalid.any() and schema.number_format.bounds == (0, 1):
        numbers = parse(column.replace_texts(_BOOLEANS))
    reject_invalid_numbers(column, numbers, is_main_file=False)
    return numbers


def _convert_unit(column: Column, numbers: Numbers, expected: NumberFormat) -> Floats:
    """Return the values in the main file's unit, or raise InputError if that is ambiguous."""
    values, unit = numbers.values, numbers.unit
    magnitude = np.fmax.reduce(np.abs(values), None, initial=0)
    expected_magnitude = max(map(abs, expected.bounds))
    if not magnitude or normalize_unit(unit) == normalize_unit(expected.unit or ""):
        return values
    if unit == "%" and not expected.unit and column.is_typed_number and expected_magnitude <= 10:
        return np.round(values / 100, 14)  # the fractions that the workbook stores
    is_duration = unit == DURATION_UNIT and expected.unit is None
    if is_duration or (is_currency(unit) and not expected.unit):
        return values
    if not unit and expected.unit == "%" and magnitude <= max(1, expected_magnitude / 50):
        if expected.stores_fractions:
            return np.round(values * 100, 12)
        problem = "may be a fraction or a percentage, and the training data has percentages"
    elif not unit and expected.unit != DURATION_UNIT:
        return values
    else:
        actual, required = (
            f"the unit '{text}'" if text else "no unit" for text in (unit, expected.unit)
        )
        problem = f"has {actual}, and the training data has {required}"
    raise InputError(
        f"{column.describe_cell(int(np.argmax(np.abs(values) > 0)))} {problem}. Convert the "
        "column, and write it as the training data does.",
        key="test_path",
    )


def _check_missing(
    column: Column, missing_count: int, schema: ColumnSchema, training_count: int
) -> list[Note]:
    """Warn if far more values are missing than in training. Raise InputError if all are."""
    row_count, share = len(column.values), schema.missing_count / max(training_count, 1)
    counts = f"{schema.missing_count:,} of {training_count:,} in training"
    if missing_count == row_count >= _MIN_EMPTY_ROWS and share**row_count < 0.001:
        raise InputError(
            f"{column.origin}: the column '{column.name}' has no value in any of its "
            f"{row_count:,} rows (missing: {counts}). Fill it in, or run the suite without it.",
            key="test_path",
        )
    tolerance = max(3 * np.sqrt(row_count * share * (1 - share)), row_count / 20)
    if missing_count <= row_count * share + tolerance:
        return []
    text = (
        f"'{column.name}' is missing in {missing_count:,} of {row_count:,} rows of "
        f"{column.origin}, and in {counts}."
    )
    return [Note("excess_missing", text, "warning", schema.name)]
