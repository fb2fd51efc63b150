"""Fitting text into a width, before the font that will draw it is known."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import groupby
from unicodedata import east_asian_width

from irisbench.text import shortened

LINE = 16  # pixels, like all sizes here, for the largest type that a picture is shown in
# Where a line may break, from the best place to the worst.
_BREAKS = tuple(map(re.compile, [r"[^ ]+ *", r"[^_/=-]+[_/=-]*|.", r"."]))
_PIECES = re.compile(r"[^\s_/]{1,22}[\s_/]*|[\s_/]+")
_MOST_CHARACTERS = 2000


@cache
def _advance(character: str) -> float:
    if character in "mwMW%@…—" or east_asian_width(character) in "WF":
        return 14
    return 5 if character in "fijlrt.,:;'|()[] " else 10.5 if character.isupper() else 8.2


def width_of(text: str) -> float:
    return sum(map(_advance, text))


def widest_word(text: str) -> float:
    return max(map(width_of, re.split("[ _/]", text)))


def wrapped(text: str, width: float) -> list[str]:
    """Lines that break between words where they can. No text has no lines."""
    lines = [""]
    for part in _parts(shortened(text, _MOST_CHARACTERS), width):
        if width_of((lines[-1] + part).rstrip()) > width:
            lines.append("")
        lines[-1] += part
    return [line.strip() for line in lines if line.strip()]


def _parts(text: str, width: float, level: int = 0) -> Iterator[str]:
    if level == len(_BREAKS) or width_of(text.rstrip()) <= width:
        yield text
        return
    for part in _BREAKS[level].findall(text):
        yield from _parts(part, width, level + 1)


def fitted(name: str, among: Iterable[str], width: float, most: int) -> list[str]:
    """At most so many lines. What sets the name apart from the others is the last to be cut."""
    lines = wrapped(name, width)
    if len(lines) <= most:
        return lines
    pieces = _PIECES.findall(name[:_MOST_CHARACTERS])
    telling = {_first_difference(pieces, _PIECES.findall(other)) for other in among}
    telling.discard(len(pieces))
    ends = 0, len(pieces) - 1
    cut = set()
    idle = sorted(set(range(len(pieces))) - telling, key=lambda at: (at in ends, -at))
    # The later a difference comes, the more alike are the names that it parts.
    for at in [*idle, *sorted(telling)][:-1]:
        cut.add(at)
        runs = groupby(range(len(pieces)), cut.__contains__)
        text = "".join("… " if gone else "".join(pieces[at] for at in run) for gone, run in runs)
        if len(lines := wrapped(text, width)) <= most:
            return lines
    return [*lines[: most - 1], wrapped(lines[most - 1], width - width_of("…"))[0] + "…"]


def _first_difference(pieces: list[str], others: list[str]) -> int:
    differing = (at for at, piece in enumerate(pieces) if others[at : at + 1] != [piece])
    return next(differing, len(pieces))
