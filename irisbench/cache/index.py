"""Which of a run's fits are in hand, from the cache or from workers, and which are still to do."""

from collections.abc import Container

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from irisbench.arrays import Ints
from irisbench.cache.files import Cache
from irisbench.engine.fits import SCHEMA, Fits, conformed, taken
from irisbench.engine.jobs import Job
from irisbench.engine.outputs import ON_REQUEST, Output
from irisbench.plan.candidate import Classifier
from irisbench.plan.problem import Problem


class FitIndex:
    def __init__(self, problems: list[Problem], cache: Cache | None) -> None:
        self._problems, self._cache = problems, cache
        self._tables: list[list[pa.Table]] = [[] for _ in problems]

    def keep(self, job: Job, fits: pa.Table) -> None:
        self.reuse(job.problem, fits)
        if self._cache:
            self._cache.write(job.problem, fits)

    def reuse(self, problem: int, fits: pa.Table) -> None:
        self._tables[problem].append(fits.select(SCHEMA.names))

    def discard(self, classifiers: Container[Classifier]) -> None:
        for problem, tables in zip(self._problems, self._tables, strict=True):
            is_kept = np.array([each.classifier not in classifiers for each in problem.candidates])
            tables[:] = [each.filter(is_kept[each["cell"].to_numpy()]) for each in tables]

    def to_do(self, job: Job) -> Job:
        """Those of the job's fits that are not in hand with all that it wants."""
        return job.part(self._rows(job) < 0)

    def table(self, job: Job) -> pa.Table:
        """The fits of a job that is done, in its order."""
        rows = self._rows(job)  # first, as more tables may be coming in
        return taken(pa.concat_tables(self._tables[job.problem]), rows)

    def fits(self, job: Job) -> Fits:
        """All of a problem's fits, once a job for all is done. They hold only what it wanted."""
        table, rows = pa.concat_tables(self._tables[job.problem]), self._rows(job)
        unwanted = {column: flag for flag, (column, _) in ON_REQUEST.items() if flag & ~job.wanted}
        # Only those that could answer a later job are remembered, or each fit would be held twice.
        has_more = table["outputs"].to_numpy() & sum(unwanted.values()) > 0
        self._tables[job.problem] = [table if has_more.all() else table.filter(has_more)]
        pa.default_memory_pool().release_unused()
        by_cell = rows[np.lexsort((job.resamples, job.cells))]
        return Fits(self._problems[job.problem], conformed(taken(table.drop([*unwanted]), by_cell)))

    def add_outputs(self, fits: Fits, job: Job) -> Fits:
        """`fits` with the outputs of a later job, which is done.

        A cell gets no probabilities or regions from a refit that predicts differently.
        """
        table = self.table(job)
        original = fits.table["predicted"].take(job.cells * fits.shape[1] + job.resamples)
        if job.wanted & (Output.HELD_OUT | Output.REGIONS) and original != table["predicted"]:
            differs = [old != new for old, new in zip(original, table["predicted"], strict=True)]
            is_kept = ~np.isin(job.cells, job.cells[differs])
            job, table = job.part(is_kept), table.filter(is_kept)
        for flag, (column, _) in ON_REQUEST.items():
            if flag & job.wanted:
                fits = fits.with_column(column, job.cells, job.resamples, table[column])
        return fits

    def _rows(self, job: Job) -> Ints:
        """For each of the job's fits: the row in hand that gives all that is wanted, or -1."""
        problem = self._problems[job.problem]
        rows = np.full((len(problem.candidates), len(problem.resamples)), -1)
        if self._tables[job.problem]:
            table = pa.concat_tables(self._tables[job.problem])
            has_failed = np.asarray(pc.not_equal(table["status"], "ok"))
            has_all = table["outputs"].to_numpy() & job.wanted == job.wanted
            useful = np.flatnonzero(has_failed | has_all)[::-1]  # of two, the earlier wins
            rows[table["cell"].to_numpy()[useful], table["resample"].to_numpy()[useful]] = useful
        return rows[job.cells, job.resamples]
