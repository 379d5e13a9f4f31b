"""Put any non-negative measure of oddness on the scale of a Gaussian's standard deviations."""

import math
from typing import NamedTuple

import numpy as np

from oddrows.runtime.arrays import Floats, read_only
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import at
from oddrows.runtime.threads import run_blocks

#: The size that 1% of Gaussian values exceed.
LEVEL_SIGMAS = 2.576


class Tails(NamedTuple):
    """Up to `level` a value is scaled. Beyond it, a heavy tail is flattened by a `power` under 1.

    Each field has an entry for each column of what is measured.
    """

    level: Floats
    power: Floats

    def sigmas(self, sizes: Floats) -> Floats:
        scaled: Floats = sizes / self.level
        beyond = np.nonzero(scaled > 1)
        scaled[beyond] **= self.power[beyond[-1]]
        scaled *= LEVEL_SIGMAS
        return scaled


def joined(sizes: Floats) -> Floats:
    """One size for each row: nearly its greatest, but agreement counts for something."""
    sizes, out = read_only(sizes), np.empty(len(sizes))
    run_blocks(lambda *span: _join(sizes, out, *span), len(sizes), 2**18 // sizes.shape[1])
    return out


@kernel
def _join(sizes: Floats, out: Floats, first: int, last: int) -> None:
    """The 4-norm, taken relative to the peak so that it cannot overflow."""
    width = sizes.shape[1]
    for row in range(first, last):
        peak, total = 1e-300, 0.0
        for place in range(row * width, (row + 1) * width):
            peak = max(peak, at(sizes, place))
        for place in range(row * width, (row + 1) * width):
            share = at(sizes, place) / peak
            total += (share * share) * (share * share)
        out[row] = peak * math.sqrt(math.sqrt(total))
