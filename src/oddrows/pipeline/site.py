"""Where work from disk is done, and what can be done there."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oddrows.methods.auto import Auto
from oddrows.methods.base import Method
from oddrows.partitioned.scratch import Scratch, scratch_folder
from oddrows.partitioned.workers import Workers, dask_workers
from oddrows.pipeline.plan import Plan
from oddrows.runtime.messages import InputError
from oddrows.runtime.threads import thread_count
from oddrows.tables.roles import Choices


@dataclass(frozen=True)
class Site:
    """Where the work is done."""

    scratch: Scratch
    workers: Workers
    task_rows: int


def require_support(name: str, method: Method, choices: Choices, saves_model: bool) -> None:
    """Refuse, before any work, what needs the whole table in memory."""
    obstacle = None
    if not method.works_from_disk:
        obstacle = f"{name} cannot; auto, cell-rdos, rdos, lof and knn are among those that can"
    elif choices.by is not None:
        obstacle = "--by cannot"
    elif name == "rdos" and getattr(method, "depth", "") == "optimal":
        obstacle = "rdos with the optimal depth cannot; cell-rdos can"
    elif saves_model and not isinstance(method, Auto):
        obstacle = f"a {name} model would hold every row; an auto model can be saved"
    if obstacle:
        raise InputError(
            f"this run must work from disk, unless --memory allows more, and {obstacle}"
        )


@contextmanager
def work_site(
    plan: Plan, method: Method, work_dir: Path | None, scheduler: str | None, client: Any
) -> Iterator[Site]:
    with ExitStack() as stack:
        shared = scheduler is not None or client is not None
        needed = plan.scratch_bytes(not isinstance(method, Auto), shared)
        scratch = stack.enter_context(scratch_folder(work_dir, needed, shared))
        if not shared:
            count = plan.tasks_at_once(thread_count())
            yield Site(scratch, Workers(count), plan.task_rows(count, count))
        else:
            workers = stack.enter_context(dask_workers(scheduler, client))
            workers.require_shared(scratch.folder)
            yield Site(scratch, workers, plan.task_rows(workers.most_sharing(), workers.count))
