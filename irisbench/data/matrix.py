"""The feature matrix: inferred from the main table, and extended by the test table."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from irisbench.arrays import Floats
from irisbench.data import limits
from irisbench.data.cells import format_yaml
from irisbench.data.conversion import convert_table
from irisbench.data.dataset import Feature, Note
from irisbench.data.diagnostics import ErrorCollector
from irisbench.data.inference import InferredColumn, infer_column
from irisbench.data.roles import Roles
from irisbench.data.schema import ColumnKind, ColumnSchema, TableSchema
from irisbench.data.table import Table
from irisbench.errors import InputError
from irisbench.text import listed

_MIN_ROWS_FOR_THREADS = 50_000


@dataclass(eq=False)
class FeatureMatrix:
    """The features with their values, and the other columns with the reasons for exclusion."""

    schema: TableSchema
    features: tuple[Feature, ...]
    X: Floats  # has room for the test table's rows
    exclusions: dict[str, str]
    notes: list[Note]

    def drop_features(self, reasons: Mapping[str, str]) -> None:
        """Exclude the columns in `reasons`, and remove their levels, which may identify people."""
        kept = [index for index, feature in enumerate(self.features) if feature.name not in reasons]
        self.X = _compact_columns(self.X, kept)
        self.features = tuple(self.features[index] for index in kept)
        self.exclusions |= reasons
        self.notes = [note for note in self.notes if note.column not in reasons]
        for name in reasons.keys() & self.schema.columns.keys():
            self.schema.columns[name] = ColumnSchema(name, self.schema.columns[name].kind)

    def append_test_rows(self, table: Table, decimal_mark: str | None) -> None:
        schema = self.schema.select_columns(feature.name for feature in self.features)
        converted = convert_table(table, schema, decimal_mark)
        for index, feature in enumerate(self.features):
            self.X[schema.row_count :, index] = converted.values[feature.name]
        for name, levels in converted.levels.items():
            self.schema.columns[name] = replace(schema.columns[name], levels=levels)
        self.features = tuple(Feature(f.name, converted.levels.get(f.name)) for f in self.features)
        self.notes += converted.notes

    def check_limits(self, origin: str) -> None:
        if not self.features:
            reasons = listed(f"{name} ({reason})" for name, reason in self.exclusions.items())
            raise InputError(
                f"{origin} has no column to use as a feature. Left out: {reasons or 'none'}. "
                "`keep` brings one back.",
                key="keep",
            )
        for feature in self.features:
            if (level_count := len(feature.categories or ())) > limits.MAX_CATEGORIES:
                raise InputError(
                    f"{origin}: the column '{feature.name}' has {level_count:,} categories, and "
                    f"the limit is {limits.MAX_CATEGORIES:,}. Set `ignore: "
                    f"{format_yaml([feature.name])}`, or combine its rarer values.",
                    key="ignore",
                    settings={"ignore": [feature.name]},
                )
        width = get_encoded_width(self.features)
        limits.check_shape(f"{origin}, with a column for each category,", len(self.X), width)


def get_encoded_width(features: Sequence[Feature]) -> int:
    """Return the number of columns after one-hot encoding."""
    return sum(len(feature.categories) if feature.categories else 1 for feature in features)


def infer_matrix(table: Table, roles: Roles, decimal_mark: str, row_count: int) -> FeatureMatrix:
    """Infer each column but the target. Those that become features are removed from `table`.

    `row_count` is the height of the matrix, which includes the rows of any test table.
    """
    names, main_count = [name for name in table.columns if name != roles.target], len(table.lines)
    X, errors = np.empty((row_count, len(names)), order="F"), ErrorCollector()

    def infer_into_matrix(index: int, name: str) -> InferredColumn | InputError:
        column = table.columns[name]
        is_kept = name in roles.keep or name in roles.categorical
        if reason := roles.exclusions.get(name) or (None if is_kept else column.exclusion):
            schema = ColumnSchema(name, column.kind or ColumnKind.TEXT)
            return InferredColumn(schema, exclusion=reason)
        try:
            inferred = infer_column(column, roles.get_options(name, decimal_mark))
        except InputError as error:
            return error
        if inferred.values is None or inferred.values.ndim > 1:
            return inferred
        del table.columns[name]  # frees its values as X fills
        X[:main_count, index] = inferred.values
        return inferred._replace(values=X[:main_count, index])

    with ThreadPoolExecutor(4) as pool:
        map_columns: Any = pool.map if main_count >= _MIN_ROWS_FOR_THREADS else map
        results = list(map_columns(infer_into_matrix, range(len(names)), names))
    errors.errors += [result for result in results if isinstance(result, InputError)]
    errors.raise_errors()

    used = {index: result for index, result in enumerate(results) if result.values is not None}
    features = tuple(
        Feature(name, result.schema.levels or None)
        for result in used.values()
        for name in result.schema.feature_names
    )
    if len(features) == len(used):
        X = _compact_columns(X, list(used))
    else:  # a column supplies several features
        X = np.empty((row_count, len(features)), order="F")
        np.concatenate([np.atleast_2d(item.values) for item in used.values()], out=X[:main_count].T)
    columns = {result.schema.name: result.schema for result in results}
    return FeatureMatrix(
        TableSchema(columns, main_count, decimal_mark, roles.source.letter_case),
        features,
        X,
        {result.schema.name: result.exclusion for result in results if result.exclusion},
        [note for result in results for note in result.notes],
    )


def _compact_columns(X: Floats, indices: Sequence[int]) -> Floats:
    """Move the columns `indices` to the front of `X`, in place, and return a view of them."""
    for position, index in enumerate(indices):
        if position != index:
            X[:, position] = X[:, index]
    return X[:, : len(indices)]
