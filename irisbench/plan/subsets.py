"""The entries of `feature_subsets` -> subsets, which can be counted without being listed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb

from irisbench.data.dataset import Dataset
from irisbench.plan.candidate import Subset
from irisbench.suite.entries import SubsetEntry
from irisbench.suite.tree import Node, SuiteErrors
from irisbench.text import counted, unknown


@dataclass(frozen=True)
class Subsets:
    """A problem's feature subsets, each of which is made only as it is iterated over."""

    names: tuple[str, ...]  # of all the dataset's features
    parts: tuple[int | Subset, ...]  # a number stands for every subset of that size

    @cached_property
    def count(self) -> int:
        sizes = {part for part in self.parts if isinstance(part, int)}
        p = len(self.names)
        whole = 2**p - 1 if len(sizes) == p else sum(comb(p, size) for size in sizes)
        return whole + len(self.parts) - len(sizes)

    def __or__(self, other: Subsets) -> Subsets:
        return _distinct(self.names, [*self.parts, *other.parts])

    def __iter__(self) -> Iterator[Subset]:
        for part in self.parts:
            if isinstance(part, Subset):
                yield part
            else:
                for columns in combinations(range(len(self.names)), part):
                    yield _subset(self.names, columns)


def find_subsets(entries: list[SubsetEntry], dataset: Dataset, errors: SuiteErrors) -> Subsets:
    names = tuple(feature.name for feature in dataset.features)
    parts: list[int | Subset] = []
    for entry in entries:
        with errors.collecting():
            parts.extend(_expand(entry, dataset, names, errors))
    return _distinct(names, parts)


def _distinct(names: tuple[str, ...], parts: list[int | Subset]) -> Subsets:
    sizes = {part for part in parts if isinstance(part, int)}
    kept = (
        part for part in parts if isinstance(part, int) or part.selection or part.size not in sizes
    )
    return Subsets(names, tuple(dict.fromkeys(kept)))


def _expand(
    entry: SubsetEntry, dataset: Dataset, names: tuple[str, ...], errors: SuiteErrors
) -> list[int | Subset]:
    p = len(names)
    has = f"{dataset.name} has only {counted(p, 'feature')}"
    if max(entry.sizes, default=0) > p:
        raise entry.node.error(f"{has}, so '{entry.form}' can be at most {p}.")
    match entry.form:
        case "full":
            return [p]
        case "all":
            return [*range(1, p + 1)]
        case "drop_one" if p == 1:
            raise entry.node.error(f"{has}, so none can be dropped. Use 'full'.")
        case "drop_one":
            return [p - 1]
        case "size":
            return [*entry.sizes]
        case "best" | "forward" as how:
            return [Subset(f"{how} {n}", tuple(range(p)), (how, n)) for n in entry.sizes]
    columns = set()
    for node in entry.names:
        with errors.collecting():
            columns.add(_column(node, dataset, names))
    return [_subset(names, tuple(sorted(columns)))]


def _subset(names: tuple[str, ...], columns: tuple[int, ...]) -> Subset:
    return Subset("+".join(names[column] for column in columns), columns)


def _column(node: Node, dataset: Dataset, names: tuple[str, ...]) -> int:
    name = node.name("a column")
    if name in names:
        return names.index(name)
    if (folded := [each.casefold() for each in names]).count(name.casefold()) == 1:
        return folded.index(name.casefold())
    if name == dataset.target:
        raise node.error(f"'{name}' is the target, and the target is not a feature. Remove it.")
    if name in dataset.left_out:
        raise node.error(
            f"'{name}' is left out of the features of {dataset.name} ({dataset.left_out[name]}). "
            "Remove it here, or list it in the dataset's 'keep'."
        )
    raise node.error(f"in {dataset.name}, {unknown('column', name, names)}")
