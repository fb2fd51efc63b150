"""One problem as a run's tables have it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import groupby
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from irisbench.analysis.board import Columns
from irisbench.analysis.verdict import Verdict
from irisbench.engine.cells import Cell
from irisbench.plan.naming import CellNames, classes_name

# What the verdicts of a run of format 1 lack, and have no default for.
_UNRECORDED: Columns = {"rows": 0, "resamples": 0, "positive": "", "margin": nan}


class Tables:
    """A run's tables as plain values, each made when it is first asked for."""

    def __init__(
        self,
        cells_by_problem: Sequence[list[Cell]],
        summary: pd.DataFrame,
        verdicts: pd.DataFrame,
        findings: Mapping[str, pd.DataFrame],
        needs: str,
        higher_is_better: bool,
    ) -> None:
        """`needs` and `higher_is_better` are the ranking metric's."""
        self.needs, self.sign = needs, 1 if higher_is_better else -1
        self._summary, self._findings = summary, findings
        self._columns: dict[str, list[Any]] = {}
        self._rows: dict[str, dict[int | None, list[Columns]]] = {}
        self.problems = [
            Judged(self, cells, record)
            for cells, record in zip(cells_by_problem, verdicts.to_dict("records"), strict=True)
        ]

    def column(self, name: str) -> list[Any]:
        """Of `summary`."""
        if name not in self._columns:
            self._columns[name] = self._summary[name].tolist()
        return self._columns[name]

    def findings(self, name: str, problem: int | None = None) -> list[Columns]:
        """The rows of a table, or those of one problem."""
        if name not in self._rows:
            table = self._findings.get(name)
            rows = [] if table is None else table.to_dict("records")
            self._rows[name] = {None: rows}
            for row in rows:
                if row.get("problem") is not None:
                    self._rows[name].setdefault(row["problem"], []).append(row)
        return self._rows[name].get(problem, [])

    @cached_property
    def by_interest(self) -> list[Judged]:
        """First comes an honest score, of the most classes, where it is hardest to get."""
        first = self.problems[0].cells[0].problem.dataset

        def interest(each: Judged) -> tuple[float, ...]:
            problem = each.cells[0].problem
            return (
                each.verdict.best is not None,
                not each.is_training and not each.verdict.is_ranking_inflated,
                problem.dataset is first,
                len(problem.labels),
                problem.resamples[0].n_train,
                -self.sign * np.nan_to_num(each.verdict.score),
            )

        return sorted(self.problems, key=interest, reverse=True)


@dataclass(frozen=True, eq=False)
class Judged:
    """Its cells are known by their rows of `summary`."""

    tables: Tables
    cells: list[Cell]
    record: Columns  # its row of `verdicts`

    @cached_property
    def verdict(self) -> Verdict:
        known = {each.name for each in fields(Verdict)} & self.record.keys()
        return Verdict(**_UNRECORDED | {name: self.record[name] for name in known})

    @cached_property
    def names(self) -> CellNames:
        return CellNames(self.cells[0].problem)

    @property
    def number(self) -> int:
        return self.cells[0].problem_row

    @property
    def rows(self) -> range:
        return range(self.cells[0].row, self.cells[-1].row + 1)

    @property
    def is_training(self) -> bool:
        return self.verdict.scoring == "training"

    @property
    def is_tested(self) -> bool:
        has_test = self.verdict.evidence in ("clear", "weak", "tied")
        return has_test and not self.verdict.is_ranking_inflated

    @property
    def is_flattered(self) -> bool:
        """A score on the training rows, of a metric that is not about training itself."""
        return self.is_training and self.tables.needs != "history"

    @property
    def is_advised(self) -> bool:
        """Whether there are grounds for recommending a cell."""
        verdict = self.verdict
        is_inflated = self.is_flattered or verdict.is_ranking_inflated
        return verdict.ranked > 1 and verdict.beats_baseline is not False and not is_inflated

    @property
    def classes(self) -> str:
        return classes_name(self.cells[0].problem)

    def cell(self, row: int) -> Cell:
        return self.cells[row - self.cells[0].row]

    def value(self, column: str, row: int) -> Any:
        return self.tables.column(column)[row]

    def score(self, row: int) -> float:
        return float(self.value(self.verdict.metric, row))

    def name(self, row: int) -> str:
        return self.names(self.cell(row).candidate)

    def name_beside(self, row: int, other: int) -> str:
        """Without its features, where they are the other cell's."""
        own, others = self.cell(row).candidate, self.cell(other).candidate
        return self.names.model(own) if own.subset == others.subset else self.names(own)

    def choices(self, row: int) -> list[Columns]:
        """What a cell's fits tuned or selected, the most frequent first."""
        return self._choices.get(row, [])

    def chosen_features(self, row: int) -> set[str]:
        return {each["name"] for each in self.choices(row) if each["kind"] == "feature"}

    @cached_property
    def _choices(self) -> dict[int, list[Columns]]:
        by_cell = groupby(self.findings("choices"), lambda each: each["cell"])
        return {row: list(made) for row, made in by_cell}

    def findings(self, name: str) -> list[Columns]:
        return self.tables.findings(name, self.number)
