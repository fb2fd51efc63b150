"""What workers are given, and what they give back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from irisbench.arrays import Ints
from irisbench.engine.isolation import Cause
from irisbench.engine.outputs import Output
from irisbench.local_code import LocalCode, PinnedCode
from irisbench.plan.candidate import Classifier
from irisbench.plan.problem import Problem

_NOTHING = Output(0)


@dataclass(frozen=True, eq=False)
class Workload:
    """All that a run's fits need. It goes to each machine once."""

    code: LocalCode
    pinned: PinnedCode
    problems: list[Problem]
    # Pickled one by one, so that a class that will not load costs only its own fits.
    recipes: dict[Classifier, bytes]
    versions: dict[str, str]
    watched: frozenset[Classifier]  # those that might keep state between fits
    kinds: dict[Classifier, int]  # those of one kind can be fitted together


class Job(NamedTuple):
    """Fits of one problem, with those of each resample side by side."""

    problem: int
    wanted: Output
    cells: Ints
    resamples: Ints
    is_watched: bool = False  # whether the worker looks out for state kept between fits
    repeat: int | None = None  # the number of a fit that is made again to be compared
    isolated: Mapping[Classifier, Cause] | None = None
    shares_fits: bool = False
    foreseen: Output = _NOTHING  # those of `wanted` that no score needs

    @classmethod
    def of(
        cls, problem: int, wanted: Output, cells: Sequence[int], resamples: Sequence[int]
    ) -> Self:
        """Each of these cells on each of these resamples."""
        across, down = np.meshgrid(np.array(cells, np.int32), np.array(resamples, np.int32))
        return cls(problem, wanted, across.ravel(), down.ravel())

    @property
    def size(self) -> int:
        return len(self.cells)

    def foreseeing(self, outputs: Output) -> Job:
        return self._replace(wanted=self.wanted | outputs, foreseen=self.foreseen | outputs)

    def plain(self) -> Job:
        """Each fit alone, and with no more than its scores need."""
        wanted = self.wanted & ~self.foreseen
        return self._replace(wanted=wanted, foreseen=_NOTHING, shares_fits=False)

    def part(self, which: Any) -> Job:
        return self._replace(cells=self.cells[which], resamples=self.resamples[which])


class Mismatch(NamedTuple):
    """A fit that a worker could not repeat."""

    fit: Job
    first: dict[str, Any] | None  # its outputs, if no other fit of its class came before it
    is_certain: bool  # or else it was repeated, but is too good to trust


@dataclass(frozen=True)
class JobResult:
    """The first `count` fits of a job, as columns for `fit_table`."""

    count: int
    columns: dict[str, Any]
    seconds: float
    mismatches: dict[Classifier, Mismatch]
    needs_new_process: bool = False  # the worker must be replaced before its next job
    printed: str = ""


@dataclass(frozen=True)
class WorkerFailure:
    """Fit `index` of a job took its worker down, and the job's other fits are still to do."""

    index: int
    status: str
    message: str
    traceback: str = ""
    was_dispensable: bool = False  # the work that it was doing
