"""Find where the records of delimited text end, so that they can be copied byte for byte."""

import numpy as np
from numpy.typing import NDArray

from oddrows.runtime.arrays import Ints
from oddrows.runtime.jit import kernel

Bytes = NDArray[np.uint8]

_QUOTE, _COMMA, _LF, _CR = b'",\n\r'


def record_bounds(text: bytes) -> Ints:
    """Record i is `text[bounds[i]:bounds[i + 1]]`, with its line end and any empty lines after."""
    bounds = np.empty(text.count(b"\n") + text.count(b"\r") + 2, np.int64)
    return bounds[: _scan(np.frombuffer(text, np.uint8), bounds)]


@kernel
def _scan(text: Bytes, bounds: Ints) -> int:
    count, quoted, may_open, between = 0, False, True, True
    for position in range(len(text)):
        byte = text[position]
        if quoted:
            quoted = byte != _QUOTE
        elif byte == _LF or byte == _CR:  # noqa: SIM109
            between = may_open = True
        else:
            if between:
                bounds[count] = position
                count += 1
                between = False
            quoted = may_open and byte == _QUOTE
            may_open = quoted or byte == _COMMA
    bounds[count] = len(text)
    return count + 1
