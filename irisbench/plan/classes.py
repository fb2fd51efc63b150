"""The entries of `class_pairs` -> the sets of classes to tell apart."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from irisbench.arrays import Ints, recode
from irisbench.data.dataset import Dataset
from irisbench.data.labels import get_class_code
from irisbench.errors import InputError
from irisbench.suite.entries import ClassesEntry
from irisbench.suite.tree import Node, SuiteErrors
from irisbench.text import natural_key


@dataclass(frozen=True)
class Classes:
    """The classes that one problem tells apart. Of two, the second is positive."""

    codes: tuple[int, ...]  # the dataset's codes, in the problem's order
    against_rest: bool = False

    def labels(self, dataset: Dataset) -> tuple[str, ...]:
        named = tuple(dataset.labels[code] for code in self.codes)
        if not self.against_rest:
            return named
        return ("the others" if "rest" in dataset.labels else "rest", *named)

    def title(self, dataset: Dataset) -> str:
        labels = self.labels(dataset)
        return " vs ".join(labels) if len(labels) == 2 else "multiclass"

    def coded(self, dataset: Dataset) -> Ints:
        """The problem's code for each of the dataset's rows, or -1 for a row outside it."""
        return recode(dataset.y, np.array(self.codes)) + int(self.against_rest)


def list_classes(
    entries: list[ClassesEntry], dataset: Dataset, errors: SuiteErrors
) -> list[Classes]:
    found: list[Classes] = []
    for entry in entries:
        with errors.collecting():
            found.extend(_expand(entry, dataset))
    return list(dict.fromkeys(found))


def _expand(entry: ClassesEntry, dataset: Dataset) -> list[Classes]:
    every = tuple(range(len(dataset.labels)))
    named = tuple(_code(node, dataset) for node in entry.names)
    if entry.form == "pair":
        return [Classes(named)]
    if entry.form == "one_vs_rest":
        return [Classes((code,), against_rest=True) for code in named or every]
    if dataset.positive is not None:
        return [Classes((1 - dataset.positive, dataset.positive))]
    if entry.form == "multiclass":
        return [Classes(every)]
    keys = [natural_key(label) for label in dataset.labels]
    return [Classes((a, b) if keys[a] <= keys[b] else (b, a)) for a, b in combinations(every, 2)]


def _code(node: Node, dataset: Dataset) -> int:
    name = node.name("a class")
    try:
        return get_class_code(dataset, name)
    except InputError as error:
        raise node.error(str(error)) from None
