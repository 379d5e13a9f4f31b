"""A last row of totals is no row of data, and would be the oddest."""

import numpy as np

from oddrows.runtime.arrays import Floats, in_batches
from oddrows.runtime.messages import notify

# Values are often shown rounded, and added up unrounded.
_TOLERANCE = 1e-4
_FIRST_LOOK = 1000


def ends_in_totals(values: Floats) -> bool:
    """Whether at least half of the last row's values are the sums of those above them."""
    last, count = np.array(values[-1]), len(values) - 1
    sums, peaks = np.zeros((2, len(last)))
    with np.errstate(over="ignore", invalid="ignore"):
        if not (np.abs(last) > 2 * _peaks(values[: min(count, _FIRST_LOOK)])).any():
            return False
        for first, batch in in_batches(values, (1 << 21) // len(last)):
            sums += np.nansum(batch[: count - first], axis=0)
            peaks = np.maximum(peaks, _peaks(batch[: count - first]))
        fits = (np.abs(last - sums) <= _TOLERANCE * np.abs(last)) & (np.abs(last) > 2 * peaks)
    if found := bool(fits.any() and 2 * fits.sum() >= (np.abs(last) > 0).sum()):
        notify("the last row holds the totals of its columns, so its values are taken as blank")
    return found


def _peaks(rows: Floats) -> Floats:
    return np.asarray(np.nanmax(np.abs(rows), axis=0, initial=0))
