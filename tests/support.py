import os
import time
from importlib.util import find_spec

import psutil
import pytest

needs_imblearn = pytest.mark.skipif(
    not (find_spec("imblearn") or os.environ.get("IRISBENCH_REQUIRE_IMBLEARN")),
    reason="imbalanced-learn is not installed",
)

FIT = ["dataset", "classes", "split", "features", "scaling", "classifier", "params"]


def scores(run, metric="accuracy"):
    """Each fit's score, under a key that does not depend on the suite's order."""
    return run.results.set_index([*FIT, "repeat", "fold"])[metric].sort_index()


def faulty(fault, **params):
    return {"use": "faulty", "name": fault, "params": {"fault": fault, **params}}


def logged(path):
    """The process of each fit that the faulty classifier has logged."""
    return [int(line) for line in path.read_text().split()] if path.exists() else []


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
