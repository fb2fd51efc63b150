"""A call in a copy of this process, so that nothing it changes is there for the next."""

import os
import pickle
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any


def forked(call: Callable[[], Any]) -> Any:
    """The call's result. If it takes its process down, this one goes the same way.

    The caller must have checked `is_fork_safe`.
    """
    known = set(sys.modules)
    ours, theirs = os.pipe()
    if not (child := os.fork()):
        try:
            with os.fdopen(theirs, "wb") as pipe:
                pickle.dump((call(), [name for name in sys.modules if name not in known]), pipe)
        finally:
            os._exit(0)
    os.close(theirs)
    try:
        with os.fdopen(ours, "rb") as pipe:
            result, imported = pickle.load(pipe)
    except EOFError, pickle.UnpicklingError:
        if (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) < 0:
            signal.raise_signal(-code)
        os._exit(code)
    os.waitpid(child, 0)
    for name in imported:  # or every call would pay for its late imports
        with suppress(Exception):
            import_module(name)
    return result
