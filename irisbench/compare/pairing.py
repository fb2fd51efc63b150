"""Match the cells of two runs: first the identical ones, then those that differ in one setting."""

import json
from collections.abc import Callable, Hashable, Iterator
from functools import cache, partial
from typing import Any

from irisbench.engine.cells import Cell
from irisbench.results.run import RunData
from irisbench.suite.axes import AXES

Settings = dict[str, Any]
_PARAMETER = "params."


def pair_cells(old: RunData, new: RunData) -> list[tuple[Cell, Cell]]:
    """Return (old cell, new cell) pairs. A cell with several possible partners gets none."""
    unpaired = list(old.cells), list(new.cells)
    pairs: list[tuple[Cell, Cell]] = []
    for get_key in _list_key_functions(old, new):
        if not all(unpaired):
            break
        groups: dict[Hashable, tuple[list[Cell], list[Cell]]] = {}
        for side, cells in enumerate(unpaired):
            for cell in cells:
                groups.setdefault(get_key(cell), ([], []))[side].append(cell)
        matches = [
            (before[0], after[0])
            for before, after in groups.values()
            if len(before) == len(after) == 1 and _have_same_task(before[0], after[0])
        ]
        pairs += matches
        paired = {cell for match in matches for cell in match}
        unpaired = (
            [cell for cell in unpaired[0] if cell not in paired],
            [cell for cell in unpaired[1] if cell not in paired],
        )
    return sorted(pairs, key=lambda pair: pair[1].row)


def find_changes(old: Cell, new: Cell) -> dict[str, list[Any]]:
    """Return [old value, new value] for each setting that differs. None stands for unset."""
    changes = {}
    if old.labels != new.labels or old.candidate.classifier != new.candidate.classifier:
        before, after = _get_settings(old), _get_settings(new)
        changes = {
            name: [before.get(name), after.get(name)]
            for name in before | after
            if before.get(name) != after.get(name)
        }
    if len(old.problem.rows) != len(new.problem.rows):
        changes["rows"] = [len(old.problem.rows), len(new.problem.rows)]
    if (old.problem.groups is None) != (new.problem.groups is None):
        changes["groups"] = [cell.problem.groups is not None for cell in (old, new)]
    if old.problem.dataset.target != new.problem.dataset.target:
        changes["target"] = [old.problem.dataset.target, new.problem.dataset.target]
    return changes


def _list_key_functions(old: RunData, new: RunData) -> Iterator[Callable[[Cell], Hashable]]:
    """Yield ever looser keys. After the first, "all features" is one level whatever its columns."""
    yield lambda cell: tuple(cell.labels.values())
    classifiers = {cell.candidate.classifier for run in (old, new) for cell in run.cells}
    parameters = sorted({name for entry in classifiers for name in _parse_params(entry.params)})
    singles = [*parameters, *AXES, "features", "split", "classes", "classifier", "use", "dataset"]
    for ignored in [(), *((name,) for name in singles), (*parameters, "use")]:
        yield partial(_get_key, frozenset(ignored))


def _get_key(ignored: frozenset[str], cell: Cell) -> Hashable:
    settings, subset = _get_settings(cell), cell.candidate.subset
    if subset.size == len(cell.problem.dataset.features) and not subset.selection:
        settings["features"] = None
    kept = {name: value for name, value in settings.items() if name not in ignored}
    return json.dumps(kept, sort_keys=True)


def _get_settings(cell: Cell) -> Settings:
    settings: Settings = cell.labels | {"use": cell.candidate.classifier.use}
    parameters = _parse_params(settings.pop("params"))
    return settings | parameters


@cache
def _parse_params(params: str) -> Settings:
    return {_PARAMETER + name: value for name, value in json.loads(params).items()}


def _have_same_task(old: Cell, new: Cell) -> bool:
    """Datasets with different names must have the same target and classes, and share a feature."""
    before, after = old.problem.dataset, new.problem.dataset
    if before.name == after.name:
        return True
    names = {feature.name for feature in before.features}
    has_same_labels = (before.target, {*before.labels}) == (after.target, {*after.labels})
    return has_same_labels and any(feature.name in names for feature in after.features)
