"""How rare a row's numbers are together. This ranks rows, and flags none."""

from functools import lru_cache
from statistics import NormalDist
from typing import Any, NamedTuple, Self

import numpy as np

from oddrows.checks.ranking.bisection import Search, bisect
from oddrows.checks.ranking.filling import filled, fullest
from oddrows.checks.ranking.frequencies import MOST_COLUMNS, Frequencies
from oddrows.detectors.state import State, require
from oddrows.detectors.summaries import FEWEST_ROWS, block_means, group_means
from oddrows.neighbors.row_products import squared_norms
from oddrows.neighbors.samples import Samples
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags, Floats, Ints, clipped, quantile, read_only
from oddrows.runtime.blas import serial_blas
from oddrows.runtime.jit import dual_kernel, inline
from oddrows.runtime.records import record
from oddrows.runtime.simd import abreast, abreast_within, at, greater, lesser, put, select
from oddrows.runtime.threads import run_blocks
from oddrows.tables.schema import Schema

#: Scores approach this, which is below that of any finding worth a look.
CEILING = 5.0
_MOST_ROWS, _ROUNDS = 4000, 32
_TRIMS, _KEPT, _RIDGE = 2, 0.7, 0.003
_KNOTS, _LARGEST = 32, 1e100
_BLOCK_VALUES = 1 << 15


