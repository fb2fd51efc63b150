"""The entries of a suite's other lists, with their short forms spelled out."""

from dataclasses import dataclass
from typing import Any

from irisbench.suite.axes import AXES, given_levels
from irisbench.suite.forms import ExcludeForm, RestForm, SubsetForm, read_form
from irisbench.suite.splits import read_split
from irisbench.suite.tree import Node, SuiteErrors

CLASS_WORDS = ("multiclass", "all", "one_vs_rest")
SUBSET_WORDS = ("full", "all", "drop_one")


@dataclass(frozen=True)
class ClassesEntry:
    node: Node
    form: str  # one of CLASS_WORDS, or "pair"
    names: tuple[Node, ...] = ()


@dataclass(frozen=True)
class SubsetEntry:
    node: Node
    form: str  # one of SUBSET_WORDS, "columns", "size", "best" or "forward"
    names: tuple[Node, ...] = ()
    sizes: tuple[int, ...] = ()


@dataclass(frozen=True)
class Exclusion:
    """An entry of `exclude`."""

    node: Node
    axes: dict[str, list[str | frozenset[str]]]  # axis -> the labels, or sets of names, to match
    params: dict[str, Node]


def read_classes(node: Node, errors: SuiteErrors) -> ClassesEntry:
    if node.keys:
        read_form(RestForm, node, errors)
        return ClassesEntry(node, "one_vs_rest", tuple(node.keys["one_vs_rest"].entries))
    if not isinstance(node.value, list):
        return ClassesEntry(node, node.word("class_pairs entry", CLASS_WORDS, "[a, b]"))
    names = [each.name("a class") for each in node.value]
    if len(names) != 2 or names[0] == names[1]:
        raise node.error(f"a pair is two different classes, not [{', '.join(names)}].")
    return ClassesEntry(node, "pair", tuple(node.value))


def read_subset(node: Node, errors: SuiteErrors) -> SubsetEntry:
    if node.keys:
        form = read_form(SubsetForm, node, errors)
        (kind, sizes), *more = [each for each in form if each[1]] or [("size", ())]
        if more:
            raise node.error(f"give '{kind}' and '{more[0][0]}' as two entries.")
        return SubsetEntry(node, kind, sizes=sizes)
    if not isinstance(node.value, list):
        others = "[column, ...], {size: n}, {best: n}, {forward: n}"
        return SubsetEntry(node, node.word("feature_subsets entry", SUBSET_WORDS, others))
    if not [each.name("a column") for each in node.value]:
        raise node.error("a subset needs at least one column.")
    return SubsetEntry(node, "columns", tuple(node.value))


def read_exclusion(node: Node, errors: SuiteErrors) -> Exclusion:
    form = read_form(ExcludeForm, node, errors, AXES)
    if not node.keys:
        raise node.error("name the cells to leave out, as in {classifier: knn, split: 0.9}.")
    axes: dict[str, Any] = given_levels(node)
    for axis in form.model_fields_set - {"params"}:
        given = node.keys[axis]
        if axis == "split":
            axes[axis] = [_split_label(each, errors) for each in given.entries]
        elif axis in ("classes", "features") and isinstance(given.value, list):
            # [a, b] is one pair or subset, as it is everywhere else; [[a], [b]] is two.
            is_flat = all(each.text is not None for each in given.value)
            axes[axis] = [
                frozenset(name.name("a name") for name in each.entries)
                for each in ([given] if is_flat else given.value)
            ]
        else:
            axes[axis] = [each.name("a name") for each in given.entries]
    return Exclusion(node, axes, node.keys["params"].keys if form.params else {})


def _split_label(node: Node, errors: SuiteErrors) -> str:
    is_label = node.text is not None and " " in node.text and node.text[-1].isalpha()
    return str(node.text) if is_label else read_split(node, 1, errors).label
