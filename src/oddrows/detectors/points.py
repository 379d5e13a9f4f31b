"""What the papers' methods share: each sees a table as scaled points with no blanks."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from oddrows.detectors.base import Detector, Fit, Scored, Scorer, Task
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.far_rows import far_rows
from oddrows.detectors.inliers import Inliers
from oddrows.neighbors.donors import MOST_DONOR_VALUES, MOST_FILLED_COPIES, fill_blanks
from oddrows.neighbors.locations import merge_rows
from oddrows.neighbors.partitioned.partitions import Partitions, Routes, partition
from oddrows.neighbors.space import Space
from oddrows.runtime.arrays import Flags, Floats, Ints, in_batches, release
from oddrows.runtime.context import Held
from oddrows.runtime.messages import InputError
from oddrows.tables.batch import Batch
from oddrows.tables.sampling import row_keys
from oddrows.tables.scaling import Scaling
from oddrows.tables.statistics import draw_positions, scaling_of
from oddrows.tables.store import Piece, Store

_NOT_KEPT = "this method's model holds every row, so a run from disk keeps it only with save_model"

Rows = TypeVar("Rows")
Transform = Callable[[Floats], Floats]


class PointScorer(Scorer):
    def score_batch(self, batch: Batch, inliers: Inliers) -> Scored:
        return self.score_points(fill_blanks(inliers.scaling.apply(batch.values), inliers.rows))

    def score_points(self, rows: Floats) -> Scored:
        return Scored(self.score_new(rows))


class Forgetful(PointScorer):
    """Stands for a scorer that would hold every row, where those are not kept."""

    def score_new(self, rows: Floats) -> Floats:
        raise InputError(_NOT_KEPT)

    def state(self) -> dict[str, Any]:
        raise InputError(_NOT_KEPT)


def kept(rows: Rows | None) -> Rows:
    if rows is None:
        raise InputError(_NOT_KEPT)
    return rows


class Points:
    """A store's measurements, scaled and filled."""

    def __init__(self, table: Store, scale: str, shared: bool) -> None:
        self.table, self.scaling, self._shared = table, scaling_of(table, scale), shared
        #: For each row, its place in the space, if that is not its own.
        self.fitted_as: Ints | None = None

    @cached_property
    def space(self) -> Space:
        """All of them, in memory."""
        scaled = self.scaling.apply(self.table.values)
        filled = fill_blanks(scaled, scaled)
        if filled is scaled:
            return Space(filled, self._shared)
        standing_in = _stand_ins(filled, np.flatnonzero(np.isnan(scaled).any(axis=1)))
        takes_part = standing_in == np.arange(len(filled))
        self.fitted_as = (np.cumsum(takes_part) - 1)[standing_in]
        return Space(filled[takes_part], self._shared)

    @cached_property
    def filler(self) -> "Filler":
        """For a table in files."""
        table, width = self.table, len(self.scaling.centre)
        donors = np.empty((0, width))
        if table.summary.incomplete:
            drawn = table.take(
                draw_positions(table, partial(_keyed, self.scaling), MOST_DONOR_VALUES // width)
            )
            donors = self.scaling.apply(drawn.values)
        return Filler(self.scaling, table.context.share(donors))

    @cached_property
    def sample(self) -> Floats:
        """Evenly spaced ones, from which to choose the cuts between partitions."""
        return self.filler(self.table.summary.sample)[0]

    def extremes(self) -> Floats:
        """Two rows, of each column's lowest and highest value. No filled blank lies beyond them."""
        ends = np.array(self.table.summary.ends[:2])
        return self.scaling.apply(np.where(ends[0] <= ends[1], ends, np.nan))

    def partitioned(self, transform: Transform, metric: str) -> tuple[Partitions, Routes]:
        """An index on disk for each region of space. `transform` gives the points to search."""
        table, sample = self.table, transform(self.sample)
        points = partial(_points, self.filler, transform)
        return partition(points, table.pieces, sample, metric, table.context)


@dataclass(frozen=True)
class Filler:
    scaling: Scaling
    donors: Held[Floats]

    def __call__(self, values: Floats) -> tuple[Floats, Flags]:
        """The points, and which of the rows had a blank."""
        scaled, donors = self.scaling.apply(values), self.donors.get()
        if not len(donors):
            return scaled, np.zeros(len(scaled), bool)
        return fill_blanks(scaled, donors), np.asarray(np.isnan(scaled).any(axis=1))


@dataclass(frozen=True)
class PointDetector(Detector):
    def fit(self, table: Store, task: Task) -> Fit:
        points = self._points(table, task)
        if table.is_resident:
            cutoff = task.cutoff
            if count := cutoff.count(len(table)):
                cutoff = Cutoff(cutoff.fence, min(count, len(points.space.rows)))
            fit = self.fit_space(points.space, cutoff)
            if (places := points.fitted_as) is not None:
                tags = None if fit.scored.tags is None else fit.scored.tags[places]
                fit = replace(fit, scored=Scored(fit.scores[places], [], tags))
        else:
            fit = self.fit_partitioned(points, task)
        if table.summary.incomplete:
            _excuse_empty_rows(table, fit.scores)
        return replace(fit, scaling=points.scaling)

    @abstractmethod
    def fit_partitioned(self, points: Points, task: Task) -> Fit:
        """As `fit_space`, for points in files. The scores must be writable."""

    @property
    def takes_degrees(self) -> bool:
        """Whether the columns are a latitude and a longitude, which are not to be scaled."""
        return False

    def far_rows(self, table: Store, inliers: Inliers | None = None) -> Ints:
        known = None if inliers is None else inliers.scaling.undo(inliers.rows)
        return far_rows(table, 360 if self.takes_degrees else np.inf, known)

    def _points(self, table: Store, task: Task) -> Points:
        scale = "none" if self.takes_degrees else task.scale
        cache = {} if task.shared is None else task.shared
        if scale not in cache:
            cache[scale] = Points(table, scale, task.shared is not None)
        return cache[scale]  # type: ignore[no-any-return]


def _excuse_empty_rows(table: Store, scores: Floats) -> None:
    """A row with no value at all gives no evidence, so it gets the lowest score."""
    lowest = min(float(batch.min()) for _, batch in in_batches(scores))

    def excuse(piece: Piece, rows: Ints) -> None:
        scores[piece.first + rows] = lowest
        release(scores)

    table.each(None, lambda batch, _: np.flatnonzero(np.isnan(batch.values).all(axis=1)), excuse)


def _stand_ins(filled: Floats, incomplete: Ints) -> Ints:
    """For each row, itself, or an identical row that is fitted in its place."""
    location = merge_rows(filled[incomplete]).of_row
    order = np.argsort(location, kind="stable")
    first = np.searchsorted(location[order], location[order])
    spare = np.arange(len(order)) - first >= MOST_FILLED_COPIES
    standing_in = np.arange(len(filled))
    standing_in[incomplete[order[spare]]] = incomplete[order[first[spare]]]
    return standing_in


def _keyed(scaling: Scaling, batch: Batch, first: int) -> tuple[Ints, Ints]:
    return row_keys(scaling.apply(batch.values)), first + np.arange(len(batch))


def _points(filler: Filler, transform: Transform, piece: Piece) -> tuple[Floats, Flags]:
    rows, incomplete = filler(piece.batch.get().values)
    return transform(rows), incomplete
