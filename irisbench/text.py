"""Small pieces of wording that messages, tables and the report share."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Iterable[str], most: int = 20) -> str:
    """Names between commas, cut short where there are many."""
    every = list(names)
    rest = f" and {len(every) - most:,} more" if len(every) > most else ""
    return ", ".join(every[:most]) + rest


def unknown(kind: str, name: str, allowed: Iterable[str]) -> str:
    """Say that `name` is no known `kind`, with the one probably meant and those allowed."""
    names = list(allowed)
    by_folded = {each.casefold(): each for each in names}
    close = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.65)
    guess = f" Did you mean '{by_folded[close[0]]}'?" if close else ""
    return f"unknown {kind} '{name}'.{guess} Allowed: {listed(names) or 'none'}."


def printable(text: str) -> str:
    """Users' text with the characters that would steer a terminal spelled out."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def shortened(text: str, most: int) -> str:
    """One line of at most so many characters."""
    line = printable(text).replace("\n", " ")
    return line if len(line) <= most else line[: most - 1] + "…"


def figure(value: float) -> str:
    """A score as sentences show it."""
    if 0 < abs(value) < 0.0005:
        return f"{value:.1e}" if abs(value) > 1e-12 else "0.000"
    return f"{value:,.3f}".removesuffix(".000" if abs(value) > 1 else "")


def in_bytes(size: float) -> str:
    """`40 MB`, `2.5 GB`."""
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{max(1, size / 1e6):.0f} MB"


def natural_key(text: str) -> tuple[float, list[str | int]]:
    """Sort numbers by value (`-1`, `2`, `10`), then words, with `a2` before `a10`."""
    number = float(text) if re.fullmatch(r"[-+]?\d+(\.\d+)?", text) else float("inf")
    parts = re.split(r"(\d+)", text.casefold())
    return number, [int(part) if odd % 2 else part for odd, part in enumerate(parts)]


def spreadsheet_safe(text: str) -> str:
    """Text that a spreadsheet will not take for a formula, nor a terminal for a command."""
    shown = printable(text)
    return "'" + shown if text.lstrip().startswith(("=", "+", "-", "@")) else shown


def normalize_words(text: str) -> str:
    """Return `NotFraud` and `not_fraud` as `not fraud`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))).casefold()
