"""Hashes of cells and rows, by which repeats are found and distinct values are counted."""

import zlib
from collections.abc import Iterable

import numpy as np

from oddrows.runtime.arrays import LARGEST_EXACT, Flags, Ints
from oddrows.runtime.hashing import mixed
from oddrows.tables.batch import Batch


def cell_digests(batch: Batch, name: str) -> Ints:
    """A hash of each cell, which is 0 for a blank, and differs from column to column."""
    digests: Ints = np.zeros(len(batch), np.uint64)
    if batch.holds_numbers(name):
        numbers = batch.numbers(name) + 0.0  # which makes -0 the same as 0
        digests = mixed(~numbers.view(np.uint64))
        digests[np.isnan(numbers)] = 0
    if name in batch.texts:
        digests += batch.texts[name].digests[batch.texts[name].codes]
    digests *= np.uint64(2 * zlib.crc32(name.encode()) + 1)
    return digests


def row_digests(batch: Batch, names: Iterable[str]) -> Ints:
    digests = np.zeros(len(batch), np.uint64)
    for name in names:
        digests += cell_digests(batch, name)
    return digests


def is_exact(batch: Batch, names: Iterable[str]) -> Flags:
    is_lossy = np.zeros(len(batch), bool)
    for name in filter(batch.holds_numbers, names):
        is_lossy |= np.abs(batch.numbers(name)) >= LARGEST_EXACT
    return ~is_lossy
