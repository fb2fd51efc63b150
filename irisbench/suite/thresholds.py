"""The levels of the `threshold` axis: how a classifier's scores become its decisions."""

import re
from functools import cache
from typing import NamedTuple

from irisbench.suite.tree import Node

WORDS = ("default", "balanced")
_FORMS = (
    "a probability such as 0.3, {sensitivity: 0.9}, {specificity: 0.95}, "
    "{costs: {missed: 5, false_alarm: 1}}"
)
_POSITIVE = r"(0\.0*[1-9]\d*|[1-9]\d*(\.\d+)?)"
_AS_IN_TABLES = rf"(sensitivity |specificity )?0\.\d*[1-9]|costs {_POSITIVE}:{_POSITIVE}"


class Rule(NamedTuple):
    """A level, taken apart."""

    kind: str  # one of WORDS, "probability", "sensitivity", "specificity" or "costs"
    values: tuple[float, ...]


@cache
def rule_of(level: str) -> Rule:
    kind = level.partition(" ")[0] if level[0].isalpha() else "probability"
    return Rule(kind, tuple(map(float, re.findall(r"\d[\d.e+-]*", level))))


def read_threshold(node: Node) -> str:
    """The level of an entry that is not one of `WORDS`."""
    if isinstance(node.value, int | float):
        return _share(node)
    if re.fullmatch(_AS_IN_TABLES, node.text or ""):
        return str(node.text)
    if not node.keys:
        return node.word("threshold", WORDS, _FORMS)
    (kind, given), *others = node.keys.items()
    if kind in ("sensitivity", "specificity") and not others:
        return f"{kind} {_share(given)}"
    if kind != "costs" or others or given.keys.keys() != {"missed", "false_alarm"}:
        raise node.error(f"a threshold is {', '.join(WORDS)}, {_FORMS}.")
    for cost in given.keys.values():
        if type(cost.value) not in (int, float) or not 0 < cost.value < float("inf"):
            raise cost.error(f"a cost is a number above 0, not {cost.shown}.")
    return f"costs {given.keys['missed'].value:.12g}:{given.keys['false_alarm'].value:.12g}"


def _share(node: Node) -> str:
    if not isinstance(node.value, float) or not 0 < node.value < 1:
        raise node.error(f"expected a number between 0 and 1, such as 0.9, not {node.shown}.")
    return f"{node.value:.12g}"
