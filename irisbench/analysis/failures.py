"""Failures and warnings, with equal ones grouped and counted."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from irisbench.engine.cells import Cell
from irisbench.plan.naming import classifier_names, subset_name
from irisbench.text import listed


@dataclass
class Failure:
    """Fits of one classifier that failed, or warned, in the same way."""

    classifier: str  # with the parameters at fault, where others did not fail so
    status: str  # a fit's, or "warning"
    message: str  # the first of those that differ only in their numbers
    traceback: str = ""
    fits: int = 0
    cells: dict[int, str] = field(default_factory=dict)  # row of `summary` -> its own message
    where: str = ""  # " on iris with a + b", where other datasets or features were spared


def failures(by_problem: Sequence[Sequence[Cell]]) -> list[Failure]:
    """Failures, then skipped fits, then warnings; the most frequent first."""
    groups: dict[tuple[str, str, str], Failure] = {}
    for cells in by_problem:
        fits = cells[0].fits
        has_warning = np.asarray(pc.not_equal(fits.table["warnings"], ""))
        reported = fits.table.select(["cell", "status", "message", "warnings", "traceback"]).filter(
            has_warning | ~fits.ok.ravel()
        )
        alike = Counter(zip(*reported.to_pydict().values(), strict=True))
        for (cell, status, message, warnings, traceback), count in alike.items():
            name = cells[cell].candidate.classifier.name
            found = [Failure(name, "warning", line) for line in warnings.splitlines()]
            if status != "ok":
                found.append(Failure(name, status, message, traceback))
            for key, failure in {_likeness(each): each for each in found}.items():
                group = groups.setdefault(key, failure)
                group.fits += count
                group.cells.setdefault(cells[cell].row, failure.message)
    if groups:
        _narrow(groups.values(), [cell for cells in by_problem for cell in cells])
    later = {"skipped": 1, "warning": 2}
    return sorted(groups.values(), key=lambda each: (later.get(each.status, 0), -each.fits))


def _narrow(groups: Iterable[Failure], every: list[Cell]) -> None:
    """Blame no more than what failed."""
    names = classifier_names(dict.fromkeys(cell.candidate.classifier for cell in every))
    variants = Counter(each.name for each in names)
    datasets = len({cell.problem.dataset for cell in every})
    for group in groups:
        failed = dict.fromkeys(every[row].candidate.classifier for row in group.cells)
        if len(failed) < variants[group.classifier]:
            group.classifier = listed((names[each] for each in failed), most=3)
        places = dict.fromkeys(every[row].problem.dataset.name for row in group.cells)
        if len(places) < datasets:
            group.where = f" on {listed(places, most=3)}"
        subsets = {every[row].candidate.subset: every[row] for row in group.cells}
        [(subset, cell), *others] = subsets.items()
        tried = {each.subset for each in cell.problem.candidates}
        if not others and len(tried) > 1:
            group.where += f" with {subset_name(subset, cell.problem.dataset)}"


def _likeness(failure: Failure) -> tuple[str, str, str]:
    return failure.classifier, failure.status, re.sub(r"-?\d[\d.e+-]*", "#", failure.message)
