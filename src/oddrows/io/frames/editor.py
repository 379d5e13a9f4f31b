"""The repaired rows as the caller's own kind of table."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from oddrows.io.edits.changes import Changes, Cursor, Value
from oddrows.io.edits.objects import like, usual_cells
from oddrows.io.edits.typed import Patcher, typed, widened
from oddrows.runtime.arrays import LARGEST_EXACT, Flags
from oddrows.runtime.messages import collect_notices
from oddrows.tables.arrow import flags_of, holds_text, rows_at

Cells = dict[int, dict[int, Value]]  # by column, and then by row
Values = dict[int, list[Value]]  # all that each column is to take, in any partition


def repaired_frame(changes: Changes) -> Any:
    """None if the caller gave a file."""
    source, keep = changes.source.sources[0], changes.kept()
    if (own := source.select(np.ones_like(keep))) is None:
        return None
    library, cursor = type(own).__module__.partition(".")[0], Cursor(changes)
    if library.startswith("dask"):
        return _dask(own, source.sizes, cursor, changes.values(), keep)  # type: ignore[attr-defined]
    cells = cursor.columns(len(keep))
    if isinstance(own, np.ndarray):
        return _numpy(own, cells, changes.source.names)[keep]
    if isinstance(own, pa.Table):
        return rows_at(Patcher(changes).patched(own, cells), np.flatnonzero(keep))
    if hasattr(own, "isetitem"):
        return _pandas(own, cells, changes.values(), keep)
    return _through_arrow(own, changes, cells, keep)


def _through_arrow(native: Any, changes: Changes, cells: Cells, keep: Flags) -> Any:
    """Columns that do not change are not converted."""
    import narwhals

    frame, old = narwhals.from_native(native), pa.concat_tables(changes.source.batches())
    new = Patcher(changes).patched(old, cells)
    for place in cells:
        name, column = frame.columns[place], new.column(place)
        series = narwhals.from_arrow(pa.table({name: column}), backend=frame.implementation)[name]
        kind = frame.schema[name]
        if isinstance(kind, narwhals.Enum):
            words = [*kind.categories, *(one.text for one in cells[place].values() if one.text)]
            series = series.cast(narwhals.String).cast(narwhals.Enum(list(dict.fromkeys(words))))
        frame = frame.with_columns(series)
    return frame[np.flatnonzero(keep), :].to_native()


def _dask(frame: Any, sizes: list[int], cursor: Cursor, values: Values, keep: Flags) -> Any:
    import dask
    from dask.dataframe import from_delayed

    masks = np.split(keep, np.cumsum(sizes)[:-1])
    parts = [
        dask.delayed(_partition)(part, _Opaque(cursor.columns(len(mask)), values), mask)
        for part, mask in zip(frame.to_delayed(), masks, strict=True)
    ]
    return from_delayed(parts, meta=_pandas(frame._meta, {}, values, keep[:0]))


class _Opaque:
    """Dask would search plain containers for tasks, item by item."""

    def __init__(self, cells: Cells, values: Values) -> None:
        self.cells, self.values = cells, values


def _partition(frame: Any, own: _Opaque, keep: Flags) -> Any:
    with collect_notices():  # they were given once, for the whole
        return _pandas(frame, own.cells, own.values, keep)


def _pandas(frame: Any, cells: Cells, values: Values, keep: Flags) -> Any:
    import pandas

    frame, width = frame.copy(), frame.shape[1]
    for place, every in values.items():
        if place < width:
            column = _series(frame.iloc[:, place], cells.get(place, {}), every)
            frame.isetitem(place, column)
            continue
        levels = list(map(frame.index.get_level_values, range(frame.index.nlevels)))
        level = pandas.Series(levels[place - width])
        levels[place - width] = pandas.Index(_series(level, cells.get(place, {}), every))
        frame.index = pandas.MultiIndex.from_arrays(levels) if levels[1:] else levels[0]
    return frame if keep.all() else frame.take(np.flatnonzero(keep))


def _series(series: Any, cells: dict[int, Value], every: Sequence[Value]) -> Any:
    import pandas

    is_coded = isinstance(series.dtype, pandas.CategoricalDtype)
    plain = series.cat.categories.to_series() if is_coded else series
    dtype, kind = _pandas_type(plain, every, str(series.name))

    def objects(values: Sequence[Value]) -> list[Any]:
        if kind is not None:
            return list(typed(values, kind).to_pylist())
        usual = usual_cells(plain.dropna())
        return [like(usual, value) for value in values]

    if is_coded:
        fresh = dict.fromkeys(objects(every)).keys() - {None, *plain}
        series, dtype = series.cat.add_categories(sorted(fresh, key=str)), object
    else:
        series = series.astype(dtype).copy()
    new = pandas.Series(objects(list(cells.values())), dtype=dtype)
    series.iloc[list(cells)] = new.to_numpy() if is_coded else new.array
    return series


def _pandas_type(series: Any, every: Sequence[Value], name: str) -> tuple[Any, pa.DataType | None]:
    """With its Arrow type, unless it is `object`. Whole numbers stay whole beside a blank."""
    import pandas

    old = None
    with suppress(pa.ArrowException, TypeError):
        old = None if series.dtype == object else pa.array(series.iloc[:0]).type
    if old is None:
        return object, None
    kind, dtype = widened(old, every, name), series.dtype
    if kind != old:
        if holds_text(kind) or (kind == pa.float64() and not _fits_floats(series)):
            return object, None
        if isinstance(dtype, pandas.ArrowDtype):
            return pandas.ArrowDtype(kind), kind
        is_masked = not isinstance(dtype, np.dtype) and dtype.kind in "iu"
        dtype = pa.nulls(0, kind).to_pandas().dtype
        dtype = dtype.name.title() if is_masked else dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "iub" and typed(every, kind).null_count:
        dtype = pandas.array(np.empty(0, dtype)).dtype
    return dtype, kind


def _fits_floats(whole: Any) -> bool:
    return not ((whole > LARGEST_EXACT) | (whole < -LARGEST_EXACT)).any()


def _numpy(array: Any, cells: Cells, names: list[str]) -> Any:
    fields = array.dtype.names

    def column(of: Any, place: int) -> Any:
        return of[fields[place]] if fields else of[:, place] if of.ndim > 1 else of

    new = {
        place: _numpy_values(column(array, place), list(own.values()), names[place])
        for place, own in cells.items()
    }
    if fields:
        kinds = {name: array.dtype[name] for name in fields}
        kinds |= {fields[place]: _holding(column(array, place), [new[place]]) for place in new}
        array = array.astype(list(kinds.items()))
    else:
        array = array.astype(_holding(array, list(new.values())))
    if np.ma.isMaskedArray(array):
        array.mask = np.ma.getmaskarray(array)  # or a column's view would get a mask of its own
    for place, own in cells.items():
        column(array, place)[list(own)] = new[place]
    return array


def _numpy_values(column: Any, values: list[Value], name: str) -> Any:
    if column.dtype.kind in "US":
        return np.array([value.text or "" for value in values], column.dtype.kind)
    if column.dtype != object:
        old = pa.array(np.empty(0, column.dtype.newbyteorder("="))).type
        if not holds_text(kind := widened(old, values, name)):
            new = typed(values, kind)
            if np.ma.isMaskedArray(column) and column.dtype.kind in "iuf":
                blanks = flags_of(new.is_null())
                return np.ma.array(new.fill_null(0).to_numpy(), mask=blanks)
            return new.to_numpy(zero_copy_only=False)
    usual = usual_cells(column)
    return np.array([like(usual, value) for value in values], object)


def _holding(old: Any, new: list[Any]) -> Any:
    kind = np.result_type(old.dtype, *(one.dtype for one in new))
    return object if old.dtype.kind in "iu" and kind.kind == "f" and not _fits_floats(old) else kind
