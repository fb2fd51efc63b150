"""The CPU and memory limits of this process's Linux control groups, in versions 1 and 2."""

import os
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path

MEMBERSHIP_FILE = Path("/proc/self/cgroup")
MOUNT_POINT = Path("/sys/fs/cgroup")


def get_cpu_count() -> int:
    """The number of CPUs that the affinity mask and every enclosing cgroup's quota allow."""
    limits = [os.process_cpu_count() or 1]
    for directory in _list_directories("cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            match _read_integers(directory, names):
                case [quota, period] if quota > 0:
                    limits.append(ceil(quota / period))
    return min(limits)


def read_memory_limits() -> Iterator[int]:
    """Every enclosing cgroup's limits, in bytes. Above `memory.high`, processes are throttled."""
    for directory in _list_directories("memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            yield from _read_integers(directory, [name])


def _list_directories(controller: str) -> Iterator[Path]:
    """This process's cgroup and its ancestors, since a batch queue limits the whole job."""
    with suppress(OSError):
        for line in MEMBERSHIP_FILE.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                root, group = MOUNT_POINT / (controllers and controller), Path(path.lstrip("/"))
                yield from (root / ancestor for ancestor in (group, *group.parents))


def _read_integers(directory: Path, names: list[str]) -> list[int]:
    """Empty if a file is missing or holds `max`, which means no limit."""
    with suppress(OSError, ValueError):
        return [int(word) for name in names for word in (directory / name).read_text().split()]
    return []
