"""NumPy's .npy files."""

from typing import Any

import numpy as np
import pyarrow as pa

from oddrows.io.file import File
from oddrows.io.frames.reader import Array
from oddrows.io.frames.snapshots import SMALL
from oddrows.runtime.arrays import Flags
from oddrows.runtime.messages import InputError


class NpyFile(Array):
    """A large one is read in pieces. A map would end the process if the file were cut short."""

    def __init__(self, file: File) -> None:
        self.label, self._file, self._array = file.label, file, None
        is_large = file.label != "standard input" and not file.is_packed and file.size() > SMALL
        if not is_large or (array := self._read_header()) is None:
            self._array = array = np.load(file.seekable())
        self._describe(array)

    def require_unchanged(self) -> None:
        self._file.require_unchanged()

    def select(self, keep: Flags) -> Any:
        """Rows that are held outlast the file, unless it is one of several."""
        if self._array is None or not 0 < len(keep) == self._count:
            return None
        return pa.concat_tables(self.batches(), promote_options="default").filter(keep)

    def _read_header(self) -> Any:
        """An array of the file's shape and type that holds nothing. None if it is no plain one."""
        with self._file.open_raw() as stream:
            if np.lib.format.read_magic(stream) != (1, 0):
                return None
            shape, self._is_by_column, self._dtype = np.lib.format.read_array_header_1_0(stream)
            self._offset, self._row_shape = stream.tell(), shape[1:]
            array = np.broadcast_to(np.empty((), self._dtype), shape)
            is_whole = self._offset + array.nbytes <= stream.size()
        return array if is_whole and not self._dtype.hasobject else None

    def _rows(self, first: int, last: int) -> Any:
        if self._array is not None:
            return super()._rows(first, last)
        width, count = int(np.prod(self._row_shape)), last - first
        with self._file.open_raw() as stream:
            if not self._is_by_column:
                values = self._values(stream, first * width, count * width)
                return values.reshape(count, *self._row_shape)
            starts = range(first, width * self._count, self._count)
            return np.array([self._values(stream, start, count) for start in starts]).T

    def _values(self, stream: Any, first: int, count: int) -> Any:
        size = self._dtype.itemsize
        content = stream.read_at(count * size, self._offset + first * size)
        if len(content) < count * size:
            raise InputError(f"{self.label} changed while it was being read")
        return np.frombuffer(content, self._dtype)
