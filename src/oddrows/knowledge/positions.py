"""What latitudes and longitudes look like."""

import numpy as np

from oddrows.runtime.arrays import Flags, Floats

#: No land lies within about so many degrees of the position 0, 0.
OPEN_SEA = 5.0
_NEARLY_ALL = 0.9


def could_be_degrees(values: Floats) -> Flags:
    """For each column. Unlike most readings, degrees have many decimals or a sign."""
    is_within = np.abs(values) <= 180
    within, rows = np.where(is_within, values, 0), np.count_nonzero(~np.isnan(values), axis=0)
    is_fine = np.abs(within - within.round(2)) > 1e-5
    is_telling = is_fine | (within < 0) & (within != within.round())
    return np.asarray(
        (is_within.sum(axis=0) > _NEARLY_ALL * rows) & (is_telling.sum(axis=0) > rows / 20)
    )


def could_be_positions(pairs: Floats) -> bool:
    """Whether one of two columns of degrees can be a latitude, and few rows lie in the open sea."""
    if not (np.abs(pairs) > OPEN_SEA).any():
        return False
    is_blank = np.isnan(pairs)
    if np.mean(is_blank[:, 0] == is_blank[:, 1]) <= _NEARLY_ALL:  # half a position is of no use
        return False
    sizes = np.abs(pairs[~is_blank.any(axis=1) & pairs.any(axis=1)])
    has_latitude = np.any((sizes <= 90).sum(axis=0) > _NEARLY_ALL * len(sizes))
    return bool(has_latitude and np.mean(sizes.max(axis=1) > OPEN_SEA) > _NEARLY_ALL)


def degrees_apart(pairs: Floats, others: Floats) -> Floats:
    """On a flat map that is joined at the date line, so either column may be the latitude."""
    steps = np.abs(pairs - others)
    return np.asarray(np.hypot(*np.minimum(steps, np.abs(360 - steps)).T))
