"""A private folder of arrays. Tasks may run twice, so every write is atomic or repeatable."""

import errno
import gc
import math
import mmap
import secrets
import shutil
import struct
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from oddrows.runtime.messages import InputError

# An array's type and shape. Tasks open thousands of files, and a .npy header is slow to parse.
_HEAD_BYTES = 64
_JOINED_BYTES = 1 << 25
_ADVICE = "give a --work-dir with more room"

# What `DiskArray.mapped` has handed out, which a result may read long after the run.
_mapped: weakref.WeakValueDictionary[tuple[Path, int], Any] = weakref.WeakValueDictionary()


@dataclass(frozen=True)
class Scratch:
    folder: Path
    is_shared: bool = False  # with other machines

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        draft = self.folder / self.new_name("draft")
        with working_in(self.folder.parent):  # here, or a caller that reads would blame its input
            with draft.open("wb") as file:
                yield file
            _once_unmapped(partial(draft.replace, self.folder / name))

    def save(self, name: str, **arrays: NDArray[Any]) -> None:
        for key, array in arrays.items():
            self.save_all(name, key, [array])

    def load(self, name: str, key: str) -> NDArray[Any]:
        return self.load_all(name, key)[0]

    def save_all(self, name: str, key: str, arrays: Iterable[NDArray[Any]]) -> None:
        with self.writing(f"{name}.{key}") as file:
            for array in arrays:
                head = [ord(array.dtype.char), array.ndim, *array.shape]
                file.write(struct.pack("8q", *head, *[0] * (8 - len(head))))
                file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
                file.write(bytes(-array.nbytes % _HEAD_BYTES))

    def load_all(self, name: str, key: str) -> list[NDArray[Any]]:
        """Mapped, so that only the pages that are used take memory, until they are dropped."""
        with (self.folder / f"{name}.{key}").open("rb", 0) as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        arrays, offset = [], 0
        while offset < len(content):
            kind, dimensions, *shape = struct.unpack_from("8q", content, offset)
            array = np.ndarray(shape[:dimensions], chr(kind), content, offset + _HEAD_BYTES)
            offset += _HEAD_BYTES + array.nbytes + -array.nbytes % _HEAD_BYTES
            arrays.append(array)
        return arrays

    def subfolder(self) -> "Scratch":
        """For work whose names may repeat."""
        (folder := self.folder / self.new_name("work")).mkdir()
        return Scratch(folder, self.is_shared)

    def new_name(self, name: str) -> str:
        return f"{name}.{secrets.token_hex(8)}"

    def remove(self, name: str, key: str = "*") -> None:
        for path in self.folder.glob(f"{name}.{key}"):
            with suppress(PermissionError):  # then it goes with the folder
                _once_unmapped(path.unlink)

    def array(self, name: str, dtype: type, *shape: int) -> "DiskArray":
        if self.is_shared:
            (self.folder / name).mkdir()
            return SharedDiskArray(self.folder / name, np.dtype(dtype), shape)
        array = DiskArray(self.folder / name, np.dtype(dtype), shape)
        with array.path.open("wb") as file:
            file.truncate(array.row_bytes * shape[0])
        return array


@dataclass(frozen=True)
class DiskArray:
    """An array in a file, of which each task on this machine reads or writes its own rows."""

    path: Path
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    @property
    def row_bytes(self) -> int:
        return self.dtype.itemsize * math.prod(self.shape[1:])

    def read(self, first: int, last: int) -> NDArray[Any]:
        return self.read_all([(first, last)])

    def write(self, first: int, rows: NDArray[Any]) -> None:
        self.write_all([(first, rows)])

    def read_all(self, spans: Sequence[tuple[int, int]]) -> NDArray[Any]:
        out = np.empty((sum(last - first for first, last in spans), *self.shape[1:]), self.dtype)
        room, size = out.reshape(-1).view(np.uint8).data, self.row_bytes
        with self.path.open("rb") as file:
            for first, last in spans:
                file.seek(first * size)
                room = room[file.readinto(room[: (last - first) * size]) :]
        return out

    def write_all(self, pieces: Iterable[tuple[int, NDArray[Any]]]) -> None:
        with self.path.open("r+b") as file:
            for first, rows in pieces:
                file.seek(first * self.row_bytes)
                file.write(np.ascontiguousarray(rows, self.dtype).reshape(-1).view(np.uint8).data)

    def mapped(self, writable: bool = False) -> NDArray[Any]:
        """It stays readable after the folder is removed."""
        if not self.row_bytes:
            return np.empty(self.shape, self.dtype)
        array = np.memmap(self.path, self.dtype, "r+" if writable else "r", shape=self.shape)
        _mapped[self.path.parent, id(array)] = array
        return array

    def remove(self) -> None:
        self.path.unlink()


