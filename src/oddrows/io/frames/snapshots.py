"""Copies of callers' tables, out of the reach of later changes."""

import mmap
import tempfile
from typing import Any

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import release
from oddrows.runtime.messages import InputError

#: So many bytes are held in memory without a second thought.
SMALL = 1 << 26


def array_snapshot(array: Any) -> Any:
    if isinstance(array, np.ma.MaskedArray):
        mask = array.mask if array.mask is np.ma.nomask else array_snapshot(array.mask)
        return np.ma.MaskedArray(array_snapshot(array.data), mask, fill_value=array.fill_value)
    if array.nbytes > SMALL and not array.dtype.hasobject:
        import psutil

        if _is_mapped(array) or array.nbytes > psutil.virtual_memory().available // 4:
            return _on_disk(array)
    return np.array(array, subok=isinstance(array, np.recarray))


def frame_snapshot(frame: Any) -> Any:
    """Of a Narwhals frame. Each library can be a mere view of a NumPy array, so none is trusted."""
    import narwhals

    if frame.implementation.is_pyarrow():
        table = frame.to_native()
        copy = pa.Table.from_arrays(list(map(_copied, table.columns)), schema=table.schema)
        return narwhals.from_native(copy)
    if frame.implementation.is_pandas():
        return narwhals.from_native(pandas_snapshot(frame.to_native()))
    return frame[np.arange(len(frame)), :]


def pandas_snapshot(frame: Any) -> Any:
    copy = frame.copy(deep=True)
    # Even a deep copy shares the index, and the columns that Arrow holds.
    copy.index = frame.index.copy(deep=True)
    for place, dtype in enumerate(frame.dtypes):
        if hasattr(dtype, "pyarrow_dtype"):
            values = frame.iloc[:, place].array
            copy.isetitem(place, type(values)(_copied(values.__arrow_array__())))
    return copy


def _copied(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pa.chunked_array([pa.concat_arrays([chunk]) for chunk in column.chunks], column.type)


def _is_mapped(array: Any) -> bool:
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(array.obj if isinstance(array, memoryview) else array, mmap.mmap)


def _on_disk(array: Any) -> Any:
    step = max(len(array) * (SMALL // 8) // array.nbytes, 1)
    try:
        with tempfile.TemporaryFile() as file:
            for first in range(0, len(array), step):
                file.write(array[first : first + step].tobytes())
                if getattr(array, "mode", "c") != "c":  # there, the pages hold the caller's edits
                    release(array)
            file.flush()
            return np.memmap(file, array.dtype, "r", shape=array.shape)
    except OSError as error:
        raise InputError(
            f"cannot keep a copy of the array in {tempfile.gettempdir()}: {error.strerror}; "
            "set TMPDIR, or give the path of an .npy file"
        ) from error
