"""64-bit hashes of strings and numbers."""

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Ints
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import at


def text_digests(texts: pa.Array) -> Ints:
    """A hash of each string. That of "" is 0."""
    digests, (_, offsets, data) = np.empty(len(texts), np.uint64), texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    content = np.frombuffer(data or b"", np.uint8)
    bounds.flags.writeable = content.flags.writeable = False
    _hash_texts(content, bounds, digests)
    return digests


def mixed(keys: Ints) -> Ints:
    """Every bit of a result depends on every bit of its key."""
    return mixed_key.py_func(keys)  # type: ignore[attr-defined,no-any-return]


@kernel
def _hash_texts(content: Ints, bounds: Ints, out: Ints) -> None:
    for text in range(len(out)):
        digest = np.uint64(0)
        for place in range(bounds[text], bounds[text + 1]):
            digest = (digest + np.uint64(at(content, place) + 1)) * np.uint64(0x9E3779B97F4A7C15)
            digest ^= digest >> np.uint64(29)
        out[text] = mixed_key(digest)


@inline
def mixed_key(key: np.uint64) -> np.uint64:
    key = (key ^ (key >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    key = (key ^ (key >> np.uint64(29))) * np.uint64(0xD6E8FEB86659FD93)
    return key ^ (key >> np.uint64(32))
