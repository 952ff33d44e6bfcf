"""The cores and memory that this process may use. Its libraries would count all of the host's."""

import math
import os
from contextlib import suppress
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
# A container's CPU time and its period, under version 2 and version 1 of control groups.
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])
_MEMORY_FILES = (["memory.max"], ["memory/memory.limit_in_bytes"])
_IMPORTING_PROCESS = os.getpid()


def usable_cores() -> int:
    """No more than OMP_NUM_THREADS, which launchers and Ray set too. 0 where nothing says."""
    # A forked worker is one of several, and would wait for ever for its parent's OpenMP threads.
    if os.getpid() != _IMPORTING_PROCESS:
        return 1
    limits = [math.ceil(quota / period) for quota, period in _container_limits(_QUOTA_FILES)]
    if hasattr(os, "sched_getaffinity"):
        limits.append(len(os.sched_getaffinity(0)))
    if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        limits.append(int(threads))
    return min(filter(None, limits), default=0)


def spare_memory() -> int:
    """The bytes that the machine or the container has beside this process's own. For Linux."""
    page = os.sysconf("SC_PAGE_SIZE")
    limit = min([[page * os.sysconf("SC_PHYS_PAGES")], *_container_limits(_MEMORY_FILES)])[0]
    return limit - page * int(Path("/proc/self/statm").read_text().split()[1])


def limit_kernel_caches() -> None:
    """torch's oneDNN compiles a kernel for each shape of batch, and its two caches keep 1,024 each:
    about 500 MiB, which text's endless shapes fill for no gain. These hold one batch's kernels.
    Each is read when the first kernel is compiled."""
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "64")


def _container_limits(versions: tuple[list[str], ...]) -> list[list[int]]:
    limits = []
    for names in versions:
        with suppress(OSError, ValueError):  # No limit is written as "max", or as -1.
            limits.append([int(n) for name in names for n in (_CGROUP / name).read_text().split()])
    return [numbers for numbers in limits if numbers[0] > 0]
