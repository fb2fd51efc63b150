"""The run that users hold: its results, and what the packages above them draw from those."""

from dataclasses import fields
from functools import cached_property
from typing import Self

lazy from matplotlib.figure import Figure

from irisbench.results.run import RunData
lazy from irisbench.report import canvas, named
lazy from irisbench.report.context import ReportContext
lazy from irisbench.report.glance import glance
lazy from irisbench.results.methods import methods


class Run(RunData):
    __doc__ = RunData.__doc__

    @classmethod
    def of(cls, run: RunData) -> Self:
        return cls(**{field.name: getattr(run, field.name) for field in fields(run)})

    @cached_property
    def _report(self) -> ReportContext:
        return ReportContext(self)

    def methods(self) -> str:
        """What this run did, in Markdown for a paper: its data, classifiers, tests and versions."""
        return methods(self)

    @property
    def figures(self) -> list[str]:
        """The names that `figure` can draw for this run."""
        return named.available(self._report)

    def figure(
        self, name: str, problem: int | str | None = None, cell: int | None = None
    ) -> Figure:
        """A new Matplotlib figure, by one of the names in `figures`.

        `problem` is a row of `verdicts`, or the name of its dataset, classes or split. Unset, it
        is the one that the report opens on. `cell` is a row of `summary`, for a figure of one cell.
        """
        return canvas.draw(named.find(self._report, name, problem, cell))

    def _repr_html_(self) -> str:
        return glance(self._report)
