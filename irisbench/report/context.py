"""The problems and cells that the page shows, which are bounded however large the grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import cycle
from math import isfinite, nan
from typing import Any

import numpy as np
from markupsafe import Markup

from irisbench.analysis.failures import Failure, failures
from irisbench.analysis.wording.judged import Judged
from irisbench.arrays import Floats
from irisbench.data.dataset import Dataset, Note
from irisbench.engine.cells import Cell
from irisbench.plan.candidate import Candidate
from irisbench.plan.naming import CellNames, classes_name
from irisbench.report import words
from irisbench.report.figure import swatch
from irisbench.report.palette import CLASSIFIER_COLOURS
from irisbench.report.privacy import redact_notes
from irisbench.results.detail import Detail, detail_of
from irisbench.results.run import RunData

MOST_PROBLEMS = 400
MOST_CHARTED = 24  # problems with charts of their own
MOST_LISTED = 250  # cells on one leaderboard
MOST_CLASSES = 30  # in a confusion matrix
_BYTES_FOR_CELLS = 7_000_000

Record = dict[str, Any]


class ReportContext:
    """What the sections share: the run, its colours, and which problems the page shows."""

    def __init__(self, run: RunData) -> None:
        self.run = run
        self.metrics: dict[str, Record] = run.record["metrics"]
        self.metric = next(iter(self.metrics))
        self.sign = 1 if self.metrics[self.metric]["higher_is_better"] else -1
        self.shows_rows: bool = run.record["suite"]["report_rows"]
        self.summary: dict[str, list[Any]] = run.summary.to_dict("list")
        self.fit_scores: Floats = run.results[self.metric].to_numpy(float)
        self.datasets = run.datasets
        families = dict.fromkeys(self.summary["classifier"])
        self.colours = dict(zip(families, cycle(CLASSIFIER_COLOURS), strict=False))
        self.every = [ProblemView(self, each) for each in run.tables.problems]
        self.featured = self.every[run.tables.by_interest[0].number]
        self.views = self._first(MOST_PROBLEMS)
        self.charted = self._first(MOST_CHARTED)
        self.first_fits: dict[int, Detail] = {}  # of the cells that are drawn, by row

    @cached_property
    def with_regions(self) -> set[int]:
        """The rows of the cells whose first fit has decision regions."""
        return {
            cells[position].row
            for cells in self.run.cells_by_problem
            for position in np.flatnonzero(cells[0].fits.has("regions")[:, 0])
        }

    @cached_property
    def failures(self) -> list[Failure]:
        found = failures(self.run.cells_by_problem)
        return found if self.shows_rows else [_without_values(each) for each in found]

    @cached_property
    def failures_by_cell(self) -> dict[int, list[Failure]]:
        found: dict[int, list[Failure]] = {}
        for failure in self.failures:
            for row in failure.cells:
                found.setdefault(row, []).append(failure)
        return found

    def get_notes(self, dataset: Dataset) -> Sequence[Note]:
        return dataset.notes if self.shows_rows else redact_notes(dataset)

    def findings(self, name: str) -> list[Record]:
        return self.run.tables.findings(name)

    def _first(self, count: int) -> list[ProblemView]:
        views = self.every[:count]
        return views if self.featured in views else [*views[:-1], self.featured]


def _without_values(failure: Failure) -> Failure:
    """What a classifier says may quote the rows that it was given."""
    kind = failure.message.partition(":")[0]
    said = f"{kind}. " * kind.isidentifier() + "Its text is left out, as it may quote rows."
    return replace(failure, message=said, traceback="", cells=dict.fromkeys(failure.cells, said))


@lru_cache(maxsize=1)
def context_of(run: RunData) -> ReportContext:
    """The sections share one. `page.render` clears this cache, so that the run can be freed."""
    return ReportContext(run)


class ProblemView:
    """One problem. In a template it is a link to its leaderboard."""

    def __init__(self, report: ReportContext, judged: Judged) -> None:
        self.report, self.judged, self.verdict = report, judged, judged.record
        self.number, self.rows, self.is_training = judged.number, judged.rows, judged.is_training
        self.fits, self.problem = judged.cells[0].fits, judged.cells[0].problem
        self.leader = self.cell(judged.verdict.best)
        self.simplest = self.cell(judged.verdict.simplest)  # the recommended cell

    @property
    def names(self) -> CellNames:
        return self.judged.names

    def cell(self, row: int | None) -> CellView | None:
        return None if row is None else CellView(self, row)

    @cached_property
    def title(self) -> str:
        dataset = [self.problem.dataset.name] if len(self.report.datasets) > 1 else []
        return " · ".join([*dataset, classes_name(self.problem), self.problem.split])

    @cached_property
    def cells(self) -> list[CellView]:
        """All of them: the leader, then by rank, then those that have none."""
        ranks, sizes = self.report.summary["rank"], self.report.summary["n_features"]
        best = self.verdict["best"]
        order = sorted(self.rows, key=lambda row: (row != best, ranks[row] or np.inf, sizes[row]))
        return [CellView(self, row) for row in order]

    @cached_property
    def champions(self) -> list[CellView]:
        """Each classifier's best cell."""
        best: dict[str, CellView] = {}
        for cell in self.cells:
            best.setdefault(cell["classifier"], cell)
        return list(best.values())

    @cached_property
    def listed(self) -> dict[int, CellView]:
        """By row of `summary`: the cells that the page names, and then the best that fit in."""
        classes = min(len(self.problem.labels), MOST_CLASSES)
        size = 1700 + 400 * len(self.report.metrics) + 200 * classes + 15 * classes**2
        room = min(MOST_LISTED, max(1, _BYTES_FOR_CELLS // len(self.report.views) // size))
        named = {self.verdict[name] for name in ("best", "simplest", "no_copy_best")}
        named |= self.report.with_regions
        kept = {row for row in named if row is not None and row in self.rows}
        for cell in [*self.champions, *self.cells[:room]]:
            if len(kept) < room:
                kept.add(cell.row)
        return {cell.row: cell for cell in self.cells if cell.row in kept}

    @property
    def has_spread(self) -> bool:
        return self.problem.scoring == "mean" and self.fits.shape[1] > 1

    def findings(self, name: str) -> list[Record]:
        return self.judged.findings(name)

    def __html__(self) -> str:
        return _link(f"problem-{self.number}", self.title)


@dataclass(frozen=True)
class CellView:
    """`cell[column]` is its value in `summary`. In a template it is a link to its details."""

    view: ProblemView
    row: int

    def __getitem__(self, column: str) -> Any:
        return self.view.report.summary[column][self.row]

    @property
    def cell(self) -> Cell:
        return self.view.report.run.cells[self.row]

    @property
    def position(self) -> int:
        return self.cell.position

    @property
    def candidate(self) -> Candidate:
        return self.cell.candidate

    @property
    def scores(self) -> Floats:
        """By resample, in the ranking metric."""
        return self.view.report.fit_scores[self.cell.fit_rows.start : self.cell.fit_rows.stop]

    def first_fit(self) -> Detail:
        known = self.view.report.first_fits
        if self.row not in known:
            known[self.row] = detail_of(self.cell, 0)
        return known[self.row]

    @property
    def score(self) -> float:
        return float(self[self.view.report.metric])

    def estimate(self, metric: str) -> tuple[float, float, float]:
        return self[metric], self[f"{metric}_low"], self[f"{metric}_high"]

    @property
    def colour(self) -> str:
        return self.view.report.colours[self["classifier"]]

    @property
    def classifier(self) -> str:
        return words.without_paths(self.view.names.classifiers[self.candidate.classifier])

    @property
    def features(self) -> str:
        return self.view.names.features(self.candidate)

    @property
    def name(self) -> str:
        return words.without_paths(self.view.names(self.candidate))

    @property
    def standing(self) -> str:
        if self["failed"]:
            return "failed"
        if not isfinite(self.score):
            return "not reached" if self["rank"] else "no score"
        if self == self.view.leader:
            return "leader"
        return "tied" if self["tied_with_best"] else "behind"

    @property
    def gaps(self) -> tuple[float, ...]:
        """How far it is behind the leader, and the interval of that. Format 1 has none."""
        known = "gap" in self.view.report.summary
        return tuple(self[name] if known else nan for name in ("gap", "gap_low", "gap_high"))

    @property
    def failures(self) -> list[Failure]:
        return self.view.report.failures_by_cell.get(self.row, [])

    @property
    def tags(self) -> list[str]:
        """What a reader should know of it at a glance."""
        warnings = [each.message for each in self.failures if each.status == "warning"]
        unreached = [self.view.report.metric] * (self.standing == "not reached")
        is_unconverged = "converge" in " ".join(warnings + unreached).lower()
        applies = {
            "recommended": self == self.view.simplest and self.view.judged.is_advised,
            "tuned": '{"tune":' in self["params"] and " tuned" not in self.classifier,
            "unconverged": is_unconverged,
            "warned": bool(warnings) and not is_unconverged,
        }
        return [tag for tag, holds in applies.items() if holds]

    def __html__(self) -> str:
        name = _link(f"cell-{self.row}", self.name) if self.row in self.view.listed else self.name
        return swatch(self.colour, name)


def _link(place: str, text: str) -> Markup:
    return Markup('<a href="#{}">{}</a>').format(place, text)
