"""The steps from a `Source` to a `Dataset`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from irisbench.arrays import Floats, Ints
from irisbench.data.conversion import get_columns
from irisbench.data.dataset import Dataset, Note
from irisbench.data.diagnostics import ErrorCollector
from irisbench.data.label_values import get_typed_labels
from irisbench.data.labels import find_labelled_rows, read_classes
from irisbench.data.leakage import (
    LabelledTable,
    LeakageOptions,
    OtherColumn,
    apply_leakage,
    detect_leakage,
)
from irisbench.data.matrix import FeatureMatrix, infer_matrix
from irisbench.data.notes import add_summary_notes
from irisbench.data.parsing.dates import infer_day_first, is_datetime, parse_dates
from irisbench.data.parsing.decimal_marks import infer_decimal_mark
from irisbench.data.positive_class import assign_positive_class
from irisbench.data.readers import get_file_stem, read_table
from irisbench.data.role_columns import RoleReader
from irisbench.data.roles import Roles, SplitPlan, resolve_roles
from irisbench.data.table import Column, Table
from irisbench.errors import InputError
from irisbench.suite.source import BlocksForm, Source
from irisbench.text import counted


def load_dataset(
    source: Source, plan: SplitPlan | None = None, main: Table | None = None
) -> Dataset:
    """Read `source`, infer its schema, and check it for leakage.

    `main` is the source's table, if it has been read already. Its columns are consumed.
    """
    main, plan = main or read_table(source), plan or SplitPlan()
    tables = [main, _read_test_table(source, main)] if source.has_test_rows else [main]
    roles, names, errors = resolve_roles(main, source), list(main.columns), ErrorCollector()
    unnamed_columns = frozenset(name for name in names if main.columns[name].is_unnamed)
    source_rows, notes = _drop_unlabelled_rows(tables, roles, errors)

    decimal_mark = "."
    with errors.collect():
        decimal_mark = source.decimal or _infer_main_decimal_mark(main, roles)
    reader, groups, orders, subgroups = RoleReader(tables, roles, decimal_mark), None, {}, {}
    with errors.collect():
        target, classes = read_classes(reader)
    with errors.collect():
        groups = reader.read_groups(roles.groups) if roles.groups else None
    with errors.collect():
        orders = {name: reader.read_times(name) for name in plan.order_by}
    with errors.collect():
        subgroups = {
            name: reader.read_subgroup(name, cuts) for name, cuts in roles.subgroups.items()
        }
    with errors.collect():
        matrix = infer_matrix(main, roles, decimal_mark, len(source_rows))
    errors.raise_errors()

    main_count, labels = len(main.lines), tuple(label or "" for label in classes.levels)
    options = _build_leakage_options(roles, plan, matrix, groups)
    labelled_table = LabelledTable(
        main.origin,
        matrix.features,
        matrix.X[:main_count],
        classes.codes[:main_count],
        labels,
        _build_other_columns(main, roles, matrix.exclusions),
        names[0],
        unnamed_columns,
    )
    report = detect_leakage(labelled_table, options)
    matrix.drop_features(report.excluded_columns)
    if source.has_test_rows:
        matrix.append_test_rows(tables[1], source.decimal)
    matrix.check_limits(main.origin)
    matrix.schema.columns[roles.target] = target.schema

    def read_test_text(name: str) -> pa.Array | None:
        column, rows = tables[1].find_column(name), np.arange(len(tables[1].lines))
        return column and _read_text(column, roles.get_options(name).markers, rows)

    label_values = get_typed_labels(main.columns[roles.target], classes.codes)
    has_typed_labels = not main.has_lines and not target.schema.value_labels
    has_lines = all(table.has_lines for table in tables)
    dataset = Dataset(
        name=source.name or (get_file_stem(source.path) if source.path else "data"),
        target=roles.target,
        features=matrix.features,
        X=matrix.X,
        y=classes.codes,
        labels=labels,
        source_rows=source_rows,
        lines=np.concatenate([table.lines for table in tables]) if has_lines else None,
        in_test_file=np.arange(len(source_rows)) >= main_count if source.has_test_rows else None,
        groups=groups,
        orders=orders,
        left_out={name: matrix.exclusions[name] for name in names if name in matrix.exclusions},
        notes=(*notes, *target.notes, *matrix.notes),
        schema=matrix.schema,
        file_name=source.path.name if source.path else None,
        grouped_by=roles.groups or None,
        subgroups=subgroups,
        label_values=label_values if has_typed_labels else None,
    )
    dataset = apply_leakage(dataset, report, options, read_test_text)
    return add_summary_notes(assign_positive_class(dataset, source.positive))


def _read_test_table(source: Source, main: Table) -> Table:
    path = source.test_path or source.path
    if path is None:
        raise InputError("`test_sheet` needs a workbook. Give it in `test_path`.", key="test_sheet")
    has_same_format = source.path is None or source.path.suffix == path.suffix
    sheet = source.test_sheet or (source.sheet if has_same_format else None)
    try:
        table = read_table(source.model_copy(update={"path": path, "data": None, "sheet": sheet}))
    except InputError as error:
        keys = {"path": "test_path", "sheet": "test_sheet"}
        settings = {keys.get(key, key): value for key, value in error.settings.items()}
        hints = [f"For {path.name}, the key is `test_sheet`."] if error.key == "sheet" else []
        key = keys.get(error.key or "", error.key)
        raise InputError(*error.messages, *hints, key=key, settings=settings) from None
    table.align_columns(main.columns)
    return table


def _drop_unlabelled_rows(
    tables: Sequence[Table], roles: Roles, errors: ErrorCollector
) -> tuple[Ints, list[Note]]:
    """Return the indices of the labelled rows among all tables' rows, and the notes so far."""
    source_rows, offset, notes = [], 0, [note for table in tables for note in table.notes]
    for table in tables:
        target, row_count = get_columns(table, [roles.target])[roles.target], len(table.lines)
        rows: Ints = np.arange(row_count)
        with errors.collect():
            rows = find_labelled_rows(target, roles)
        if len(rows) < row_count:
            origin = f" of {table.origin}" if len(tables) > 1 else ""
            text = f"Left out {counted(row_count - len(rows), 'row')}{origin} with no label."
            notes.append(Note("unlabelled", text, "warning", roles.target))
            table.keep_rows(rows)
        source_rows.append(rows + offset)
        offset += row_count
    return np.concatenate(source_rows), notes


