"""A private folder of arrays. Tasks may run twice, so every write is atomic or repeatable."""

import mmap
import pickle
import secrets
import shutil
import tempfile
from collections.abc import Iterator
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
            with self.writing(f"{name}.{key}") as file:
                head = [ord(array.dtype.char), array.ndim, *array.shape]
                file.write(np.resize(np.array(head, np.int64), _HEAD_BYTES // 8).data)
                file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)

    def load(self, name: str, key: str) -> NDArray[Any]:
        """Mapped, so that only the pages that are used take memory, until the array is dropped."""
        with (self.folder / f"{name}.{key}").open("rb", 0) as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        kind, dimensions, *shape = np.frombuffer(content, np.int64, _HEAD_BYTES // 8).tolist()
        return np.frombuffer(content, chr(kind), offset=_HEAD_BYTES).reshape(shape[:dimensions])

    def keep(self, name: str, value: object) -> None:
        """For what is too large to send with every task. Nobody else can write in the folder."""
        with self.writing(name) as file:
            pickle.dump(value, file)

    def kept(self, name: str) -> Any:
        return pickle.loads((self.folder / name).read_bytes())

    def new_name(self, name: str) -> str:
        return f"{name}.{secrets.token_hex(8)}"

    def remove(self, name: str) -> None:
        for path in self.folder.glob(f"{name}.*"):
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
        return self.dtype.itemsize * int(np.prod(self.shape[1:]))

    def read(self, first: int, last: int) -> NDArray[Any]:
        out = np.empty((last - first, *self.shape[1:]), self.dtype)
        with self.path.open("rb") as file:
            file.seek(first * self.row_bytes)
            file.readinto(out.reshape(-1).view(np.uint8).data)
        return out

    def write(self, first: int, rows: NDArray[Any]) -> None:
        with self.path.open("r+b") as file:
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
