"""Callers' own tables: NumPy, pandas, Polars and Arrow."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Flags, release
from oddrows.runtime.messages import InputError
from oddrows.tables.formats.base import Source, tidy_names


class Array(Source):
    is_quick = True

    def __init__(self, array: Any, label: str = "the array", is_file: bool = False) -> None:
        self._is_file = is_file
        self.label, self._array = label, np.asanyarray(array)
        fields = self._array.dtype.names
        if self._array.ndim not in ((1,) if fields else (1, 2)):
            raise InputError(f"{label} is no table: it has {self._array.ndim} dimensions")
        if self._array.dtype.kind == "c":
            raise InputError(f"{label} holds complex numbers")
        width = self._array.shape[1] if self._array.ndim == 2 else 1
        self.names = tidy_names(list(fields or [""] * width))

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        step = (1 << 21) // max(len(self.names), 1) + 1
        for first in range(0, len(self._array), step):
            part = self._array[first : first + step].copy()
            release(self._array)
            fields = part.dtype.names
            columns = [part[name] for name in fields] if fields else part.reshape(len(part), -1).T
            native = (column.astype(column.dtype.newbyteorder("=")) for column in columns)
            yield pa.table([to_arrow(column) for column in native], self.names)

    def estimated_rows(self) -> int:
        return len(self._array)

    def select(self, keep: Flags) -> Any:
        return None if self._is_file else self._array[keep]


class Frame(Source):
    label = "the table"

    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.names = tidy_names([str(name) for name in frame.columns])

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        columns = []
        for series in self._frame.iter_columns():
            try:
                columns.append(series.to_arrow())
            except (pa.ArrowException, TypeError, OverflowError):
                columns.append(to_arrow(series.to_list()))
        yield pa.table(columns, self.names)

    def estimated_rows(self) -> int:
        return len(self._frame)

    def select(self, keep: Flags) -> Any:
        return self._frame[np.flatnonzero(keep), :].to_native()


def to_arrow(values: Any) -> pa.Array:
    """Values of mixed types become text, in which the numbers are found again later."""
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return pa.array([None if value is None else str(value) for value in values], pa.string())
