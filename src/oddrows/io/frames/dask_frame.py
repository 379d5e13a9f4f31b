"""A Dask DataFrame, computed once: a shuffle may give another order each time."""

from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import Any

import narwhals
import numpy as np
import pyarrow as pa

from oddrows.io.frames.reader import Frame, counts_from, index_levels, to_pandas
from oddrows.io.frames.snapshots import pandas_snapshot
from oddrows.io.pandas_index import Levels
from oddrows.runtime.arrays import Flags
from oddrows.runtime.messages import InputError
from oddrows.tables.source import Source, tidy_names


class DaskFrame(Source):
    label = "the Dask DataFrame"

    def __init__(self, frame: Any) -> None:
        import dask

        frame = frame.to_frame() if hasattr(type(frame), "to_frame") else frame
        if not hasattr(type(frame), "columns"):
            raise InputError(f"cannot read a table from a Dask {type(frame).__name__}")
        self._meta = frame._meta
        self._partitions = dask.persist(*map(dask.delayed(pandas_snapshot), frame.to_delayed()))
        facts = dask.compute(*map(dask.delayed(_facts), self._partitions))
        self.sizes: list[int] = [size for size, _ in facts]
        # Dask numbers the rows of each partition from 0, or carries on from the one before.
        firsts = zip(facts, accumulate(self.sizes, initial=0), strict=False)
        is_plain = all(start in (0, first) for (_, start), first in firsts)
        self._levels = {} if is_plain else index_levels(self._meta)
        self.names = tidy_names([*map(str, frame.columns), *self._levels])
        self.index_names = self.names[len(frame.columns) :]

    def estimated_rows(self) -> int:
        return sum(self.sizes)

    def parts(self) -> Sequence[Any]:
        """Delayed sources, which Dask turns into real ones on the worker that gets them."""
        import dask

        return [dask.delayed(_as_source)(part, self._levels) for part in self._partitions]

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        for part in self.parts():
            yield from part.compute().batches()

    def own_kind(self, table: pa.Table) -> Any:
        from dask.dataframe import from_pandas

        return from_pandas(to_pandas(table), 1)

    def select(self, keep: Flags) -> Any:
        import dask
        from dask.dataframe import from_delayed

        masks = np.split(keep, np.cumsum(self.sizes)[:-1])
        parts = map(dask.delayed(_kept), self._partitions, masks)
        return from_delayed(list(parts), meta=self._meta)


def _facts(partition: Any) -> tuple[int, int | None]:
    return len(partition), counts_from(partition.index)


def _as_source(partition: Any, levels: Levels) -> Source:
    return Frame(narwhals.from_native(partition), levels)


def _kept(partition: Any, keep: Flags) -> Any:
    return partition[keep]
