"""The columns that a source's keys name, resolved in its table and checked against each other."""

from dataclasses import dataclass

from irisbench.data.cells import DEFAULT_MISSING_MARKERS, format_yaml, normalize_text
from irisbench.data.diagnostics import ErrorCollector
from irisbench.data.inference import ColumnOptions
from irisbench.data.table import Table
from irisbench.errors import InputError
from irisbench.suite.source import Position, Source
from irisbench.text import counted, listed


@dataclass(frozen=True)
class SplitPlan:
    """The properties of the suite's splits that affect reading."""

    order_by: tuple[str, ...] = ()  # the columns by which some split orders the rows
    has_random_split: bool | None = None  # default: unless there is a test file
    uses_test_file: bool = True  # some split tests on the test file, if there is one


@dataclass(frozen=True)
class Roles:
    """The columns of each dataset key, under their names in the table."""

    source: Source
    target: str
    groups: str | None
    exclusions: dict[str, str]  # by `ignore` and `groups`, with the reason
    keep: frozenset[str]
    categorical: frozenset[str]
    markers: dict[str, tuple[str, ...]]  # the entries of `missing` for single columns
    subgroups: dict[str, tuple[float, ...]]  # with any cut points

    def get_options(self, name: str, decimal_mark: str = ".") -> ColumnOptions:
        markers = self.source.markers
        column_markers = self.markers.get(name, ())
        return ColumnOptions(
            (DEFAULT_MISSING_MARKERS if markers is None else _normalize_markers(markers))
            + column_markers,
            decimal_mark,
            self.source.letter_case,
            is_kept=name in self.keep,
            is_categorical=name in self.categorical,
            has_default_markers=markers is None and "NA" not in column_markers,
            detects_sentinels=self.markers.get(name) != (),
        )


def resolve_roles(table: Table, source: Source) -> Roles:
    errors = ErrorCollector()

    def resolve_name(name: str, key: str) -> str:
        with errors.collect():
            return table.get_column(name, key).name
        return name

    target = resolve_name(_get_target_name(table, source), "target")
    groups = source.group_column and resolve_name(source.group_column, "groups")
    ignore, keep, categorical = (
        frozenset(resolve_name(name, key) for name in getattr(source, key))
        for key in ("ignore", "keep", "categorical")
    )
    markers: dict[str, tuple[str, ...]] = {}
    for name, column_markers in source.column_markers:
        name = resolve_name(name, "missing")
        markers[name] = markers.get(name, ()) + _normalize_markers(column_markers)
    subgroups = {
        resolve_name(name, "subgroups"): cuts
        for entry in source.subgroups
        for name, cuts in (entry.items() if isinstance(entry, dict) else [(entry, ())])
    }
    errors.raise_errors()
    names_by_key = {"groups": {groups}, "ignore": ignore, "keep": keep, "subgroups": set(subgroups)}
    for key, names in names_by_key.items():
        if target in names:
            raise InputError(f"'{target}' is the target. Remove it from `{key}`.", key=key)
    exclusions = dict.fromkeys(ignore, "ignored") | ({groups: "the groups"} if groups else {})
    for name in sorted(keep & exclusions.keys()):
        key = "groups" if name == groups else "ignore"
        raise InputError(f"'{name}' is in both `keep` and `{key}`. Choose one.", key="keep")
    for name, column in table.columns.items():
        is_duplicate = name.startswith(f"{target}.") and normalize_text(column.header) == target
        if is_duplicate and source.target_name and name not in ignore | keep:
            raise InputError(
                f"{table.origin}: two columns are both named '{target}', which is the target. To "
                f"use the first, set `ignore: {format_yaml([name])}`, or `keep` if the other is a "
                f"feature. To use the other, make '{name}' the target.",
                key="ignore",
                settings={"ignore": [name]},
            )
    return Roles(source, target, groups, exclusions, keep, categorical, markers, subgroups)


def _normalize_markers(markers: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(normalize_text, markers))


def _get_target_name(table: Table, source: Source) -> str:
    names = list(table.columns)
    if source.target is None:
        raise InputError(
            f"{table.origin} needs a `target`: the column that holds the classes. "
            f"Its columns are {listed(names)}.",
            key="target",
        )
    if not isinstance(source.target, Position):
        return source.target
    if not -len(names) <= source.target.position < len(names):
        raise InputError(
            f"{table.origin} has {counted(len(names), 'column')}, and none at position "
            f"{source.target.position}. The first is 0, and the last -1.",
            key="target",
        )
    return names[source.target.position]
