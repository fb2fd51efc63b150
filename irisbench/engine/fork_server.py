"""The process that workers are forked from, so that their libraries are loaded only once.

It runs none of the user's code. So it can be trusted to end the workers, and all that they started,
when the run closes its socket or is killed. Where a fork is unsafe, it spawns the workers instead.
"""

import ctypes
import gc
import os
import pickle
import select
import shutil
import signal
import socket
import sys
from collections.abc import Collection
from contextlib import suppress
from typing import NoReturn

import psutil

from irisbench.engine import worker
from irisbench.forks import is_fork_safe

_ADOPT_ORPHANS = 36  # Linux's PR_SET_CHILD_SUBREAPER


def kill_tree(pid: int) -> list[psutil.Process]:
    """Kill a worker, its process group and its descendants. Return the worker and descendants."""
    processes = []
    with suppress(psutil.Error):
        root = psutil.Process(pid)
        processes = [*root.children(recursive=True), root]
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)
    return processes


def _serve(control: socket.socket) -> None:
    """Returns only in a new worker.

    A request holds the worker's three standard streams, and a pipe for its id and its exit code.
    """
    sys.path[:], shared_classes, scratch = pickle.load(sys.stdin.buffer)
    control.set_inheritable(False)
    _adopt_orphans()
    reports: dict[int, int] = {}  # by worker
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    events = select.poll()
    for each in (control, woken):
        events.register(each, select.POLLIN)
    while True:
        if woken.fileno() in dict(events.poll()):
            woken.recv(4096)
            _report_exits(reports)
            continue
        if not (request := socket.recv_fds(control, 1, 4)[1]):
            _shut_down(reports, scratch)
        for descriptor in request:
            os.set_inheritable(descriptor, False)
        *streams, report = request
        if is_fork_safe():
            _load(shared_classes, streams[1])
        if not (pid := os.fork() if is_fork_safe() else _spawn_worker(streams)):
            for each in (control, woken, waker):
                each.close()
            return _become_worker(streams, [report, *reports.values()])
        reports[pid], shared_classes = report, []
        _report(report, pid)
        for stream in streams:
            os.close(stream)


def _spawn_worker(streams: list[int]) -> int:
    """Start a worker as a new program, without `fork`, and return its process id."""
    actions = [(os.POSIX_SPAWN_DUP2, stream, number) for number, stream in enumerate(streams)]
    return os.posix_spawn(sys.executable, get_command(__name__), os.environ, file_actions=actions)


def _load(classes: list[str], replies: int) -> None:
    """What it has to say, such as that it is compiling, comes as from the first worker."""
    with (
        suppress(BrokenPipeError),
        open(replies, "wb", closefd=False) as notes,
        worker.forwarding_notes(notes),
    ):
        worker.load_early(classes)
    gc.freeze()  # or the collector would make each worker copy every object


def _shut_down(workers: Collection[int], scratch: str) -> NoReturn:
    for pid in {*workers, *(child.pid for child in psutil.Process().children())}:
        kill_tree(pid)
    shutil.rmtree(scratch, ignore_errors=True)
    for pid in workers:
        os.waitpid(pid, 0)
    os._exit(0)


def _become_worker(streams: list[int], others: list[int]) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.set_wakeup_fd(-1)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    for each in [*streams, *others]:
        os.close(each)


def _adopt_orphans() -> None:
    """A daemon then stays among this one's descendants."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)


def _report_exits(reports: dict[int, int]) -> None:
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            pid, status = ended
            if report := reports.pop(pid, None):
                _report(report, os.waitstatus_to_exitcode(status))
                os.close(report)
                kill_tree(pid)
    for orphan in {child.pid for child in psutil.Process().children()} - {*reports}:
        kill_tree(orphan)


def _report(pipe: int, number: int) -> None:
    with suppress(BrokenPipeError):
        os.write(pipe, b"%d\n" % number)


def get_command(module: str) -> list[str]:
    """The command that calls `main` of `module`. `-m` would run a second copy of the module."""
    return [sys.executable, "-Pu", "-c", f"from {module} import main; main()"]


def main() -> None:
    if len(sys.argv) > 1:  # otherwise this is a worker from `_spawn_worker`
        _serve(socket.socket(fileno=int(sys.argv[1])))
    os.setsid()
    _adopt_orphans()
    worker.main()
