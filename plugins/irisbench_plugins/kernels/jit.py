"""How a function becomes a kernel: compiled once, kept on disk, and shared by every process."""

import logging
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from filelock import FileLock
from numba.core import event
from numba.extending import register_jitable

FLAG, INT, SEED = numba.boolean, numba.int64, numba.uint64
FLOAT, SINGLE = numba.float64, numba.float32


def reads(dtype: Any, dimensions: int) -> Any:
    """The type of a C-contiguous array that a kernel only reads."""
    return numba.types.Array(dtype, dimensions, "C", readonly=True)


def writes(dtype: Any, dimensions: int) -> Any:
    """The type of a C-contiguous array that a kernel changes."""
    return numba.types.Array(dtype, dimensions, "C")


# An unsigned index spares the test for a negative one, which slows a loop or stops it vectorising.
Index = int | np.uint64

TABLE, CODES = reads(FLOAT, 2), reads(INT, 1)

# numba watches only a kernel's own file, but kernels take in helpers from the files beside it.
_SOURCES = sorted((file.name, file.stat().st_mtime) for file in Path(__file__).parent.glob("*.py"))
_REVISION = f"{zlib.crc32(repr(_SOURCES).encode()):08x}"


@cache
def _announce() -> None:
    logging.getLogger("irisbench").info("Compiling built-in classifiers, once for each.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, _: object) -> None:
        _announce()

    def on_end(self, _: object) -> None:
        pass


def kernel[Function: Callable[..., Any]](*arguments: Any) -> Callable[[Function], Function]:
    """Compile a function for these argument types, or load it from an earlier compilation."""

    def build(function: Function) -> Function:
        function.__qualname__ += f"_{_REVISION}"  # the cache's files are named after it
        compiled = numba.njit(
            nogil=True, error_model="numpy", fastmath=False, no_cfunc_wrapper=True
        )(function)
        compiled.targetctx.refresh()  # the slow part of loading, for which no worker need queue
        with ExitStack() as held, event.install_listener("numba:compile", _Announcer()):
            # With no folder to write to, or no locks there, each process compiles for itself.
            with suppress(RuntimeError, OSError):
                compiled.enable_caching()
                lock = Path(compiled.stats.cache_path, f"{function.__name__}.lock")
                held.enter_context(FileLock(lock))
            compiled.compile(arguments)
        compiled.disable_compile()
        return cast(Function, compiled)

    return build


def _helper[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    return cast(
        Callable[[Function], Function],
        register_jitable(error_model="numpy", no_cfunc_wrapper=True, **options),
    )


# Functions that kernels call, and that are compiled as part of them.
helper = _helper(fastmath=False)
# Its sums may be regrouped, so that they use vector instructions.
summing_helper = _helper(fastmath={"reassoc"})
# Part of its caller's innermost loop, which could not otherwise use vector instructions.
fused_helper = _helper(fastmath={"contract"}, forceinline=True)
# Part of its caller's innermost loop, where a call would cost more than its work. So would counting
# references to its arrays, so it does not, and can make none.
inlined = _helper(fastmath=False, forceinline=True, _nrt=False)
# The same, with sums that may be regrouped.
inlined_sum = _helper(fastmath={"reassoc"}, forceinline=True, _nrt=False)
