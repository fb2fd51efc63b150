"""Names and lists, in Markdown."""

import re
from collections.abc import Iterable

from irisbench.text import printable


def code(text: str) -> str:
    """Users' text as a code span, inside which Markdown acts on nothing."""
    line = printable(text).replace("\n", " ")
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    padding = " " * ("`" in line)
    return f"{fence}{padding}{line}{padding}{fence}"


def and_joined(items: Iterable[str], last: str = "and") -> str:
    *others, final = dict.fromkeys(items)
    return f"{', '.join(others)} {last} {final}" if others else final


def by_description(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """From each name and what is true of it, to each description and the names that it fits."""
    found: dict[str, list[str]] = {}
    for name, description in dict.fromkeys(pairs):
        found.setdefault(description, []).append(name)
    return found


def text(words: str) -> str:
    """A sentence that holds users' text, with Markdown's signs escaped."""
    return re.sub(r"[\\`*_\[\]<>&$~|]", r"\\\g<0>", printable(words).replace("\n", " "))
