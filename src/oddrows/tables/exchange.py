"""Bring together rows that belong together, through the scratch files if there are any."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddrows.runtime.arrays import Ints
from oddrows.runtime.context import Held, hold
from oddrows.runtime.scratch import Scratch
from oddrows.tables.store import Store

#: Arrays with an item for each row.
Arrays = tuple[NDArray[Any], ...]
Keep = Callable[[Arrays], Held[Arrays]]

# Smaller partitions would save no memory worth having, and every piece writes to every one.
_FEWEST_ROWS = 1 << 16


def partition_count(table: Store) -> int:
    return -(-len(table) // max(table.context.task_rows, _FEWEST_ROWS))


def partitions_of(digests: Ints, count: int) -> Ints | None:
    """For `dealt`, so that equal digests meet."""
    return None if count == 1 else ((digests >> np.uint64(32)) % np.uint64(count)).astype(np.intp)


@contextmanager
def keeping(table: Store) -> Iterator[Keep]:
    """The means for tasks to put arrays aside until the block ends."""
    scratch = table.context.scratch
    name = scratch.new_name("exchange") if scratch else ""
    yield partial(_kept, scratch, name)
    if scratch:
        scratch.remove(name)


def dealt(keep: Keep, arrays: Arrays, partitions: Ints | None) -> dict[int, Held[Arrays]]:
    """Each partition's share of the rows, in the order that they had. None is one partition."""
    if partitions is None:
        return {0: keep(arrays)}
    counts = np.bincount(partitions)
    order = np.argsort(partitions.astype(np.min_scalar_type(len(counts))), kind="stable")
    return {
        number: keep(tuple(one[order[first:last]] for one in arrays))
        for number, (first, last) in enumerate(pairwise([0, *np.cumsum(counts)]))
        if last > first
    }


def collected(deals: Sequence[dict[int, Held[Arrays]]]) -> list[list[Held[Arrays]]]:
    """The shares of each partition that has any."""
    numbers = sorted({number for deal in deals for number in deal})
    return [[deal[number] for deal in deals if number in deal] for number in numbers]


def joined(parts: Sequence[Arrays]) -> Arrays:
    return parts[0] if len(parts) == 1 else tuple(map(np.concatenate, zip(*parts, strict=True)))


def _kept(scratch: Scratch | None, name: str, arrays: Arrays) -> Held[Arrays]:
    return hold(scratch, arrays, name)
