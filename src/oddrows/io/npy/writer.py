"""NumPy's .npy output: one array of one type."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from oddrows.io.allowance import allowance
from oddrows.runtime.messages import InputError
from oddrows.tables.arrow import decoded, holds_numbers

_CELL_BYTES = 24  # in the batches, in the columns and in the array


def write_npy(schema: pa.Schema, batches: Iterator[pa.Table], sink: BinaryIO) -> None:
    parts, cells = [], 0
    for batch in batches:
        for name, column in zip(schema.names, batch.columns, strict=True):
            kind = decoded(column[:0].combine_chunks()).type
            if not (holds_numbers(kind) or kind in (pa.bool_(), pa.null())):
                raise InputError(
                    f"a .npy file holds only numbers, and column {name!r} holds other values; "
                    "write CSV or Parquet"
                )
        cells += len(batch) * len(schema)
        allowance().require(_CELL_BYTES * cells, ".npy output", "write CSV or Parquet")
        parts.append(batch)
    columns = [decoded(column.combine_chunks()) for column in pa.concat_tables(parts).columns]
    arrays = list(map(_numbers, columns))
    rows = np.column_stack(arrays)
    for name, column, stored in zip(schema.names, columns, rows.T, strict=True):
        if rows.dtype.kind == "f" and not _is_exact(column, stored):
            raise InputError(
                f"column {name!r} would lose digits among the floats of a .npy file; "
                "write CSV or Parquet"
            )
    np.save(sink, rows)


def _numbers(column: pa.Array) -> Any:
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.string()).cast(pa.float64())
    elif column.null_count and not pa.types.is_floating(column.type):
        column = column.cast(pa.float64(), safe=False)
    return column.to_numpy(zero_copy_only=False)


def _is_exact(column: pa.Array, stored: Any) -> bool:
    if pa.types.is_decimal(column.type):
        pairs = zip(column.to_pylist(), stored.tolist(), strict=True)
        return all(own is None or own == Decimal(repr(other)) for own, other in pairs)
    large = np.flatnonzero(np.abs(stored) >= 2.0**53)
    return not pa.types.is_integer(column.type) or bool(
        column.take(large).to_pylist() == stored[large].tolist()
    )