class SharedDiskArray(DiskArray):
    """A folder with a file for each write, named by the rows that it reaches.

    NFS may lose one of two machines' writes to neighbouring ranges of one file.
    """

    def write_all(self, pieces: Iterable[tuple[int, NDArray[Any]]]) -> None:
        if found := [(first, np.asarray(rows, self.dtype)) for first, rows in pieces if rows.size]:
            spans = np.array([(first, first + len(rows)) for first, rows in found], np.int64)
            arrays = spans, np.concatenate([rows for _, rows in found])
            name = f"{self.path.name}/{spans.min()}-{spans.max()}"
            Scratch(self.path.parent).save_all(name, "rows", arrays)

    def read_all(self, spans: Sequence[tuple[int, int]]) -> NDArray[Any]:
        firsts, lasts = np.array(spans, np.int64).reshape(-1, 2).T
        shifts = np.cumsum(lasts - firsts) - lasts
        out = np.empty(((lasts - firsts).sum(), *self.shape[1:]), self.dtype)
        is_read = np.full(len(out), not out.size)
        # A later write to a few rows of a piece comes after it.
        for low, high in sorted(self._reaches(), key=lambda reach: reach[0] - reach[1]):
            for wanted in np.flatnonzero((firsts < high) & (lasts > low)):
                held, rows = Scratch(self.path).load_all(f"{low}-{high}", "rows")
                offsets = np.cumsum(held[:, 1] - held[:, 0]) - held[:, 1]
                common = held.clip(firsts[wanted], lasts[wanted])
                for piece in np.flatnonzero(common[:, 0] < common[:, 1]):
                    place = slice(*common[piece] + shifts[wanted])
                    out[place], is_read[place] = rows[slice(*common[piece] + offsets[piece])], True
        if not is_read.all():
            raise InputError(f"rows that a worker wrote in {self.path.parent.parent} are missing")
        return out

    def mapped(self, writable: bool = False) -> NDArray[Any]:
        """The client joins the pieces, and does so again only if there are more."""
        whole = self.path.with_name(f"{self.path.name}.{len(self._reaches())}")
        if not whole.exists():
            count, step = self.shape[0], _JOINED_BYTES // max(self.row_bytes, 1) + 1
            with Scratch(whole.parent).writing(whole.name) as file:
                for first in range(0, count, step):
                    file.write(self.read(first, min(first + step, count)).tobytes())
        return DiskArray(whole, self.dtype, self.shape).mapped(writable)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def _reaches(self) -> list[tuple[int, int]]:
        names = (path.stem.split("-") for path in self.path.glob("*.rows"))
        return [(int(low), int(high)) for low, high in names]


@contextmanager
def scratch_folder(parent: Path | None, needed: int, is_shared: bool = False) -> Iterator[Scratch]:
    """Only the user can enter it, and it is removed however the work ends."""
    parent = (parent or Path(tempfile.gettempdir())).absolute()
    with working_in(parent):
        require_room(parent, needed)
        folder = Path(tempfile.mkdtemp(prefix="oddrows-", dir=parent))
        try:
            yield Scratch(folder, is_shared)
        finally:
            _remove(folder)


def require_room(parent: Path, needed: float) -> None:
    if (free := shutil.disk_usage(parent).free) < needed:
        raise InputError(
            f"working from disk needs about {needed / 1e9:.1f} GB in {parent}, which has "
            f"{free / 1e9:.1f} GB free; {_ADVICE}"
        )


@contextmanager
def working_in(parent: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = f"; {_ADVICE}" if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) else ""
        raise InputError(f"cannot work in {parent}: {error.strerror or error}{advice}") from error


def _once_unmapped(change: Callable[[], object]) -> None:
    """Windows will not delete or replace a mapped file, and garbage may still hold the map."""
    try:
        change()
    except PermissionError:
        gc.collect()
        change()


def _remove(folder: Path) -> None:
    """Windows and NFS keep a mapped file. It goes when the last array that reads it does."""
    ended = folder
    with suppress(OSError):  # Renaming first keeps a task that is still running from adding files.
        ended = folder.rename(f"{folder}-ended")
    shutil.rmtree(ended, ignore_errors=True)
    if ended.exists():
        gc.collect()
        for (home, _), array in list(_mapped.items()):
            if home == folder:
                weakref.finalize(array, _close_and_remove, array.base, ended)
        shutil.rmtree(ended, ignore_errors=True)


def _close_and_remove(mapping: mmap.mmap, folder: Path) -> None:
    mapping.close()
    shutil.rmtree(folder, ignore_errors=True)
