"""The memory and the cores that this process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

_PROCESS = Path("/proc/self")


def usable_memory() -> int:
    """In bytes: what the machine has, or less if a control group says so."""
    import psutil

    limits = [int(psutil.virtual_memory().total)]
    for folder in _control_groups("memory"):
        for name in ("memory.max", "memory.high", "memory.limit_in_bytes"):
            limits += _numbers(folder / name)
    return min(limits)


def usable_cores() -> int:
    """Threads beyond a CPU quota only take turns."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *_quotas()])


@cache  # every call of a kernel asks
def _quotas() -> list[int]:
    found = (
        _numbers(folder / "cpu.max")
        or _numbers(folder / "cpu.cfs_quota_us", folder / "cpu.cfs_period_us")
        for folder in _control_groups("cpu")
    )
    return [math.ceil(pair[0] / pair[1]) for pair in found if len(pair) == 2]


def _numbers(*paths: Path) -> list[int]:
    """None at all where there is no limit, which is written as "max" or -1."""
    with suppress(OSError, ValueError):
        numbers = [int(word) for path in paths for word in path.read_text().split()]
        if min(numbers) > 0:
            return numbers
    return []


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's group and its ancestors, in version 1 or 2."""
    with suppress(OSError, ValueError):
        groups, mounts = (
            os.fsdecode((_PROCESS / name).read_bytes()).splitlines()
            for name in ("cgroup", "mountinfo")
        )
        own = {
            name: PurePosixPath(path)
            for _, names, path in (line.split(":", 2) for line in groups)
            for name in names.split(",")
        }
        for line in mounts:
            mount, _, system = (part.split() for part in line.partition(" - "))
            is_old = system[:1] == ["cgroup"] and controller in system[-1].split(",")
            path = own.get(controller if is_old else "")
            if (is_old or system[:1] == ["cgroup2"]) and path:
                # A container may have only its own part of the tree mounted.
                root, point = mount[3:5]
                below = path.relative_to(root) if path.is_relative_to(root) else PurePosixPath()
                yield from (Path(point, one) for one in (below, *below.parents))
