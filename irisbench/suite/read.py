"""A suite file or dict -> Suite. This reads no data, and imports no classifier."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any

from irisbench.errors import InputError
from irisbench.suite import entries
from irisbench.suite.axes import AXES, given_levels
from irisbench.suite.bundled import bundled_suites
from irisbench.suite.classifiers import ClassifierEntry, read_classifier
from irisbench.suite.forms import DatasetForm, Settings, read_form
from irisbench.suite.splits import SplitEntry, read_split
from irisbench.suite.tree import Node, SuiteErrors, from_python
from irisbench.suite.yaml_tree import from_yaml
from irisbench.text import unknown

SuiteLike = str | PathLike[str] | Mapping[str, Any]

DEFAULTS: dict[str, Any] = {
    "class_pairs": ["multiclass"],
    "feature_subsets": ["full"],
    "splits": [0.3],
    "classifiers": ["perceptron", "logistic", "knn", "lda"],
    "metrics": ["accuracy", "balanced_accuracy", "f1_macro"],
}


@dataclass(frozen=True)
class DatasetEntry:
    node: Node
    form: DatasetForm
    class_pairs: list[entries.ClassesEntry]
    feature_subsets: list[entries.SubsetEntry]
    splits: list[SplitEntry]


@dataclass(frozen=True)
class Suite:
    name: str
    tree: Node
    file: Path | None
    folder: Path  # what its paths are relative to
    settings: Settings
    plugins: list[Node]
    datasets: list[DatasetEntry]
    levels: dict[str, list[str]]  # of each of `AXES`
    classifiers: list[ClassifierEntry]
    exclusions: list[entries.Exclusion]
    metrics: list[Node]


def read_suite(given: SuiteLike, errors: SuiteErrors) -> Suite:
    """The suite without its faulty entries, which go to `errors`."""
    if isinstance(given, Mapping):
        file, tree = None, from_python(given)
    else:
        file = _find(Path(given))
        tree = from_yaml(file, str(given), errors)
    if not isinstance(tree.value, dict):
        what = "is empty" if tree.is_empty else "is not a suite, which is a YAML mapping"
        raise tree.error(
            f"this {what}. The smallest suite is `datasets: iris`; "
            "`irisbench init DATA` writes one for your own file."
        )
    settings = read_form(Settings, tree, errors, AXES)
    if settings.datasets is None and not get_close_matches(
        "datasets", tree.keys.keys() - {"datasets"}
    ):
        errors.add(tree.place, "'datasets' is required, as in `datasets: iris`.")
    reader = _Reader(tree, settings, errors)
    levels = {name: [axis.default] for name, axis in AXES.items()}
    with errors.collecting():
        levels |= given_levels(tree)
    return Suite(
        name=settings.name or (file.stem if file else "suite"),
        tree=tree,
        file=file,
        folder=file.parent if file else Path(),
        settings=settings,
        plugins=reader.each("plugins", _named),
        datasets=reader.each("datasets", reader.dataset),
        levels=levels,
        classifiers=reader.each("classifiers", read_classifier),
        exclusions=reader.each("exclude", entries.read_exclusion),
        metrics=reader.each("metrics", _named),
    )


def _find(path: Path) -> Path:
    if path.exists() and not path.is_dir():
        return path
    bundled = bundled_suites()
    if str(path) in bundled:
        return bundled[str(path)]
    nearby = [str(each) for each in sorted(path.parent.glob("*.y*ml"))]
    raise InputError(f"there is no such file: {unknown('suite', str(path), [*nearby, *bundled])}")


def _named(node: Node, errors: SuiteErrors) -> Node:
    node.name("a name")
    return node


class _Reader:
    def __init__(self, tree: Node, settings: Settings, errors: SuiteErrors) -> None:
        self._tree = tree
        self._settings = settings
        self._errors = errors
        self._axes(tree)  # checked even if no dataset gets to use them

    def each[T](
        self, key: str, read: Callable[[Node, SuiteErrors], T], within: Node | None = None
    ) -> list[T]:
        place = self._tree.place
        defaults = [from_python(each, place) for each in DEFAULTS.get(key, [])]
        node = (given := self._given(key, within)) or Node(defaults, place)
        if given and not node.entries and key not in ("plugins", "exclude"):
            self._errors.add(node.place, f"'{key}' is an empty list. Give it an entry.")
        found = []
        for entry in node.entries:
            with self._errors.collecting():
                found.append(read(entry, self._errors))
        return found

    def dataset(self, node: Node, errors: SuiteErrors) -> DatasetEntry:
        if isinstance(node.value, dict):
            form = read_form(DatasetForm, node, errors)
        else:
            form = DatasetForm(use=node.name("a dataset's name, or its path and target"))
        origins = [
            key for key in ("use", "path", "data", "openml") if getattr(form, key) is not None
        ]
        if not origins and form.name:
            form = form.model_copy(update={"use": form.name})
        elif len(origins) != 1:
            raise node.error("a dataset needs exactly one of 'path', 'use', 'openml' and 'data'.")
        if form.use is None and form.openml is None and form.target is None:
            raise node.error("'target' is required here: the column that holds the classes.")
        class_pairs, subsets, splits = self._axes(node)
        if form.has_test_rows and not self._given("splits", node):
            splits = [SplitEntry(node, "predefined", "predefined")]
        return DatasetEntry(node, form, class_pairs, subsets, splits)

    def _axes(
        self, within: Node
    ) -> tuple[list[entries.ClassesEntry], list[entries.SubsetEntry], list[SplitEntry]]:
        def split(node: Node, errors: SuiteErrors) -> SplitEntry:
            return read_split(node, self._settings.repeats, errors)

        return (
            self._nested("class_pairs", entries.read_classes, entries.CLASS_WORDS, within),
            self._nested("feature_subsets", entries.read_subset, entries.SUBSET_WORDS, within),
            self.each("splits", split, within),
        )

    def _nested[T](
        self, key: str, read: Callable[[Node, SuiteErrors], T], words: tuple[str, ...], within: Node
    ) -> list[T]:
        """A list of lists, which people often write as one flat list."""
        node = self._given(key, within)
        names = [entry.text for entry in node.entries] if node else []
        if node and names and all(n and not get_close_matches(n, words, cutoff=0.7) for n in names):
            flat = ", ".join(map(str, names))
            self._errors.add(
                node.place,
                f"'{key}' is a list of lists. Did you mean [[{flat}]]? "
                f"Also allowed: {', '.join(words)}.",
            )
            return []
        return self.each(key, read, within)

    def _given(self, key: str, within: Node | None) -> Node | None:
        nodes = (parent.keys.get(key) for parent in (within, self._tree) if parent)
        return next((node for node in nodes if node and not node.is_empty), None)
