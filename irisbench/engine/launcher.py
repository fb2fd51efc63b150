"""Start worker processes: as forks of one server, or where there is no fork, as programs."""

import os
import pickle
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from irisbench.engine.fork_server import get_command, kill_tree
from irisbench.engine.isolation import KNOWN_PACKAGES
from irisbench.engine.windows import WindowsProcess, remove_orphaned_directories
from irisbench.errors import RunError

# One thread each: workers do not fight, and no sum's order depends on their number.
_ONE_THREAD = dict.fromkeys(
    [
        f"{library}_NUM_THREADS"
        for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "NUMBA", "RAYON")
    ],
    "1",
) | {"VECLIB_MAXIMUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": "1", "JOBLIB_MULTIPROCESSING": "0"}
# Importing pyarrow otherwise starts an allocator thread, and the process could not fork.
_NO_BACKGROUND_THREADS = {"JE_ARROW_MALLOC_CONF": "background_thread:false"}
_ENCODING_AND_HASHES = {"PYTHONHASHSEED": "0", "PYTHONIOENCODING": "utf-8"}
HAS_FORK_SERVER = os.name == "posix"
_CLOSING_SECONDS = 3
SERVER_LOST = -1000  # in place of an exit code


class Fork:
    """A child of the fork server, which is handled as a `Popen` is."""

    def __init__(self, control: socket.socket, log: IO[bytes]) -> None:
        (requests, stdin), (stdout, replies), (report, their_report) = (os.pipe() for _ in range(3))
        with suppress(OSError):  # the server's death shows as this one's
            socket.send_fds(control, [b"."], [requests, replies, log.fileno(), their_report])
        for each in (requests, replies, their_report):
            os.close(each)
        self.stdin, self.stdout = os.fdopen(stdin, "wb"), os.fdopen(stdout, "rb")
        self.pid = 0  # until the server has loaded its libraries
        self._code: int | None = None
        self._follower = threading.Thread(target=self._follow, args=[report], daemon=True)
        self._follower.start()

    def poll(self) -> int | None:
        return self._code

    def kill(self) -> None:
        """One that is not yet forked ends when it finds its input closed."""
        if self.pid and self._code is None:  # or else its id may by now be another's
            kill_tree(self.pid)
            self._follower.join()

    def wait(self) -> None:
        """`kill` has waited already."""

    def _follow(self, pipe: int) -> None:
        with os.fdopen(pipe, "rb") as report:
            self.pid = int(report.readline() or 0)
            if not (code := report.readline()) and self.pid:
                kill_tree(self.pid)
            self._code = int(code or SERVER_LOST)


Process = Fork | subprocess.Popen[bytes]


class Launcher:
    def __init__(self, scratch: Path, likely_classes: Sequence[str]) -> None:
        self._scratch, self._lock = scratch, threading.Lock()
        self._server: subprocess.Popen[bytes] | None = None
        self._first: Fork | None = None
        self._closed = False
        # Other libraries, and macOS's own, may start threads or open devices, which a fork breaks.
        safe = KNOWN_PACKAGES if sys.platform == "linux" else ()
        self._shared = [each for each in likely_classes if each.startswith(safe)]
        self.is_quick = 0 < len(self._shared) == len(likely_classes)
        if not HAS_FORK_SERVER:
            remove_orphaned_directories()

    def start(self, log: IO[bytes]) -> Process:
        if not HAS_FORK_SERVER:
            return _python(
                WindowsProcess, "irisbench.engine.worker", stdout=subprocess.PIPE, stderr=log
            )
        with self._lock:
            if self._closed:
                raise RunError("The run has ended.")
            if self._server and self._server.poll() is not None:
                self._control.close()
                self._server, self._shared = None, []  # which may be what ended it
            if self._server:
                return Fork(self._control, log)
            self._start_server(log)
            self._first = Fork(self._control, log)
            return self._first

    def close(self) -> None:
        """The server ends the workers, and what they left behind."""
        with self._lock:
            self._closed = True
            if self._server and self._first:
                with suppress(OSError), self._control:
                    self._control.shutdown(socket.SHUT_RDWR)  # a fork of this one may hold it too
                with suppress(subprocess.TimeoutExpired):
                    self._server.wait(_CLOSING_SECONDS if self._first.pid else 0)
                self._server.kill()
                self._server.wait()

    def _start_server(self, log: IO[bytes]) -> None:
        theirs, self._control = socket.socketpair()
        with theirs:
            self._server = _python(
                subprocess.Popen,
                "irisbench.engine.fork_server",
                str(theirs.fileno()),
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
            )
        assert self._server.stdin
        with suppress(OSError), self._server.stdin as settings:
            pickle.dump((sys.path, self._shared, str(self._scratch)), settings)


def _python(
    cls: type[subprocess.Popen[bytes]], module: str, *arguments: str, **options: Any
) -> subprocess.Popen[bytes]:
    return cls(
        [*get_command(module), *arguments],
        stdin=subprocess.PIPE,
        env=os.environ | _ONE_THREAD | _NO_BACKGROUND_THREADS | _ENCODING_AND_HASHES,
        # Only the parent receives Ctrl-C: the first option is for POSIX, the second for Windows.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        **options,
    )
