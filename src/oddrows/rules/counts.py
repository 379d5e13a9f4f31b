"""The one test of counts. It serves "holds in nearly all rows" and "rare beside common" alike."""

import numpy as np
from numpy.typing import ArrayLike

from oddrows.runtime.arrays import Floats

_STANDARD_ERRORS = 2.0


def least_share(some: ArrayLike, others: ArrayLike) -> Floats:
    """The share that `some` surely have of both: the lower end of Wilson's interval."""
    # Single counts become scalars, whose arithmetic is ten times as fast as that of arrays.
    some, others = np.asarray(some, float)[()], np.asarray(others, float)[()]
    total, slack = some + others, _STANDARD_ERRORS**2
    margin = np.sqrt(slack * (some * others / np.maximum(total, 1) + slack / 4))
    return np.asarray(np.maximum(some + slack / 2 - margin, 0) / (total + slack))


def lead(some: ArrayLike, others: ArrayLike) -> Floats:
    """How many times as common `some` surely are as `others`.

    It allows for the counts' size: 4 against 0 lead by 1, 20 against 1 by 3, and 800 by 140.
    """
    share = least_share(some, others)[()]
    return np.asarray(share / (1 - share))
