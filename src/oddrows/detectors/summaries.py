"""Stand-ins for rows and values, for a model that is to hold none of its table's own."""

import numpy as np

from oddrows.runtime.arrays import Floats

#: Such a model holds no value that fewer rows have, and no mean of fewer.
FEWEST_ROWS = 5


def block_means(ordered: Floats, count: int | None = None) -> Floats:
    """The means of so many runs of ascending values, or of ascending columns. None overlap."""
    count = count or max(len(ordered) // FEWEST_ROWS, 1)
    bounds = np.arange(count + 1) * len(ordered) // count
    sizes = np.diff(bounds)
    largest = sizes.max()  # a plain sum could overflow
    means = (np.add.reduceat(ordered / largest, bounds[:-1]).T * (largest / sizes)).T
    # Equal values have just that mean, with no error of rounding.
    return np.asarray(means.clip(ordered[bounds[:-1]], ordered[bounds[1:] - 1]))


def group_means(rows: Floats) -> Floats:
    """The means of small groups of similar rows, which come in a random order and have no blanks.

    No row is in two groups, so none can be worked out from the differences between the means.
    """
    halvings = max(len(rows) // FEWEST_ROWS, 1).bit_length() - 1
    groups = rows[None, : len(rows) >> halvings << halvings]
    for _ in range(halvings):
        count, size, width = groups.shape
        # The line between the two sides of its widest column is a long axis to cut across.
        centred = groups - groups.mean(axis=1, keepdims=True)
        widest = np.einsum("grc,grc->gc", centred, centred).argmax(axis=1)
        sides = np.sign(centred[np.arange(count), :, widest])
        axes = np.einsum("grc,gr->gc", centred, sides)
        order = np.argsort(np.einsum("grc,gc->gr", centred, axes), axis=1, kind="stable")
        del centred
        groups = groups[np.arange(count)[:, None], order].reshape(2 * count, size // 2, width)
    return np.asarray(groups.mean(axis=1))
