"""Do some work on each group of a table's rows. Without --by there is one group."""

from collections import Counter
from collections.abc import Callable
from dataclasses import field
from functools import partial
from itertools import accumulate
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from oddrows.runtime.arrays import Ints, release
from oddrows.runtime.blas import serial_blas
from oddrows.runtime.context import Held, hold
from oddrows.runtime.messages import collect_notices, notify
from oddrows.runtime.records import record
from oddrows.runtime.scratch import Scratch
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Role, Schema
from oddrows.tables.store import Piece, Store

Outcome = TypeVar("Outcome")
Key = tuple[str, ...]
#: The key of the small groups that are judged together.
POOL: Key = ()
Pooling = Callable[[Counter[Key]], frozenset[Key]]  # from the sizes of all groups
Work = Callable[[Key, Store], Outcome]
_Share = tuple[Held[Batch], Held[Ints], int]  # some rows, where they are in the table, how many
# Work on smaller groups is mostly Python's, where threads only take the lock from each other.
_CELLS_FOR_THREADS = 20_000


class Group(NamedTuple):
    key: Key
    rows: Ints | None  # ascending positions in the table, or None for all of it
    table: Store
    members: frozenset[Key] = frozenset()  # of the pool


@record
class _Done(Generic[Outcome]):
    groups: list[tuple[Key, Ints, Held[Batch], Outcome]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def group_name(key: Key) -> str:
    return "/".join(key) or "(blank)"


def each_group(
    table: Store, work: Work[Outcome], pooling: Pooling, take: Callable[[Group, Outcome], None]
) -> None:
    """Small groups are bundled, and a task works on each in memory. A large one stays in files."""
    names, context = table.schema.named(Role.GROUP), table.context
    if not names:
        take(Group((), None, table), work((), table))
        return
    sizes: Counter[Key] = Counter()
    table.each(None, partial(_sizes, names), lambda _, own: sizes.update(own))
    if pool := pooling(sizes):
        sizes[POOL] = sum(sizes.pop(key, 0) for key in pool)
        if (sizes := +sizes).keys() == {POOL}:
            take(Group(POOL, None, table, pool), work(POOL, table))
            return
    shared_pool = context.share(pool)
    cells = len(table) * len(table.schema.fields) / max(len(sizes), 1)
    tasks = 1 if table.is_resident and cells < _CELLS_FOR_THREADS else 2 * context.workers.count
    bundles = _bundled(sizes, min(context.task_rows, len(table) // tasks + 1))
    numbers = context.share({key: n for n, keys in enumerate(bundles) for key in keys})
    divided = table.map("Grouping", partial(_divide, context.scratch, names, shared_pool, numbers))
    shares = [[own[n] for own in divided if n in own] for n in range(len(bundles))]
    positions, used, notices = context.per_row(len(table), dtype=np.int64), 0, []

    def placed(rows: Ints) -> Ints:
        nonlocal used
        positions[used : (used := used + len(rows))] = rows
        release(positions)
        return positions[used - len(rows) : used]

    def take_bundle(_: int, done: _Done[Outcome]) -> None:
        notices.extend(done.notices)
        for key, rows, batch, outcome in done.groups:
            own = Store(table.schema, [Piece(batch, 0, len(rows))], context)
            take(Group(key, placed(rows), own, frozenset() if key else pool), outcome)

    is_large = [sizes[keys[0]] > context.task_rows for keys in bundles]
    small = [own for own, large in zip(shares, is_large, strict=True) if not large]
    task = partial(_work_on_bundle, context.scratch, table.schema, shared_pool, context.share(work))
    context.workers.each("Scoring groups", task, small, take_bundle)
    for (key, *_), own, large in zip(bundles, shares, is_large, strict=True):
        if large:
            first, ends = used, list(accumulate((size for _, _, size in own), initial=0))
            for _, rows, _ in own:
                placed(rows.get())
            pieces = [Piece(one[0], *ends[n : n + 2]) for n, one in enumerate(own)]
            store = Store(table.schema, pieces, context)
            group = Group(key, positions[first:used], store, frozenset() if key else pool)
            with collect_notices() as said:
                take(group, work(key, group.table))
            notices += said
    if notices:
        notify(f"in some groups, {min(notices)}")


def _sizes(names: list[str], batch: Batch, _: int) -> dict[Key, int]:
    return {key: len(rows) for key, rows in batch.groups(names).items()}


def _groups(batch: Batch, names: list[str], pool: frozenset[Key]) -> dict[Key, Ints]:
    groups = batch.groups(names)
    if pooled := [groups.pop(key) for key in pool & groups.keys()]:
        groups[POOL] = np.sort(np.concatenate(pooled))
    return groups


def _bundled(sizes: Counter[Key], most_rows: int) -> list[list[Key]]:
    bundles: list[list[Key]] = []
    room = 0
    for key in sorted(sizes):
        if sizes[key] > room:
            bundles.append([])
            room = most_rows
        bundles[-1].append(key)
        room -= sizes[key]
    return bundles


def _divide(
    scratch: Scratch | None,
    names: list[str],
    pool: Held[frozenset[Key]],
    numbers: Held[dict[Key, int]],
    batch: Batch,
    first: int,
) -> dict[int, _Share]:
    number_of, members = numbers.get(), dict[int, list[Ints]]()
    for key, rows in _groups(batch, names, pool.get()).items():
        members.setdefault(number_of[key], []).append(rows)
    shares = {}
    for number, parts in members.items():
        rows = np.concatenate(parts)
        shares[number] = hold(scratch, batch.take(rows)), hold(scratch, first + rows), len(rows)
    return shares


def _work_on_bundle(
    scratch: Scratch | None,
    schema: Schema,
    pool: Held[frozenset[Key]],
    work: Held[Work[Outcome]],
    shares: list[_Share],
) -> _Done[Outcome]:
    whole = Batch.joined([batch.get() for batch, _, _ in shares])
    positions, done = np.concatenate([rows.get() for _, rows, _ in shares]), _Done[Outcome]()
    own_work = work.get()
    with collect_notices() as notices, serial_blas():  # to set that for each group takes long
        for key, rows in _groups(whole, schema.named(Role.GROUP), pool.get()).items():
            batch = whole.take(rows)
            outcome = own_work(key, Store.of(schema, batch))
            done.groups.append((key, positions[rows], hold(scratch, batch), outcome))
    done.notices.extend(notices)
    return done
