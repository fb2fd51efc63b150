"""Detection of the separator and the quote character of delimited text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from irisbench.data.cells import is_number_like, normalize_name
from irisbench.data.readers.grid import Record
from irisbench.errors import InputError
from irisbench.suite.source import Source

SPACES = " "  # any run of spaces and tabs
SEPARATOR_NAMES = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", SPACES: "space"}

_ALIASES = {name: separator for separator, name in SEPARATOR_NAMES.items()}
_ALIASES |= {"\\t": "\t", "whitespace": SPACES, "\\s+": SPACES}
_SAMPLE_CHARACTERS = 200_000
_UNSPLIT_CELL = re.compile(r"[\t;|]|,(?! )|^[-\d.,]+( +[-\d.,]+)+$")


class Dialect(NamedTuple):
    """The parameters that split lines into fields."""

    separator: str
    quote: str = '"'
    skips_padding: bool = True  # needed only where spaces precede an opening quote

    def iter_records(self, lines: Iterable[str]) -> Iterator[Record]:
        """Split `lines`. A `csv.Error` has the line number of the record as its argument."""
        if self.separator == SPACES:
            lines = (line.replace("\t", " ").strip().removeprefix("# ") + "\n" for line in lines)
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            skipinitialspace=self.skips_padding,
        )
        line = 1
        try:
            for fields in reader:
                yield line, fields
                line = reader.line_num + 1
        except csv.Error as error:
            raise csv.Error(line) from error

    def split_sample(self, lines: Sequence[str]) -> list[list[str]]:
        """Return the records that are not blank, up to the first that cannot be split."""
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(row for _, row in self.iter_records(lines) if any(map(str.strip, row)))
        return rows


def detect_dialect(lines: Sequence[str], source: Source) -> Dialect:
    sample = lines[: max(12, _SAMPLE_CHARACTERS // max(map(len, lines), default=1))]
    if source.separator:
        separator = _ALIASES.get(source.separator.casefold(), source.separator)
    else:
        target = normalize_name(source.target_name)
        separator = max(SEPARATOR_NAMES, key=lambda mark: _score_separator(sample, mark, target))
    if len(separator) != 1 or separator in '"\r\n':
        names = ", ".join(SEPARATOR_NAMES.values())
        message = f"`separator` is one character, or one of {names}; not {source.separator!r}."
        raise InputError(message, key="separator")
    quote = "'" if _is_single_quoted(sample, separator) else '"'
    padded_quote = re.compile(rf"(^|{re.escape(separator)}) +{quote}(?!{quote})")
    is_padded = any(f" {quote}" in line and padded_quote.search(line) for line in lines)
    return Dialect(separator, quote, separator == SPACES or is_padded)


def infer_width(rows: Sequence[list[str]]) -> int:
    """Return the modal width, or the header's if most rows omit their trailing empty fields."""
    modal_width = _get_modal_width(rows)
    widths = [
        len(row) if row[-1].strip() else modal_width for row in rows if len(row) >= modal_width
    ]
    if modal_width in widths and widths[0] == max(widths[widths.index(modal_width) :]):
        return widths[0]
    return modal_width


def _get_modal_width(rows: Iterable[list[str]]) -> int:
    """Return the most frequent field count among the rows that have at least two fields."""
    widths = Counter(len(row) for row in rows if len(row) > 1 and any(map(str.strip, row)))
    return max(widths, key=lambda width: (widths[width], width), default=1)


def _is_single_quoted(lines: Sequence[str], separator: str) -> bool:
    """Test whether only the single quote gives all lines one width, as in `'a, b',1`."""
    if not any("'" in line for line in lines):
        return False
    single, double = (Dialect(separator, quote).split_sample(lines) for quote in "'\"")
    has_one_width = len(single) == len(double) and len(set(map(len, single))) == 1
    return has_one_width and len(set(map(len, double))) > 1


def _score_separator(lines: Sequence[str], separator: str, target: str) -> float:
    """Score high if the lines split to one width, into cells that hold no other separator."""
    if separator != SPACES and not any(separator in line for line in lines):
        return 0
    rows = Dialect(separator).split_sample(lines)
    if (width := _get_modal_width(rows)) == 1:
        return 0
    regular_rows = [row for row in rows if len(row) == width]
    cells = [cell.strip() for row in regular_rows[-30:] for cell in row[:50]]
    atomic_count = sum(is_number_like(cell) or not _UNSPLIT_CELL.search(cell) for cell in cells)
    score = len(regular_rows) / len(rows) * (0.5 + atomic_count / len(cells))
    if target and any(target in map(normalize_name, row) for row in regular_rows[:5]):
        score *= 1.5
    # Spaces split every line that tabs split, so a tie goes to the tab.
    return score * 0.99 if separator == SPACES else score
