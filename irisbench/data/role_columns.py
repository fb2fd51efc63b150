"""The values of the `groups`, `order_by` and `subgroups` columns, over a dataset's files."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from irisbench.arrays import Bools, Floats, Ints
from irisbench.data.cells import format_value, format_yaml
from irisbench.data.conversion import convert_table
from irisbench.data.dataset import Subgroup
from irisbench.data.inference import (
    ColumnOptions,
    InferredColumn,
    infer_categorical,
    infer_datetime,
    infer_numeric,
)
from irisbench.data.parsing.categories import Categories
from irisbench.data.parsing.dates import parse_dates
from irisbench.data.parsing.day_codes import decode_day_codes
from irisbench.data.parsing.numbers import parse_numbers
from irisbench.data.roles import Roles
from irisbench.data.schema import ColumnKind, TableSchema
from irisbench.data.table import Column, Table
from irisbench.errors import InputError
from irisbench.suite.source import GroupsForm
from irisbench.text import natural_key

_MAX_SUBGROUP_LEVELS = 60
_MAX_SUBGROUP_NUMBERS = 12
_MISSING_LEVEL = "(missing)"


@dataclass(frozen=True)
class RoleReader:
    """Reads a column of the main table, and appends the test table's rows by the same schema."""

    tables: Sequence[Table]
    roles: Roles
    decimal_mark: str

    def read_categories(self, inferred: InferredColumn) -> Categories:
        values, levels = self._append_test_rows(inferred)
        return Categories(levels, values.astype(np.intp))

    def read_groups(self, name: str) -> Ints:
        groups = self.read_categories(infer_categorical(*self._get_column(name)))
        problem = "is missing, but `groups` needs a value in every row. Fill it in."
        self._reject_cells(name, groups.is_missing, problem, "groups")
        form = self.roles.source.groups
        if isinstance(form, GroupsForm) and (pattern := form.pattern):
            texts = map(str, groups.levels)
            matches = (re.fullmatch(pattern, text) or re.search(pattern, text) for text in texts)
            groups = groups.map_levels((match and match[1]) or None for match in matches)
            problem = f"does not match '{pattern}'. Correct it, or the pattern."
            self._reject_cells(name, groups.is_missing, problem, "groups")
        return groups.codes

    def read_times(self, name: str) -> Floats:
        """Return each row's number, or its date in days since 1970."""
        column, options = self._get_column(name)
        options = options._replace(is_kept=True, detects_sentinels=False)
        numbers = parse_numbers(column, options.markers, self.decimal_mark)
        if not numbers.is_invalid.any():
            inferred = infer_numeric(column, numbers, options)
        else:
            if parse_dates(column, options.markers, None)[1].sum() >= numbers.is_invalid.sum():
                problem = "is neither a number nor a date, as `order_by` needs. Correct it."
                column.reject_cells(numbers.is_invalid, problem)
            inferred = infer_datetime(column, options)
        times, _ = self._append_test_rows(inferred)
        problem = "is missing, but `order_by` needs a value in every row. Fill it in."
        self._reject_cells(name, np.isnan(times), problem, "path")
        return decode_day_codes(times)

    def read_subgroup(self, name: str, cuts: Sequence[float]) -> Subgroup:
        column, options = self._get_column(name)
        numbers = parse_numbers(column, options.markers, self.decimal_mark)
        if cuts:
            problem = "is not a number, as cut points need. Correct it, or remove the cut points."
            column.reject_cells(numbers.is_invalid, problem, "subgroups")
            inferred = infer_numeric(column, numbers, options._replace(is_kept=True))
            return _bin_values(self._append_test_rows(inferred)[0], sorted(set(cuts)))
        inferred = infer_categorical(column, options)
        categories = self.read_categories(inferred)
        is_nominal = column.kind == ColumnKind.CATEGORICAL or inferred.schema.value_labels
        is_numeric = not is_nominal and not numbers.is_invalid.any()
        if len(categories.levels) > (_MAX_SUBGROUP_NUMBERS if is_numeric else _MAX_SUBGROUP_LEVELS):
            hint, settings = "Combine its rarer values.", {}
            if is_numeric:
                example = [{name: [float(f"{np.nanmedian(numbers.values):g}")]}]
                settings = {"subgroups": example}
                hint = f"List its cut points, as in `subgroups: {format_yaml(example)}`."
            raise InputError(
                f"{column.origin}: '{name}' has {len(categories.levels):,} values, which is too "
                f"many to break scores down by. {hint}",
                key="subgroups",
                settings=settings,
            )
        names = [level or _MISSING_LEVEL for level in categories.levels]
        levels = sorted(
            set(names), key=lambda text: (text == _MISSING_LEVEL, natural_key(text), text)
        )
        return Subgroup(tuple(levels), categories.map_levels(names, levels).codes)

    def _get_column(self, name: str) -> tuple[Column, ColumnOptions]:
        column = self.tables[0].get_column(name)
        return column, self.roles.get_options(column.name, self.decimal_mark)

    def _append_test_rows(self, inferred: InferredColumn) -> tuple[Floats, tuple[str | None, ...]]:
        assert inferred.values is not None
        source, name = self.roles.source, inferred.schema.name
        if len(self.tables) == 1:
            return inferred.values, inferred.schema.levels
        row_count = len(inferred.values)
        schema = TableSchema(
            {name: inferred.schema}, row_count, self.decimal_mark, source.letter_case
        )
        test = convert_table(self.tables[1], schema, source.decimal)
        return np.concatenate([inferred.values, test.values[name]]), test.levels.get(name, ())

    def _reject_cells(self, name: str, is_invalid: Bools, problem: str, key: str) -> None:
        masks = np.split(is_invalid, [len(self.tables[0].lines)])
        for table, mask in zip(self.tables, masks, strict=False):
            table.get_column(name).reject_cells(mask, problem, key)


def _bin_values(values: Floats, cuts: Sequence[float]) -> Subgroup:
    edges = list(map(format_value, cuts))
    intervals = (f"{low} to under {high}" for low, high in pairwise(edges))
    levels = (f"under {edges[0]}", *intervals, f"{edges[-1]} and over", _MISSING_LEVEL)
    codes = np.where(np.isnan(values), len(levels) - 1, np.digitize(values, cuts))
    return Subgroup(levels, codes).select_rows(slice(None))