def _infer_main_decimal_mark(table: Table, roles: Roles) -> str:
    non_numeric = {roles.target, *roles.exclusions, *roles.categorical}
    columns = [column for name, column in table.columns.items() if name not in non_numeric]
    return infer_decimal_mark(columns, table.separator)


def _build_leakage_options(
    roles: Roles, plan: SplitPlan, matrix: FeatureMatrix, groups: Ints | None
) -> LeakageOptions:
    source = roles.source
    derived_names = {feature.name for feature in matrix.features} - matrix.schema.columns.keys()
    return LeakageOptions(
        kept_columns=roles.keep | roles.categorical | derived_names,
        subgroup_columns=frozenset(roles.subgroups),
        groups=groups,
        block_count=source.groups.blocks if isinstance(source.groups, BlocksForm) else None,
        detects_groups=source.groups is None,
        repeated_rows=source.repeated_rows,
        has_random_split=(
            not source.has_test_rows if plan.has_random_split is None else plan.has_random_split
        ),
        has_time_split=bool(plan.order_by),
        uses_test_file=source.has_test_rows and plan.uses_test_file,
    )


def _build_other_columns(
    table: Table, roles: Roles, exclusions: Mapping[str, str]
) -> dict[str, OtherColumn]:
    """Give the leakage checks lazy access to the text and the dates of the excluded columns."""
    other_columns = {}
    for name, reason in exclusions.items():
        column, markers = table.columns[name], roles.get_options(name).markers
        if reason != "empty" and not pa.types.is_nested(column.values.type):
            has_dates = is_datetime(column.get_head(1_000), markers)
            read_days = partial(_read_days, column, markers) if has_dates else None
            other_columns[name] = OtherColumn(partial(_read_text, column, markers), read_days)
    return other_columns


def _read_days(column: Column, markers: Sequence[str], rows: Ints) -> Floats:
    sample = column.select_rows(rows)
    with suppress(InputError):  # an ambiguous date in an excluded column is no error
        return parse_dates(sample, markers, infer_day_first(sample))[0]
    return np.full(len(rows), np.nan)


def _read_text(column: Column, markers: Sequence[str], rows: Ints) -> pa.Array:
    """Return the trimmed text of `rows`, with null for a missing value."""
    texts, indices = column.select_rows(rows).distinct_texts
    texts = pc.utf8_trim_whitespace(texts)
    return pc.if_else(pc.is_in(texts, pa.array(["", *markers])), None, texts).take(indices)
