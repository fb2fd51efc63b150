"""Workers, and those of this machine."""

import os
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Protocol

from irisbench.cgroups import get_cpu_count
from irisbench.engine import mapped_pickle
from irisbench.engine.launcher import Launcher
from irisbench.engine.process import WorkerProcess
from irisbench.errors import RunError
from irisbench.memory import memory_limit
lazy from irisbench.engine.footprint import Footprint
lazy from irisbench.engine.jobs import Job, JobResult, WorkerFailure, Workload


class Pool(Protocol):
    """Somewhere to run jobs."""

    @property
    def size(self) -> int:
        """How many jobs can run at once."""

    @property
    def ready(self) -> int:
        """How many can without the cost of starting a worker."""

    @property
    def start_seconds(self) -> float:
        """About that cost."""

    def make_room(self, needs: Footprint) -> None:
        """Refuse a grid that memory cannot hold, and start no more workers than it can."""

    def load(self, workload: Workload) -> None: ...

    def run(self, job: Job, note: Callable[[str], None]) -> JobResult | WorkerFailure: ...

    def is_fitting(self) -> bool: ...

    def restart(self) -> None:
        """Let later jobs run in processes that no fit has touched. No job may be running."""

    def close(self) -> None: ...


class LocalPool:
    """Starts a worker whenever a job comes and none is free, up to `size` workers."""

    def __init__(
        self, jobs: int | None, timeout: float, likely_classes: Sequence[str] = ()
    ) -> None:
        """`likely_classes` holds import paths of classes to load before any job comes."""
        self._jobs = jobs
        self._timeout = timeout
        self._scratch = TemporaryDirectory(
            prefix=f"irisbench-{os.getpid()}-", ignore_cleanup_errors=True
        )
        self._workload = Path(self._scratch.name, "workload")
        self._lock = threading.Condition()
        self._closed = False
        self._launcher = Launcher(Path(self._scratch.name), likely_classes)
        self._likely_classes = likely_classes
        self._workers: list[WorkerProcess] = []
        self._free: list[WorkerProcess] = []

    @cached_property
    def size(self) -> int:
        return self._jobs or get_cpu_count()

    @property
    def ready(self) -> int:
        return len(self._free)

    @property
    def start_seconds(self) -> float:
        return 0.05 if self._launcher.is_quick else 1.0

    def make_room(self, needs: Footprint) -> None:
        needs.refuse_too_large(has_local_workers=True)
        self.size = min(self.size, needs.get_max_workers(memory_limit()))

    def start_early(self) -> None:
        self._free.append(self._new_worker(self._likely_classes))

    def load(self, workload: Workload) -> None:
        mapped_pickle.put(workload, self._workload)

    def run(self, job: Job, note: Callable[[str], None]) -> JobResult | WorkerFailure:
        with self._lock:
            self._lock.wait_for(lambda: self._free or len(self._workers) < self.size)
            if self._closed:
                raise RunError("The run has ended.")
            worker = self._free.pop() if self._free else self._new_worker()
        try:
            return worker.run(self._workload, job, self._timeout, note)
        finally:
            with self._lock:
                self._free.append(worker)
                self._lock.notify_all()

    def is_fitting(self) -> bool:
        return any(worker.is_fitting for worker in self._workers)

    def restart(self) -> None:
        while self._free:
            worker = self._free.pop()
            self._workers.remove(worker)
            worker.close()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self._launcher.close()
        for worker in self._workers:
            worker.close()
        self._scratch.cleanup()

    def _new_worker(self, likely_classes: Sequence[str] = ()) -> WorkerProcess:
        scratch = Path(self._scratch.name)
        self._workers.append(WorkerProcess(self._launcher, scratch, likely_classes))
        return self._workers[-1]
