"""Spreadsheet workbooks."""

from itertools import chain, islice
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile, is_zipfile

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from irisbench.data import limits
from irisbench.data.cells import format_value
from irisbench.data.dataset import Note
from irisbench.data.readers.files import DataFile
from irisbench.data.readers.frames import Percentage, build_column
from irisbench.data.readers.grid import build_grid, iter_rows
from irisbench.data.readers.layout import MAX_SEARCH_ROWS, extract_table, find_header
from irisbench.data.readers.sheet_xml import Cell, SheetProperties, read_sheet_properties
from irisbench.data.table import Table
from irisbench.errors import InputError
from irisbench.suite.source import Source
from irisbench.text import listed, unknown


def read_workbook(file: DataFile, source: Source) -> Table:
    try:
        archive = ZipFile(file.open_binary()) if is_zipfile(file.open_binary()) else None
        size = sum(member.file_size for member in archive.infolist()) if archive else file.size
        limits.check_size(file.name, size, limits.MAX_PARSED_MB)
        book = CalamineWorkbook.from_filelike(file.open_binary())
        return _select_sheet(book, archive, file.name, source)
    except (CalamineError, ParseError, BadZipFile, KeyError) as error:
        raise InputError(
            f"{file.name} cannot be read as a workbook ({error}). Save it again as xlsx with no "
            "password or, if it is text, give it the extension .csv.",
            key="path",
        ) from None


def _select_sheet(
    book: CalamineWorkbook, archive: ZipFile | None, file_name: str, source: Source
) -> Table:
    """Read `source.sheet`, or else the only visible sheet that has the target."""
    if source.sheet is not None and source.sheet not in book.sheet_names:
        message = f"{file_name}: {unknown('sheet', source.sheet, book.sheet_names)}"
        raise InputError(message, key="sheet")
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if source.sheet is not None or len(names) == 1:
        return _read_sheet(book, archive, source.sheet or names[0], file_name, source)
    tables: dict[str, Table] = {}
    messages: list[str] = []
    for name in names:
        try:
            table = _read_sheet(book, archive, name, f"{file_name}, sheet '{name}'", source)
            if source.target_name is not None:
                table.get_column(source.target_name)
            tables[name] = table
        except InputError as error:
            messages += error.messages
    if not tables:
        raise InputError(*messages or [f"{file_name} has no visible sheet."], key="sheet")
    name = max(tables, key=lambda name: len(tables[name].lines))
    if len(tables) > 1 and source.target_name is not None:
        raise InputError(
            f"{file_name} has the column '{source.target_name}' in several sheets: "
            f"{listed(tables)}. Choose one with `sheet`.",
            key="sheet",
            settings={"sheet": name},
        )
    tables[name].notes.append(Note("layout", f"Read the sheet '{name}' of {file_name}."))
    return tables[name]


def _read_sheet(
    book: CalamineWorkbook, archive: ZipFile | None, name: str, origin: str, source: Source
) -> Table:
    """Locate the table from the cells' text, and then restore the cells' types."""
    rows = _read_cells(book, archive, name, origin)
    width = max(map(len, rows.values()), default=0)
    records = ((line, list(map(format_value, cells))) for line, cells in rows.items())
    head = list(islice(records, max(source.header_lines, default=0) + 2 * MAX_SEARCH_ROWS))
    header = find_header(list(iter_rows(head, width)), origin, source)
    records = (item for item in chain(head, records) if item[0] >= header.first_data_line)
    table = extract_table(build_grid(records, width), header, origin, source)
    data_rows = [rows[line] for line in table.lines.tolist()]
    for key, column in table.columns.items():
        cells = [None if (cell := row[column.index]) == "" else cell for row in data_rows]
        typed = build_column(key, cells, column.index)
        changes = {"values": typed.values, "is_typed_number": typed.is_typed_number}
        table.update_column(key, kind=column.kind or typed.kind, **changes)
    return table


def _read_cells(
    book: CalamineWorkbook, archive: ZipFile | None, name: str, origin: str
) -> dict[int, list[Any]]:
    """Return the non-empty rows by line number, with merged ranges filled."""
    properties = read_sheet_properties(archive, name) if archive else SheetProperties()
    if properties.row_count * properties.column_count > limits.MAX_SHEET_CELLS:
        raise InputError(
            f"{origin} has values as far as row {properties.row_count:,} and column "
            f"{properties.column_count:,}, and the limit is {limits.MAX_SHEET_CELLS:,} cells. "
            "Delete any cell far outside the table, or save the table as CSV.",
            key="path",
        )
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged_ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        merged_ranges = properties.merged_ranges
    top, left = sheet.start or (0, 0)
    rows: list[list[Any]] = sheet.to_python(preserve_errors=True)
    for row, column in properties.percent_cells:
        is_inside = 0 <= row - top < sheet.height and 0 <= column - left < sheet.width
        if is_inside and type(value := rows[row - top][column - left]) in (int, float):
            rows[row - top][column - left] = Percentage(value)
    if merged_ranges:
        _fill_merged_ranges(rows, merged_ranges, (top, left))
    return {
        line: [cell.value if isinstance(cell, CellError) else cell for cell in cells]
        for line, cells in enumerate(rows, top + 1)
        if cells.count("") < len(cells)
    }


def _fill_merged_ranges(
    rows: list[list[Any]], ranges: list[tuple[Cell, Cell]], start: Cell
) -> None:
    """Copy the first cell of each range to its other cells. `rows` begin at the cell `start`."""
    # A column with no value of its own only widens its neighbour, and must not become a copy.
    has_values = [cells.count("") < len(cells) for cells in zip(*rows, strict=True)]
    has_one_value = [len(row) - row.count("") == 1 for row in rows]
    for first, last in ranges:
        top, left = first[0] - start[0], first[1] - start[1]
        indices = range(left, min(last[1] - start[1] + 1, len(has_values)))
        is_inside = 0 <= top < len(rows) and 0 <= left < len(has_values)
        if not is_inside or (len(indices) > 1 and has_one_value[top]):  # a title or a note
            continue
        for row in rows[top : last[0] - start[0] + 1]:
            for index in indices:
                if has_values[index] and row[index] == "":
                    row[index] = rows[top][left]