class Scales(NamedTuple):
    """Three views of each column: its values, their logarithms, and their normal scores."""

    fills: Floats  # for blanks
    units: Floats  # each column's least size, below which its logarithm levels off
    knots: Floats  # a row of values for each of the first columns
    heights: Floats  # their normal scores
    centres: Floats  # of all the views, side by side
    spreads: Floats

    @classmethod
    def fit(cls, columns: list[Floats], values: Floats) -> tuple[Self, Floats]:
        """With the views of `values`."""
        columns = [clipped(one, _LARGEST) if len(one) else np.zeros(1) for one in columns]
        units = np.array([_least_size(one) for one in columns])
        columns = list(map(block_means, columns))
        fills = np.array([one[len(one) // 2] for one in columns])
        knots, heights = map(
            np.array, zip(*map(_normal_scores, columns[:MOST_COLUMNS]), strict=True)
        )
        size = 2 * len(columns) + len(knots)
        raw = cls(
            fills, units.clip(min=1 / _LARGEST), knots, heights, np.zeros(size), np.ones(size)
        )
        views = raw.views(values)
        views -= (centres := views.mean(axis=0))
        spreads = np.sqrt(np.einsum("rc,rc->c", views, views) / len(views))
        spreads = np.where(spreads > 1e-12 * np.abs(centres), spreads, 1.0)
        views /= spreads
        return raw._replace(centres=centres, spreads=spreads), views

    def views(self, values: Floats) -> Floats:
        views, step = np.empty((len(values), len(self.centres))), _block_rows(len(self.fills))
        for first in range(0, len(values), step):
            rows = values[first : first + step]
            rows = read_only(np.where(np.isnan(rows), self.fills, rows).clip(-_LARGEST, _LARGEST))
            logs = np.log(np.abs(rows) / self.units + 1)
            _fill_views(rows, logs, self, Search.for_rows(len(rows)), views[first : first + step])
        return views

    def filled_views(self, values: Floats, is_log: Flags, donors: Floats) -> Floats:
        """With blanks filled from `donors`, which are in each column's chosen view."""
        views, blank = self.views(values), np.isnan(values)
        if not blank.any():
            return views
        lacking = np.flatnonzero(blank.any(axis=1))
        rows = filled(np.where(blank[lacking], np.nan, _chosen(views[lacking], is_log)), donors)
        centres, spreads = _chosen(np.array([self.centres, self.spreads]), is_log)
        rows = rows * spreads + centres
        rows[:, is_log] = np.expm1(rows[:, is_log].clip(0, 460)) * self.units[is_log]
        views[lacking] = self.views(np.where(blank[lacking], rows, values[lacking]))
        return views


@record
class Rarity:
    """A mean of two measures: how isolated a row is, and how far from the bulk.

    Isolation is by multi-sampling among the means of small groups of rows. It is over each column's
    values or their logarithms, whichever are less skewed, and over how common each value is.
    Distance is a trimmed Mahalanobis distance over all three views of each column.
    """

    scales: Scales
    is_log: Flags
    frequencies: Frequencies
    samples: Samples
    mean: Floats
    whitening: Floats
    levels: Floats  # a row for each measure: its median, and the step to its 90th percentile

    @classmethod
    def fit(cls, sample: Sample, k: int) -> tuple[Self, Floats | None]:
        """With the scores of the sample's rows, if fitting has worked them all out."""
        names = sample.schema.measurements
        width = len(names)
        values = sample.batch.values[:_MOST_ROWS]
        scales, views = Scales.fit(list(map(sample.ordered, names)), values)
        skews = np.abs(np.einsum("rc,rc,rc->c", views, views, views)) / len(views)
        is_log = (skews[width : 2 * width] < skews[:width] - 1e-9) & ~(values < 0).any(axis=0)
        if has_blanks := np.isnan(values).any():
            donors = _chosen(views[fullest(values)], is_log)
            for first in range(0, len(values), step := _block_rows(width)):
                block = slice(first, first + step)
                views[block] = scales.filled_views(values[block], is_log, donors)
        mean, whitening = _whitening(_whitened_part(views, width))
        frequencies = Frequencies.fit(list(map(sample.ordered, names)))
        far = _distances(views, width, mean, whitening)
        points = frequencies.beside(_chosen(views, is_log), values)
        del views  # the largest array, in a wide table
        samples = _drawn(group_means(points), k, sample.seed)
        parts = scales, is_log, frequencies, samples, mean, whitening
        measures = np.array([samples.distances(points), far])
        middle, high = quantile(measures, 0.5), quantile(measures, 0.9)
        steps = np.maximum(high - middle, 0.05 * measures.std(axis=1) + 1e-9)
        rarity = cls(*parts, np.column_stack([middle, steps]))
        return rarity, None if has_blanks or len(sample) > _MOST_ROWS else rarity._scores(measures)

    def score(self, rows: Floats) -> Floats:
        scores, points = np.empty(len(rows)), self.samples.points[:, :, : len(self.is_log)]
        donors = points.reshape(-1, len(self.is_log))

        def work(first: int, last: int) -> None:
            values = rows[first:last]
            views = self.scales.filled_views(values, self.is_log, donors)
            scores[first:last] = self._scores(self._measures(views, values))

        run_blocks(work, len(rows), _block_rows(len(self.is_log)))
        return scores

    def state(self) -> dict[str, Any]:
        return self.scales._asdict() | {
            "is_log": self.is_log,
            "frequencies": self.frequencies,
            "points": self.samples.points,
            "mean": self.mean,
            "whitening": self.whitening,
            "levels": self.levels,
        }

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        width = len(schema.measurements)
        frequencies = Frequencies.restore(state.part("frequencies"), width)
        points, knots = (
            state.array("points", None, None, width + len(frequencies.columns)),
            state.array("knots", None, _KNOTS),
        )
        require(points.size and 0 < len(knots) <= width, "points")
        scales = Scales(
            state.array("fills", width),
            state.array("units", width),
            knots,
            state.array("heights", *knots.shape),
            state.array("centres", 2 * width + len(knots)),
            state.array("spreads", 2 * width + len(knots)),
        )
        require(all(np.isfinite(part).all() for part in (points, *scales)), "points")
        require((scales.spreads > 0).all() and (scales.units > 0).all(), "spreads")
        return cls(
            scales,
            state.array("is_log", width, kind=np.bool_),
            frequencies,
            _samples(points),
            state.array("mean", 3 * len(knots)),
            state.array("whitening", 3 * len(knots), 3 * len(knots)),
            state.array("levels", 2, 2),
        )

    def _scores(self, measures: Floats) -> Floats:
        level = np.arcsinh((measures - self.levels[:, :1]) / self.levels[:, 1:]).mean(axis=0) - 1
        return np.asarray(CEILING / 2 * (1 + level / np.sqrt(2 + level**2)))

    def _measures(self, views: Floats, values: Floats) -> Floats:
        far = _distances(views, len(self.is_log), self.mean, self.whitening)
        points = self.frequencies.beside(_chosen(views, self.is_log), values)
        return np.array([self.samples.distances(points), far])


def _distances(views: Floats, width: int, mean: Floats, whitening: Floats) -> Floats:
    return np.sqrt(squared_norms(_whitened_part(views, width) - mean, whitening))


def _block_rows(width: int) -> int:
    return max(_BLOCK_VALUES // width, 256)


def _drawn(means: Floats, size: int, seed: int) -> Samples:
    return _samples(means[_draws(len(means), min(size, len(means)), seed)])


@lru_cache(64)  # groups are of few sizes
def _draws(count: int, size: int, seed: int) -> Ints:
    random = np.random.default_rng(seed)
    return np.array([random.choice(count, size, replace=False) for _ in range(_ROUNDS)])


def _samples(points: Floats) -> Samples:
    return Samples(points, np.zeros(points.shape[:2]), "euclidean")


def _least_size(ordered: Floats) -> float:
    """The mean of the few that are nearest to 0, but not at it."""
    below, above = np.searchsorted(ordered, 0), np.searchsorted(ordered, 0, "right")
    sizes = np.append(-ordered[:below][-FEWEST_ROWS:], ordered[above:][:FEWEST_ROWS])
    return float(np.sort(sizes)[:FEWEST_ROWS].mean()) if len(sizes) else _LARGEST


def _chosen(views: Floats, is_log: Flags) -> Floats:
    return views.take(np.arange(len(is_log)) + len(is_log) * is_log, axis=1)


def _whitened_part(views: Floats, width: int) -> Floats:
    if (kept := views.shape[1] - 2 * width) == width:
        return views
    return np.hstack([views[:, start : start + kept] for start in (0, width, 2 * width)])


def _normal_scores(ordered: Floats) -> tuple[Floats, Floats]:
    """Values that are evenly spaced in their normal scores, and those of their middle ranks."""
    normal, count = NormalDist(), len(ordered)
    knots = ordered[_knot_ranks(count)]
    ranks = np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right")
    return knots, np.array(list(map(normal.inv_cdf, (ranks / 2 / count).tolist())))


@lru_cache(64)
def _knot_ranks(count: int) -> Ints:
    normal = NormalDist()
    end = normal.inv_cdf(1 - 0.5 / max(count, 2))
    shares = map(normal.cdf, np.linspace(-end, end, _KNOTS).tolist())
    return np.array([min(int(share * count), count - 1) for share in shares])


def _whitening(rows: Floats) -> tuple[Floats, Floats]:
    """The centre of the most central rows, and an upper triangle that decorrelates them."""
    with serial_blas():
        mean, whitening = _whitening_of_all(rows)
        for _ in range(_TRIMS):
            white = (rows - mean) @ whitening
            distances = np.einsum("ij,ij->i", white, white)
            mean, whitening = _whitening_of_all(rows[distances <= quantile(distances, _KEPT)])
    return mean, np.ascontiguousarray(whitening)


def _whitening_of_all(rows: Floats) -> tuple[Floats, Floats]:
    centred = rows - (mean := rows.mean(axis=0))
    covariance = centred.T @ centred / len(rows)
    ridge = _RIDGE * (covariance.diagonal().mean() + 0.1) * np.eye(len(mean))
    return mean, np.triu(np.linalg.inv(np.linalg.cholesky(covariance + ridge)).T)


@inline
def _height(scales: Scales, knot: int, value: float) -> Any:
    """On the line to the next knot. Beyond the ends it is level."""
    after = lesser(knot + 1, knot | (_KNOTS - 1))
    height, start = at(scales.heights, knot), at(scales.knots, knot)
    share = (value - start) / (at(scales.knots, after) - start)
    rise = share * (at(scales.heights, after) - height)
    return select((after > knot) & (value > start), height + rise, height)


@dual_kernel
def _fill_views(values: Floats, logs: Floats, scales: Scales, search: Search, out: Floats) -> None:
    width, size = values.shape[1], out.shape[1]
    for column in range(size - 2 * width):
        bisect(scales.knots, column, values, column, search)
        for row in abreast(0, len(values)):
            height = _height(scales, at(search.places, row), at(search.values, row))
            put(out, row * size + 2 * width + column, height)
    for row in abreast(0, len(values)):
        for column in abreast_within(0, width, 1):
            value, log = at(values, row * width + column), at(logs, row * width + column)
            put(out, row * size + column, value)
            put(out, row * size + width + column, select(value < 0, -log, log))
        for place in abreast_within(0, size, 1):
            value = at(out, row * size + place) - at(scales.centres, place)
            value /= at(scales.spreads, place)
            put(out, row * size + place, lesser(greater(value, -_LARGEST), _LARGEST))
