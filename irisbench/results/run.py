"""A finished run, as Python users and the report see it."""

from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from irisbench.analysis.wording.answer import Answer
from irisbench.analysis.wording.judged import Tables
from irisbench.analysis.wording.whole_run import run_answer, stored_answer
from irisbench.data.dataset import Dataset
from irisbench.engine.cells import Cell, cells_by_problem
from irisbench.engine.fits import Fits
from irisbench.installed_code import InstalledCode
from irisbench.local_code import LocalCode
from irisbench.plan.candidate import Classifier
from irisbench.results.detail import Detail, detail_of, predictions_of
from irisbench.results.fitted import Fitted, refit
from irisbench.text import counted, listed
lazy from irisbench.results.model import Model

_MOST_LEADING = 6  # cells of one problem


@dataclass(frozen=True, eq=False, repr=False)
class RunData:
    """A suite's results, from `irisbench.run` or `irisbench.load`.

    `results` has a row for each fit, `summary` for each cell and `verdicts` for each problem.
    `findings` holds more tables by name, and `record` is `run.json`.

    >>> run = irisbench.run({"datasets": "iris", "classifiers": ["lda", "knn"]}, report=False)
    >>> run.summary[["classifier", "fits", "rank"]]
      classifier  fits  rank
    0        lda    30     1
    1        knn    30     2
    >>> run.refit(run.verdicts.best[0]).features
    ['sepal_length', 'sepal_width', 'petal_length', 'petal_width']
    """

    folder: Path
    record: dict[str, Any]
    fits: tuple[Fits, ...]  # one for each row of `verdicts`; each knows its problem
    results: pd.DataFrame
    summary: pd.DataFrame
    verdicts: pd.DataFrame
    findings: dict[str, pd.DataFrame]
    # The report sections of the suite's plugin files, already drawn: title, position and html.
    sections: list[dict[str, Any]] = field(default_factory=list)
    code: LocalCode = field(default_factory=LocalCode)
    installed: InstalledCode = field(default_factory=InstalledCode)
    recipes: dict[Classifier, bytes] = field(default_factory=dict)  # for workers; not stored

    def __repr__(self) -> str:
        counts = {"problem": self.verdicts, "cell": self.summary, "fit": self.results}
        sizes = listed(counted(len(table), noun) for noun, table in counts.items())
        return f"<Run {self.record['name']!r}: {sizes}>"

    @property
    def datasets(self) -> list[Dataset]:
        return list(dict.fromkeys(fits.problem.dataset for fits in self.fits))

    @cached_property
    def cells_by_problem(self) -> list[list[Cell]]:
        return list(cells_by_problem(self.fits))

    @cached_property
    def cells(self) -> list[Cell]:
        """By row of `summary`."""
        return [cell for cells in self.cells_by_problem for cell in cells]

    def cell(self, row: int) -> Cell:
        """By its row of `summary`."""
        return self.cells[_checked(row, len(self.cells), "summary")]

    @cached_property
    def tables(self) -> Tables:
        metric = next(iter(self.record["metrics"].values()))
        frames = self.summary, self.verdicts, self.findings
        return Tables(self.cells_by_problem, *frames, metric["needs"], metric["higher_is_better"])

    def answer(self, problem: int | None = None) -> Answer:
        """What to use and why, for the whole run or for a row of `verdicts`.

        >>> run = irisbench.run({"datasets": "iris", "classifiers": ["lda", "knn"]}, report=False)
        >>> run.answer().headline
        'Use lda on all 4 features.'
        """
        if problem is None:
            return run_answer(self.tables)
        return stored_answer(self.tables.problems[_checked(problem, len(self.fits), "verdicts")])

    def detail(self, row: int) -> Detail:
        """One fit, by its row of `results`."""
        row = _checked(row, self.cells[-1].fit_rows.stop, "results")
        cell = self.cells[bisect_right(self.cells, row, key=lambda each: each.fit_rows.stop)]
        return detail_of(cell, cell.fit_rows.index(row))

    def leading_cells(self, problem: int) -> list[Cell]:
        """The recommended cell, the leader, each other classifier's best, and the next best."""
        cells, verdict = self.cells_by_problem[problem], self.verdicts.iloc[problem]
        if pd.isna(verdict["simplest"]):
            return []
        ranks = self.summary["rank"].iloc[cells[0].row : cells[-1].row + 1]
        first = [self.cells[verdict[name]] for name in ("simplest", "best")]
        by_rank = [self.cells[row] for row in ranks.dropna().sort_values(kind="stable").index]
        best: dict[str, Cell] = {}
        for cell in [*first, *by_rank]:
            best.setdefault(cell.candidate.classifier.name, cell)
        return list(dict.fromkeys([*first, *best.values(), *by_rank]))[:_MOST_LEADING]

    def predictions(self, row: int) -> pd.DataFrame:
        """Every test prediction of a cell, by its row of `summary`.

        The columns are `row`, `repeat`, `fold`, `actual`, `predicted` and, where they were kept,
        `score` and `p_<label>`.
        """
        return predictions_of(self.cell(row))

    def refit(self, row: int) -> Model:
        """A cell, by its row of `summary`, fitted here on all of its problem's rows."""
        return Model(self.fitted(row))

    def fitted(self, row: int) -> Fitted:
        cell = self.cell(row)
        recipe = self.recipes.get(cell.candidate.classifier)
        metric = next(iter(self.record["metrics"]))
        return refit(
            cell.problem,
            cell.candidate,
            recipe,
            self.code,
            self.installed,
            metric,
            self.record["seed"],
        )


def _checked(row: int, total: int, table: str) -> int:
    if pd.isna(row) or row != int(row) or not -total <= row < total:
        raise IndexError(f"{table} has no row {row}: its rows are 0 to {total - 1}.")
    return int(row) % total
