"""Run serial kernels over short blocks on several threads.

Numba's `parallel=True` aborts under two calling threads or kills a forked child, and it delays
Ctrl-C. Threads that live for one call, while the caller only waits, have none of these faults.
"""

import heapq
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from numbers import Integral
from typing import TypeVar

from oddrows.runtime.machine import usable_cores
from oddrows.runtime.messages import InputError
from oddrows.runtime.progress import phase

Item = TypeVar("Item")
Task = TypeVar("Task", bound=int | tuple[int, ...])

_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)
_is_worker = ContextVar("is_worker", default=False)
_GRACE_SECONDS = 0.2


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


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Fetch each item, none of which is None, while the caller works on the one before."""
    if thread_count() == 1:
        yield from items
        return
    with ThreadPoolExecutor(1) as helper:
        coming = helper.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = helper.submit(next, items, None)
            yield item


@contextmanager
def meanwhile(work: Callable[[Task], object], tasks: Iterable[Task]) -> Iterator[None]:
    """Start on the tasks with the spare threads while the body runs, and then finish them."""
    left, spare = deque(tasks), thread_count() - 1

    def drain() -> None:
        _is_worker.set(True)
        with using_jobs(1):
            for task in iter(taken, None):
                work(task)

    def taken() -> Task | None:
        with suppress(IndexError):
            return left.popleft()
        return None

    with ThreadPoolExecutor(max(spare, 1)) as helpers:
        started = [helpers.submit(drain) for _ in range(min(spare, len(left)))]
        try:
            yield
            copy_context().run(drain)
        finally:
            left.clear()
    for one in started:
        one.result()


def run_blocks(
    work: Callable[[int, int], object], total: int, block: int, label: str | None = None
) -> None:
    """Call `work(first, last)` on every block of `range(total)`, in no fixed order."""
    block = max(1, block)
    starts = range(0, total, block)
    # A worker hears no Ctrl-C and shows no progress, so it needs no other thread for one job.
    if (_is_worker.get() and thread_count() == 1) or (total <= block and label is None):
        for first in starts:
            work(first, min(first + block, total))
        return

    def run(first: int) -> list[int]:
        work(first, min(first + block, total))
        advance(min(block, total - first))
        return []

    with phase(label, total) as advance:
        run_tasks(run, starts, min(thread_count(), len(starts)))


def run_tasks(work: Callable[[Task], Iterable[Task]], tasks: Iterable[Task], threads: int) -> None:
    """Call `work` on the tasks and on all that it returns, taking the least one first."""
    waiting, running = sorted(tasks), 0
    changed = threading.Condition()
    failures: list[BaseException] = []

    def drain() -> None:
        nonlocal running
        _is_worker.set(True)
        while True:
            with changed:
                while running and not (waiting or failures):
                    changed.wait()
                if failures or not waiting:
                    return
                task, running = heapq.heappop(waiting), running + 1
            more: Iterable[Task] = ()
            try:
                with using_jobs(1):
                    more = work(task)
            except BaseException as failure:
                failures.append(failure)
            with changed:
                running -= 1
                for one in more:
                    heapq.heappush(waiting, one)
                changed.notify_all()

    workers = [threading.Thread(target=drain, daemon=True) for _ in range(threads)]
    try:
        for worker in workers:
            worker.start()
        for worker in workers:
            # An endless wait cannot be interrupted on Windows.
            while worker.is_alive():
                worker.join(_GRACE_SECONDS)
    except BaseException as interrupt:
        # Each worker ends with its task; Ctrl-C does not wait for that.
        failures.append(interrupt)
        raise
    if failures:
        raise failures[0]
