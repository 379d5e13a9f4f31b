"""Open whatever the user gave as one table."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from oddrows.io.databases.opening import open_database
from oddrows.io.file import File
from oddrows.io.folder import open_folder
from oddrows.io.frames.reader import Array, Frame
from oddrows.io.listing import expanded
from oddrows.io.registry import open_file
from oddrows.runtime.addresses import Address, is_address
from oddrows.runtime.messages import InputError
from oddrows.runtime.remote import Location, Remote, is_remote, located
from oddrows.tables.input import Input, reading
from oddrows.tables.source import ReadOptions, Source


def places_in(data: Any) -> list[Location | Address]:
    """The files, globs and servers that `data` names, if it is one of them or a list of them."""
    items = data if isinstance(data, list | tuple) else [data]
    if not all(isinstance(item, str | os.PathLike | Remote) for item in items):
        return []
    return [
        Address(item) if is_address(item) and not is_remote(item) else located(item)
        for item in items
    ]


def paths_in(data: Any) -> list[Location]:
    """The files and folders that `data` names or matches."""
    return [place for place in _matched(data) if not isinstance(place, Address)]


def _matched(data: Any) -> Iterator[Location | Address]:
    for place in places_in(data):
        yield from [place] if isinstance(place, Address) else expanded(place)


def open_input(
    data: Any, options: ReadOptions, work_dir: str | os.PathLike[str] | None = None
) -> Input:
    """Take paths or addresses, a NumPy array, a pandas, Polars or Arrow table, or a stream.

    Rows that come only once are kept in `work_dir`.
    """
    folder = None if work_dir is None else Path(work_dir)
    opened = [_open_place(place, options, folder) for place in _matched(data)]
    if not opened and options.is_query:
        raise InputError(
            "sql needs the path of a SQLite or DuckDB file, or a postgresql:// address"
        )
    opened = opened or [[_open_table(data, folder)]]
    return Input([source for own in opened for source in own], options, list(map(len, opened)))


def _open_place(
    place: Location | Address, options: ReadOptions, work_dir: Path | None
) -> list[Source]:
    if not isinstance(place, Address) and str(place) != "-" and not place.exists():
        raise InputError(f"no such file: {place}")
    if database := open_database(place, options, work_dir):
        return [database]
    assert not isinstance(place, Address)
    with reading(str(place)):
        if place.is_dir():
            return open_folder(place, options, work_dir)
        return [open_file(File(place), options, work_dir)]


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
