"""Worksheet properties that calamine does not report, read from the XML of xlsx and ods files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from posixpath import join
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from irisbench.data import limits

Cell = tuple[int, int]  # row and column, from 0

# An xlsx row or cell, with its optional reference and style, and whether it has content.
_XLSX_ELEMENT = re.compile(
    rb'<(?:\w+:)?(?:(?P<row>row)|c)\b(?:\s+(?:r="(?P<letters>[A-Z]*)(?P<number>\d+)"'
    rb'|s="(?P<style>\d+)"|[^\s>]+))*+\s*(?P<content>(?<!/)>(?=\s*<[^/]))?'
)
_BUILTIN_PERCENT_FORMATS = {"9", "10"}


@dataclass
class SheetProperties:
    """A sheet's extent (0 if known to be small), percent cells, and merged ranges (ods only)."""

    row_count: int = 0
    column_count: int = 0
    percent_cells: list[Cell] = field(default_factory=list)
    merged_ranges: list[tuple[Cell, Cell]] = field(default_factory=list)


def read_sheet_properties(archive: ZipFile, sheet_name: str) -> SheetProperties:
    if "content.xml" in archive.namelist():
        return _read_ods_properties(archive, sheet_name)
    if "xl/workbook.xml" in archive.namelist():
        return _read_xlsx_properties(archive, sheet_name)
    return SheetProperties()


def _read_xlsx_properties(archive: ZipFile, sheet_name: str) -> SheetProperties:
    def find_elements(member: str, path: str) -> list[Element]:
        return (
            fromstring(archive.read(member)).findall(path) if member in archive.namelist() else []
        )

    sheets = find_elements("xl/workbook.xml", ".//{*}sheet")
    sheet_id = next(_get_attribute(item, "id") for item in sheets if item.get("name") == sheet_name)
    relations = find_elements("xl/_rels/workbook.xml.rels", "*")
    target = next(item.attrib["Target"] for item in relations if item.get("Id") == sheet_id)
    percent_formats = _BUILTIN_PERCENT_FORMATS | {
        item.get("numFmtId")
        for item in find_elements("xl/styles.xml", "{*}numFmts/*")
        if "%" in re.sub(r'"[^"]*"|[\\_*].', "", item.get("formatCode", ""))  # without literals
    }
    percent_styles = {
        str(index).encode()
        for index, item in enumerate(find_elements("xl/styles.xml", "{*}cellXfs/*"))
        if item.get("numFmtId") in percent_formats
    }
    properties, row, column = SheetProperties(), 0, 0
    xml = archive.read(join("xl", target).lstrip("/"))
    # The references, which include empty cells, bound the extent and are much faster to find.
    max_row = max(map(int, re.findall(rb' r="(\d+)"', xml)), default=limits.MAX_SHEET_CELLS)
    max_column = max(map(_parse_letters, set(re.findall(rb' r="([A-Z]+)', xml))), default=2**14)
    needs_scan = percent_styles or max_row * max_column > limits.MAX_SHEET_CELLS
    for match in _XLSX_ELEMENT.finditer(xml) if needs_scan else ():
        is_row, letters, number, style, content = match.groups()
        row = int(number) if number else row + bool(is_row)
        column = 0 if is_row else _parse_letters(letters) if letters else column + 1
        if content and not is_row:
            properties.row_count = max(properties.row_count, row)
            properties.column_count = max(properties.column_count, column)
            if style in percent_styles:
                properties.percent_cells.append((row - 1, column - 1))
    return properties


def _read_ods_properties(archive: ZipFile, sheet_name: str) -> SheetProperties:
    tables = fromstring(archive.read("content.xml")).findall(".//{*}spreadsheet/{*}table")
    table = next(item for item in tables if _get_attribute(item, "name") == sheet_name)
    properties = SheetProperties()
    for row, rows in _iter_repeated(table.findall(".//{*}table-row"), "number-rows-repeated"):
        for cell, columns in _iter_repeated(list(row), "number-columns-repeated"):
            if not (value_type := _get_attribute(cell, "value-type")):
                continue
            properties.row_count = rows.stop
            properties.column_count = max(properties.column_count, columns.stop)
            if value_type == "percentage" and len(rows) * len(columns) < 2**20:
                properties.percent_cells += product(rows, columns)
            bottom = rows.start + int(_get_attribute(cell, "number-rows-spanned") or 1) - 1
            right = columns.start + int(_get_attribute(cell, "number-columns-spanned") or 1) - 1
            if (bottom, right) != (rows.start, columns.start):
                properties.merged_ranges.append(((rows.start, columns.start), (bottom, right)))
    return properties


def _iter_repeated(elements: list[Element], attribute: str) -> Iterator[tuple[Element, range]]:
    """Yield each element with the indices that it covers, given its repeat count `attribute`."""
    stop = 0
    for element in elements:
        start, stop = stop, stop + int(_get_attribute(element, attribute) or 1)
        yield element, range(start, stop)


def _get_attribute(element: Element, name: str) -> str | None:
    """Return the attribute `name` in any namespace."""
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), None)


@cache
def _parse_letters(letters: bytes) -> int:
    """Convert column letters to a number from 1: `AZ` is 52."""
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))
