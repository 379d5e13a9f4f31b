"""Paths that stand for a stream which this process already has open."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

_FOLDERS = "/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"
_STANDARD = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}
_MOST_LINKS = 40


def descriptor_of(path: Path) -> int | None:
    """Links are followed one by one, since the last leads on to the file behind the stream."""
    if path.as_posix() in _STANDARD:
        return _STANDARD[path.as_posix()]
    folders = set(map(os.path.realpath, _FOLDERS))
    with suppress(OSError):
        for _ in range(_MOST_LINKS):
            if path.name.isdecimal() and os.path.realpath(path.parent) in folders:
                return int(path.name)
            path = path.parent / path.readlink()
    return None


def is_standard_output(path: Path) -> bool:
    number = descriptor_of(path)
    with suppress(OSError):
        return number == 1 or bool(number and number > 2 and os.path.sameopenfile(number, 1))
    return False


def input_status(path: Path) -> os.stat_result | None:
    """Of an input, or of what is behind standard input. Reading reports one that is missing."""
    with suppress(OSError, ValueError, AttributeError):
        return os.fstat(sys.stdin.fileno()) if str(path) == "-" else path.stat()
    return None


class _Appender(io.BufferedIOBase):
    """It cannot seek: a zip writer that went back would corrupt a stream that `>>` opened."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._written = stream, 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._written

    def write(self, data: Any) -> int:
        rest = memoryview(bytes(data))
        size = len(rest)
        while rest:  # under PYTHONUNBUFFERED a write may be partial
            rest = rest[self._stream.write(rest) or 0 :]
        self._written += size
        return size


@contextmanager
def appending(descriptor: int) -> Iterator[BinaryIO]:
    """Write after what the stream holds, and leave it open."""
    with ExitStack() as stack:
        if descriptor == 1 and hasattr(sys.stdout, "buffer"):
            sys.stdout.flush()
            stream = sys.stdout.buffer
        else:
            stream = stack.enter_context(os.fdopen(descriptor, "wb", closefd=False))
        yield cast(BinaryIO, _Appender(stream))
        stream.flush()
