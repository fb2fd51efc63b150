"""The memory that a run may use."""

import sys

lazy import psutil

from irisbench.cgroups import read_memory_limits

_RESERVED = 1_700_000_000


def memory_limit() -> int:
    """In bytes: the machine's, its container's or what `ulimit` allows, whichever is least."""
    limits = [psutil.virtual_memory().total, *read_memory_limits()]
    if sys.platform != "win32":
        import resource

        # These count what libraries have only reserved, which is more than a gigabyte.
        for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA):
            if (limit := resource.getrlimit(kind)[0]) > 0:
                limits.append(max(limit - _RESERVED, limit // 2))
    return int(min(limits))
