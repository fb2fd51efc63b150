"""A run's cells, and the one place that knows where their rows are in its tables."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from irisbench.engine.fits import Fits
from irisbench.plan.candidate import Candidate
from irisbench.plan.problem import Problem


@dataclass(frozen=True, eq=False, slots=True)
class Cell:
    """One candidate on one problem."""

    fits: Fits  # of the whole problem
    position: int  # among the problem's candidates
    problem_row: int  # of `verdicts`
    row: int  # of `summary`
    fit_rows: range  # of `results`, by resample

    @property
    def problem(self) -> Problem:
        return self.fits.problem

    @property
    def candidate(self) -> Candidate:
        return self.fits.problem.candidates[self.position]

    @property
    def labels(self) -> dict[str, str]:
        """The columns that name it in the tables."""
        return self.problem.names | self.candidate.labels

    @property
    def id(self) -> tuple[str, ...]:
        """The same in any run that makes these fits."""
        return self.problem.id, *self.candidate.id


def cells_by_problem(every: Iterable[Fits]) -> Iterator[list[Cell]]:
    row = fit_row = 0
    for problem_row, fits in enumerate(every):
        cells, resamples = fits.shape
        starts = range(fit_row, fit_row + cells * resamples, resamples)
        yield [
            Cell(fits, position, problem_row, row + position, range(start, start + resamples))
            for position, start in enumerate(starts)
        ]
        row, fit_row = row + cells, starts.stop
