"""Values that DuckDB hands to Arrow as its own bytes, under an opaque type."""

from collections.abc import Callable
from datetime import datetime, timedelta, timezone

import pyarrow as pa

_LARGEST_OFFSET = 16 * 3600 - 1


def is_duckdb_bytes(kind: pa.DataType) -> bool:
    return getattr(kind, "vendor_name", None) == "DuckDB" and kind.type_name in _READERS


def duckdb_texts(array: pa.Array) -> pa.Array:
    read, cells = _READERS[array.type.type_name], array.storage.to_pylist()
    return pa.array([None if cell is None else str(read(cell)) for cell in cells], pa.string())


def _bignum(content: bytes) -> int:
    """Three bytes give the sign and the length. A negative number has all its bits inverted."""
    digits = content[3:]
    number = int.from_bytes(digits, "big")
    return number if content[0] & 0x80 else number - (256 ** len(digits) - 1)


def _bits(content: bytes) -> str:
    """The first byte counts the bits of padding."""
    return "".join(f"{byte:08b}" for byte in content[1:])[content[0] :]


def _zoned_time(content: bytes) -> str:
    micros, offset = divmod(int.from_bytes(content, "little"), 1 << 24)
    zone = timezone(timedelta(seconds=_LARGEST_OFFSET - offset))
    moment = datetime(1970, 1, 1, tzinfo=zone) + timedelta(microseconds=micros)
    text = moment.timetz().isoformat()
    return text if moment.day == 1 else f"24{text[2:]}"


_READERS: dict[str, Callable[[bytes], int | str]] = {
    "hugeint": lambda content: int.from_bytes(content, "little", signed=True),
    "uhugeint": lambda content: int.from_bytes(content, "little"),
    "bignum": _bignum,
    "bit": _bits,
    "time_tz": _zoned_time,
}
