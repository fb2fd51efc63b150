"""Why runs cannot be merged. Each check raises an `InputError` that says what differs."""

from itertools import combinations

import numpy as np
import pyarrow.compute as pc

from irisbench.arrays import Floats
from irisbench.data.dataset import Dataset
from irisbench.engine.cells import Cell
from irisbench.errors import InputError
from irisbench.plan.naming import CellNames
from irisbench.plan.problem import Problem, dataset_id
from irisbench.reanalysis import Origin
from irisbench.results.run import RunData
from irisbench.text import counted, listed


def between_data(one: Dataset, other: Dataset) -> str:
    """What differs, or nothing."""
    names, other_names = ([each.name for each in data.features] for data in (one, other))
    if len(one.y) != len(other.y):
        return f"{counted(len(one.y), 'row')} against {len(other.y):,}"
    if only := sorted(set(names) ^ set(other_names)):
        return f"only one has the features {listed(only, 5)}"
    if names != other_names:
        return "the order of the features"
    if one.labels != other.labels:
        return f"the classes {listed(one.labels, 5)} against {listed(other.labels, 5)}"
    if dataset_id(one) == dataset_id(other):
        return ""
    changed = (one.X != other.X) & ~(np.isnan(one.X) & np.isnan(other.X))
    if changed.any():
        columns = [names[at] for at in np.flatnonzero(changed.any(axis=0))]
        return f"{counted(int(changed.sum()), 'value')} of {listed(columns, 5)}"
    if relabelled := np.count_nonzero(one.y != other.y):
        return f"the class of {counted(int(relabelled), 'row')}"
    return "the groups, or which features are categories"


def in_data_or_problems(name: str, shares: list[list[Origin]]) -> None:
    """Parts that hold one dataset must hold the same values, and meet somewhere on them."""
    by_part: dict[RunData, list[Problem]] = {}
    for run, cell in (share[0] for share in shares):
        by_part.setdefault(run, []).append(cell.problem)
    for one, other in combinations(by_part, 2):
        where = f"{one.folder} and {other.folder}"
        if what := between_data(by_part[one][0].dataset, by_part[other][0].dataset):
            raise InputError(
                f"the data of '{name}' differs between {where}: {what}. Run both on the same "
                "table with the same keys, or give the datasets different names."
            )
    problems = {run: {f"{p.classes}, {p.split}" for p in own} for run, own in by_part.items()}
    tried = {
        run: {c.classifier.name for p in own for c in p.candidates} for run, own in by_part.items()
    }
    for one in by_part:
        others = [run for run in by_part if run is not one]
        if others and not any(
            problems[one] & problems[o] or tried[one] == tried[o] for o in others
        ):
            has = (f"{r.folder} has {listed(map(repr, sorted(problems[r])), 3)}" for r in by_part)
            raise InputError(
                f"the runs' classifiers never meet on '{name}', as their classes or resamples "
                f"differ: {'; '.join(has)}. Give them the same class_pairs, positive and splits."
            )


def in_resamples(shares: list[list[Origin]]) -> None:
    (first, cell), *others = (share[0] for share in shares)
    one = cell.problem
    for run, other in ((run, cell.problem) for run, cell in others if cell.problem.id != one.id):
        what = "they divide the rows differently"
        if len(one.resamples) != len(other.resamples):
            what = f"{len(one.resamples):,} against {len(other.resamples):,}"
        raise InputError(
            f"the resamples of {listed(one.names.values())} differ between {first.folder} and "
            f"{run.folder}: {what}. Run both with the same splits, repeats and seed."
        )


def in_a_cell(one: Origin, other: Origin) -> None:
    """Two copies of a cell must have ended alike, with the same answers."""
    mine, theirs, what = one.cell, other.cell, ""
    finished = mine.fits.ok[mine.position], theirs.fits.ok[theirs.position]
    if (finished[0] != finished[1]).any():
        what = f"{finished[0].sum():,} of its fits finished against {finished[1].sum():,}"
    elif count := (
        mine.fits.predicted[mine.position] != theirs.fits.predicted[theirs.position]
    ).sum():
        what = f"{count:,} of {len(mine.problem.tested):,} predictions differ"
    else:
        for column in "scores", "probabilities":
            a, b = (_values(each, column) for each in (mine, theirs))
            if len(a) == len(b) and not np.allclose(a, b, rtol=1e-5, atol=1e-7, equal_nan=True):
                what = f"its {column} differ"
    if what:
        raise InputError(
            f"{one.run.folder} and {other.run.folder} disagree on "
            f"{CellNames(mine.problem)(mine.candidate)}, for "
            f"{listed(mine.problem.names.values())}: {what}. Its code or libraries may differ. "
            "Leave it out of one suite, or give it another `name` there, and run that suite again."
        )


def _values(cell: Cell, column: str) -> Floats:
    count = len(cell.fit_rows)
    return np.asarray(pc.list_flatten(cell.fits.table[column].slice(cell.position * count, count)))
