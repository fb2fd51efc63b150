"""The integers that a worker shares with its parent, which tell how far it has come."""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FIT = 0  # 0 between jobs, n in a job's nth fit, -n while its class loads
BEATS = 1  # rises whenever the time limit starts again within a fit
SPARE = 2  # above 0 during work that a fit could do without
PULSE_BYTES = 24

_own: list[memoryview] = []  # empty outside a worker


def open_pulse(path: Path) -> memoryview:
    with path.open("r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), PULSE_BYTES)).cast("q")


def beat_on(pulse: memoryview) -> None:
    _own[:] = [pulse]


def beat() -> None:
    """Start the time limit of the current fit again. Outside a worker, this does nothing."""
    for pulse in _own:
        pulse[BEATS] += 1


class ImportHeartbeat:
    """An entry of `sys.meta_path` that restarts the timeout when a module is first imported.

    A lazy import is resolved inside a fit, and a large library can take longer than the timeout.
    """

    def __init__(self) -> None:
        self._seen_names: set[str] = set()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name not in self._seen_names:  # a loop that retries a failing import must time out
            self._seen_names.add(name)
            beat()


@contextmanager
def dispensable() -> Iterator[None]:
    """A crash or a time-out in here is not held against the fit, which is made again plainly."""
    for pulse in _own:
        pulse[SPARE] += 1
    try:
        yield
    finally:
        for pulse in _own:
            pulse[SPARE] -= 1
