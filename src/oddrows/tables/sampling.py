"""Draw the rows to learn from in a way that no reordering or change of unit disturbs."""

import numpy as np

from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.hashing import mixed
from oddrows.runtime.jit import dual_kernel
from oddrows.runtime.simd import abreast, at, put, select
from oddrows.runtime.threads import run_blocks

_BUCKET_BITS = 18
_STEPS_PER_UNIT = 65521.0  # a prime, so that round fractions do not sit on the edge of a step


def row_keys(scaled: Floats, codes: Ints | None = None, seed: int = 0) -> Ints:
    """A pseudo-random number for each row, from its values alone."""
    keys = np.empty(len(scaled), np.uint64)
    codes = np.empty((len(scaled), 0), np.int64) if codes is None else codes
    scaled, codes = np.ascontiguousarray(scaled), np.ascontiguousarray(codes)
    block = 2**18 // (scaled.shape[1] + 1)
    run_blocks(lambda *span: _hash(scaled, codes, seed % 2**63, keys, *span), len(keys), block)
    return keys


def draw(keys: Ints, size: int) -> Ints:
    """The positions of `size` rows, in key order. A repeated row gets its fair share of them."""
    if len(keys) <= size:
        return np.argsort(keys)
    return lowest_keys(keys, quotas(bucket_counts(keys), size))


# The same draw in three steps, each of which can be merged over batches.


def bucket_counts(keys: Ints) -> Ints:
    return np.bincount(_buckets(keys), minlength=1 << _BUCKET_BITS)


def quotas(counts: Ints, size: int) -> Ints:
    """How many rows each bucket gives."""
    total = int(counts.sum())
    return np.diff(np.cumsum(counts) * min(size, total) // total, prepend=0)


def lowest_keys(keys: Ints, quotas: Ints) -> Ints:
    """The positions of each bucket's quota of lowest keys, in key order."""
    places = np.flatnonzero((quotas > 0)[_buckets(keys)])
    places = places[np.argsort(keys[places])]
    buckets = _buckets(keys[places])
    return places[np.arange(len(places)) - np.searchsorted(buckets, buckets) < quotas[buckets]]


def _buckets(keys: Ints) -> Ints:
    return (keys >> np.uint64(64 - _BUCKET_BITS)).astype(np.int64)


def evenly(count: int, most: int) -> Ints:
    """At most `most` positions, evenly spaced in `range(count)`."""
    return np.arange(min(count, most)) * count // min(count, most)


@dual_kernel
def _hash(scaled: Floats, codes: Ints, seed: int, keys: Ints, first: int, last: int) -> None:
    """The high bits ignore the order of columns and rounding. The low bits break their ties."""
    width, salt = scaled.shape[1], mixed(np.uint64(seed + 1))
    for row in abreast(first, last):
        loose = exact = salt
        for column in range(width):
            value = at(scaled, row * width + column) + 0.0
            value = select(np.isnan(value), 1e300, value)
            step = np.float64(np.floor(value * _STEPS_PER_UNIT + 0.3))
            loose = loose + mixed(step.view(np.uint64) ^ salt)
            exact = mixed(exact ^ np.float64(value).view(np.uint64))
        for column in range(codes.shape[1]):
            exact = mixed(exact + np.uint64(at(codes, row * codes.shape[1] + column)))
        put(keys, row, (mixed(loose) << np.uint64(40)) | (exact >> np.uint64(24)))
