"""A plugin whose classifier misbehaves on request."""

import ctypes
import logging
import os
import random
import re
import signal
import subprocess
import sys
import time
import warnings
from pathlib import Path

import numpy as np

from irisbench import hookimpl


class Faulty:
    """The nearest centroid, but for its `fault`. Each fit adds its process to the file `log`."""

    def __init__(self, fault="none", log=None, pause=0.0):
        self.fault, self.log, self.pause = fault, log, pause

    def fit(self, X, y):
        if self.log:
            with open(self.log, "a") as file:  # noqa: PTH123
                print(os.getpid(), file=file)
        time.sleep(self.pause)
        self.centres = np.array([X[y == code].mean(axis=0) for code in np.unique(y)])
        match self.fault:
            case "raise":
                raise RuntimeError("out of cheese")
            case "raise_if_told" if os.environ.get("FAULTY_RAISES"):
                raise RuntimeError("told to")
            case "sys_exit":
                sys.exit(3)
            case "os_exit":
                os._exit(0)
            case "segfault":
                ctypes.string_at(0)
            case "out_of_memory":
                os.kill(os.getpid(), signal.SIGKILL)  # what the kernel does
            case "sleep":
                time.sleep(600)
            case "wait_for_another":
                Path(f"worker-{os.getpid()}").touch()
                while len([*Path().glob("worker-*")]) < 2:
                    time.sleep(0.02)
            case "hang_in_c":
                re.fullmatch("(a+)+b", "a" * 64)  # holds the interpreter's lock
            case "child_then_hang":
                child = subprocess.Popen(["sleep", "120"], start_new_session=True)
                daemon = ["sh", "-c", f"sleep 120 & echo $! >> {self.log}"]
                subprocess.run(daemon, start_new_session=True, check=True)
                with open(self.log, "a") as file:  # noqa: PTH123
                    print(child.pid, file=file)
                re.fullmatch("(a+)+b", "a" * 64)
            case "undecodable":
                raise ValueError("bad \udc80 name")
            case "announce":
                logging.getLogger("irisbench").info("Warming up.")
            case "strict":
                np.seterr(all="raise")
                warnings.simplefilter("error")
            case "sloppy":
                np.log(0 * X)
            case "scribble":
                X[:], y[:] = 0, 0
            case "noisy":
                print("chatter", "." * 30_000, os.environ["NUMBA_NUM_THREADS"], "thread")
                os.write(1, b"raw chatter\n")
                warnings.warn("mind the gap", stacklevel=1)
        return self

    def predict(self, X):
        codes = ((X[:, None] - self.centres) ** 2).sum(axis=2).argmin(axis=1)
        match self.fault:
            case "short":
                return codes[1:]
            case "unknown_label":
                return codes + 7
            case "negative":
                return codes - 1
            case "fraction":
                return codes + 0.5
            case "nan":
                return codes * np.nan
            case "text":
                return ["setosa"] * len(X)
            case "nothing":
                return None
            case "scribble":
                X[:] = 0
            case "unseeded":
                return np.random.default_rng().integers(len(self.centres), size=len(X))
            case "global_random":
                return np.random.randint(len(self.centres), size=len(X)) * random.randint(0, 1)
        return codes

    def predict_proba(self, X):
        even = np.full((len(X), len(self.centres)), 1 / len(self.centres))
        return even * 2 if self.fault == "bad_probabilities" else even


@hookimpl
def irisbench_classifiers():
    return {"faulty": Faulty}
