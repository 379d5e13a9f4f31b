"""The array types used throughout, and ways to read large arrays."""

import mmap
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oddrows.runtime.messages import InputError
from oddrows.runtime.threads import run_blocks

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

#: Larger sizes may be taken as this, so that their differences stay finite.
LARGEST = 1e300
#: The same, for their squared differences.
LARGEST_VALUE = 1e150
#: From here on, different whole numbers are read as the same float.
LARGEST_EXACT = 2**53
#: Work on this many values at a time stays in the processor's cache.
CACHED_VALUES = 1 << 16


def read_only(rows: Floats) -> Floats:
    """A contiguous, read-only view, so that callers' arrays all share one compiled kernel."""
    view = np.ascontiguousarray(rows, dtype=np.float64).view()
    view.flags.writeable = False
    return view


def require_width(rows: Floats, width: int) -> None:
    """Kernels check no bounds."""
    if rows.shape[-1] != width:
        raise InputError(f"rows of {rows.shape[-1]} columns do not fit a model of {width}")


def gathered(values: NDArray[Any], places: Ints) -> NDArray[Any]:
    """`values[places]`, on all threads."""
    out = np.empty(len(places), values.dtype)

    def work(first: int, last: int) -> None:
        values.take(places[first:last], out=out[first:last], mode="clip")  # "raise" would buffer

    run_blocks(work, len(places), 1 << 16)
    return out


def distinct(numbers: Ints) -> Ints:
    """In ascending order."""
    numbers = np.sort(numbers)  # several times as fast as np.unique's hashing
    return np.append(numbers[:1], numbers[1:][numbers[1:] != numbers[:-1]])


def first_places(numbers: Ints) -> tuple[Ints, Ints]:
    """The distinct ones in order, and where each first is. `np.unique` takes a slower sort."""
    order = np.argsort(numbers)
    ordered = numbers[order]
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1])[: len(order)])
    return ordered[starts], np.minimum.reduceat(order, starts)


def quantile(values: Floats, share: float) -> Floats:
    """Along the last axis, for finite values. It is `np.quantile`, in a fifth of its time."""
    ordered, (place, rest) = np.sort(values), divmod(share * (values.shape[-1] - 1), 1)
    below, above = ordered[..., int(place)], ordered[..., int(place) + (rest > 0)]
    return np.asarray(below + (above - below) * rest)


def clipped(ordered: Floats, largest: float) -> Floats:
    """Some ascending values within that size. They are copied only if one is beyond it."""
    is_within = max(-ordered[0], ordered[-1]) <= largest
    return ordered if is_within else ordered.clip(-largest, largest)


def are_fractions(values: Floats) -> Flags:
    """It is `values % 1 > 0`, in a twentieth of its time."""
    return np.floor(values) < values


def column_counts(flags: Flags) -> Ints:
    """`flags.sum(axis=0)`, which is slow to widen each of them."""
    counts = flags.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(flags)))
    return np.asarray(counts, np.int64)


def ranges(firsts: Ints, lasts: Ints) -> Ints:
    """All the numbers of several ranges, one range after another."""
    sizes = lasts - firsts
    return np.arange(sizes.sum()) + np.repeat(lasts - np.cumsum(sizes), sizes)


def release(array: NDArray[Any]) -> None:
    """Let go of the pages of an array that is mapped from a file, which count as memory in use."""
    if (mapping := getattr(array, "_mmap", None)) is not None and hasattr(mmap, "MADV_DONTNEED"):
        mapping.madvise(mmap.MADV_DONTNEED)


def in_batches(array: NDArray[Any], size: int = 1 << 21) -> Iterator[tuple[int, NDArray[Any]]]:
    """Each batch's first position and its items, with only one batch in memory at a time."""
    for first in range(0, len(array), size):
        yield first, np.asarray(array[first : first + size])
        release(array)


def taken(array: NDArray[Any], positions: Ints) -> NDArray[Any]:
    """`array[positions]`. Each touch of a mapped file brings in many pages, so they are let go."""
    out = np.empty((len(positions), *array.shape[1:]), array.dtype)
    for first in range(0, len(positions), 32):
        out[first : first + 32] = array[positions[first : first + 32]]
        release(array)
    return out
