"""Draw the rows to learn from in a way that no reordering or change of unit disturbs."""

import numpy as np

from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.lanes import at
from oddrows.runtime.threads import run_blocks

_STEPS_PER_UNIT = 65521.0  # a prime, so that round fractions do not sit on the edge of a step


def row_keys(scaled: Floats, codes: Ints, seed: int) -> Ints:
    """A pseudo-random number for each row, from its values alone."""
    keys = np.empty(len(scaled), np.uint64)
    scaled, codes = np.ascontiguousarray(scaled), np.ascontiguousarray(codes)
    block = 2**18 // scaled.shape[1]
    run_blocks(lambda *span: _hash(scaled, codes, seed % 2**63, keys, *span), len(keys), block)
    return keys


def evenly(count: int, most: int) -> Ints:
    """At most `most` positions, evenly spaced in `range(count)`."""
    return np.arange(min(count, most)) * count // min(count, most)


@inline
def _mixed(key: np.uint64) -> np.uint64:
    key = (key ^ (key >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    key = (key ^ (key >> np.uint64(29))) * np.uint64(0xD6E8FEB86659FD93)
    return key ^ (key >> np.uint64(32))


@kernel
def _hash(scaled: Floats, codes: Ints, seed: int, keys: Ints, first: int, last: int) -> None:
    """The high bits ignore the order of columns and rounding. The low bits break their ties."""
    width, salt = scaled.shape[1], _mixed(np.uint64(seed + 1))
    for row in range(first, last):
        loose = exact = salt
        for column in range(width):
            value = at(scaled, row * width + column) + 0.0
            value = 1e300 if np.isnan(value) else value
            step = np.float64(np.floor(value * _STEPS_PER_UNIT + 0.3))
            loose += _mixed(step.view(np.uint64) ^ salt)
            exact = _mixed(exact ^ np.float64(value).view(np.uint64))
        for column in range(codes.shape[1]):
            exact = _mixed(exact + np.uint64(codes[row, column]))
        keys[row] = (_mixed(loose) << np.uint64(40)) | (exact >> np.uint64(24))
