"""The array types used throughout, and the care of arrays that live on disk."""

import mmap
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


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
