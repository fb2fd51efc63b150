"""Detection of the header rows below the names: units, survey questions, Orange's types.

A data row that is taken for a subheader is lost. A row is therefore a subheader only if some cell
is evidence for it, and fewer cells resemble the data than are worded as headings (or none does).
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from irisbench.data.cells import DEFAULT_MISSING_MARKERS, is_number_like, is_word
from irisbench.data.readers.grid import Row
from irisbench.data.readers.orange import find_orange_rows
from irisbench.suite.source import Source

_MAX_SUBHEADERS = 3
_MAX_RARE_CATEGORIES = 4
_HEADING = re.compile(
    r'(open-ended )?response|\{"ImportId".*|\S++ .*\?|\[[^\d]*\]'
    r"|string|nominal|categorical|factor|<(chr|fct)>",
    re.I,
)
# Text that replaces a number in a data row: a bound such as `<0.1`, a dash, or a reason.
_NUMBER_PLACEHOLDER = re.compile(
    r"\W{0,2} ?\d\S*|[-–—.*?]+|#.*|inf|n\.?[ad]\.?|none|missing|unknown|not \w+|error", re.I
)
_DATE_LIKE = re.compile(r"\W*\d[\d\W]*")


class _Cell(NamedTuple):
    """A cell of a candidate row, with its column's name and the values below it."""

    text: str
    name: str
    column: Sequence[str]

    def matches_column(self, markers: Collection[str]) -> bool:
        values = (value for value in self.column if value not in markers)
        if "" in self.column and set(self.column) == {self.text, ""}:  # a checkbox and its heading
            return False
        if is_number_like(self.text):
            return any(values)
        if _DATE_LIKE.fullmatch(self.text):  # a date above dates, but not `(1-5)` above numbers
            return not all(map(is_number_like, values))
        return self.text in self.column

    def is_heading(self) -> bool:
        is_worded_as_heading = _HEADING.fullmatch(self.text) is not None
        return self.text == self.name or (is_worded_as_heading and not self.is_in_text())

    def is_in_text(self) -> bool:
        """Test whether most values of the column are distinct words, so that none is unusual."""
        return len(set(filter(is_word, self.column))) > len(self.column) / 2

    def is_above_numbers(self) -> bool:
        is_numeric = sum(map(is_number_like, self.column)) > 4 * sum(map(is_word, self.column))
        return is_numeric and not _NUMBER_PLACEHOLDER.fullmatch(self.text)


def find_subheaders(header: Row, rows: Sequence[Row], source: Source) -> list[Row]:
    """Return the leading `rows` that belong to the header."""
    orange_rows = find_orange_rows(rows)
    if orange_rows and _are_unseen(orange_rows, rows[len(orange_rows) :]):
        return orange_rows
    markers = {"", *DEFAULT_MISSING_MARKERS, *(source.markers or ())}
    max_count = max(min(_MAX_SUBHEADERS, len(rows) - 2), 0)
    columns = list(zip(*(row.cells for row in rows[max_count:]), strict=True))
    subheader_count = 0
    for count, row in enumerate(rows[:max_count], 1):
        cells = list(map(_Cell, row.cells, header.cells, columns, strict=True))
        # An unnamed index has a number in every row, and so is no evidence.
        cells = [cell for cell in cells[not header.cells[0] :] if cell.text not in markers]
        outliers = [cell for cell in cells if not cell.matches_column(markers)]
        heading_count = sum(map(_Cell.is_heading, outliers))
        if len(cells) - len(outliers) >= max(heading_count, 1):
            break
        has_units = any(map(_Cell.is_above_numbers, outliers))
        if heading_count or has_units or _are_descriptions(outliers):
            subheader_count = count
    return list(rows[:subheader_count])


def complete_names(names: Sequence[str], subheaders: Sequence[Row]) -> list[str]:
    """Append the first subheader to each name that spans several columns: `Sepal length`."""
    if not subheaders or find_orange_rows(subheaders):
        return list(names)
    counts, completed_names, spanning_name = Counter(names), [], ""
    for name, suffix in zip(names, subheaders[0].cells, strict=True):
        spanning_name = name or spanning_name
        needs_suffix = suffix and spanning_name and (not name or counts[name] > 1)
        completed_names.append(f"{spanning_name} {suffix}" if needs_suffix else name)
    return completed_names


def _are_unseen(rows: Sequence[Row], data_rows: Sequence[Row]) -> bool:
    """Test whether most cells of `rows` are absent from their columns, which may hold a `c`."""
    is_seen = [
        any(cell == data_row.cells[index] for data_row in data_rows)
        for row in rows
        for index, cell in enumerate(row.cells)
        if cell
    ]
    return sum(is_seen) <= len(is_seen) / 2


def _are_descriptions(cells: Sequence[_Cell]) -> bool:
    """Test whether `cells` are too many, or too long, to be rare categories of one data row."""
    max_word_counts = {
        cell.text: max(len(value.split()) for value in cell.column)
        for cell in cells
        if any(map(is_word, cell.column)) and not cell.is_in_text()
    }
    phrase_count = sum(len(text.split()) > max(count, 2) for text, count in max_word_counts.items())
    cell_count = len(max_word_counts)
    return cell_count > _MAX_RARE_CATEGORIES or phrase_count > max(cell_count / 2, 1)
