"""The stored schema of a run. Its keys are the format's, whatever the classes call them.

To change it, raise `FORMAT` and add a step to `migrations`. A new axis or a new column of fits
needs neither: an older run gets the axis's default, or an empty column.
"""

import os
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from irisbench.data.dataset import Dataset
from irisbench.engine.fits import Fits, conformed
from irisbench.installed_code import InstalledCode, Provider, RecordedModule
from irisbench.local_code import LocalCode
from irisbench.plan.candidate import Candidate, Classifier, Subset
from irisbench.plan.problem import Problem, Resample
from irisbench.results.run import RunData
from irisbench.store.datasets import dataset_of, stored_dataset
from irisbench.store.members import Document
from irisbench.suite.axes import AXES

FORMAT = 3
_ROWS = pa.large_list(pa.int32())
_RESAMPLES = pa.schema(
    dict.fromkeys(("repeat", "fold", "seed", "n_train"), pa.int64())
    | dict.fromkeys(("test", "validation", "train"), _ROWS)
)


def stored_run(run: RunData) -> Document:
    datasets = _numbered(run.datasets)
    # Most problems share one list of candidates.
    lists = {id(fits.problem.candidates): fits.problem.candidates for fits in run.fits}
    numbers = _numbered(lists)
    return {
        "results": run.results,
        "summary": run.summary,
        "verdicts": run.verdicts,
        "findings": run.findings,
        "datasets": [stored_dataset(each) for each in datasets],
        "candidates": [_stored_candidates(each) for each in lists.values()],
        "problems": [
            _stored_problem(fits.problem)
            | {"dataset": datasets[fits.problem.dataset], "fits": fits.table}
            | {"candidates": numbers[id(fits.problem.candidates)]}
            for fits in run.fits
        ],
        "sections": run.sections,
        "code": stored_code(run.code, run.folder),
        "installed": {"modules": run.installed.modules, "providers": run.installed.providers},
    }


def run_of(stored: Document, folder: Path, record: dict[str, Any]) -> RunData:
    datasets = [dataset_of(each) for each in stored["datasets"]]
    lists = [_candidates(each) for each in stored["candidates"]]
    fits = tuple(
        Fits(
            _problem(each, datasets[each["dataset"]], lists[each["candidates"]]),
            conformed(each["fits"]),
        )
        for each in stored["problems"]
    )
    results, summary = (_with_every_axis(stored[name]) for name in ("results", "summary"))
    tables = results, summary, stored["verdicts"], stored["findings"]
    code = _code(stored["code"], folder), _read_installed_code(stored["installed"])
    return RunData(folder, record, fits, *tables, stored["sections"], *code)


def _read_installed_code(stored: Document) -> InstalledCode:
    return InstalledCode(
        {name: RecordedModule(*fields) for name, fields in stored["modules"].items()},
        {key: Provider(*fields) for key, fields in stored["providers"].items()},
    )


def _numbered[H: Hashable](things: Iterable[H]) -> dict[H, int]:
    return {thing: number for number, thing in enumerate(dict.fromkeys(things))}


def _stored_problem(problem: Problem) -> Document:
    resamples = [
        (r.repeat, r.fold, r.seed, r.n_train, r.test, r.validation, r.listed_train)
        for r in problem.resamples
    ]
    return {
        "classes": problem.classes,
        "split": problem.split,
        "scoring": problem.scoring,
        "labels": problem.labels,
        "rows": problem.rows,
        "y": problem.y,
        "order_by": problem.order_by,
        "gap": problem.gap,
        "resamples": pa.table([*map(list, zip(*resamples, strict=True))], _RESAMPLES),
    }


def _problem(stored: Document, dataset: Dataset, candidates: tuple[Candidate, ...]) -> Problem:
    columns = (stored["resamples"][name] for name in _RESAMPLES.names)
    values = (each.to_numpy() if each.type == _ROWS else each.to_pylist() for each in columns)
    return Problem(
        dataset=dataset,
        classes=stored["classes"],
        split=stored["split"],
        scoring=stored["scoring"],
        labels=tuple(stored["labels"]),
        rows=stored["rows"],
        y=stored["y"],
        resamples=tuple(Resample(*row) for row in zip(*values, strict=True)),
        candidates=candidates,
        order_by=stored["order_by"],
        gap=stored["gap"],
    )


def _stored_candidates(candidates: tuple[Candidate, ...]) -> Document:
    subsets = _numbered(each.subset for each in candidates)
    classifiers = _numbered(each.classifier for each in candidates)
    settings = _numbered(each.settings for each in candidates)
    return {
        "subsets": [(each.label, each.columns, each.selection) for each in subsets],
        "classifiers": [(c.name, c.use, c.params, c.exact, c.own_axes) for c in classifiers],
        "settings": [dict(each) for each in settings],
        "cells": [
            (subsets[each.subset], classifiers[each.classifier], settings[each.settings])
            for each in candidates
        ],
    }


def _candidates(stored: Document) -> tuple[Candidate, ...]:
    subsets = [Subset(label, tuple(at), by and tuple(by)) for label, at, by in stored["subsets"]]
    classifiers = [
        Classifier(name, use, params, exact, tuple(own))
        for name, use, params, exact, own in stored["classifiers"]
    ]
    defaults = {name: axis.default for name, axis in AXES.items()}
    settings = [tuple((defaults | each).items()) for each in stored["settings"]]
    return tuple(Candidate(subsets[a], classifiers[b], settings[c]) for a, b, c in stored["cells"])


def _with_every_axis(table: pd.DataFrame) -> pd.DataFrame:
    for name, axis in AXES.items():
        if name not in table:
            table.insert(table.columns.get_loc("classifier"), name, axis.default)
    return table


def stored_code(code: LocalCode, folder: Path) -> Document | None:
    """The plugin files, under the folder that they share.

    That folder is remembered only if the run folder is inside it, as so many steps up.
    """
    if not code.sources:
        return None
    root = Path(os.path.commonpath([*code.folders, *(Path(each).parent for each in code.sources)]))
    within = folder.resolve()

    def inside(path: str) -> str:
        return Path(path).relative_to(root).as_posix()

    return {
        "up": len(within.relative_to(root).parts) if within.is_relative_to(root) else 0,
        "folders": [inside(each) for each in code.folders],
        "plugins": {module: inside(path) for module, path in code.plugins.items()},
        "sources": {inside(path): content for path, content in code.sources.items()},
    }


def _code(stored: Document | None, folder: Path) -> LocalCode:
    if stored is None:
        return LocalCode()
    root = folder.resolve().joinpath(*[".."] * stored["up"]).resolve()
    return LocalCode(
        [str(root / each) for each in stored["folders"]],
        {module: str(root / path) for module, path in stored["plugins"].items()},
        {str(root / path): content for path, content in stored["sources"].items()},
    )
