"""Choose where a run works, and set that place up."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from oddrows.detectors.base import Detector
from oddrows.engine.plan import budget_of, make_plan, most_held
from oddrows.io.allowance import allowing
from oddrows.io.opening import open_input
from oddrows.runtime.context import Context
from oddrows.runtime.jit import expect_cells
from oddrows.runtime.messages import InputError, notify
from oddrows.runtime.records import record
from oddrows.runtime.scratch import scratch_folder
from oddrows.runtime.threads import thread_count
from oddrows.runtime.workers import Workers, dask_workers
from oddrows.tables.input import Input
from oddrows.tables.source import ReadOptions


@record
class Resources:
    """None of these changes a result."""

    memory: int | str | None = None
    work_dir: str | os.PathLike[str] | None = None
    scheduler: str | None = None
    client: Any = None


@contextmanager
def opened(
    data: Any, reading: ReadOptions, detector: Detector, resources: Resources, obstacle: str | None
) -> Iterator[tuple[Input, Context]]:
    """The input, and the context to work on it in. `obstacle` says why that must be memory."""
    with ExitStack() as stack:
        cluster = None
        if resources.scheduler is not None or resources.client is not None:
            cluster = stack.enter_context(dask_workers(resources.scheduler, resources.client))
        whole = stack.enter_context(allowing(most_held(budget := budget_of(resources.memory))))
        source = open_input(data, reading, resources.work_dir)
        plan, context = make_plan(source, detector, budget, whole.held), Context()
        expect_cells(plan.rows * len(source.names))
        if cluster or not plan.fits:
            if obstacle:
                raise InputError(
                    f"this run must work from disk, unless --memory allows more, and {obstacle}"
                )
            plan.require_useful_tasks()
            parent = None if resources.work_dir is None else Path(resources.work_dir)
            count = cluster.most_sharing() if cluster else plan.tasks_at_once(thread_count())
            blocks = plan.block_rows(count) if detector.rereads_input() else 0
            is_copied = not all(one.blocks(blocks) for one in source.sources)
            needed = plan.scratch_bytes + plan.copy_bytes * is_copied
            folder = scratch_folder(parent, int(needed), bool(cluster))
            scratch = stack.enter_context(folder)
            if cluster:
                cluster.require_shared(scratch.folder)
                context = Context(cluster, scratch, plan.task_rows(count, cluster.count), blocks)
            else:
                notify(
                    f"working from disk: in memory this needs about {plan.needed / 1e6:,.0f} MB "
                    f"for the table, and the whole budget is {plan.budget / 1e6:,.0f} MB"
                )
                context = Context(Workers(count), scratch, plan.task_rows(count, count), blocks)
        else:
            whole.held += plan.rows * plan.row_bytes / 2  # what stays while outputs are written
        yield source, context
        context.outlive_run()
