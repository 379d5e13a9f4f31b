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


class File:
    """Bytes that can be read again, unpacked if they are packed. A pipe is held in memory."""

    def __init__(self, path: Path | None, content: bytes | None = None) -> None:
        self.path, self._content = path, content
        self.label = "standard input" if str(path) == "-" else str(path)
        if content is None and path is not None:
            if str(path) == "-":
                self._content = _whole(sys.stdin.buffer, self.label, "save it as a file")
            elif not path.is_file():
                with path.open("rb") as pipe:
                    self._content = _whole(pipe, self.label, "save it as a file")
            allowance().held += len(self._content or b"")
        self.path = path and path.absolute()  # workers have another current folder
        self._stamp = self._stamp_now()
        with self.open_raw() as stream:
            self._packing = packing_of(stream, self.label)
        self.is_packed = self._packing is not None

    def require_unchanged(self) -> None:
        if self._stamp_now() != self._stamp:
            raise InputError(f"{self.label} changed while it was being read")

    def open_raw(self) -> Any:
        self.require_unchanged()
        if self._content is not None:
            return pa.BufferReader(self._content)
        return pa.OSFile(os.fsencode(str(self.path)))

    def open(self) -> Any:
        return unpacked(self.open_raw(), self._packing)

    def size(self) -> int:
        """Once it is unpacked."""
        with self.open_raw() as raw:
            return unpacked_size(raw, self._packing, self.label)

    def seekable(self) -> Any:
        if not self.is_packed:
            return self.open_raw()
        with self.open() as stream:
            return io.BytesIO(_whole(stream, self.label, "unpack it"))

    def _stamp_now(self) -> tuple[int, ...] | None:
        if self._content is not None or self.path is None:
            return None
        try:
            status = self.path.stat()
        except FileNotFoundError:
            raise InputError(f"{self.label} was deleted or moved while it was being read") from None
        return status.st_size, status.st_mtime_ns, status.st_ino


def _whole(stream: Any, label: str, advice: str) -> bytes:
    content = io.BytesIO()
    while block := stream.read(1 << 20):
        allowance().require(content.tell() + len(block), label, advice)
        content.write(block)
    return content.getvalue()
