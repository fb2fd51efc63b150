"""Reading of new rows for a fitted model: their file's layout, and then their feature values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from irisbench.arrays import Floats
from irisbench.data.cells import normalize_name
from irisbench.data.conversion import convert_table
from irisbench.data.dataset import Dataset, Feature, Note
from irisbench.data.diagnostics import ErrorCollector
from irisbench.data.readers import read_table
from irisbench.data.readers.frames import read_frame
from irisbench.data.schema import TableSchema
from irisbench.data.table import Table
from irisbench.errors import InputError
from irisbench.suite.source import Source
from irisbench.text import counted, listed, natural_key

UNSEEN = -1  # the code of a category that the dataset does not have

_MIN_RECODED_ROWS = 5
_MAX_RECODED_LEVELS = 12
_LAYOUT_KEYS = ("sheet", "separator", "encoding", "header")


def encode_rows(
    rows: Any, features: Sequence[Feature], schema: TableSchema, source: Source | None = None
) -> tuple[Floats, list[Note]]:
    """Convert a DataFrame or a `Table` to a matrix of shape (row_count, feature_count).

    A missing number is NaN, and a category is its code or `UNSEEN`. `source` may set `decimal`
    and further `missing` markers. Also returns the warnings about missing values.
    """
    X = np.empty((len(rows.lines if isinstance(rows, Table) else rows), len(features)), order="F")
    if not len(X):
        return X, []
    table, source = rows if isinstance(rows, Table) else read_frame(rows), source or Source()
    schema = schema.select_columns(feature.name for feature in features)
    if not table.has_header and "0" in table.columns and _are_positional(schema):
        # pandas numbers columns from 0.
        table.rename_columns([f"c{int(name) + 1}" for name in table.columns])
    for name, column in schema.columns.items():
        markers = [*column.missing_markers, *(source.markers or ())]
        for key, column_markers in source.column_markers:
            markers += column_markers if normalize_name(key) == name.casefold() else ()
        schema.columns[name] = replace(column, missing_markers=tuple(markers))
    converted = convert_table(table, schema, source.decimal)
    errors = ErrorCollector()
    for index, feature in enumerate(features):
        X[:, index] = converted.values.pop(feature.name)
        if feature.categories is not None:
            with errors.collect():
                _reject_recoding(table, feature, converted.levels[feature.name], X[:, index])
            X[X[:, index] >= len(feature.categories), index] = UNSEEN
    errors.raise_errors()
    return X, converted.notes


def read_new_table(source: Source, dataset: Dataset, keys: Mapping[str, Any]) -> Table:
    """Read `source`, with the layout that the dataset's `keys` give wherever that fits."""
    table = next(_iter_matching_tables(source, dataset, keys), None) or read_table(source)
    names = list(Source(columns=keys.get("columns")).columns or ())
    if not names and _are_positional(dataset.schema):
        names = sorted(dataset.schema.columns, key=natural_key)
    if table.is_sparse:
        table.align_columns(names)
    elif names and not (table.has_header and _has_feature(table, dataset)):
        if table.has_header and table.has_lines and not keys.get("header") and not source.header:
            table = read_table(source.model_copy(update={"header": False}))
        _name_by_position(table, names, dataset.target)
    elif not table.has_header and table.has_lines and source.header is None:
        table = read_table(source.model_copy(update={"header": True}))  # the names are numbers
    return table


def _reject_recoding(
    table: Table, feature: Feature, levels: Sequence[str | None], codes: Floats
) -> None:
    """Raise InputError if the rows have as many levels as `feature`, but none of them."""
    known = list(filter(None, feature.categories or ()))
    actual = list(filter(None, (levels[int(code)] for code in np.unique(codes))))
    is_comparable = len(codes) >= _MIN_RECODED_ROWS and 1 < len(known) <= _MAX_RECODED_LEVELS
    if is_comparable and len(actual) == len(known) and set(known).isdisjoint(actual):
        raise InputError(
            f"{table.origin}: the column '{feature.name}' has the values {listed(actual)}, and the "
            f"training data has {listed(known)}. Write them as the training data does."
        )


def _iter_matching_tables(
    source: Source, dataset: Dataset, keys: Mapping[str, Any]
) -> Iterator[Table]:
    """Yield the readings of `source`, under other layout keys, that have the dataset's names."""
    candidates: list[dict[str, Any]] = []
    if source.path and source.path.suffix == Path(dataset.file_name or "").suffix:
        # `header: false` would read a header as a row.
        candidates.append({key: keys[key] for key in _LAYOUT_KEYS if keys.get(key)})
    if len(dataset.features) <= 2:  # the file may have one column, and so no separator
        candidates.append({"separator": "\x1f"})
    for candidate in filter(None, candidates):
        layout = Source(**candidate)
        changes = {key: getattr(layout, key) for key in candidate if getattr(source, key) is None}
        with suppress(InputError):
            table = read_table(source.model_copy(update=changes))
            if table.has_header and _has_feature(table, dataset):
                yield table


def _has_feature(table: Table, dataset: Dataset) -> bool:
    schema = dataset.schema.select_columns(feature.name for feature in dataset.features)
    return not set(map(str.casefold, table.columns)).isdisjoint(map(str.casefold, schema.columns))


def _are_positional(schema: TableSchema) -> bool:
    return all(re.fullmatch(r"c\d+|qid", name) for name in schema.columns)


def _name_by_position(table: Table, names: list[str], target: str) -> None:
    """Name the columns of `table`, which may lack the `target`."""
    unlabelled_names = [name for name in names if name.casefold() != target.casefold()]
    if len(table.columns) not in (len(names), len(unlabelled_names)):
        raise InputError(
            f"{table.origin} has {counted(len(table.columns), 'column')}, and none of the "
            f"dataset's names. To be matched by position it needs {len(names)}, or "
            f"{len(unlabelled_names)} without the target. Or name them with `columns`."
        )
    table.rename_columns(names if len(table.columns) == len(names) else unlabelled_names)
    table.has_header = True
