"""Fit the upper tail of some scores, for an automatic threshold."""

import math
from statistics import NormalDist

import numpy as np

from oddrows.runtime.arrays import Flags, Floats

#: The size that 1% of Gaussian values exceed.
LEVEL_SIGMAS = 2.576
_NO_SPREAD = 1e-100
_LEAST_POWER = 0.25
# Values beyond this, judged from the body of the distribution alone, are no part of its tail.
GROSS_SIGMAS = 6.0
# Values this far out are set aside even if they are a fifth of all.
_WILD_SIGMAS = 40.0


def fit_tail(sizes: Floats, least_level: float, share: float) -> tuple[float, float]:
    """Read the level and the power from the top 10% and 1%, once gross values are set aside.

    Without that, a few percent of errors would pass for a heavy tail and hide each other.
    """
    ordered = np.sort(sizes)
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    if not len(ordered):
        return 1.0, 1.0
    outer = 0.01
    if share < 1:
        # The tail is then that of the other values, if there are enough to call them ordinary.
        outer = min(outer, share / 2) if share * len(ordered) >= 10 else outer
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
    """Among few distinct values, one that many rows share is ordinary."""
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
