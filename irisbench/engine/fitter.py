"""The worker function: a job's fits, one after another, with their outputs in columns."""

import os
import pickle
import warnings
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from functools import cache, partial
from time import perf_counter
from typing import Any

import numpy as np

from irisbench.engine import failures, isolation
from irisbench.engine.fitting import Fitting
from irisbench.engine.forked import forked
from irisbench.engine.inner import InnerEvaluator
from irisbench.engine.jobs import Job, JobResult, Mismatch, Workload
from irisbench.engine.outputs import Output
from irisbench.engine.pulse import beat, dispensable
from irisbench.engine.repeats import StateWatch, agree
from irisbench.engine.settings import settings_for
from irisbench.engine.siblings import Siblings
from irisbench.forks import exit_if_forked, exiting_forked_children, is_fork_safe
from irisbench.plan.candidate import Classifier
from irisbench.plan.recipe import Recipe

# A job stops after this long and hands back the rest: the most that a crash or Ctrl-C can undo.
JOB_SECONDS = 0.25


class Fitter:
    """Runs jobs in a worker, and keeps the classes and prepared rows that they share."""

    def __init__(self, workload: Workload, announce: Callable[[int, bool], None]) -> None:
        """`announce(index, loading)` is told of each fit before it starts."""
        self._workload = workload
        self._announce = announce
        self._recipes: dict[Classifier, tuple[Recipe, InnerEvaluator | None]] = {}
        self._fitted: set[int] = set()  # the recipes that have worked, by identity
        self._fitting = Fitting(workload.problems)
        self._warned: dict[str, None] = {}
        self._filters: list[Any] = []
        self._probed: set[tuple[int, Classifier, bool]] = set()
        self._siblings = Siblings(workload)
        self._watch = StateWatch(workload.problems)
        self._has_fitted = self._needs_new_process = False

    def run(self, job: Job) -> JobResult:
        fits: list[dict[str, Any]] = []
        with warnings.catch_warnings():
            warnings.simplefilter("always")
            warnings.showwarning = self._note_warning
            self._filters = list(warnings.filters)
            spent = self._fit_for_a_while(job, fits)
            mismatches = dict(self._mismatches(job.part(slice(len(fits)))))
        return JobResult(len(fits), _in_columns(fits), spent, mismatches, self._needs_new_process)

    def _fit_for_a_while(self, job: Job, fits: list[dict[str, Any]]) -> float:
        candidates = self._workload.problems[job.problem].candidates
        asked, spent = int(job.wanted), 0.0
        pairs = zip(job.cells.tolist(), job.resamples.tolist(), strict=True)
        for index, (cell, resample) in enumerate(pairs):
            classifier, wanted = candidates[cell].classifier, asked
            try:
                self._load(classifier, index)
            except BaseException as error:
                fits.append(failures.describe(error, None, candidates[cell].subset))
                continue
            if job.is_watched:
                wanted |= self._get_probe_flags(job.problem, cell, resample, classifier)
            if job.repeat is not None:
                self._fitting.forget()
            self._announce(index, False)
            start = perf_counter()
            if job.isolated and classifier in job.isolated:
                fit = partial(self._fit, job.problem, cell, resample, wanted)
                if isolated_fit := self._run_isolated(fit, job.isolated[classifier]):
                    fits.append(isolated_fit)
            else:
                self._has_fitted = True
                if job.shares_fits and classifier in self._workload.kinds:
                    fits.append(self._fit_among_siblings(job, index, wanted))
                else:
                    fits.append(self._fit(job.problem, cell, resample, wanted))
                if classifier in self._workload.watched:
                    self._watch.see(job, index, fits[-1])
            spent += perf_counter() - start
            if self._needs_new_process or (spent > JOB_SECONDS and not self._fitting.ready):
                break
        return spent

    def _get_probe_flags(
        self, problem: int, cell: int, resample: int, classifier: Classifier
    ) -> int:
        """The `Output` flags of a fit that may be repeated, here or when the cache is verified."""
        flags = 0
        if classifier in self._workload.watched:
            flags = self._watch.get_sequence_flags(problem, cell, resample)
        if flags or (problem, classifier, resample == 0) not in self._probed:
            self._probed.add((problem, classifier, resample == 0))
            flags |= Output.PROBE.value
        return flags

    def _run_isolated(
        self, fit: Callable[[], dict[str, Any]], cause: isolation.Cause
    ) -> dict[str, Any] | None:
        """Run `fit` in a fork or, where a fork is unsafe, as the only fit of this process.

        Returns None if neither is possible, and the next process then makes the fit.
        """
        if cause is isolation.Cause.OUTSIDE:
            return {"status": "error", "message": isolation.FAILURE}
        self._needs_new_process = not is_fork_safe()
        if self._needs_new_process and self._has_fitted:
            return None
        outputs: dict[str, Any] = fit() if self._needs_new_process else forked(fit)
        if warning := isolation.WARNINGS.get(cause):
            outputs["warnings"] = f"{warning}\n{outputs.get('warnings', '')}".strip()
        return outputs

    def _fit_among_siblings(self, job: Job, index: int, wanted: int) -> dict[str, Any]:
        """The job's fit at `index`. The first of a resample's siblings makes the others ready."""
        cell, resample = int(job.cells[index]), int(job.resamples[index])
        candidates = self._workload.problems[job.problem].candidates
        cells = [] if cell in self._fitting.ready else self._siblings.to_fit_with(job, index)
        if len(cells) > 1:
            recipes = {each: self._recipes[candidates[each].classifier][0] for each in cells}
            # What fails or warns is then fitted alone, which finds the cell at fault.
            strictly = warnings.catch_warnings(action="error")
            with (
                suppress(Exception, SystemExit),
                strictly,
                np.errstate(),
                dispensable(),
                exiting_forked_children(),
            ):
                self._fitting.fit_together(job.problem, resample, recipes)
        is_shared = cell in self._fitting.ready
        with dispensable() if is_shared else nullcontext():  # predicting may be shared too
            fit = self._fit(job.problem, cell, resample, wanted)
        self._siblings.see(job, index, fit, is_shared)
        return fit

    def _fit(self, problem: int, cell: int, resample: int, wanted: int) -> dict[str, Any]:
        candidate = self._workload.problems[problem].candidates[cell]
        recipe, inner = self._recipes[candidate.classifier]
        pid = os.getpid()
        try:
            with settings_for(recipe, id(recipe) in self._fitted):
                fit = self._fitting.fit(problem, cell, resample, recipe, inner, wanted)
            exit_if_forked(pid)
            self._fitted.add(id(recipe))
        except BaseException as error:  # a classifier may call sys.exit
            exit_if_forked(pid, error)
            fit = failures.describe(error, self._fitting.data, candidate.subset)
        if warnings.filters != self._filters:
            warnings.filters = list(self._filters)
        if self._warned:
            fit["warnings"] = "\n".join(self._warned)
            self._warned.clear()
        return fit

    def _mismatches(self, done: Job) -> Iterator[tuple[Classifier, Mismatch]]:
        """Repeat the fits that are due. One that crashes counts against its own classifier."""
        candidates = self._workload.problems[done.problem].candidates
        for classifier, witness in self._watch.due():
            job = witness.job
            self._fitting.forget()
            own = (
                i for i, cell in enumerate(done.cells) if candidates[cell].classifier == classifier
            )
            self._announce(next(own), False)
            beat()
            again = self._fit(job.problem, int(job.cells[0]), int(job.resamples[0]), job.wanted)
            differs = not agree(witness.fit, again)
            if differs or self._watch.is_too_good(classifier):
                yield classifier, Mismatch(job, witness.fit if witness.is_first else None, differs)

    def _load(self, classifier: Classifier, index: int) -> None:
        if classifier not in self._recipes:
            self._announce(index, True)
            with exiting_forked_children():
                found = pickle.loads(self._workload.recipes[classifier])
                warm_up(found[0].cls)
            self._recipes[classifier] = found
            self._warned.clear()

    def _note_warning(self, message: Any, category: type, *_: Any, **__: Any) -> None:
        said = failures.one_line(message)
        if len(self._warned) < 5:
            self._warned[f"{category.__name__}: {said}"] = None


@cache
def warm_up(cls: type) -> None:
    if hasattr(cls, "warm_up") and callable(cls.warm_up):
        cls.warm_up()


def _in_columns(fits: list[dict[str, Any]]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name in set().union(*fits):
        given = [fit[name] for fit in fits if name in fit]
        if isinstance(given[0], np.ndarray):
            values = np.concatenate(given)
            lengths = np.array([len(fit.get(name, ())) for fit in fits])
            columns[name] = (
                (values.astype(np.int16) if values.dtype.kind == "i" else values),
                lengths,
            )
        else:
            absent = {"seconds": np.nan, "outputs": 0}.get(name, "")
            columns[name] = [fit.get(name, absent) for fit in fits]
    return columns
