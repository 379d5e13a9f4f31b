"""NumPy's .npy output: one array of one type."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from oddrows.runtime.messages import InputError
from oddrows.tables.arrow import decoded, holds_numbers


def write_npy(schema: pa.Schema, batches: Iterator[pa.Table], sink: BinaryIO) -> None:
    table = pa.concat_tables(batches)
    columns = [decoded(column.combine_chunks()) for column in table.columns]
    for name, column in zip(schema.names, columns, strict=True):
        if not (holds_numbers(column.type) or column.type in (pa.bool_(), pa.null())):
            raise InputError(
                f"a .npy file holds only numbers, and column {name!r} holds other values; "
                "write CSV or Parquet"
            )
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
