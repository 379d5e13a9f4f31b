"""Put any non-negative measure of oddness on the scale of a Gaussian's standard deviations."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from oddrows.runtime.arrays import Flags, Floats, read_only
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import at
from oddrows.runtime.threads import run_blocks

#: The size that 1% of Gaussian values exceed.
LEVEL_SIGMAS = 2.576
_NO_SPREAD = 1e-100
_LEAST_POWER = 0.25
# Values beyond this, judged from the body of the distribution alone, are no part of its tail.
GROSS_SIGMAS = 6.0
# Values this far out are set aside even if they are a fifth of all.
_WILD_SIGMAS = 40.0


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


def fit_tails(
    sizes: Floats, least_level: Floats | float = 0.0, lumpy: Floats | None = None
) -> Tails:
    """Fit each column, leaving out NaN.

    `lumpy` is, for a column made mostly of one value, the share of its other values; else 1.
    """
    width = sizes.shape[1]
    floors, shares = np.broadcast_to(least_level, width), np.ones(width) if lumpy is None else lumpy
    fits = [fit_tail(*column) for column in zip(sizes.T, floors, shares, strict=True)]
    return Tails(*np.array(fits).T.copy())


def fit_tail(sizes: Floats, least_level: float = 0.0, lumpy: float = 1.0) -> tuple[float, float]:
    """Read the level and the power from the top 10% and 1%, once gross values are set aside.

    Without that, a few percent of errors would pass for a heavy tail and hide each other.
    """
    ordered = np.sort(sizes)
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    if not len(ordered):
        return 1.0, 1.0
    outer = 0.01
    if lumpy < 1:
        # The tail is then that of the other values, if there are enough to call them ordinary.
        outer = min(outer, lumpy / 2) if lumpy * len(ordered) >= 10 else outer
    else:
        ordered = ordered[ordered <= max(_fence(ordered, 0.5, 0.2, _WILD_SIGMAS), least_level)]
        is_gross = ordered > max(_fence(ordered, 0.25, 0.06, GROSS_SIGMAS), least_level)
        ordered = ordered[~is_gross | _is_common_step(ordered)]
    level, power = _between(ordered, 0.1, outer)
    if level <= least_level:
        return least_level or _NO_SPREAD, 1.0
    return level, power


def _fence(ordered: Floats, inner: float, outer: float, sigmas: float) -> float:
    level, power = _between(ordered, inner, outer)
    return float(level * (sigmas / LEVEL_SIGMAS) ** (1 / power)) or math.inf


def _is_common_step(ordered: Floats) -> Flags:
    """In a column of few values, such as list prices, one that many rows share is ordinary."""
    counts = np.diff(np.flatnonzero(np.diff(ordered, prepend=-1.0, append=np.inf)))
    is_common = (counts >= max(5, 0.002 * len(ordered))) & (10 * len(counts) <= len(ordered))
    return np.repeat(is_common, counts)


def _between(ordered: Floats, inner: float, outer: float) -> tuple[float, float]:
    """The level and the power that make two upper quantiles match a Gaussian's."""
    count = len(ordered)
    outer = min(max(outer, 3 / count), 0.3)
    inner = max(inner, min(4 * outer, 0.6))
    near, far = (float(ordered[int((1 - share) * (count - 1))]) for share in (inner, outer))
    sigmas_near, sigmas_far = (NormalDist().inv_cdf(1 - share / 2) for share in (inner, outer))
    growth = math.log(far / near) if near > 0 else math.inf
    power = min(max(math.log(sigmas_far / sigmas_near) / max(growth, 1e-9), _LEAST_POWER), 1.0)
    return far * max(LEVEL_SIGMAS / sigmas_far, 1.0) ** (1 / power), power
