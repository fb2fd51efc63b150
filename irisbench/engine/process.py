"""One worker process under watch: a fit that crashes or hangs in it costs that fit alone."""

import os
import pickle
import re
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any
from uuid import uuid4

from irisbench.engine.launcher import SERVER_LOST, Launcher, Process
from irisbench.engine.pulse import BEATS, FIT, PULSE_BYTES, SPARE, open_pulse
from irisbench.errors import RunError
lazy from irisbench.engine.jobs import Job, JobResult, WorkerFailure

LOADING_SECONDS = 600  # importing and compiling do not count against a fit's time limit
_POLL_SECONDS = 0.05
MAX_PRINTED = 1_000_000
_MIN_WINDOWS_EXCEPTION = 0xC0000000


class WorkerProcess:
    _process: Process
    _has_workload: bool
    _is_stopped: bool

    def __init__(self, launcher: Launcher, scratch: Path, head_start: Sequence[str] = ()) -> None:
        """`head_start` holds import paths of classes to load before any job comes."""
        self._launcher, self._stem = launcher, scratch / uuid4().hex
        self._lock = threading.Lock()
        self._closed = False
        # The worker writes through this open file, so both share its offset after truncation.
        self._log = self._stem.with_suffix(".log").open("a+b", buffering=0)
        self._stem.with_suffix(".pulse").write_bytes(bytes(PULSE_BYTES))
        self._pulse = open_pulse(self._stem.with_suffix(".pulse"))
        self._start(head_start)

    def run(
        self, workload: Path, job: Job, timeout: float, note: Callable[[str], None]
    ) -> JobResult | WorkerFailure:
        for _ in range(3):
            with self._lock:
                if self._closed:
                    break
                if self._is_stopped or self._process.poll() is not None:
                    self._stop()
                    self._start()
            if not self._has_workload:
                self._send(workload)
                self._has_workload = True
            self._send(job)
            reply = self._await(timeout, note)
            if isinstance(reply, JobResult) and reply.needs_new_process:
                with self._lock:
                    self._stop()
                if not reply.count:
                    continue
            if reply:
                return reply
        raise RunError(f"A worker process could not start. It said: {self._printed(last=2000)}")

    @property
    def is_fitting(self) -> bool:
        return bool(self._pulse[FIT] > 0)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stop()
            # Windows cannot delete a file that is open or mapped.
            self._log.close()
            self._pulse = memoryview(bytearray(PULSE_BYTES)).cast("q")

    def _start(self, head_start: Sequence[str] = ()) -> None:
        self._pulse[FIT] = self._pulse[SPARE] = 0
        self._has_workload = self._is_stopped = False
        self._process = self._launcher.start(self._log)
        self._replies: SimpleQueue[JobResult | str] = SimpleQueue()
        threading.Thread(
            target=_relay, args=(self._process.stdout, self._replies), daemon=True
        ).start()
        self._send((sys.path, head_start, self._stem.with_suffix(".pulse")))

    def _stop(self) -> None:
        assert self._process.stdin
        if not self._is_stopped:
            self._is_stopped = True
            self._process.kill()
            self._process.wait()
            with suppress(OSError):
                self._process.stdin.close()

    def _send(self, request: Any) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # a dead worker is noticed while waiting
            self._process.stdin.write(pickle.dumps(request))
            self._process.stdin.flush()

    def _await(
        self, timeout: float, note: Callable[[str], None]
    ) -> JobResult | WorkerFailure | None:
        """The job's outcome, or None where the worker died through no fault of a fit."""
        beat, beats, since = 0, 0, monotonic()
        while True:
            with suppress(Empty):
                reply = self._replies.get(timeout=_POLL_SECONDS)
                if not isinstance(reply, str):
                    return replace(reply, printed=self._printed())
                note(reply)
            if (code := self._process.poll()) == SERVER_LOST:
                return None
            if code is not None:
                return self._lose("crashed", _cause_of_death(code))
            if (now := (self._pulse[FIT], self._pulse[BEATS])) != (beat, beats):
                (beat, beats), since = now, monotonic()
            elif beat > 0 and monotonic() - since > timeout:
                message = (
                    f"The fit passed the time limit of {timeout:g} s. Raise 'timeout' to wait."
                )
                return self._lose("timeout", message, beat)
            elif beat <= 0 and monotonic() - since > LOADING_SECONDS:
                return self._lose("timeout", f"Loading took over {LOADING_SECONDS} s.", beat)

    def _lose(self, status: str, message: str, beat: int | None = None) -> WorkerFailure | None:
        with self._lock:
            self._stop()
        beat = self._pulse[FIT] if beat is None else beat
        if not beat:
            return None
        last_words = re.sub(r'File ".*[/\\]', 'File "', self._printed(last=20_000))
        traceback = last_words.split("\nExtension modules")[0][-3000:]
        return WorkerFailure(abs(beat) - 1, status, message, traceback, bool(self._pulse[SPARE]))

    def _printed(self, last: int = 0) -> str:
        """The start of what the worker has printed since the last call, or its `last` bytes."""
        with self._lock:
            if (log := self._log).closed:
                return ""
            log.seek(max(0, log.seek(0, os.SEEK_END) - last) if last else 0)
            printed = log.read(MAX_PRINTED)
            log.truncate(log.seek(0))
        return printed.decode(errors="replace")


def _relay(stream: Any, replies: SimpleQueue[Any]) -> None:
    with stream, suppress(EOFError, pickle.UnpicklingError):
        while True:
            replies.put(pickle.load(stream))


def _cause_of_death(code: int) -> str:
    if code >= _MIN_WINDOWS_EXCEPTION:
        return f"The worker crashed with the Windows exception 0x{code:X} during this fit."
    if code >= 0:
        return f"The worker exited with code {code} during this fit."
    hint = ", as happens when memory runs out" if code == -9 else ""
    name = next((each.name for each in signal.Signals if each == -code), f"signal {-code}")
    return f"The worker was killed by {name} ({signal.strsignal(-code)}) during this fit{hint}."
