"""The fits still to do, shared between the threads that drive the workers."""

import threading
from collections import deque
from collections.abc import Iterable

import numpy as np

from irisbench.engine.jobs import Job


class Backlog:
    """A queue of jobs, which cuts each to the size that is asked for."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        self._jobs = deque(job for job in jobs if job.size)
        self._changed = threading.Condition()
        self._taken = 0
        self._closed = self._is_draining = False
        self.waiting = sum(job.size for job in self._jobs)

    @property
    def is_finished(self) -> bool:
        with self._changed:
            return self._closed or not (self._has_jobs or self._taken)

    @property
    def _has_jobs(self) -> bool:
        return bool(self._jobs) and not self._is_draining

    def drain(self) -> None:
        """Let the jobs that were taken finish, and give out no more."""
        self._is_draining = True

    def take(self, size: int, workers: int) -> Job | None:
        """About `size` fits, or None once there will be no more. Answer with `give_back`."""
        with self._changed:
            self._changed.wait_for(lambda: self._has_jobs or self.is_finished)
            if self.is_finished:
                return None
            job = self._jobs.popleft()
            # Whole resamples, which are prepared once; but near the end, a fair share for each.
            last = job.resamples[min(size, job.size) - 1]
            whole = int(np.searchsorted(job.resamples, last, side="right"))
            end = min(whole, -(-self.waiting // workers))
            if end < job.size:
                self._jobs.appendleft(job.part(slice(end, None)))
            self._taken += 1
            self.waiting -= end
            return job.part(slice(end))

    def hasten(self, job: Job) -> None:
        """Those of its fits that are still waiting go first, and also give what it wants."""
        with self._changed:
            first, rest = [], []
            for each in self._jobs:
                if each.problem == job.problem:
                    asked = np.isin(each.cells, job.cells) & np.isin(each.resamples, job.resamples)
                    first.append(each.part(asked).foreseeing(job.wanted))
                    each = each.part(~asked)
                rest.append(each)
            self._jobs = deque(each for each in first + rest if each.size)

    def give_back(self, rest: Job) -> None:
        with self._changed:
            if rest.size:
                self._jobs.appendleft(rest)
            self._taken -= 1
            self.waiting += rest.size
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def wait(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.is_finished, seconds)
