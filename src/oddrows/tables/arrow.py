"""Between Arrow and NumPy, without the import of pandas that Arrow's own conversions make."""

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Floats


def holds_numbers(kind: pa.DataType) -> bool:
    types = pa.types
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind))


def holds_text(kind: pa.DataType) -> bool:
    types = pa.types
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))


def copy_numbers(array: pa.Array, out: Floats) -> None:
    """Copy numbers into `out`, with NaN for a null."""
    if array.type != pa.float64():
        array = array.cast(pa.float64(), safe=False)
    validity, values = array.buffers()
    out[:] = np.frombuffer(values, np.float64, len(array), 8 * array.offset)
    if array.null_count:
        present = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")
        out[present[array.offset : array.offset + len(array)] == 0] = np.nan


def as_text(array: pa.Array) -> pa.Array:
    try:
        return array.cast(pa.string())
    except pa.ArrowException:  # lists, structs and raw bytes
        texts = [None if value is None else str(value) for value in array.to_pylist()]
        return pa.array(texts, pa.string())
