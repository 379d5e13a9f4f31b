"""Run a function over pieces of work: on this process's threads, or on a Dask cluster."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

from oddrows.runtime.messages import InputError
from oddrows.runtime.progress import phase
from oddrows.runtime.threads import run_blocks, thread_count, using_jobs

Outcome = TypeVar("Outcome")

_CONNECT_SECONDS, _WORKER_SECONDS = 3, 20


class Workers:
    """`count` tasks run at once, each within its share of the memory."""

    def __init__(self, count: int) -> None:
        self.count = count

    def map(
        self, label: str | None, task: Callable[[Any], Outcome], items: Sequence[Any]
    ) -> list[Outcome]:
        outcomes: dict[int, Outcome] = {}
        self.each(label, task, items, outcomes.__setitem__)
        return [outcomes[number] for number in range(len(items))]

    def each(
        self,
        label: str | None,
        task: Callable[[Any], Outcome],
        items: Sequence[Any],
        take: Callable[[int, Outcome], object],
    ) -> None:
        """Hand each outcome to `take` as it comes, one at a time and in no fixed order."""
        lock, threads = threading.Lock(), max(thread_count() // min(self.count, len(items) or 1), 1)

        def work(number: int, _: int) -> None:
            item = items[number]
            with using_jobs(threads):
                outcome = task(item.compute() if hasattr(item, "dask") else item)
            with lock:
                take(number, outcome)

        with using_jobs(self.count):
            run_blocks(work, len(items), 1, label)


class DaskWorkers(Workers):
    """Dask schedules the tasks, and runs those of a lost worker again."""

    def __init__(self, client: Any) -> None:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
        except TimeoutError:
            raise InputError("the Dask scheduler has no workers") from None
        # The question must be one that a worker without oddrows can unpickle.
        for address, found in client.run(metadata.version, "oddrows", on_error="return").items():
            _require_version(found, _version(), f"the Dask worker at {address}")
        super().__init__(sum(client.nthreads().values()))
        self._client = client

    def each(
        self,
        label: str | None,
        task: Callable[[Any], Outcome],
        items: Sequence[Any],
        take: Callable[[int, Outcome], object],
    ) -> None:
        from distributed import KilledWorker, as_completed
        from distributed.comm import CommClosedError

        client, shared = self._client, _Serial(task)
        futures = [
            client.submit(
                shared, client.compute(item) if hasattr(item, "dask") else item, pure=False
            )
            for item in items
        ]
        numbers = {future.key: number for number, future in enumerate(futures)}
        try:
            with phase(label, len(items)) as advance:
                for future in as_completed(futures, loop=client.loop):
                    take(numbers[future.key], future.result())
                    future.release()
                    advance(1)
        except KilledWorker as error:
            raise InputError(
                "Dask workers keep dying; give a --memory that they can hold"
            ) from error
        except (CommClosedError, CancelledError) as error:
            raise InputError("the connection to the Dask cluster was lost") from error
        finally:
            client.cancel(futures)

    def most_sharing(self) -> int:
        """The most tasks that run at once in one worker's memory."""
        return int(max(self._client.nthreads().values()))

    def require_shared(self, folder: Path) -> None:
        if not all(self._client.run(folder.is_dir).values()):
            raise InputError(
                f"the Dask workers cannot see {folder.parent}; give a shared --work-dir"
            )


class _Serial:
    """Dask has a thread for each task already."""

    def __init__(self, task: Callable[[Any], Any]) -> None:
        self._task, self._version = task, _version()

    def __call__(self, item: Any) -> Any:
        _require_version(_version(), self._version, "a Dask worker that joined later")
        with using_jobs(1):
            return self._task(item)


@cache
def _version() -> str:
    return metadata.version("oddrows")


def _require_version(found: object, ours: str, worker: str) -> None:
    """Another version may score otherwise, or lay out its files otherwise."""
    if found != ours:
        has = f"oddrows {found}" if isinstance(found, str) else "no oddrows"
        raise InputError(f"{worker} has {has}; install version {ours} on every machine")


@contextmanager
def dask_workers(scheduler: str | None, client: Any) -> Iterator[DaskWorkers]:
    if client is not None:
        yield DaskWorkers(client)
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask; install oddrows with its extra, [dask]") from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}") from error
    with client:
        yield DaskWorkers(client)
