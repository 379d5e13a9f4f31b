"""Input formats that other packages add."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from oddrows.io.file import File
from oddrows.io.packing import without_packing
from oddrows.runtime.messages import InputError
from oddrows.runtime.plugins import OUTSIDE_FORMATS
from oddrows.tables.source import Source

#: How many of a file's first bytes are looked at.
START_BYTES = 256


@dataclass(frozen=True)
class InputFormat:
    """A file format that oddrows is to read. It needs `magic` or `extensions`, or both.

    Attributes
    ----------
    name : str
        It tells this format from others.
    read : callable
        It takes the file, open in binary mode and unpacked if it was packed, and gives Arrow
        record batches or tables of one schema. It is called once for each file.
    magic : bytes, optional
        A file that starts with these bytes is of this format.
    extensions : tuple of str, optional
        So is a file whose name ends in one of these, with or without `.gz` or the like after it.

    Examples
    --------
    >>> import oddrows, pyarrow as pa
    >>> oddrows.InputFormat("Arrow stream", pa.ipc.open_stream, extensions=(".arrows",)).name
    'Arrow stream'
    """

    name: str
    read: Callable[[BinaryIO], Iterable[pa.RecordBatch | pa.Table]]
    magic: bytes = b""
    extensions: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.magic, bytes) or len(self.magic) > START_BYTES:
            raise InputError(f"magic must be at most {START_BYTES} bytes, not {self.magic!r}")
        if not all(len(text) > 1 and text.startswith(".") for text in self.extensions):
            raise InputError(f"extensions must be a tuple like ('.abc',), not {self.extensions!r}")
        if not (self.magic or self.extensions):
            raise InputError(f"the format {self.name!r} needs magic bytes or an extension")


def register_format(format: InputFormat) -> None:
    """Add an input format. It is asked for a file before those that are built in.

    A package can do the same by naming the format in the entry point group `oddrows.formats`.

    Parameters
    ----------
    format : InputFormat
        It takes the place of an earlier one of the same `name`.

    Examples
    --------
    >>> import oddrows, pyarrow as pa
    >>> arrows = oddrows.InputFormat("Arrow stream", pa.ipc.open_stream, extensions=(".arrows",))
    >>> oddrows.register_format(arrows)
    """
    if not isinstance(format, InputFormat):
        raise InputError(f"register_format takes an InputFormat, not {format!r}")
    OUTSIDE_FORMATS.registered[format.name] = format


def outside_format(path: Path, start: bytes = b"") -> InputFormat | None:
    """The added format that claims a file of this name and these first bytes."""
    name = without_packing(path.name.lower())
    formats: list[InputFormat] = list(OUTSIDE_FORMATS)
    for format in formats:
        has_magic = bool(format.magic) and start.startswith(format.magic)
        if has_magic or name.endswith(tuple(map(str.lower, format.extensions))):
            return format
    return None


def open_outside(format: InputFormat, file: File, work_dir: Path | None) -> Source:
    """It is read once, so its reader need not be quick, repeatable or known to Dask's workers."""
    from oddrows.io.databases.stream import TypedSpool

    with io.BufferedReader(file.seekable()) as stream:
        tables = _tables(format, stream, file.label)
        if (first := next(tables, None)) is None:
            raise InputError(f"{file.label} has no rows")
        batches = (batch for table in chain([first], tables) for batch in table.to_batches())
        source = TypedSpool(file.label, first.schema, batches, work_dir)
    file.require_unchanged()
    return source


def _tables(format: InputFormat, stream: BinaryIO, label: str) -> Iterator[pa.Table]:
    schema = None
    try:
        for table in map(pa.table, format.read(stream)):
            if schema is not None and table.schema != schema:
                raise ValueError("its batches differ in their columns or types")
            schema = table.schema
            yield table
    except MemoryError:
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise InputError(f"cannot read {label} as {format.name}: {cause}") from error
