"""A private folder of arrays. Tasks may run twice, so every write is atomic or repeatable."""

import math
import mmap
import pickle
import secrets
import shutil
import struct
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from oddrows.runtime.messages import InputError

# An array's type and shape. Tasks open thousands of files, and a .npy header is slow to parse.
_HEAD_BYTES = 64


@dataclass(frozen=True)
class Scratch:
    folder: Path

    @contextmanager
    def writing(self, name: str) -> Iterator[BinaryIO]:
        draft = self.folder / self.new_name("draft")
        with draft.open("wb") as file:
            yield file
        draft.replace(self.folder / name)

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

    def keep(self, name: str, value: object) -> None:
        """For what is too large to send with every task. Nobody else can write in the folder."""
        with self.writing(name) as file:
            pickle.dump(value, file)

    def kept(self, name: str) -> Any:
        return pickle.loads((self.folder / name).read_bytes())

    def new_name(self, name: str) -> str:
        return f"{name}.{secrets.token_hex(8)}"

    def remove(self, name: str, key: str = "*") -> None:
        for path in self.folder.glob(f"{name}.{key}"):
            path.unlink()

    def sheet(self, name: str, dtype: type, *shape: int) -> "Sheet":
        sheet = Sheet(self.folder / name, np.dtype(dtype), shape)
        with sheet.path.open("wb") as file:
            file.truncate(sheet.row_bytes * shape[0])
        return sheet


@dataclass(frozen=True)
class Sheet:
    """An array in a file, of which each task reads or writes its own rows."""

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

    def mapped(self) -> NDArray[Any]:
        """It stays readable after the folder is removed."""
        if not self.row_bytes:
            return np.empty(self.shape, self.dtype)
        return np.memmap(self.path, self.dtype, "r", shape=self.shape)


@contextmanager
def scratch_folder(parent: Path | None, needed: int) -> Iterator[Scratch]:
    """Only the user can enter it, and it is removed however the work ends."""
    parent = (parent or Path(tempfile.gettempdir())).absolute()
    advice = "give a --work-dir with more room"
    try:
        if (free := shutil.disk_usage(parent).free) < needed:
            raise InputError(
                f"working from disk needs about {needed / 1e9:.1f} GB in {parent}, which has "
                f"{free / 1e9:.1f} GB free; {advice}"
            )
        folder = Path(tempfile.mkdtemp(prefix="oddrows-", dir=parent))
    except OSError as error:
        raise InputError(f"cannot work in {parent}: {error.strerror}") from error
    try:
        yield Scratch(folder)
    except OSError as error:
        raise InputError(f"cannot work in {parent}: {error.strerror or error}; {advice}") from error
    finally:
        # Renaming first keeps a task that is still running from adding files.
        with suppress(OSError):
            folder = folder.rename(f"{folder}-ended")
        shutil.rmtree(folder, ignore_errors=True)
