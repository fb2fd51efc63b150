"""The workers of an existing Dask cluster, which need share no disk with this machine."""

import logging
import pickle
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any
from uuid import uuid4

from irisbench.engine.failures import one_line
from irisbench.engine.footprint import Footprint
from irisbench.engine.jobs import Job, JobResult, WorkerFailure, Workload
from irisbench.engine.versions import version_reader
from irisbench.errors import InputError, RunError
from irisbench.text import in_bytes

try:
    from distributed import Client, KilledWorker

    from irisbench.engine import host
except ImportError as missing:
    raise InputError(
        '--cluster needs Dask. In a clone of irisbench, run: pip install ".[dask]"'
    ) from missing

CONNECT_SECONDS = 5
_WAIT_SECONDS = 2
_TRIES = 20


class ClusterPool:
    start_seconds = 1.0

    def __init__(self, address: str, jobs: int | None, timeout: float) -> None:
        self._address, self._timeout = address, timeout
        self._run = uuid4().hex
        self._admitting = threading.Lock()
        self._closed = threading.Event()
        self._client = _connect(address)
        self._jobs, self._threads = jobs, 0
        self._count_threads()

    @property
    def size(self) -> int:
        # Some jobs always wait, as that is what makes an adaptive cluster grow.
        return self._jobs or self._threads + self._threads // 4 + 1

    @property
    def ready(self) -> int:
        return self.size

    def make_room(self, needs: Footprint) -> None:
        needs.refuse_too_large(has_local_workers=False)
        self._footprint = needs

    def load(self, workload: Workload) -> None:
        self._versions = workload.versions
        with self._reporting():
            difference = self._other_versions(None)
        if difference:
            raise InputError(difference)
        self._workload = pickle.dumps(workload, pickle.HIGHEST_PROTOCOL)
        threading.Thread(target=self._keep_in_touch, daemon=True).start()

    def run(self, job: Job, note: Callable[[str], None]) -> JobResult | WorkerFailure:
        for _ in range(_TRIES):
            with self._reporting(), suppress(KilledWorker):
                # Dask itself moves the job if its worker is lost.
                future = self._client.submit(host.run_job, self._run, job, pure=False)
                reply = self._wait_for(future, note)
                if isinstance(reply, JobResult | WorkerFailure):
                    return reply
                self._admit(reply)
        raise RunError(f"The workers of {self._address} keep failing. Their logs should say why.")

    def is_fitting(self) -> bool:
        return True

    def restart(self) -> None:
        self._tell_all(host.dismiss)
        self._run = uuid4().hex

    def close(self) -> None:
        if self._closed.is_set():
            return
        self._closed.set()
        # A worker that does not hear this notices the silence, so nothing is worth waiting for.
        telling = threading.Thread(target=self._tell_all, args=[host.dismiss], daemon=True)
        telling.start()
        telling.join(1)
        with suppress(Exception):
            self._client.close(timeout=1)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except RunError:
            raise
        except (Exception, CancelledError) as error:
            raise RunError(
                f"The cluster at {self._address} failed ({one_line(error)}). Finished fits are in "
                "the cache: run the same command again to resume."
            ) from error

    def _wait_for(self, future: Any, note: Callable[[str], None]) -> Any:
        while True:
            try:
                return future.result(timeout=_WAIT_SECONDS)
            except TimeoutError:
                if self._client.status != "running":
                    raise OSError("its scheduler has gone") from None
                if not self._threads:
                    note(
                        "The cluster has no workers. Waiting for one, such as "
                        f"`dask worker {self._address}`; Ctrl-C stops."
                    )

    def _admit(self, worker: str) -> None:
        with self._admitting, suppress(OSError):  # the worker may be gone again
            if self._on([worker], host.holds, self._run).get(worker) is False:
                if difference := self._other_versions([worker]):
                    raise RunError(difference)
                for limit in self._on([worker], host.get_memory_limit).values():
                    count = self._get_max_workers(worker, limit)
                    self._on([worker], host.admit, self._run, self._workload, self._timeout, count)

    def _get_max_workers(self, address: str, limit: int) -> int:
        """The number of concurrent fits for the Dask worker at `address`, within `limit` bytes."""
        footprint = self._footprint
        if footprint.worker > limit:
            raise RunError(
                f"One fit would need about {in_bytes(footprint.worker)} of memory, and the Dask "
                f"worker {address} has {in_bytes(limit)}. Raise its --memory-limit, or reduce the "
                f"fit: {footprint.advice_on_rows}"
            )
        return replace(footprint, answers=0).get_max_workers(limit)  # the client holds those

    def _other_versions(self, workers: list[str] | None) -> str | None:
        for worker, theirs in self._on(workers, version_reader(), list(self._versions)).items():
            if others := [
                f"{name} {theirs[name]} (here: {version})"
                for name, version in self._versions.items()
                if theirs[name] != version
            ]:
                return (
                    f"the Dask worker {worker} has other versions than this machine, which could "
                    f"change scores: {', '.join(others)}. Install the same on every worker."
                )
        return None

    def _on(self, workers: list[str] | None, function: Any, *args: Any) -> dict[str, Any]:
        """Each worker's answer. One that has just gone is left out."""
        return dict(self._client.run(function, *args, workers=workers, on_error="ignore"))

    def _keep_in_touch(self) -> None:
        while not self._closed.wait(_WAIT_SECONDS):
            self._count_threads()
            self._tell_all(host.holds)

    def _count_threads(self) -> None:
        with suppress(Exception, CancelledError):
            self._threads = sum(self._client.nthreads().values())

    def _tell_all(self, function: Callable[[str], object]) -> None:
        with suppress(Exception, CancelledError):
            self._client.run(function, self._run, on_error="ignore")


def _connect(address: str) -> Any:
    for name in ("distributed", "distributed.client", "tornado.application", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)  # our own messages say it once
    try:
        with warnings.catch_warnings(action="ignore"):
            return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, ImportError) as error:
        raise InputError(
            f"cannot reach a Dask scheduler at {address} ({error}). "
            "Start one with `dask scheduler`, and give the address that it prints."
        ) from error
