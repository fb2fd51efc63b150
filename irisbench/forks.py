"""When this process may fork, and how a child that a plugin forked is terminated."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

lazy import psutil


def is_fork_safe() -> bool:
    """Whether this is a single-threaded Linux process.

    A child inherits the locks of its parent's other threads, but not the threads that would release
    them. On macOS, system libraries such as Accelerate do not support `fork` without `exec`.
    """
    return sys.platform == "linux" and int(psutil.Process().num_threads()) == 1


def exit_if_forked(parent_pid: int, error: BaseException | None = None) -> None:
    """Terminate this process unless it is `parent_pid`, with the exit code that `error` implies.

    Call it when plugin code returns or raises. A child that the plugin forked would otherwise run
    the caller's code a second time, on the same pipes and files.
    """
    if os.getpid() == parent_pid:
        return
    code = error.code if isinstance(error, SystemExit) else error
    if not isinstance(code, int | None):
        traceback.print_exception(error)
        code = 1
    os._exit(code or 0)


@contextmanager
def exiting_forked_children() -> Iterator[None]:
    """Apply `exit_if_forked` to any child that is forked within the block."""
    parent_pid = os.getpid()
    try:
        yield
    finally:
        exit_if_forked(parent_pid, sys.exception())
