"""Run serial kernels over short blocks on several threads.

Numba's `parallel=True` aborts under two calling threads or kills a forked child, and it delays
Ctrl-C. Threads that live for one call, while the caller only waits, have none of these faults.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral

from oddrows.runtime.messages import InputError
from oddrows.runtime.progress import phase

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_GRACE_SECONDS = 0.2


def usable_cores() -> int:
    """The cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count() -> int:
    """The threads that work started here will use."""
    return _jobs.get() or usable_cores()


@contextmanager
def using_jobs(jobs: int | None) -> Iterator[None]:
    """Set the thread count. None and -1 mean every usable core, -2 all but one, and so on."""
    if jobs is not None:
        if not isinstance(jobs, Integral) or jobs == 0:
            raise InputError(f"jobs must be a whole number other than 0, not {jobs!r}")
        jobs = int(jobs) if jobs > 0 else max(1, usable_cores() + 1 + int(jobs))
    token = _jobs.set(jobs)
    try:
        yield
    finally:
        _jobs.reset(token)


def run_blocks(
    work: Callable[[int, int], object], total: int, block: int, label: str | None = None
) -> None:
    """Call `work(first, last)` on every block of `range(total)`, in no fixed order."""
    block = max(1, block)
    if total <= block and label is None:
        if total:
            work(0, total)
        return

    starts = iter(range(0, total, block))
    lock = threading.Lock()
    failures: list[BaseException] = []

    def take() -> int | None:
        with lock:
            return None if failures else next(starts, None)

    def drain() -> None:
        try:
            while (first := take()) is not None:
                last = min(first + block, total)
                with using_jobs(1):
                    work(first, last)
                advance(last - first)
        except BaseException as failure:
            failures.append(failure)

    count = min(thread_count(), -(-total // block))
    workers = [threading.Thread(target=drain, daemon=True) for _ in range(count)]
    with phase(label, total) as advance:
        try:
            for worker in workers:
                worker.start()
            for worker in workers:
                # An endless wait cannot be interrupted on Windows.
                while worker.is_alive():
                    worker.join(_GRACE_SECONDS)
        except BaseException as interrupt:
            # Each worker ends with its block; Ctrl-C does not wait for that.
            failures.append(interrupt)
            raise
    if failures:
        raise failures[0]
