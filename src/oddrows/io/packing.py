"""Files that are packed, as by gzip."""

import zlib
from typing import Any

import pyarrow as pa

from oddrows.runtime.messages import InputError

_GZIP = b"\x1f\x8b"


def packing_of(raw: Any, label: str) -> str | None:
    """`raw` is an open file that can seek."""
    return "gzip" if raw.read(2) == _GZIP else None


def unpacked(raw: Any, packing: str | None) -> Any:
    return pa.input_stream(raw, packing)


def unpacked_size(raw: Any, packing: str | None, label: str) -> int:
    """By a guess from the start of a packed file, which may have several members."""
    size: int = raw.size()
    rest = start = raw.read(1 << 18 if packing else 0)
    count = 0
    while rest.startswith(_GZIP) and count < 1 << 24:
        member = zlib.decompressobj(31)
        try:
            count += len(member.decompress(rest, 1 << 24))
        except zlib.error as error:
            raise InputError(f"cannot read {label}: {error}") from None
        rest = member.unused_data or member.unconsumed_tail
    return size * count // (len(start) - len(rest)) if count else size
