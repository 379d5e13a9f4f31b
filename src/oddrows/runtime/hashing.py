"""64-bit hashes of strings and numbers."""

from typing import TypeVar

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Ints
from oddrows.runtime.jit import dual_kernel, expect_seconds, inline
from oddrows.runtime.simd import abreast, at, lesser, longest, put, select

Key = TypeVar("Key", np.uint64, Ints)


def text_digests(texts: pa.Array) -> Ints:
    """A hash of each string. That of "" is 0."""
    digests, (_, offsets, data) = np.empty(len(texts), np.uint64), texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    content = np.frombuffer(data or b"", np.uint8)
    bounds.flags.writeable = content.flags.writeable = False
    # Uncompiled, every text waits for the longest.
    expect_seconds(int(np.diff(bounds).max(initial=0)) * (1e-5 + 5e-9 * len(texts)))
    _hash_texts(content, bounds, digests)
    return digests


@dual_kernel
def _hash_texts(content: Ints, bounds: Ints, out: Ints) -> None:
    for text in abreast(0, len(out)):
        digest, start, stop = np.uint64(0), at(bounds, text), at(bounds, text + 1)
        for offset in range(longest(stop - start)):
            byte = np.uint64(at(content, lesser(start + offset, stop - 1)))
            longer = (digest + byte + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
            digest = select(start + offset < stop, longer ^ (longer >> np.uint64(29)), digest)
        put(out, text, mixed(digest))


@inline
def mixed(key: Key) -> Key:
    """Every bit of a result depends on every bit of its key."""
    key = (key ^ (key >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    key = (key ^ (key >> np.uint64(29))) * np.uint64(0xD6E8FEB86659FD93)
    return key ^ (key >> np.uint64(32))
