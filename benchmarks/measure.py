"""Time one piece of work in a process of its own, so that its peak memory is its own too."""

import multiprocessing
import os
import resource
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

THREADS = 2
_REPEATS, _ENOUGH_SECONDS = 5, 8.0
Line = tuple[str, str, float, float]  # the work, its peer, and the seconds of each


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    outcome: Any = None


def measure(work: Callable[[Any], Any], rows: np.ndarray | Path, keep: bool = False) -> Cost:
    """The best of five runs (fewer, once they add up to 8 s), after imports and compilation."""
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = str(THREADS)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure_here, work, rows, keep).result()


def _measure_here(work: Callable[[Any], Any], rows: np.ndarray | Path, keep: bool) -> Cost:
    if isinstance(rows, np.ndarray):
        work(rows[:1000])
    times: list[float] = []
    while len(times) < _REPEATS and sum(times) < _ENOUGH_SECONDS:
        start = time.perf_counter()
        outcome = work(rows)
        times.append(time.perf_counter() - start)
        outcome = outcome if keep else None
    return Cost(min(times), peak_megabytes(), outcome)


def seconds(work: Callable[[], object]) -> float:
    """The better of two runs in this process, unless one takes long."""
    times: list[float] = []
    while len(times) < 2 and sum(times) < 3:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes() -> float:
    """Linux carries the parent's `ru_maxrss` over into a new process, so it is asked directly."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def print_header(*names: str) -> None:
    print()
    print_row(names)
    print("|---" * len(names) + "|")


def print_row(cells: Sequence[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
