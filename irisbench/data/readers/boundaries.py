"""Classification of the rows at each end of a grid as titles, header, data or footnotes."""

import re

from irisbench.data.cells import is_number_like, is_word, normalize_name
from irisbench.data.readers.grid import Row
from irisbench.suite.source import Source

_MAX_TITLE_ROWS = 5
_MAX_PROFILED_COLUMNS = 500
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|mean|average|median):?", re.I)


class _DataProfile:
    """Column statistics of a sample of rows, most of which are data."""

    def __init__(self, rows: list[Row]) -> None:
        self.width = len(rows[0].cells)
        self.sample = [
            row.cells
            for row in rows
            if row.field_count == self.width or _is_full(row, self.width // 2)
        ] or [rows[0].cells]
        lower_half = self.sample[len(self.sample) // 2 :][-20:]
        columns = zip(*(cells[:_MAX_PROFILED_COLUMNS] for cells in lower_half), strict=True)
        self.numeric_indices = [
            index for index, cells in enumerate(columns) if _is_mostly_numbers(list(cells))
        ]

    def has_words(self, row: Row) -> bool:
        """Test whether `row` has words in most of the numeric columns."""
        word_count = sum(is_word(row.cells[index]) for index in self.numeric_indices)
        return word_count > len(self.numeric_indices) / 2

    def has_category(self, row: Row) -> bool:
        """Test whether `row` has a word that other rows have in the same column."""
        return any(
            is_word(cell) and sum(cells[index] == cell for cells in self.sample) > 2
            for index, cell in enumerate(row.cells[:_MAX_PROFILED_COLUMNS])
        )

    def is_data(self, row: Row) -> bool:
        has_numbers = _is_mostly_numbers([row.cells[index] for index in self.numeric_indices])
        return len(row.non_empty_cells) > 1 and (has_numbers or self.has_category(row))

    def is_footnote(self, row: Row) -> bool:
        if not is_footnote_like(row):
            return False
        text = row.non_empty_cells[0]
        index = row.cells.index(text)
        if sum(cells[index] == text for cells in self.sample) > 1:
            return False
        if _SUMMARY.fullmatch(text):
            return not self.has_category(row)
        # A row that has only an identifier is data: its value resembles the distinct ones above.
        values = {cells[index] for cells in self.sample if sum(map(bool, cells)) > 1}
        is_identifier = len(values) > len(self.sample) / 2 and row.field_count == self.width
        is_identifier &= _get_shape(text) in map(_get_shape, filter(is_word, values))
        return not (is_identifier or self.is_data(row))


def find_data_start(rows: list[Row], source: Source) -> tuple[Row | None, int]:
    """Return the header, if there is one, and the index of the first data row."""
    if len(rows[0].cells) == 1:
        is_named = source.header or (source.header is None and is_word(rows[0].cells[0]))
        return (rows[0], 1) if is_named else (None, 0)
    profile = _DataProfile(rows)
    first_full = next((index for index, row in enumerate(rows) if _is_full(row)), 0)
    # A title may hold numbers too, but it has fewer cells than the header.
    cell_counts = [len(row.non_empty_cells) for row in rows[:_MAX_TITLE_ROWS]]
    fullest = cell_counts.index(max(cell_counts))
    has_names = profile.has_words(rows[fullest]) and not profile.is_data(rows[fullest])
    indices = range(fullest if has_names and source.header is not False else 0, len(rows))
    start = next((index for index in indices if profile.is_data(rows[index])), first_full + 1)
    above = range(min(start, len(rows)))
    target_rows = _find_target_rows(rows, source.target_name, first_full)
    candidates = target_rows or [index for index in above if _is_full(rows[index], tolerance=1)]
    best = max(candidates, key=lambda index: _score_header(rows[index]), default=None)

    has_header = source.header
    is_positional = source.columns is not None or re.fullmatch(r"c\d+", source.target_name or "")
    if has_header is None and not target_rows and is_positional:
        has_header = best is not None and profile.has_words(rows[best])
    if has_header is False:
        # Full rows directly above the data are data, even if they hold unexpected words.
        while 0 < start <= len(rows) and _is_full(row := rows[start - 1]):
            if len(row.non_empty_cells) < profile.width and profile.has_words(row):
                break
            start -= 1
        return None, start
    if best is not None:
        return rows[best], best + 1
    if above and rows[above[-1]].field_count > profile.width:  # a header with too many names
        return rows[above[-1]], start
    return (rows[first_full], first_full + 1) if has_header else (None, start)


def is_footnote_like(row: Row) -> bool:
    """Test the necessary conditions for a footnote that do not depend on the other rows."""
    cells = row.non_empty_cells
    if len(row.cells) == 1 or not cells or not is_word(text := cells[0]):
        return False
    is_sparse = len(cells) == 1 or text.endswith(":") or text.startswith("# ")
    return is_sparse or row.field_count != len(row.cells) or _SUMMARY.fullmatch(text) is not None


def count_footnotes(rows: list[Row]) -> int:
    profile = _DataProfile(rows)
    return next((n for n, row in enumerate(reversed(rows)) if not profile.is_footnote(row)), 0)


def _is_mostly_numbers(cells: list[str]) -> bool:
    return sum(map(is_number_like, cells)) > sum(map(is_word, cells))


def _get_shape(text: str) -> str:
    """Replace each run of letters and digits by `a`: `C-038` and `D-7` have the shape `a-a`."""
    return re.sub(r"\w+", "a", text)


def _is_full(row: Row, tolerance: int = 0) -> bool:
    width = len(row.cells)
    return width - tolerance <= row.field_count <= width and width - row.cells.count("") > 1


def _score_header(row: Row) -> tuple[bool, int, bool]:
    return _is_full(row, tolerance=1), len(set(row.non_empty_cells)), _is_full(row)


def _find_target_rows(rows: list[Row], target: str | None, first_full: int) -> list[int]:
    """Return the indices of the rows that hold the name `target`, unless it is a data value."""
    if not (name := normalize_name(target)):
        return []
    indices = [index for index, row in enumerate(rows) if name in map(str.casefold, row.cells)]
    if is_number_like(name) or len(indices) > 3:
        return [index for index in indices if index == first_full]
    return indices
