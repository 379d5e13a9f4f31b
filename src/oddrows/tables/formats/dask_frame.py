"""A Dask DataFrame, whose partitions are computed where they are needed."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import narwhals
import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Flags
from oddrows.tables.formats.base import Source, tidy_names
from oddrows.tables.formats.memory import Frame


class DaskFrame(Source):
    label = "the Dask DataFrame"

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.names = tidy_names([str(name) for name in frame.columns])
        self._sizes: list[int] = list(frame.map_partitions(len).compute())

    def estimated_rows(self) -> int:
        return sum(self._sizes)

    def parts(self) -> Sequence[Any]:
        """Delayed sources, which Dask turns into real ones on the worker that gets them."""
        import dask

        return [dask.delayed(_as_source)(part) for part in self._frame.to_delayed()]

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        for part in self.parts():
            yield from part.compute().batches()

    def select(self, keep: Flags) -> Any:
        import dask
        from dask.dataframe import from_delayed

        masks = np.split(keep, np.cumsum(self._sizes)[:-1])
        parts = map(dask.delayed(_kept), self._frame.to_delayed(), masks)
        return from_delayed(list(parts), meta=self._frame._meta)


def _as_source(partition: Any) -> Source:
    return Frame(narwhals.from_native(partition))


def _kept(partition: Any, keep: Flags) -> Any:
    return partition[keep]
