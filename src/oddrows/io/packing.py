"""Files that are packed with gzip, bzip2, xz, Zstandard or zip."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO
from weakref import WeakKeyDictionary

import pyarrow as pa

from oddrows.io.archive import ZIP_MAGIC, document_in, table_in
from oddrows.runtime.messages import InputError

PACKED_EXTENSIONS = ".gz", ".bz2", ".xz", ".zst", ".zip"
MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9](1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)|(?P<zip>PK\x03\x04|PK\x05\x06)"
)
_PIECE, _HEAD_BYTES, _MOST_SAMPLED = 1 << 16, 1 << 21, 1 << 26


@dataclass(eq=False)
class Packing:
    codec: str
    member: zipfile.ZipInfo | None = None
    #: Unpacked. It is estimated when the head is first read.
    size: int | None = None


# A file's head is read several times, for its format, layout and length. Only the latest is kept.
_heads: WeakKeyDictionary[Packing, bytes] = WeakKeyDictionary()


def packing_of(raw: Any, label: str) -> Packing | None:
    """`raw` is an open file that can seek."""
    start = raw.read(10)
    if not (found := MAGIC.match(start)):
        return None
    if found.lastgroup != "zip":
        return Packing(str(found.lastgroup))
    if not start.startswith(ZIP_MAGIC):
        raise InputError(f"{label} is a zip archive that holds no file")
    with opened_zip(raw) as archive:
        if document_in(archive):
            return None
        member = table_in(archive, label)
    return Packing("zip", member, member.file_size)


@contextmanager
def opened_zip(raw: Any) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(raw) as archive:
            yield archive
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError) as error:
        raise OSError("it is a zip archive or a workbook that is damaged or cut short") from error


def unpacked(raw: Any, packing: Packing | None) -> Any:
    """A stream that closes `raw` with itself."""
    return raw if packing is None else io.BufferedReader(_Unpacked(raw, packing))


def unpacked_size(raw: Any, packing: Packing | None) -> int:
    """But for a zip, that of a large file is a guess from its start."""
    if packing is None:
        return int(raw.size())
    if packing.size is None:
        with unpacked(raw, packing) as stream:
            stream.read(1)
    return packing.size or 0


class _Unpacked(io.RawIOBase):
    def __init__(self, raw: Any, packing: Packing) -> None:
        self._raw, self._packing, self._position = raw, packing, 0
        self._head = _heads.get(packing)
        self._rest: Any = None

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        self._raw.close()
        super().close()

    def readinto(self, buffer: Any) -> int:
        try:
            block = self._read(len(buffer))
        except (lzma.LZMAError, zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise OSError(f"its {self._packing.codec} data is damaged or cut short") from error
        buffer[: len(block)] = block
        self._position += len(block)
        return len(block)

    def _read(self, count: int) -> bytes:
        if self._head is None:
            self._head = self._read_head()
            _heads.clear()
            _heads[self._packing] = self._head
        if self._position < len(self._head) or len(self._head) < _HEAD_BYTES:
            return self._head[self._position : self._position + count]
        if self._rest is None:
            self._rest = self._from_start()
            self._rest.read(self._position)
        return bytes(self._rest.read(count))

    def _read_head(self) -> bytes:
        """A library takes packed bytes in gulps, so the ratio is right just before it takes one."""
        stream, head = self._from_start(), bytearray()
        count = taken = 0
        ratio = None
        while count < (_HEAD_BYTES if ratio else _MOST_SAMPLED):
            if not (piece := stream.read(_PIECE)):
                self._packing.size = count
                break
            if count < _HEAD_BYTES:
                head += piece
            if self._raw.tell() > taken > 0:
                ratio = count / taken
            count, taken = count + len(piece), self._raw.tell()
        if self._packing.size is None:
            self._packing.size = max(int(self._raw.size() * (ratio or count / taken)), count)
        if count == len(head):
            self._rest = stream
        return bytes(head)

    def _from_start(self) -> Any:
        self._raw.seek(0)
        if member := self._packing.member:
            return zipfile.ZipFile(self._raw).open(member)
        if self._packing.codec == "xz":
            return lzma.LZMAFile(self._raw)
        return pa.CompressedInputStream(KeptOpen(self._raw), self._packing.codec)


class KeptOpen(io.RawIOBase):
    """A stream for Arrow, which closes whatever it is given."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True

    def read(self, count: int = -1) -> Any:
        return self._stream.read(count)

    def write(self, content: Any) -> int:
        self._stream.write(content)
        return len(content)


def without_packing(name: str) -> str:
    """A file's name as it would be once unpacked."""
    stem, dot, extension = name.rpartition(".")
    return stem if dot + extension.lower() in PACKED_EXTENSIONS else name


@contextmanager
def packed(path: Path, sink: BinaryIO) -> Iterator[Any]:
    """Pack as the path says."""
    with ExitStack() as stack:
        out: Any
        match path.suffix.lower():
            case ".gz":
                out = gzip.GzipFile("", "wb", 4, sink, 0)
            case ".bz2":
                out = bz2.BZ2File(sink, "wb")
            case ".xz":
                out = lzma.LZMAFile(sink, "wb", preset=2)  # noqa: SIM115
            case ".zst":
                out = pa.CompressedOutputStream(pa.PythonFile(KeptOpen(sink), "w"), "zstd")
            case ".zip":
                archive = zipfile.ZipFile(KeptOpen(sink), "w", zipfile.ZIP_DEFLATED)
                out = stack.enter_context(archive).open(path.stem, "w", force_zip64=True)
            case _:
                yield sink
                return
        yield stack.enter_context(out)
