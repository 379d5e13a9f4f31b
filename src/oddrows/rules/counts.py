"""The one test of counts. It serves "holds in nearly all rows" and "rare beside common" alike."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oddrows.runtime.arrays import Floats

_STANDARD_ERRORS = 2.0
_SINGLE = int, float, np.number


def least_share(some: ArrayLike, others: ArrayLike) -> Floats:
    """The share that `some` surely have of both: the lower end of Wilson's interval."""
    if isinstance(some, _SINGLE) and isinstance(others, _SINGLE):
        return _remembered(float(some), float(others))  # type: ignore[no-any-return]
    return np.asarray(_wilson(np.asarray(some, float), np.asarray(others, float)))


def lead(some: ArrayLike, others: ArrayLike) -> Floats:
    """How many times as common `some` surely are as `others`.

    It allows for the counts' size: 4 against 0 lead by 1, 20 against 1 by 3, and 800 by 140.
    """
    share = least_share(some, others)
    return share / (1 - share)


def _wilson(some: Any, others: Any) -> Any:
    total, slack = some + others, _STANDARD_ERRORS**2
    margin = np.sqrt(slack * (some * others / np.maximum(total, 1) + slack / 4))
    return np.maximum(some + slack / 2 - margin, 0) / (total + slack)


# The same small counts come again and again.
_remembered = lru_cache(4096)(_wilson)
