"""YAML -> tree.

PyYAML parses, but its values are not used: it reads `1e-3` as text, `no` as false and `70:30` as
4230, lets a repeated key win in silence, and expands aliases without bound.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from irisbench.errors import InputError
from irisbench.suite.tree import Node, SuiteErrors

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 100_000  # with aliases expanded

_WORDS = {"true": True, "false": False, "null": None, "none": None, "~": None, "": None}
_INTEGER = re.compile(r"[-+]?\d{1,30}(_\d{3})*")
_FLOAT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def from_yaml(path: Path, shown: str, errors: SuiteErrors) -> Node:
    """The tree of a suite file, whose places name it as `shown`."""
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InputError(
            f"{shown}: a suite may be at most {MAX_BYTES:,} bytes. "
            "If this is a data file, write a suite for it with `irisbench init`."
        )
    if pasted := re.search(rb"(?m)(^ *|^[ -]*\w*:|^ *-)\xc2\xa0", content):
        line = content.count(b"\n", 0, pasted.end()) + 1
        raise InputError(
            f"{shown}, line {line}: this line has a non-breaking space, as text pasted from a web "
            "page often does. Type an ordinary space in its place."
        )
    try:
        return _Builder(yaml.parse(content, yaml.SafeLoader), shown, errors).document()
    except yaml.MarkedYAMLError as error:
        began = error.context_mark
        context = f" ({error.context} from line {began.line + 1})" if began else ""
        raise InputError(
            f"{_place(shown, error.problem_mark)}: this is not valid YAML: {error.problem}"
            f"{context}. Indent with spaces, close each bracket, and quote text that holds "
            "any of : # ? * & @ %."
        ) from error
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise InputError(
            f"{shown}, line {line}: this is not YAML text in the UTF-8 encoding ({error.reason}). "
            "Save the suite as plain text, in UTF-8."
        ) from error


def _place(file: str, mark: Any) -> str:
    return f"{file}, line {mark.line + 1}, column {mark.column + 1}"


def _typed(text: str) -> Any:
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    if text.lower() in (".inf", "-.inf"):
        return float(text.replace(".", ""))
    return _WORDS.get(text.lower(), text)


class _Builder:
    def __init__(self, events: Iterator[Any], file: str, errors: SuiteErrors) -> None:
        self._errors = errors
        self._events = events
        self._file = file
        self._anchors: dict[str, Node] = {}
        self._values = 0

    def document(self) -> Node:
        documents = [
            self._node(next(self._events), 0)
            for event in self._events
            if isinstance(event, yaml.DocumentStartEvent)
        ]
        written = [document for document in documents if not document.is_empty]
        if len(written) > 1:
            raise written[1].error("a second document starts here. Remove the `---` above it.")
        return written[0] if written else Node(None, f"{self._file}, line 1, column 1")

    def _node(self, event: Any, depth: int) -> Node:
        place = _place(self._file, event.start_mark)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise InputError(f"{place}: no finished &{event.anchor} comes before this alias.")
            self._count_all(self._anchors[event.anchor], depth, place)
            return self._anchors[event.anchor]
        self._count(depth, place)
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise InputError(f"{place}: a suite takes no tags. Remove it, or quote the text.")
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.style or event.tag
            value = event.value if is_text else _typed(event.value)
            node = Node(value, place, event.value, is_unquoted=not is_text)
        else:
            children = []
            while not isinstance(child := next(self._events), yaml.CollectionEndEvent):
                children.append(self._node(child, depth + 1))
            is_list = isinstance(event, yaml.SequenceStartEvent)
            node = Node(children, place) if is_list else _mapping(children, place, self._errors)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _count(self, depth: int, place: str) -> None:
        self._values += 1
        if depth > MAX_DEPTH:
            raise InputError(f"{place}: nested more than {MAX_DEPTH} deep. Flatten the suite.")
        if self._values > MAX_VALUES:
            raise InputError(
                f"{place}: a suite may hold at most {MAX_VALUES:,} values, with its aliases "
                "expanded. Use fewer aliases, or a short form such as `feature_subsets: all`."
            )

    def _count_all(self, node: Node, depth: int, place: str) -> None:
        self._count(depth, place)
        if node.text is None:
            for child in node.keys.values() if isinstance(node.value, dict) else node.value:
                self._count_all(child, depth + 1, place)


def _mapping(children: list[Node], place: str, errors: SuiteErrors) -> Node:
    if [child.text for child in children] == ["", ""]:
        return Node("?", place, "?")  # YAML takes the `?` of `missing: [?]` for an empty mapping
    merged: dict[str, Node] = {}
    own: dict[str, Node] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        name = key.name("a key")
        if name == "<<":
            for source in reversed(value.entries):
                merged |= source.keys
                if not isinstance(source.value, dict):
                    advice = f"Write `<<: *{source.text or 'name'}`, for a mapping marked with &."
                    errors.add(key.place, f"`<<` takes a mapping to merge. {advice}")
        elif name in own:
            errors.add(
                key.place,
                f"'{name}' is given twice. It is also at {own[name].key_place}. "
                "Keep one, or join them into one list.",
            )
        else:
            own[name] = replace(value, key_place=key.place, key=key.value)
    return Node(merged | own, place)
