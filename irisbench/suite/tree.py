"""A suite as a tree whose every value knows where it was written, and how."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from irisbench.errors import InputError
from irisbench.text import unknown


@dataclass(frozen=True, eq=False)
class Node:
    """A value of a suite, with its place for messages."""

    value: Any  # a dict or a list of nodes, or a single value
    place: str
    text: str | None = None  # a single value as it was typed: `no`, `01`
    key_place: str = ""  # where its key was written
    key: Any = None  # its key as a value: the 1 of `class_weight: {1: 5}`
    is_tuple: bool = False
    is_unquoted: bool = False  # a plain YAML scalar, so that `no` may be meant as a boolean

    def error(self, message: str) -> InputError:
        return InputError(f"{self.place}: {message}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Give the block's error this place."""
        try:
            yield
        except InputError as error:
            raise self.error(str(error)) from error

    @property
    def entries(self) -> list[Node]:
        """One value stands for a list of one."""
        return self.value if isinstance(self.value, list) else [self]

    @property
    def keys(self) -> dict[str, Node]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def is_empty(self) -> bool:
        return self.value is None and self.text in (None, "", "null", "~")

    @property
    def shown(self) -> str:
        if self.text is not None:
            return f"'{self.text}'"
        kind = type(self.value).__name__
        return {"list": "a list", "dict": "a mapping"}.get(kind, kind)

    def name(self, what: str) -> str:
        if self.text is None:
            raise self.error(f"expected {what}, not {self.shown}.")
        return self.text

    def word(self, kind: str, words: tuple[str, ...], others: str = "") -> str:
        """One of `words`. `others` names the forms that are not words, for the message."""
        word = self.name(f"one of {', '.join(words)}")
        if word not in words:
            raise self.error(unknown(kind, word, [*words, others] if others else words))
        return word

    def plain(self, as_typed: bool = False) -> Any:
        """The value without its places."""
        if isinstance(self.value, dict):
            return {
                name if as_typed else node.key: node.plain(as_typed)
                for name, node in self.value.items()
            }
        if isinstance(self.value, list):
            return (tuple if self.is_tuple else list)(node.plain(as_typed) for node in self.value)
        return self.text if as_typed and self.text is not None else self.value


def from_python(value: Any, place: str = "suite") -> Node:
    """The tree of a suite given as a dict. Places read `suite['splits'][0]`."""
    if isinstance(value, Mapping):
        keys = {
            str(key): replace(from_python(each, f"{place}[{key!r}]"), key=_python(key))
            for key, each in value.items()
        }
        return Node(keys, place, key_place=place)
    value = _python(value)
    if isinstance(value, list | tuple | range):
        nodes = [from_python(each, f"{place}[{index}]") for index, each in enumerate(value)]
        return Node(nodes, place, key_place=place, is_tuple=isinstance(value, tuple))
    has_text = isinstance(value, str | int | float) or hasattr(value, "__fspath__")
    return Node(value, place, str(value) if has_text else None, place)


def _python(value: Any) -> Any:
    """NumPy's numbers and lists of them as Python's. A table is data, and stays as it is."""
    is_small = type(value).__module__ == "numpy" and getattr(value, "ndim", 2) < 2
    return value.tolist() if is_small else value


class SuiteErrors:
    """Collects a suite's errors, so that all of them can be shown at once."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def add(self, place: str, message: str) -> None:
        self.messages.append(f"{place}: {message}")

    @contextmanager
    def collecting(self, node: Node | None = None) -> Iterator[None]:
        """Note the block's mistake and go on. Give `node` where the mistake has no place yet."""
        try:
            yield
        except InputError as error:
            place = node and node.keys.get(error.key or "", node).place
            self.messages.extend(f"{place}: {each}" if place else each for each in error.messages)

    def raise_any(self) -> None:
        if self.messages:
            raise InputError(*sorted(dict.fromkeys(self.messages), key=_line))


def _line(message: str) -> int:
    found = re.search(r", line (\d+), column ", message)
    return int(found[1]) if found else 0
