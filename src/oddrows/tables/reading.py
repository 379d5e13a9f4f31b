"""Open whatever the user gave as one table."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from oddrows.runtime.messages import InputError
from oddrows.tables.formats.base import File, ReadOptions, Source
from oddrows.tables.formats.delimited import Delimited
from oddrows.tables.formats.memory import Array, Frame


class Input:
    """One or more sources as one table, their columns matched by name."""

    def __init__(self, sources: list[Source], options: ReadOptions) -> None:
        self.sources, self.options = sources, options
        self.names = sources[0].names
        self.orders = [self._order_in(source) for source in sources]
        #: Rows in each source, known once all have been read.
        self.row_counts = [0] * len(sources)

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        for number, (source, order) in enumerate(zip(self.sources, self.orders, strict=True)):
            rows = 0
            with reading(source.label):
                for batch in source.batches({order[position] for position in as_text}):
                    rows += len(batch)
                    yield batch.select(order)
            self.row_counts[number] = rows

    def _order_in(self, source: Source) -> list[int]:
        if source.names == self.names:
            return list(range(len(self.names)))
        theirs = [name.casefold() for name in source.names]
        ours = [name.casefold() for name in self.names]
        for name in [*self.names, *source.names]:
            if theirs.count(name.casefold()) != 1 or ours.count(name.casefold()) != 1:
                raise InputError(
                    f"column {name!r} is not in both {self.sources[0].label} and {source.label}"
                )
        return [theirs.index(name) for name in ours]


def paths_in(data: Any) -> list[Path]:
    """The files that `data` names, if it is a path or a list of paths."""
    items = data if isinstance(data, list | tuple) else [data]
    return (
        [Path(item) for item in items]
        if all(isinstance(item, str | os.PathLike) for item in items)
        else []
    )


def open_input(data: Any, options: ReadOptions) -> Input:
    """Take a path, a list of paths, a NumPy array, or a pandas, Polars or Arrow table."""
    paths = paths_in(data)
    return Input([_open_file(path, options) for path in paths] or [_open_table(data)], options)


def _open_table(data: Any) -> Source:
    if isinstance(data, np.ndarray | list):
        return Array(data)
    if type(data).__module__.startswith("dask"):
        from oddrows.tables.formats.dask_frame import DaskFrame

        return DaskFrame(data)
    import narwhals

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
    if str(path) != "-" and not path.exists():
        raise InputError(f"no such file: {path}")
    with reading(str(path)):
        if path.is_dir():
            from oddrows.tables.formats.parquet import ParquetFolder

            return ParquetFolder(path)
        file = File(path)
        with file.open() as stream:
            start: bytes = stream.read(256)
        if start.startswith(b"PAR1\x15") or path.suffix.lower() == ".parquet":
            from oddrows.tables.formats.parquet import ParquetFile

            return ParquetFile(file)
        if start.startswith(b"PK\x03\x04"):
            from oddrows.tables.formats.workbook import Workbook

            return Workbook(file, options)
        if start.startswith(b"\x93NUMPY"):
            mapped = path.is_file() and not file.is_packed
            array = np.load(path, "r") if mapped else np.load(file.seekable())
            return Array(array, file.label, is_file=True)
        if b'{"' in start.translate(None, b"\0 \t\r\n\xef\xbb\xbf\xff\xfe")[:3]:
            from oddrows.tables.formats.json_lines import JsonLines

            return JsonLines(file, options)
        return Delimited(file, options)


@contextmanager
def reading(label: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (OSError, ValueError, EOFError, pa.ArrowException) as error:
        raise InputError(f"cannot read {label}: {str(error).splitlines()[0]}") from error
