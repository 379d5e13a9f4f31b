"""Open whatever the user gave as one table."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from oddrows.io.delimited.reader import Delimited
from oddrows.io.file import File
from oddrows.io.frames.reader import Array, Frame
from oddrows.runtime.addresses import Address, is_address
from oddrows.runtime.messages import InputError
from oddrows.runtime.streams import descriptor_of
from oddrows.tables.input import Input, reading
from oddrows.tables.source import ReadOptions, Source

_SQLITE = b"SQLite format 3\0"
_FOREIGN = {
    _SQLITE: "a SQLite database, which --sql can read only from its own file, not packed or piped",
    b"\xd0\xcf\x11\xe0": "an .xls or a password-protected workbook; save it as plain xlsx",
    b"ARROW1\0": "an Arrow or Feather file; save it as Parquet",
    b"Obj\x01": "an Avro file; save it as Parquet",
    b"\x89HDF": "an HDF5 file; save it as Parquet",
    b"%PDF-": "a PDF document, not a table",
    b"\x89PNG": "a picture, not a table",
    b"\xff\xd8\xff": "a picture, not a table",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard; unpack it, or use gzip",
    b"\xfd7zXZ": "packed with xz; unpack it, or use gzip",
    b"7z\xbc\xaf": "packed with 7-Zip; unpack it, or use gzip",
} | {b"BZh%d1AY&SY" % size: "packed with bzip2; unpack it, or use gzip" for size in range(1, 10)}


def places_in(data: Any) -> list[Path | Address]:
    """The files and servers that `data` names, if it is one of them or a list of them."""
    items = data if isinstance(data, list | tuple) else [data]
    if not all(isinstance(item, str | os.PathLike) for item in items):
        return []
    return [Address(item) if is_address(item) else Path(item) for item in items]


def paths_in(data: Any) -> list[Path]:
    """The files that `data` names."""
    return [place for place in places_in(data) if isinstance(place, Path)]


def open_input(
    data: Any, options: ReadOptions, work_dir: str | os.PathLike[str] | None = None
) -> Input:
    """Take paths or addresses, a NumPy array, a pandas, Polars or Arrow table, or a stream.

    Rows that come only once are kept in `work_dir`.
    """
    folder = None if work_dir is None else Path(work_dir)
    sources = [_open_place(place, options, folder) for place in places_in(data)]
    if not sources and options.sql is not None:
        raise InputError("sql needs the path of a SQLite file or a postgresql:// address")
    return Input(sources or [_open_table(data, folder)], options)


def _open_place(place: Path | Address, options: ReadOptions, work_dir: Path | None) -> Source:
    if isinstance(place, Address):
        from oddrows.io.databases.postgres import query_postgres

        return query_postgres(place, options.sql, work_dir)
    if str(place) != "-" and not place.exists():
        raise InputError(f"no such file: {place}")
    if _is_sqlite(place):
        from oddrows.io.databases.sqlite import query_sqlite

        return query_sqlite(place, options.sql, work_dir)
    if options.sql is not None:
        raise InputError(f"--sql needs a SQLite file or a postgresql:// address, not {place}")
    return _open_file(place, options)


def _is_sqlite(path: Path) -> bool:
    # A look into a pipe would take its bytes, and so would one into /dev/stdin on some systems.
    if descriptor_of(path) is not None or not path.is_file():
        return False
    with reading(str(path)), path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def _open_table(data: Any, work_dir: Path | None) -> Source:
    if isinstance(data, np.ndarray | list):
        return Array(data)
    if type(data).__module__.startswith("dask"):
        from oddrows.io.frames.dask_frame import DaskFrame

        return DaskFrame(data)
    import narwhals
    from narwhals.dependencies import is_into_dataframe, is_into_series

    # A frame offers a stream too, but its rows are handed back as its own kind.
    if hasattr(data, "__arrow_c_stream__") and not (
        is_into_dataframe(data) or is_into_series(data)
    ):
        from oddrows.io.databases.stream import Stream

        with reading("the stream"):
            return Stream(data, work_dir)
    try:
        frame = narwhals.from_native(data, allow_series=True)
    except TypeError:
        raise InputError(f"cannot read a table from {type(data).__name__}") from None
    except narwhals.exceptions.DuplicateError:
        raise InputError("two columns of the table have the same name") from None
    if isinstance(frame, narwhals.Series):
        return Frame(frame.to_frame())
    return Frame(frame.collect() if isinstance(frame, narwhals.LazyFrame) else frame)


def _open_file(path: Path, options: ReadOptions) -> Source:
    """A file's first bytes give its format, whatever its name."""
    with reading(str(path)):
        if path.is_dir():
            from oddrows.io.parquet.folder import ParquetFolder

            return ParquetFolder(path)
        file = File(path)
        with file.open() as stream:
            start: bytes = stream.read(256)
        for signature, name in _FOREIGN.items():
            if start.startswith(signature):
                raise InputError(f"{file.label} is {name}")
        if start.startswith(b"PAR1\x15") or path.suffix.lower() == ".parquet":
            from oddrows.io.parquet.reader import ParquetFile

            return ParquetFile(file)
        if start.startswith(b"PK\x03\x04"):
            from oddrows.io.xlsx.reader import Workbook

            return Workbook(file, options)
        if start.startswith(b"\x93NUMPY"):
            from oddrows.io.npy.reader import NpyFile

            return NpyFile(file)
        if b'{"' in start.translate(None, b"\0 \t\r\n\xef\xbb\xbf\xff\xfe")[:3]:
            from oddrows.io.json_lines.reader import JsonLines

            return JsonLines(file, options)
        return Delimited(file, options)
