"""A file, or a pipe, as bytes."""

import io
import os
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa

from oddrows.io.allowance import allowance
from oddrows.io.packing import packing_of, unpacked, unpacked_size
from oddrows.runtime.messages import InputError
from oddrows.runtime.remote import Location, NoSuchObject, Remote


class File:
    """Bytes that can be read again, unpacked if they are packed. A pipe is held in memory."""

    def __init__(self, path: Location | None, content: bytes | None = None) -> None:
        self.path, self._content = path, content
        self.label = "standard input" if str(path) == "-" else str(path)
        if content is None and isinstance(path, Path):
            if str(path) == "-":
                self._content = _whole(sys.stdin.buffer, self.label, "save it as a file")
            elif not path.is_file():
                with path.open("rb") as pipe:
                    self._content = _whole(pipe, self.label, "save it as a file")
            allowance().held += len(self._content or b"")
        self.path = path and path.absolute()  # workers have another current folder
        self._stamp = self._stamp_now()
        with self.open_raw() as stream:
            self.is_empty = not stream.size()
            self._packing = packing_of(stream, self.label)
        self.is_packed = self._packing is not None

    def require_unchanged(self) -> None:
        self._require_stamp(self._stamp_now())

    def open_raw(self) -> Any:
        if isinstance(self.path, Remote) and self._content is None:
            stream = self._open_remote(self.path)
            self._require_stamp(_version(stream))
            return stream
        self.require_unchanged()
        if self._content is not None:
            return pa.BufferReader(self._content)
        return pa.OSFile(os.fsencode(str(self.path)))

    def open(self) -> Any:
        return unpacked(self.open_raw(), self._packing)

    def size(self) -> int:
        """Once it is unpacked."""
        with self.open_raw() as raw:
            return unpacked_size(raw, self._packing)

    def seekable(self) -> Any:
        if not self.is_packed:
            return self.open_raw()
        with self.open() as stream:
            return io.BytesIO(_whole(stream, self.label, "unpack it"))

    def _require_stamp(self, stamp: object) -> None:
        if stamp != self._stamp:
            raise InputError(f"{self.label} changed while it was being read")

    def _open_remote(self, path: Remote) -> Any:
        try:
            return path.open()
        except NoSuchObject:
            raise self._gone() from None

    def _gone(self) -> InputError:
        return InputError(f"{self.label} was deleted or moved while it was being read")

    def _stamp_now(self) -> tuple[object, ...] | None:
        if self._content is not None or self.path is None:
            return None
        if isinstance(self.path, Remote):
            with self._open_remote(self.path) as stream:
                return _version(stream)
        try:
            status = self.path.stat()
        except FileNotFoundError:
            raise self._gone() from None
        return status.st_size, status.st_mtime_ns, status.st_ino


def _version(stream: Any) -> tuple[object, ...]:
    """Of an object. Its time would not do, since that counts only seconds."""
    tags = (tag for name, tag in stream.metadata().items() if name.lower() == "etag")
    return stream.size(), *tags


def _whole(stream: Any, label: str, advice: str) -> bytes:
    content = io.BytesIO()
    while block := stream.read(1 << 20):
        allowance().require(content.tell() + len(block), label, advice)
        content.write(block)
    return content.getvalue()
