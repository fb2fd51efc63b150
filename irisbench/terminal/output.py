"""Printing. Everything goes through here, so users' text never becomes markup or control codes."""

import sys
from collections.abc import Iterable, Sequence
from functools import cache

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from irisbench.text import printable


def console(errors: bool = False) -> Console:
    """One for each stream: a progress bar makes room only for what its own console prints."""
    return _console(errors)


@cache
def _console(errors: bool) -> Console:
    stream = sys.stderr if errors else sys.stdout
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(errors="backslashreplace")
    return Console(stderr=errors, highlight=False, markup=False, emoji=False)


def say(text: str = "", style: str = "", errors: bool = False) -> None:
    """A line that is left whole, so that paths and commands can be copied."""
    console(errors).print(Text(printable(text), style), soft_wrap=True)


def paragraph(text: str, style: str = "", indent: int = 2) -> None:
    """Wrapped at words on a terminal, and one line in a log."""
    out = console()
    whole = Text(printable(text))
    for line in whole.wrap(out, min(out.width, 100) - indent) if out.is_terminal else [whole]:
        say(" " * indent + line.plain.rstrip(), style)


def table(header: Sequence[str], rows: Iterable[Sequence[str]], right: Sequence[int] = ()) -> None:
    """Columns, of which those in `right` are numbers. Long lines are never cut."""
    lines = [[printable(cell).replace("\n", " ") for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        pads = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [
            pad + cell if column in right else cell + pad
            for column, (cell, pad) in enumerate(zip(line, pads, strict=True))
        ]
        if any(line):
            say(("  " + "  ".join(cells)).rstrip(), "" if number else "dim")
