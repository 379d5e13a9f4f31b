"""Where work is done: who runs the tasks, and whether their data stays in memory."""

import mmap
import pickle
import shutil
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from oddrows.runtime.arrays import Floats, release
from oddrows.runtime.records import record
from oddrows.runtime.scratch import DiskArray, Scratch, working_in
from oddrows.runtime.threads import thread_count
from oddrows.runtime.workers import Workers

Value = TypeVar("Value", covariant=True)
Item = TypeVar("Item")

_LASTING = "lasting"
# A map holds a file descriptor, so only large arrays get one.
_FEWEST_MAPPED_BYTES, _ALIGNMENT = 1 << 22, 64
_appending = threading.Lock()


class Held(Protocol[Value]):
    def get(self) -> Value: ...


@record
class Resident(Generic[Value]):
    value: Value

    def get(self) -> Value:
        return self.value


@record
class _Spilled:
    """A pickle in the scratch folder, where nobody else can write, and then its large arrays."""

    path: Path
    start: int
    stop: int
    arrays: list[slice]  # of the bytes from `start` on

    @classmethod
    def written(cls, value: object, path: Path, file: BinaryIO) -> "_Spilled":
        large: list[memoryview] = []

        def is_inline(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes < _FEWEST_MAPPED_BYTES:
                return True
            large.append(buffer.raw())
            return False

        start, arrays = file.tell(), []
        pickle.dump(value, file, protocol=5, buffer_callback=is_inline)
        for array in large:
            file.write(bytes(-file.tell() % _ALIGNMENT))
            arrays.append(slice(file.tell() - start, file.tell() - start + len(array)))
            file.write(array)
        return cls(path, start, file.tell(), arrays)

    def get(self) -> Any:
        if pin := _pins.get(self.path.parent):
            offset = pin.offsets[self.path.name]
            content = pin.content[offset + self.start : offset + self.stop].data
            arrays = [np.array(content[span]) for span in self.arrays]
            value = pickle.loads(content, buffers=arrays)
            release(pin.content)
            return value
        with self.path.open("rb") as file:
            file.seek(self.start)
            return pickle.load(file, buffers=self._mapped(file))

    def _mapped(self, file: BinaryIO) -> Iterator[memoryview]:
        """A write to one of them does not reach the file."""
        lead = self.start % mmap.ALLOCATIONGRANULARITY
        first = self.start - lead
        content = mmap.mmap(file.fileno(), self.stop - first, access=mmap.ACCESS_COPY, offset=first)
        yield from (memoryview(content)[lead:][span] for span in self.arrays)


@record
class _Pin:
    """Spilled values, mapped so that they outlive their folder."""

    content: NDArray[np.uint8]
    offsets: dict[str, int]


_pins: weakref.WeakValueDictionary[Path, _Pin] = weakref.WeakValueDictionary()


def hold(scratch: Scratch | None, value: Item, name: str = _LASTING) -> Held[Item]:
    """Keep a value in memory, or else in a file. Unless it is named, a result can read it later."""
    if scratch is None:
        return Resident(value)
    if scratch.is_shared:
        with scratch.writing(name := scratch.new_name(name)) as draft:
            return _Spilled.written(value, scratch.folder / name, draft)
    path = scratch.folder / f"{name}.all"
    with _appending, working_in(scratch.folder.parent), path.open("ab") as file:
        return _Spilled.written(value, path, file)


@dataclass
class Context:
    """The execution context. Without a scratch folder, everything stays in memory."""

    workers: Workers = field(default_factory=lambda: Workers(thread_count()))
    scratch: Scratch | None = None
    task_rows: int = 2**62  # that one task can work on
    #: The input's blocks of up to so many rows are read again for each pass, and never copied.
    block_rows: int = 0
    _pin: _Pin | None = None

    @property
    def place(self) -> str:
        return "memory" if self.scratch is None else "dask" if self.scratch.is_shared else "disk"

    def share(self, value: Item) -> Held[Item]:
        """For what every task needs, and is too large to send with each."""
        is_remote = self.scratch and self.scratch.is_shared
        return hold(self.scratch if is_remote else None, value, "shared")

    def per_row(self, *shape: int, dtype: type = np.float64) -> NDArray[Any]:
        """An array that only this process writes."""
        if self.scratch is None:
            return np.empty(shape, dtype)
        return self._local_array(dtype, *shape).mapped(writable=True)

    def joined(
        self,
        label: str,
        task: Callable[[Any], Floats],
        items: Sequence[Any],
        spans: Sequence[tuple[int, int]],
    ) -> Floats:
        """As `per_row` on disk, where each item's outcome fills its span of the rows."""
        # Writing to the file takes half as long as writing to its map.
        array = self._local_array(np.float64, spans[-1][1])
        self.workers.each(label, task, items, lambda item, own: array.write(spans[item][0], own))
        return array.mapped(writable=True)

    def _local_array(self, dtype: type, *shape: int) -> DiskArray:
        assert self.scratch
        local = Scratch(self.scratch.folder)
        return local.array(local.new_name("per-row"), dtype, *shape)

    def discard(self, array: NDArray[Any]) -> None:
        """Give back the room of a `per_row` array that is no longer needed."""
        if path := getattr(array, "filename", None):
            with suppress(PermissionError):  # then it goes with the folder
                Path(path).unlink()

    def outlive_run(self) -> None:
        """Keep what was held readable once the folder is removed and the cluster has gone."""
        self.workers = Workers(1 if self.scratch else self.workers.count)
        if not (self.scratch and (paths := list(self.scratch.folder.glob(f"{_LASTING}.*")))):
            return
        ends = np.cumsum([0, *(path.stat().st_size for path in paths)]).tolist()
        offsets = {path.name: start for path, start in zip(paths, ends, strict=False)}
        with paths[0].open("ab") as joined:
            for path in paths[1:]:
                with path.open("rb") as part:
                    shutil.copyfileobj(part, joined)
                path.unlink()
        content = DiskArray(paths[0], np.dtype(np.uint8), (ends[-1],)).mapped()
        _pins[self.scratch.folder] = self._pin = _Pin(content, offsets)
