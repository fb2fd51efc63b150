"""The axes of a candidate beside its features and its classifier.

An entry of `AXES` is a key of suites, of their classifiers and of `exclude`. It becomes a column of
the tables and a part of the cache key, and gets its effects, with no other edit.
"""

from collections.abc import Callable
from dataclasses import dataclass

from irisbench.suite import thresholds
from irisbench.suite.tree import Node


@dataclass(frozen=True)
class Axis:
    """A setting whose levels are short texts, which the tables show and the engine acts on."""

    description: str
    words: tuple[str, ...]  # the levels that are one word. The first is the default.
    read_other: Callable[[Node], str] | None = None  # the level of any other entry
    is_always_named: bool = False  # a cell's name gives any level but the default

    @property
    def default(self) -> str:
        return self.words[0]

    def read(self, name: str, node: Node) -> str:
        if node.value is None and "none" in self.words:
            return "none"
        if self.read_other and node.text not in self.words:
            return self.read_other(node)
        return node.word(name, self.words)


AXES = {
    "scaling": Axis("Learned from each fit's training rows.", ("standard", "minmax", "none")),
    "threshold": Axis(
        "How scores become decisions. It is learned without the test rows.",
        thresholds.WORDS,
        thresholds.read_threshold,
        is_always_named=True,
    ),
}


def given_levels(node: Node) -> dict[str, list[str]]:
    """The levels that a mapping lists, for each axis that it names."""
    found = {}
    for name, axis in AXES.items():
        given = node.keys.get(name)
        if given and (not given.is_empty or (given.text != "" and "none" in axis.words)):
            if not given.entries:
                raise given.error(f"'{name}' is an empty list. Give it an entry.")
            found[name] = list(dict.fromkeys(axis.read(name, each) for each in given.entries))
    return found
