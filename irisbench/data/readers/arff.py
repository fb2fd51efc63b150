"""ARFF as Weka accepts it, and KEEL's dialect of it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from irisbench.data import limits
from irisbench.data.readers.files import DataFile
from irisbench.data.readers.grid import build_grid
from irisbench.data.schema import ColumnKind
from irisbench.data.table import Column, Table, build_table
from irisbench.errors import InputError
from irisbench.suite.source import Source

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_BEFORE_COMMENT = re.compile(rf"""(?:{_QUOTED}|(?<=[^\s,'"}}])%(?! )|[^%])*+""")  # `5%` is a value
_COMMA_SEPARATED = re.compile(rf",\s*({_QUOTED}(?=\s*(?:,|$))|[^,]*)")
_BLANK_SEPARATED = re.compile(rf"{_QUOTED}|[^\s,]+")
_SPARSE_ENTRY = re.compile(rf"(\d+)\s+({_QUOTED}|[^,]*[^\s,])")
_SPECIAL_CHARACTER = re.compile(r"""[\s'"{<?]""")
_WEIGHT = re.compile(r"(?<=[,\s}])\{\s*[-+.\deE]+\s*\}$")
_ATTRIBUTE = re.compile(
    rf"""@attribute\s*(?P<name>{_QUOTED}|[^\s{{]++(?:\s++[^\s{{]++)*?)\s*+(?:
        \{{(?P<levels>.*)\}}
        | (?<=[\s'"]) (?: (?P<number>numeric|real|integer) \s* (?:[\[(].*)?
                        | string
                        | (?P<date>date) (?!\s+(?:numeric|real|integer|string|date|\{{))
                          (?:\s+(?P<pattern>.+))? )
    )""",
    re.I | re.X,
)
_KEEL_ROLES = re.compile(r"@(input|output)s?\s+(.*)", re.I)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# Java's date pattern letters -> strptime directives.
_DIRECTIVES = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d"}
_DIRECTIVES |= {"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "Z": "%z"}
_MAX_PREAMBLE_LINES = 20  # some files start with prose that is not marked as a comment


class _Attribute(NamedTuple):
    """The declaration on an `@attribute` line."""

    name: str
    kind: ColumnKind | None
    levels: list[str]
    date_pattern: str


def is_arff(lines: Iterable[str]) -> bool:
    texts = (line for line in map(str.strip, lines) if line and line[0] != "%")
    return any(_ATTRIBUTE.match(text) for text in islice(texts, _MAX_PREAMBLE_LINES))


def read_arff(file: DataFile, source: Source) -> Table:
    texts = enumerate(map(_strip_comment, file.read_text(source.encoding).split("\n")), 1)
    lines = ((line, text) for line, text in texts if text)
    attributes, roles = _parse_header(lines, file.name)
    rows = list(lines)
    limits.check_shape(file.name, len(rows), len(attributes))
    defaults = [attribute.levels[0] if attribute.levels else "0" for attribute in attributes]
    records = ((line, _split_row(text, defaults, file.name, line)) for line, text in rows)
    grid = build_grid(records, len(attributes))
    columns = [
        Column(attribute.name, grid.columns[index], index, attribute.kind)
        for index, attribute in enumerate(attributes)
    ]
    table = build_table(file.name, columns, grid.lines)
    table.has_lines = False  # the lines are for messages; the file has no layout to detect

    inputs, outputs = roles.get("input", []), roles.get("output", [])
    # A list with a misspelt name may have meant any column, and so excludes none.
    inputs = inputs if inputs and set(inputs) <= table.columns.keys() else list(table.columns)
    table.target = outputs[0] if len(outputs) == 1 and outputs[0] in table.columns else None
    for (name, column), attribute in zip(table.columns.items(), attributes, strict=True):
        is_input = name == table.target or (name in inputs and name not in outputs)
        exclusion = None if is_input else "not one of the file's @inputs"
        table.update_column(name, values=_convert_values(column, attribute), exclusion=exclusion)
    return table


def _strip_comment(line: str) -> str:
    match = _BEFORE_COMMENT.match(line) if "%" in line else None
    return (match[0] if match else line).strip()


def _parse_value(text: str) -> str:
    """Unquote `text`. A missing value becomes the empty string."""
    if not re.fullmatch(_QUOTED, text):
        return "" if text in ("?", "<null>") else text
    return re.sub(r"""\\([nrt'"%\\])""", lambda match: _ESCAPES.get(match[1], match[1]), text[1:-1])


def _split_commas(text: str) -> list[str]:
    return [value.strip() for value in _COMMA_SEPARATED.findall(f",{text}")]


def _parse_header(
    lines: Iterator[tuple[int, str]], origin: str
) -> tuple[list[_Attribute], dict[str, list[str]]]:
    """Consume `lines` up to `@data`. Return the attributes, and KEEL's inputs and outputs."""
    attributes: list[_Attribute] = []
    roles: dict[str, list[str]] = {}
    for line, text in lines:
        if text.lower().startswith("@data") and attributes:
            return attributes, roles
        if match := _KEEL_ROLES.fullmatch(text):
            roles[match[1].lower()] = list(map(_parse_value, _split_commas(match[2])))
        elif match := _ATTRIBUTE.fullmatch(text):
            attributes.append(_parse_attribute(match))
        elif text.lower().startswith("@attribute"):
            cause = "An attribute needs a name, and then numeric, string, date or {its values}"
            raise _build_error(origin, line, cause)
    raise InputError(f"{origin} has no @attribute lines, or no @data after them.", key="path")


def _parse_attribute(match: re.Match[str]) -> _Attribute:
    # A blank separates two levels for Weka, and is part of one for KEEL. Both readings are allowed.
    text = (match["levels"] or "").strip(", \t")
    levels = [*(_split_commas(text) if "," in text else []), *_BLANK_SEPARATED.findall(text)]
    kind = ColumnKind.NUMERIC if match["number"] else ColumnKind.DATETIME if match["date"] else None
    return _Attribute(
        _parse_value(match["name"]),
        ColumnKind.CATEGORICAL if levels else kind,
        list(map(_parse_value, levels)),
        _parse_value(match["pattern"] or ""),
    )


def _split_row(text: str, defaults: Sequence[str], origin: str, line: int) -> list[str]:
    """Split a dense or sparse row. `defaults` are the values that a sparse row omits."""
    width = len(defaults)
    if not _SPECIAL_CHARACTER.search(text) and text.count(",") == width - 1:
        return text.split(",")
    if weight := _WEIGHT.search(text):
        cause = f"The rows have weights, such as {weight[0]}, and irisbench counts each row once"
        raise _build_error(origin, line, cause)
    if text[0] == "{":
        entries = {int(index): value for index, value in _SPARSE_ENTRY.findall(text[1:-1])}
        values = [
            _parse_value(entries.pop(i)) if i in entries else defaults[i] for i in range(width)
        ]
        values += entries.values()
    else:
        values = _split_commas(text)
        if len(values) != width:  # for Weka, any run of commas and blanks is one separator
            values = _BLANK_SEPARATED.findall(text)
        values = list(map(_parse_value, values))
    if len(values) != width:
        cause = f"The row does not have one value for each of the {width:,} attributes"
        raise _build_error(origin, line, cause)
    return values


def _convert_values(column: Column, attribute: _Attribute) -> pa.ChunkedArray:
    values = pc.if_else(pc.equal(column.values, ""), None, column.values)
    if attribute.levels:
        is_declared = pc.is_in(column.values, pa.array(["", *attribute.levels]))
        problem = "is not one of the attribute's values. Correct it, or add it to the attribute."
        column.reject_cells(~is_declared.to_numpy(), problem)
    elif attribute.kind == ColumnKind.NUMERIC:
        with suppress(pa.ArrowInvalid):  # inference reports the cell that is not a number
            return values.cast(pa.int64() if _are_integers(values) else pa.float64())
    elif attribute.kind == ColumnKind.DATETIME:
        return _convert_dates(values, attribute.date_pattern)
    return values


def _are_integers(values: pa.ChunkedArray) -> bool:
    return bool(pc.all(pc.utf8_is_decimal(values)).as_py())


def _convert_dates(values: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    """Rewrite the dates that follow the Java `pattern` in ISO 8601, and keep the other cells."""

    def translate_field(field: re.Match[str]) -> str:
        return field[1] or _DIRECTIVES.get(field[0]) or _DIRECTIVES.get(field[2], field[0])

    directives = re.sub(r"'([^']+)'|([A-Za-z])\2*", translate_field, pattern)
    dates: dict[Any, Any] = {text: text for text in values.unique().to_pylist()}
    for text in filter(None, dates):
        with suppress(ValueError, re.error):
            dates[text] = str(datetime.strptime(text, directives))
    return pa.chunked_array([[dates[text] for text in values.to_pylist()]], pa.string())


def _build_error(origin: str, line: int, cause: str) -> InputError:
    message = f"{origin}, line {line}, cannot be read as ARFF. {cause}."
    return InputError(f"{message} Correct it, or save the file as CSV.", key="path")
