"""A worker process: requests on its standard input, replies on its standard output.

It owes nothing to the process that runs the suite, so it never imports the user's script.
"""

import faulthandler
import gc
import logging
import os
import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pkgutil import resolve_name
from typing import Any, BinaryIO

from irisbench.engine.pulse import FIT, ImportHeartbeat, beat_on, open_pulse
from irisbench.forks import exiting_forked_children
lazy from irisbench.engine import mapped_pickle
lazy from irisbench.engine.fitter import Fitter, warm_up


def main() -> None:
    # Classifiers read nothing and print to the log, so that they cannot garble the conversation.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    with suppress(EOFError, BrokenPipeError), forwarding_notes(replies):
        _serve(requests, replies)


def load_early(classes: Sequence[str]) -> None:
    """A head start while the parent plans. What fails here fails again in its own fits."""
    gc.disable()  # importing makes many objects and no garbage
    import_module("irisbench.engine.fitter")  # lazy above, since the parent imports this module
    for import_path in classes:
        with suppress(Exception), exiting_forked_children():
            warm_up(resolve_name(import_path))


@contextmanager
def forwarding_notes(replies: BinaryIO) -> Iterator[None]:
    logger, handler = logging.getLogger("irisbench"), _Forward(replies)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.addHandler(handler)
    yield
    logger.removeHandler(handler)


def _serve(requests: BinaryIO, replies: BinaryIO) -> None:
    sys.path[:], likely_classes, pulse_path = pickle.load(requests)
    load_early(likely_classes)

    def announce(index: int, loading: bool) -> None:
        pulse[FIT] = -(index + 1) if loading else index + 1

    beat_on(pulse := open_pulse(pulse_path))
    workload = mapped_pickle.get(pickle.load(requests))
    fitter = Fitter(workload, announce)
    gc.freeze()
    gc.enable()
    sys.meta_path.insert(0, workload.pinned)
    with workload.code.importable():
        sys.meta_path.insert(0, ImportHeartbeat())
        while True:
            done = fitter.run(pickle.load(requests))
            pulse[FIT] = 0
            _send(replies, done)


def _send(replies: BinaryIO, reply: Any) -> None:
    replies.write(pickle.dumps(reply, pickle.HIGHEST_PROTOCOL))
    replies.flush()


class _Forward(logging.Handler):
    def __init__(self, replies: BinaryIO) -> None:
        super().__init__()
        self._replies = replies

    def emit(self, record: logging.LogRecord) -> None:
        _send(self._replies, record.getMessage())
