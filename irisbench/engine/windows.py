"""Workers on Windows, where no fork server can clean up after a run that is killed."""

import ctypes
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import gettempdir
from typing import Any

import psutil

from irisbench.engine.fork_server import kill_tree

_EXIT_TIMEOUT = 3  # seconds
_EXTENDED_LIMIT_INFORMATION, _KILL_ON_JOB_CLOSE = 9, 0x2000
_SET_QUOTA_AND_TERMINATE = 0x0101


class WindowsProcess(subprocess.Popen[bytes]):
    """A worker that is terminated, with its descendants, when this process exits."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if sys.platform == "win32":
            kernel = ctypes.WinDLL("kernel32")
            handle = kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, self.pid)
            kernel.AssignProcessToJobObject(_create_job(), handle)
            kernel.CloseHandle(handle)

    def kill(self) -> None:
        """Wait for the descendants too: a file cannot be deleted while one has it open."""
        if self.poll() is None:
            descendants = [process for process in kill_tree(self.pid) if process.pid != self.pid]
            super().kill()
            psutil.wait_procs(descendants, _EXIT_TIMEOUT)


def remove_orphaned_directories() -> None:
    """Delete each temporary directory `irisbench-PID-*` whose process no longer exists."""
    for directory in Path(gettempdir()).glob("irisbench-*-*"):
        pid = directory.name.split("-")[1]
        if pid.isdecimal() and any(directory.glob("*.pulse")) and not psutil.pid_exists(int(pid)):
            shutil.rmtree(directory, ignore_errors=True)


if sys.platform == "win32":

    @cache
    def _create_job() -> int:
        """A job object whose handle stays open until this process exits."""
        kernel = ctypes.WinDLL("kernel32")
        job: int = kernel.CreateJobObjectW(None, None)
        limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, on 64 bits
        limits[4] = _KILL_ON_JOB_CLOSE  # LimitFlags
        kernel.SetInformationJobObject(
            job, _EXTENDED_LIMIT_INFORMATION, limits, ctypes.sizeof(limits)
        )
        return job
