"""The rows that a search looks at."""

import numpy as np

from oddrows.neighbors.index import Index
from oddrows.neighbors.locations import locations_of
from oddrows.runtime.arrays import Floats, Ints, in_batches, taken

SAMPLE_ROWS = 2000


def sample_rows(index: Index, random: np.random.Generator) -> Floats:
    """Rows drawn by their place in k-d order, which no shuffle changes."""
    rows = np.sort(random.choice(index.row_count, min(index.row_count, SAMPLE_ROWS), replace=False))
    return index.points[locations_of(rows, index.weights)]


def sample_locations(points: Floats, random: np.random.Generator) -> Floats:
    """Distinct rows, as copies would pass for dependence. Each column's extremes are among them."""
    drawn = random.choice(len(points), min(len(points), SAMPLE_ROWS), replace=False)
    return taken(points, np.union1d(drawn, _extremes(points)[: SAMPLE_ROWS // 4]))


def _extremes(points: Floats) -> Ints:
    """Where each column's lowest and highest values first occur. `points` may be in a file."""
    width = points.shape[1]
    least, places = np.full((width, 2), np.inf), np.zeros((width, 2), np.int64)
    for first, batch in in_batches(points, (1 << 20) // width + 1):
        own = np.column_stack([batch.argmin(axis=0), batch.argmax(axis=0)])
        values = np.take_along_axis(batch.T, own, axis=1) * [1, -1]
        places, least = np.where(values < least, first + own, places), np.minimum(values, least)
    return places.ravel()
