"""The types and roles that Orange writes into a header: in two more rows, or as `cD#name`."""

import re
from collections.abc import Sequence

from irisbench.data.cells import ORANGE_PREFIX
from irisbench.data.readers.grid import Row
from irisbench.data.schema import ColumnKind
from irisbench.data.table import Table

_TYPE = re.compile(r"[cdst]|continuous|discrete|string|text|time|numeric|categorical")
_FLAG = re.compile(r"[cmiw]|class|meta|ignore|weight|.+=.*")
_FLAG_SEPARATOR = re.compile(r"(?<!\\) ")
_EXCLUSIONS = {"m": "marked as meta", "i": "marked as ignored", "w": "marked as weights"}


def find_orange_rows(rows: Sequence[Row]) -> list[Row]:
    """Return the row of types and the row of flags, if `rows` start with them."""
    types = rows[0].non_empty_cells if rows else []
    if not types or not all(_TYPE.fullmatch(cell) or " " in cell for cell in types):
        return []
    type_row, *flag_rows = rows[:2]
    cells = [cell for row in flag_rows for cell in row.non_empty_cells]
    flags = [flag for cell in cells for flag in _FLAG_SEPARATOR.split(cell)]
    has_types = any(map(_TYPE.fullmatch, type_row.cells))
    if has_types + ("class" in cells) + (bool(flags) and all(map(_FLAG.fullmatch, flags))) >= 2:
        return [type_row, *flag_rows]
    is_flag_row_blank = all(row.line > type_row.line + 1 for row in flag_rows)
    return [type_row] if has_types and is_flag_row_blank else []


def apply_orange_flags(table: Table, subheaders: Sequence[Row]) -> None:
    """Set the kinds, the exclusions and the target of `table`, if its header is Orange's."""
    if rows := find_orange_rows(subheaders):
        indices = [column.index for column in table.columns.values()]
        prefixes = [_build_prefix(*(row.cells[index] for row in rows)) for index in indices]
    else:
        prefixes = [m[0][:-1] if (m := ORANGE_PREFIX.match(name)) else "" for name in table.columns]
        # `C#4` alone is a musical note, and `c#dev` a job title.
        has_role = any(prefix and not prefix.isupper() for prefix in prefixes)
        if not all(prefixes) and not (has_role and len("".join(prefixes)) > 1):
            return
        pairs = zip(table.columns, prefixes, strict=True)
        table.rename_columns([name.partition("#")[2] if prefix else name for name, prefix in pairs])
    prefix_by_name = dict(zip(table.columns, prefixes, strict=True))
    targets = [name for name, prefix in prefix_by_name.items() if "c" in prefix]
    reasons = _EXCLUSIONS | ({"c": "marked as a class"} if len(targets) > 1 else {})
    table.target = next(iter(targets), None)
    for name, prefix in prefix_by_name.items():
        exclusion = next((reason for letter, reason in reasons.items() if letter in prefix), None)
        kind = ColumnKind.CATEGORICAL if "D" in prefix else None
        table.update_column(name, kind=kind, exclusion=exclusion)


def _build_prefix(type_name: str, flags: str = "") -> str:
    """Abbreviate a column's type and flags as in a prefix. A list of values is a discrete type."""
    is_discrete = type_name in ("d", "discrete", "categorical") or " " in type_name
    roles = [flag for flag in _FLAG_SEPARATOR.split(flags) if _FLAG.fullmatch(flag)]
    return ("D" if is_discrete else "") + "".join(role[0] for role in roles if "=" not in role)
