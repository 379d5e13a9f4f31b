"""The rows that a search looks at."""

import numpy as np

from oddrows.neighbors.index import Index
from oddrows.runtime.arrays import Floats

SAMPLE_ROWS = 2000


def sample_rows(index: Index, random: np.random.Generator) -> Floats:
    """Rows drawn by their place in k-d order, which no shuffle changes."""
    rows = np.sort(random.choice(index.row_count, min(index.row_count, SAMPLE_ROWS), replace=False))
    return index.points[np.searchsorted(np.cumsum(index.weights), rows, side="right")]


def sample_locations(index: Index, random: np.random.Generator) -> Floats:
    """Distinct rows, as copies would pass for dependence. Each column's extremes are among them."""
    points = index.points
    drawn = random.choice(len(points), min(len(points), SAMPLE_ROWS), replace=False)
    extremes = np.column_stack([points.argmin(axis=0), points.argmax(axis=0)]).ravel()
    return points[np.union1d(drawn, extremes[: SAMPLE_ROWS // 4])]
