"""Callers' own tables: NumPy, pandas, Polars and Arrow."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from oddrows.io.frames.objects import are_alike, from_objects
from oddrows.io.frames.snapshots import array_snapshot, frame_snapshot
from oddrows.io.notes import with_true_notes
from oddrows.io.pandas_index import Levels, stored_counter, stored_levels, with_index
from oddrows.runtime.arrays import LARGEST_EXACT, Flags, release
from oddrows.runtime.messages import InputError
from oddrows.tables.arrow import rows_at
from oddrows.tables.source import Source, tidy_names

_VALUES_PER_BATCH = 1 << 20


class Array(Source):
    is_quick = True
    label = "the array"

    def __init__(self, array: Any) -> None:
        try:
            array = _from_rows(array) if isinstance(array, list) else np.asanyarray(array)
        except ValueError:
            raise InputError("the rows of the list differ in length") from None
        self._describe(array)
        self._array = array_snapshot(array)

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        step = 2 * _VALUES_PER_BATCH // max(len(self.names), 1) + 1
        for first in range(0, self._count, step):
            part = self._rows(first, min(first + step, self._count))
            fields = part.dtype.names
            columns = [part[name] for name in fields] if fields else part.reshape(len(part), -1).T
            native = (column.astype(column.dtype.newbyteorder("=")) for column in columns)
            arrays = [to_arrow(one, place in as_text) for place, one in enumerate(native)]
            yield pa.table(arrays, self.names)

    def estimated_rows(self) -> int:
        return self._count

    def select(self, keep: Flags) -> Any:
        return self._array[keep]

    def _describe(self, array: Any) -> None:
        fields = array.dtype.names
        if array.ndim not in ((1,) if fields else (1, 2)):
            raise InputError(f"{self.label} is no table: it has {array.ndim} dimensions")
        if array.dtype.kind == "c":
            raise InputError(f"{self.label} holds complex numbers")
        width = array.shape[1] if array.ndim == 2 else 1
        self.names, self._count = tidy_names(list(fields or [""] * width)), len(array)

    def _rows(self, first: int, last: int) -> Any:
        part = self._array[first:last].copy()
        release(self._array)
        return part


class Frame(Source):
    """An index that says more than a row's place follows the columns.

    A partition of a Dask frame is a copy already, and is told the `levels` of the whole.
    """

    label = "the table"

    def __init__(self, frame: Any, levels: Levels | None = None) -> None:
        self._frame = frame_snapshot(frame) if levels is None else frame
        self._table: pa.Table | None = None
        names = [str(name) for name in frame.columns]
        if frame.implementation.is_pyarrow():
            self._table = _with_labels(self._frame.to_native())
            names, levels = self._table.column_names, stored_levels(self._table.schema)
        else:
            if levels is None and frame.implementation.is_pandas():
                native = frame.to_native()
                levels = {} if counts_from(native.index) == 0 else index_levels(native)
            names += levels or {}
        self._levels, self.names = levels or {}, tidy_names(names)
        pairs = zip(self.names, names, strict=True)
        self.index_names = [tidy for tidy, name in pairs if name in self._levels]

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        # Whole columns are converted, as a slice of Python objects might get a type of its own.
        table = self._converted(as_text) if self._table is None else self._table
        step = _VALUES_PER_BATCH // max(len(self.names), 1)
        for first in range(0, max(len(table), 1), step):
            # Arrow gives a table with no columns as many rows as it is asked for.
            yield table.slice(first, min(step, len(table) - first))

    def estimated_rows(self) -> int:
        return len(self._frame)

    def select(self, keep: Flags) -> Any:
        rows = np.flatnonzero(keep)
        if self._table is not None:
            return rows_at(self._table, rows)
        if self._frame.implementation.is_pandas():
            return self._frame.to_native().take(rows)
        return self._frame[rows, :].to_native()

    def own_kind(self, table: pa.Table) -> Any:
        if self._table is not None:
            return table
        if self._frame.implementation.is_pandas():
            return to_pandas(table)
        import narwhals

        return narwhals.from_arrow(table, backend=self._frame.implementation).to_native()

    def _converted(self, as_text: Collection[int]) -> pa.Table:
        every = enumerate(self._frame.iter_columns())
        columns = [_series_to_arrow(series, place in as_text) for place, series in every]
        for level in range(len(self._levels)):
            labels = self._frame.to_native().index.get_level_values(level)
            columns.append(to_arrow(labels, len(columns) in as_text))
        table = pa.table(columns, self.names)
        levels = dict(zip(self.index_names, self._levels.values(), strict=True))
        return table.replace_schema_metadata(with_index(table.schema, levels).metadata)


def _from_rows(rows: list[Any]) -> Any:
    """NumPy would round a long id to a float, for a float in another column."""
    array = np.asanyarray(rows)
    if array.dtype != np.float64 or not (is_long := np.abs(array) >= LARGEST_EXACT).any():
        return array
    objects = np.array(rows, object)
    return array if all(isinstance(one, float) for one in objects[is_long]) else objects


def to_pandas(table: pa.Table) -> Any:
    """Whole numbers stay whole beside a blank."""
    import pandas

    has_blanks = any(column.null_count for column in table.columns if column.type == pa.int64())
    return table.to_pandas(
        types_mapper={pa.int64(): pandas.Int64Dtype()}.get if has_blanks else None
    )


def counts_from(index: Any) -> int | None:
    """Where a pandas index starts, if it has no name and only counts the rows."""
    if index.nlevels > 1 or index.name is not None:
        return None
    if not len(index):
        return 0
    if index.dtype.kind not in "iu" or index.hasnans:
        return None
    first = int(index[0])
    counts = int(index[-1]) - first == len(index) - 1 and index.is_monotonic_increasing
    return first if counts and index.is_unique else None


def index_levels(frame: Any) -> Levels:
    """Columns for a pandas frame's index, named as by `reset_index` but never twice."""
    levels: Levels = {}
    for place, name in enumerate(frame.index.names):
        unnamed = f"level_{place}" if frame.index.nlevels > 1 else "index"
        column = unnamed if name is None else str(name)
        while column in levels or column in map(str, frame.columns):
            column += "_"
        levels[column] = name
    return levels


def to_arrow(values: Any, is_output: bool) -> pa.Array:
    """Of a NumPy array, or of a pandas series or index."""
    if values.dtype != object and not _has_mixed_categories(values.dtype):
        with suppress(pa.ArrowException, TypeError, OverflowError):
            return pa.array(values, from_pandas=True)
    return from_objects(values.tolist(), is_output)


def _has_mixed_categories(dtype: Any) -> bool:
    categories = getattr(dtype, "categories", None)
    if categories is None or categories.dtype != object:
        return False
    return not are_alike(categories.tolist())


def _series_to_arrow(series: Any, is_output: bool) -> pa.Array:
    import narwhals

    if series.implementation.is_pandas_like():
        return to_arrow(series.to_native(), is_output)
    if series.dtype != narwhals.Object:  # Polars would give the objects' addresses
        with suppress(pa.ArrowException, TypeError, OverflowError):
            return series.to_arrow()
    return from_objects(series.to_list(), is_output)


def _with_labels(table: pa.Table) -> pa.Table:
    levels, counter = stored_levels(table.schema), stored_counter(table.schema, len(table))
    stored = table.schema
    if counter and not counter.is_default:
        table = table.append_column(counter.column, counter.values(0, len(table)))
        levels = {counter.column: counter.name}
    schema = with_index(with_true_notes(table.schema, stored), levels)
    return table.replace_schema_metadata(schema.metadata)
