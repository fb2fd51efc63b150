"""Hand out jobs until each fit has a row, starting only as many workers as will pay."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Sequence
from time import monotonic
from typing import Any

import numpy as np
import pyarrow as pa

from irisbench.engine.backlog import Backlog
from irisbench.engine.fits import fit_table
from irisbench.engine.isolation import Cause
from irisbench.engine.jobs import Job, JobResult, Mismatch, WorkerFailure
from irisbench.engine.outputs import SEQUENCE_FLAGS, Output
from irisbench.engine.pool import Pool
from irisbench.engine.process import MAX_PRINTED
from irisbench.engine.repeats import fit_at
from irisbench.plan.candidate import Classifier
from irisbench.plan.problem import Problem
from irisbench.progress import Listener

_LOOK_SECONDS = 0.02
Keep = Callable[[Job, pa.Table], None]


class Scheduler:
    """Drives a pool, with a thread for each worker."""

    def __init__(self, pool: Pool, problems: list[Problem], keep: Keep, listener: Listener) -> None:
        """`keep(job, fits)` is called as fits finish, by one thread at a time."""
        self.pool, self.problems, self._listener = pool, problems, listener
        self._keep = self._usual_keep = keep
        self.isolated: dict[Classifier, Cause] = {}
        self.mismatches: dict[Classifier, Mismatch] = {}
        # For each classifier, the fit with the highest `SEQUENCE_FLAGS`, and its outputs.
        self.later_fits: dict[Classifier, tuple[Job, dict[str, Any]]] = {}
        # Reentrant: Ctrl-C can arrive just after `running` acquires it, whose cleanup does so too.
        self._lock = threading.RLock()
        self._given_up: dict[int, dict[int, str]] = defaultdict(dict)  # problem -> cell -> why
        self._left: Counter[int] = Counter()  # fits, by problem
        self._backlog = Backlog([])
        self._is_plain = False  # from when work that fits can do without has cost a worker
        self._notes: set[str] = set()
        self._fitted, self._seconds = 0, 0.0
        self._error: BaseException | None = None
        self.printed = ""
        self.workers = 0

    def run(self, jobs: Sequence[Job], keep: Keep | None = None) -> None:
        """It stops early, and leaves `mismatches`, if a classifier fails to repeat a fit."""
        for _ in self.running(jobs, keep):
            pass

    def running(self, jobs: Sequence[Job], keep: Keep | None = None) -> Generator[set[int]]:
        """As `run`, giving every so often the problems that still have fits to do."""
        backlog = self._backlog = Backlog(self._order_isolated_last(jobs))
        self._keep = keep or self._usual_keep
        self._fitted, self._seconds = 0, 0.0
        self._given_up.clear()
        self._left.clear()
        for job in jobs:
            self._left[job.problem] += job.size
        least_seconds = sum(job.size * _least_seconds(self.problems[job.problem]) for job in jobs)
        threads: list[threading.Thread] = []
        fitting_seconds, checked = 0.0, monotonic()
        try:
            while not backlog.is_finished:
                # Watching, rather than waiting for a result, notices a slow first fit too.
                fitting_seconds += (monotonic() - checked) * self.pool.is_fitting()
                checked = monotonic()
                busy = max(fitting_seconds, self._seconds)
                worth = workers_worth_starting(
                    backlog.waiting, self._fitted, busy, least_seconds, self.pool.start_seconds
                )
                while len(threads) < min(max(worth, self.pool.ready), self.pool.size):
                    threads.append(
                        threading.Thread(target=self._drive, args=[backlog], daemon=True)
                    )
                    threads[-1].start()
                with self._lock:
                    unfinished = {*+self._left}
                yield unfinished
                backlog.wait(_LOOK_SECONDS)
        finally:
            backlog.close()
            with self._lock:  # lets a result that is being kept be kept whole
                self.workers = max(self.workers, 0 if keep else len(threads))
        if self._error:
            raise self._error

    def _order_isolated_last(self, jobs: Sequence[Job]) -> Sequence[Job]:
        """Other fits may start threads, after which an isolated fit needs a new worker."""
        if not self.isolated:
            return jobs
        ordinary, isolated = [], []
        for job in jobs:
            candidates = self.problems[job.problem].candidates
            mask = np.array([candidate.classifier in self.isolated for candidate in candidates])
            ordinary.append(job.part(~mask[job.cells]))
            isolated.append(job.part(mask[job.cells]))
        return ordinary + isolated

    def hasten(self, job: Job) -> None:
        self._backlog.hasten(job)

    def _drive(self, backlog: Backlog) -> None:
        size = 1
        try:
            while job := backlog.take(size, self.pool.size):
                job = self._without_skipped(job)
                sent = (job.plain() if self._is_plain else job)._replace(isolated=self.isolated)
                reply = self.pool.run(sent, self._note) if job.size else None
                with self._lock:
                    if isinstance(reply, JobResult) and reply.mismatches:
                        self.mismatches |= reply.mismatches
                        backlog.drain()
                    elif isinstance(reply, JobResult):
                        size = (
                            2 * reply.count if reply.count < job.size else max(size, 2 * job.size)
                        )
                        job = self._finish(job, reply)
                    elif reply and reply.was_dispensable and (sent.foreseen or sent.shares_fits):
                        self._is_plain = True
                    elif reply:
                        job = self._give_up(job, reply)
                backlog.give_back(job)
        except BaseException as error:
            self._error = self._error or error
            backlog.close()

    def _finish(self, job: Job, done: JobResult) -> Job:
        self._record(job.part(slice(done.count)), **done.columns)
        self._fitted += done.count
        self._seconds += done.seconds
        self.printed += done.printed[: MAX_PRINTED - len(self.printed)]
        return job.part(slice(done.count, None))

    def _give_up(self, job: Job, lost: WorkerFailure) -> Job:
        fit = job.part([lost.index])
        self._record(fit, status=[lost.status], message=[lost.message], traceback=[lost.traceback])
        how = "timed out" if lost.status == "timeout" else "crashed"
        self._given_up[job.problem][int(fit.cells[0])] = f"Another fit of this cell {how}."
        return job.part(np.arange(job.size) != lost.index)

    def _without_skipped(self, job: Job) -> Job:
        with self._lock:
            reasons = self._given_up[job.problem]
            if not reasons or not (is_skipped := np.isin(job.cells, [*reasons])).any():
                return job
            skipped = job.part(is_skipped)
            messages = [reasons[cell] for cell in skipped.cells.tolist()]
            self._record(skipped, status=["skipped"] * skipped.size, message=messages)
        return job.part(~is_skipped)

    def _record(self, job: Job, **columns: object) -> None:
        table = fit_table(job.size, cell=job.cells, resample=job.resamples, **columns)
        self._keep(job, table)
        if job.is_watched:
            self._collect_later_fits(job, table)
        self._left[job.problem] -= job.size
        if job.repeat is None:
            self._listener.advance(job.size)

    def _collect_later_fits(self, job: Job, table: pa.Table) -> None:
        outputs = table["outputs"].to_numpy()
        for row in np.flatnonzero(outputs & int(SEQUENCE_FLAGS)).tolist():
            classifier = self.problems[job.problem].candidates[job.cells[row]].classifier
            fit = Job.of(
                job.problem, Output(int(outputs[row])), [job.cells[row]], [job.resamples[row]]
            )
            earlier = self.later_fits.get(classifier)
            if not earlier or fit.wanted & SEQUENCE_FLAGS > earlier[0].wanted & SEQUENCE_FLAGS:
                self.later_fits[classifier] = fit, fit_at(table, row)

    def _note(self, text: str) -> None:
        with self._lock:
            if text not in self._notes:
                self._notes.add(text)
                self._listener.note(text)


def workers_worth_starting(
    waiting: int, fitted: int, seconds: float, least: float = 0, start: float = 1
) -> int:
    """`seconds` went on the fits so far, those waiting will take at `least` so long, and a worker
    takes `start` to start."""
    left = waiting * seconds / (fitted + 1) if seconds > 0.3 * start else 0
    return 1 + int(max(least, left) / start)


def _least_seconds(problem: Problem) -> float:
    """A low guess at one fit's time, for when none has run yet."""
    return 1e-4 + 1e-7 * len(problem.rows) * problem.candidates[0].subset.size
