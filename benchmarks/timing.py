"""Time a whole process, and watch the memory of all that it starts."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Line(NamedTuple):
    work: str
    ours: Cost
    peer: Cost
    goal: float
    agreement: str


def python(*args, cwd=None, expect=0, env=None) -> tuple[Cost, str]:
    peak, finished = 0, threading.Event()

    def watch():
        nonlocal peak
        while not finished.wait(0.05):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))

    start = time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    process = psutil.Popen([sys.executable, *map(str, args)], cwd=cwd, env=env, **pipes)
    threading.Thread(target=watch, daemon=True).start()
    printed = process.communicate()[0]
    seconds = time.perf_counter() - start
    finished.set()
    if process.returncode != expect:
        sys.exit(f"{args} exited with {process.returncode}:\n{printed}")
    return Cost(seconds, peak / 1e6), printed


def median(costs) -> Cost:
    ordered = sorted(costs)
    return ordered[len(ordered) // 2]
