"""What a plot shows of all the rows, in a size that does not grow with the table."""

import base64

import numpy as np

from oddrows.runtime.arrays import LARGEST_VALUE, Floats, Ints, in_batches
from oddrows.tables.scaling import ordered

_BINS, _MOST_STEPS = 56, 160
_MOST_ROWS, _MOST_VALUES = 200_000, 1_500_000


def thinned(array: Floats) -> Floats:
    """Evenly spaced rows."""
    if not len(array):
        return array
    width = max(int(np.prod(array.shape[1:])), 1)
    step = -(-len(array) // min(_MOST_ROWS, _MOST_VALUES // width))
    batches = in_batches(array, (1 << 22) // width)
    return np.concatenate([batch[-first % step :: step].copy() for first, batch in batches])


def drawable(values: Floats) -> Floats:
    return np.clip(values, -LARGEST_VALUE, LARGEST_VALUE)  # an axis's span must not overflow


def plot_ranges(sample: Floats, marked: Floats) -> Floats:
    """Each column's range on a plot. It takes in marked values, short of flattening the bulk."""
    ranges = np.tile([0.0, 1.0], (sample.shape[1], 1))
    for column, (values, marks) in enumerate(zip(sample.T, marked.T, strict=True)):
        if len(values := drawable(ordered(values))):
            trim = len(values) // 200
            low, high = values[trim], values[-1 - trim]
            span = high - low or values[-1] - values[0] or 1.0
            both = np.append(values, marks)
            near = both[(both >= low - span) & (both <= high + span)]
            margin = 0.03 * span
            if step := _step(values, np.ptp(near)):
                margin = (margin // step + 0.5) * step
            ranges[column] = near.min() - margin, near.max() + margin
    return ranges


def bin_counts(sample: Floats, ranges: Floats) -> Ints:
    """A column that moves in steps gets a bin for each, since other widths would draw stripes."""
    counts = np.full(len(ranges), _BINS)
    for column, (values, reach) in enumerate(zip(sample.T, np.ptp(ranges, axis=1), strict=True)):
        if step := _step(drawable(ordered(values)), reach):
            counts[column] = round(reach / step)
    return counts


def _step(ordered_values: Floats, reach: float) -> float:
    """The distance between neighbouring values, if that is even and wide enough to see; else 0."""
    steps = np.diff(np.unique(ordered_values))
    step = float(np.median(steps)) if len(steps) >= 10 else 0.0
    is_even = 2 * np.isclose(steps, step, 0.01, 0).sum() > len(steps)
    return step if is_even and reach <= _MOST_STEPS * step else 0.0


def binned(rows: Floats, ranges: Floats, bins: Ints) -> list[str]:
    """For each column, a byte for each row's bin, in base64. The page tallies any pair itself."""
    with np.errstate(all="ignore"):
        places = np.floor((rows - ranges[:, 0]) / (ranges[:, 1] - ranges[:, 0]) * bins)
    codes = np.where((places >= 0) & (places < bins), places, 255).astype(np.uint8)
    return [base64.b64encode(column.tobytes()).decode() for column in codes.T]


def closest_partners(sample: Floats) -> Ints:
    """For each column, the one that goes with it most closely: the best to plot it against."""
    if not sample.size:
        return np.zeros(max(sample.shape[1], 1), np.int64)
    ranks = sample[:: len(sample) // 2000 + 1].argsort(axis=0).argsort(axis=0).astype(np.float64)
    ranks -= ranks.mean(axis=0)
    ties = np.abs(ranks.T @ ranks)
    np.fill_diagonal(ties, -1)
    return np.asarray(ties.argmax(axis=1))


def pair_of(blamed: list[int], partners: Ints) -> list[int]:
    """The columns to plot a row in: up, then across."""
    first = blamed[0] if blamed else 0
    return [first, blamed[1] if len(blamed) > 1 else int(partners[first])]
