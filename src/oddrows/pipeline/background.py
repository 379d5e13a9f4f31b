"""The density of all rows, in a size that does not grow with the table."""

import base64

import numpy as np

from oddrows.runtime.arrays import Floats, in_batches
from oddrows.tables.scaling import ordered

BINS = 56
_MOST_ROWS, _MOST_VALUES = 200_000, 1_500_000


def thinned(array: Floats) -> Floats:
    """Evenly spaced rows."""
    width = int(np.prod(array.shape[1:]))
    step = -(-len(array) // min(_MOST_ROWS, _MOST_VALUES // width))
    batches = in_batches(array, (1 << 22) // width)
    return np.concatenate([batch[-first % step :: step].copy() for first, batch in batches])


def plot_ranges(sample: Floats, marked: Floats) -> Floats:
    """Each column's range on a plot. It takes in marked values, short of flattening the bulk."""
    ranges = np.tile([0.0, 1.0], (sample.shape[1], 1))
    for column, (values, marks) in enumerate(zip(sample.T, marked.T, strict=True)):
        if len(values := np.clip(ordered(values), -1e150, 1e150)):
            trim = len(values) // 200
            low, high = values[trim], values[-1 - trim]
            span = high - low or values[-1] - values[0] or 1.0
            both = np.append(values, marks)
            near = both[(both >= low - span) & (both <= high + span)]
            ranges[column] = near.min() - 0.03 * span, near.max() + 0.03 * span
    return ranges


def binned(rows: Floats, ranges: Floats) -> list[str]:
    """For each column, a byte for each row's bin, in base64. The page tallies any pair itself."""
    with np.errstate(all="ignore"):
        places = np.floor((rows - ranges[:, 0]) / (ranges[:, 1] - ranges[:, 0]) * BINS)
    codes = np.where((places >= 0) & (places < BINS), places, 255).astype(np.uint8)
    return [base64.b64encode(column.tobytes()).decode() for column in codes.T]
