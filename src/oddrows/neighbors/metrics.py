"""The metrics. Haversine is searched as Euclidean distance between points on the unit sphere."""

import math

import numpy as np

from oddrows.runtime.arrays import Floats
from oddrows.runtime.jit import inline
from oddrows.runtime.messages import InputError
from oddrows.runtime.simd import at

METRICS = ("euclidean", "manhattan", "haversine")
_MANHATTAN, _HAVERSINE = METRICS.index("manhattan"), METRICS.index("haversine")
_EARTH_DIAMETER_KM = 2 * 6371.0088


def embed(rows: Floats, metric: str) -> Floats:
    """The points that are searched in place of the rows."""
    if metric != "haversine":
        return rows
    if rows.shape[1] != 2:
        raise InputError(f"haversine needs 2 columns, latitude then longitude, not {rows.shape[1]}")
    for name, values, limit in zip(("latitude", "longitude"), rows.T, (90, 360), strict=True):
        if len(values) and abs(worst := values[np.abs(values).argmax()]) > limit:
            raise InputError(f"{worst:g} is no {name}; haversine takes latitude, then longitude")
    # One place must be one point: 180 is -180, and a pole has no longitude.
    latitude = np.radians(rows[:, 0])
    longitude = np.radians(rows[:, 1] - 360 * np.floor(rows[:, 1] / 360 + 0.5))
    ring = np.where(np.abs(rows[:, 0]) == 90, 0.0, np.cos(latitude))
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


def true_distances(searched: Floats, metric: str) -> Floats:
    """Distances between rows from those between their points: chords become kilometres."""
    if metric != "haversine":
        return searched
    return _EARTH_DIAMETER_KM * np.arcsin(np.minimum(searched / 2, 1.0))


@inline
def pair_distance(points: Floats, first: int, second: int, metric: int) -> float:
    """The true distance between two points. `metric` is a position in METRICS."""
    width, total = points.shape[1], 0.0
    for column in range(width):
        difference = at(points, first * width + column) - at(points, second * width + column)
        total += abs(difference) if metric == _MANHATTAN else difference * difference
    if metric == _HAVERSINE:
        return _EARTH_DIAMETER_KM * math.asin(min(math.sqrt(total) / 2, 1.0))
    return total if metric == _MANHATTAN else math.sqrt(total)
