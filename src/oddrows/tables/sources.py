"""Where a table comes from, and how its rows are handed back."""

import codecs
import gzip
import os
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from oddrows.runtime.arrays import Flags
from oddrows.runtime.messages import InputError
from oddrows.tables.records import record_bounds


class Source:
    """A table in Arrow form."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table

    def select(self, keep: Flags) -> Any:
        """Some of the rows, as the kind of table that the caller gave."""
        return self.table.filter(keep)

    def write_rows(self, keep: Flags, path: Path, sink: BinaryIO) -> None:
        write_table(self.table.filter(keep), path, sink)


class _Array(Source):
    def __init__(self, array: Any) -> None:
        self._array = np.asarray(array)
        if self._array.ndim not in (1, 2):
            raise InputError(f"cannot read a table from {type(array).__name__}")
        columns = self._array.T if self._array.ndim == 2 else [self._array]
        super().__init__(pa.table(list(columns), names=_numbered(len(columns))))

    def select(self, keep: Flags) -> Any:
        return self._array[keep]


class _Frame(Source):
    def __init__(self, frame: Any) -> None:
        self._frame = frame
        names = [str(name) for name in frame.columns]
        super().__init__(pa.table([series.to_arrow() for series in frame.iter_columns()], names))

    def select(self, keep: Flags) -> Any:
        return self._frame[np.flatnonzero(keep)].to_native()


class _Csv(Source):
    def __init__(self, path: Path) -> None:
        with pa.input_stream(str(path)) as stream:
            self._text: bytes = stream.read()
        first = self._parse(self._text[: 1 << 20].splitlines(keepends=True)[:1], True)
        self._has_header = not any(_is_number(field.type) for field in first.schema)
        table = self._parse([self._text], not self._has_header)
        super().__init__(
            table if self._has_header else table.rename_columns(_numbered(len(first.schema)))
        )

    @staticmethod
    def _parse(parts: list[bytes], headless: bool) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(b"".join(parts)),
            pyarrow.csv.ReadOptions(autogenerate_column_names=headless),
            pyarrow.csv.ParseOptions(newlines_in_values=True),
        )

    def write_rows(self, keep: Flags, path: Path, sink: BinaryIO) -> None:
        if path.suffix.lower() == ".parquet":
            return super().write_rows(keep, path, sink)
        text = self._text.removeprefix(codecs.BOM_UTF8)
        bounds = record_bounds(text)[int(self._has_header) :]
        kept = np.frombuffer(text, np.uint8)[bounds[0] :][np.repeat(keep, np.diff(bounds))]
        content = self._text[: len(self._text) - len(text) + bounds[0]] + kept.tobytes()
        sink.write(gzip.compress(content, 6) if path.suffix.lower() == ".gz" else content)
        return None


def open_source(data: Any) -> Source:
    """Read a path, a NumPy array, or a pandas, Polars or Arrow table."""
    if not isinstance(data, str | os.PathLike):
        import narwhals

        frame = narwhals.from_native(data, eager_only=True, pass_through=True)
        return _Frame(frame) if isinstance(frame, narwhals.DataFrame) else _Array(data)
    path = Path(data)
    if not path.exists():
        raise InputError(f"no such file: {path}")
    try:
        if path.suffix.lower() == ".parquet":
            from pyarrow import parquet

            return Source(parquet.read_table(path))
        return _Csv(path)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"cannot read {path}: {error}") from error


def write_table(table: pa.Table, path: Path, sink: BinaryIO) -> None:
    """Parquet or CSV, by the extension."""
    if path.suffix.lower() == ".parquet":
        from pyarrow import parquet

        parquet.write_table(table, sink)
    elif path.suffix.lower() == ".gz":
        with gzip.open(sink, "wb", 6) as packed:
            pyarrow.csv.write_csv(table, packed)
    else:
        pyarrow.csv.write_csv(table, sink)


def _numbered(count: int) -> list[str]:
    return [f"c{number}" for number in range(1, count + 1)]


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))
