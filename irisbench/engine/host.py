"""A run as one Dask worker holds it. Its fits go to a local pool, so they can still be killed."""

import pickle
import threading
from math import inf
from time import monotonic, sleep
from typing import Any

from distributed import get_worker

from irisbench.engine.jobs import Job, JobResult, WorkerFailure
from irisbench.engine.pool import LocalPool
from irisbench.errors import RunError
from irisbench.memory import memory_limit

SILENCE_SECONDS = 60  # after this long without word from its client, a run is taken to be over

_pools: dict[str, LocalPool] = {}
_last_heard: dict[str, float] = {}


def get_memory_limit(dask_worker: Any) -> int:
    """In bytes. Dask monitors only its own process, so its limit does not cover the pool's."""
    return int(min(memory_limit(), dask_worker.memory_manager.memory_limit or inf))


def admit(run: str, workload: bytes, timeout: float, max_workers: int) -> None:
    pool = LocalPool(max_workers, timeout)
    pool.load(pickle.loads(workload))
    _last_heard[run], _pools[run] = monotonic(), pool
    threading.Thread(target=_dismiss_when_silent, args=[run, pool], daemon=True).start()


def holds(run: str) -> bool:
    """Whether the run is here. Asking also tells this worker that the client is alive."""
    if run in _pools:
        _last_heard[run] = monotonic()
    return run in _pools


def run_job(run: str, job: Job) -> JobResult | WorkerFailure | str:
    """The job's outcome, or this worker's address if it needs the workload first."""
    if pool := _pools.get(run):
        try:
            return pool.run(job, note=lambda text: None)
        except RunError:
            if _pools.get(run) is pool:  # not dismissed, even if the run has been admitted again
                raise
    return str(get_worker().address)


def dismiss(run: str) -> None:
    _last_heard.pop(run, None)
    if pool := _pools.pop(run, None):
        pool.close()


def _dismiss_when_silent(run: str, pool: LocalPool) -> None:
    while _pools.get(run) is pool:
        if monotonic() - _last_heard.get(run, 0) > SILENCE_SECONDS:
            dismiss(run)
        sleep(1)
