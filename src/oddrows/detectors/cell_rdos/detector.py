"""Cell-RDOS (Duong and Meesad): RDOS over a grid's cells, then exactly for the best rows."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from oddrows.detectors.base import Fit, Scored, Task
from oddrows.detectors.cell_rdos.grid import count_cells
from oddrows.detectors.cell_rdos.grid_search import find_intervals
from oddrows.detectors.cell_rdos.keys import grid_over
from oddrows.detectors.cell_rdos.partitioned import PartitionedRows
from oddrows.detectors.cell_rdos.refinement import (
    IndexedRows,
    IndexRows,
    Refined,
    Rows,
    candidate_rows,
    refine,
    refine_best_cells,
)
from oddrows.detectors.cell_rdos.streamed import StreamedRows
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.neighbor.base import GraphModel, Learned, PartitionScores
from oddrows.detectors.neighbor.rdos import Rdos, rdos_scores
from oddrows.detectors.points import Forgetful, Points
from oddrows.neighbors.graph import whole_graph
from oddrows.neighbors.index import Index
from oddrows.neighbors.partitioned.partitions import Partitions
from oddrows.neighbors.space import Space
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.context import Context
from oddrows.runtime.messages import InputError, notify, require_choice, require_whole
from oddrows.runtime.scratch import require_room
from oddrows.tables.store import MIN_ROWS

# Wide tables get so few intervals that cells say nothing of their rows.
_FEWEST_INTERVALS = 8
# Finding the cells, scoring them and refining cost about as much as RDOS on so many times as many.
_LOCATIONS_PER_CELL = 10


@dataclass(frozen=True)
class CellRdos(Rdos):
    """The paper's own form is `representative="corner", refine=False`."""

    min_cells: int = 29_000
    max_cells: int = 30_000
    representative: str = "centroid"
    refine: bool = True
    prove: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("min_cells", self.min_cells, MIN_ROWS)
        require_whole("max_cells", self.max_cells, MIN_ROWS)
        require_choice("representative", self.representative, "centroid", "corner")
        require_choice("refine", self.refine, True, False)
        require_choice("prove", self.prove, True, False)
        if self.min_cells > self.max_cells:
            raise InputError(
                f"min_cells ({self.min_cells:,}) is above max_cells ({self.max_cells:,}); set both"
            )

    def fit_space(self, space: Space, cutoff: Cutoff) -> Fit:
        index = space.index(self.metric)
        rows = IndexRows(index)
        found = self.over_cells(rows, cutoff)
        if found is None:
            return super().fit_space(space, cutoff)
        scored = Scored(rows.runs.by_point(found.rough, *found.exact(), index.of_row))
        model = GraphModel.fitted(self, index, found.details["k"], found.learned)
        return Fit(scored, model, found.details, found.sample_scores, found.cell_index.points)

    def fit_partitioned(self, points: Points, task: Task) -> Fit:
        if not self._can_stream(points, task):
            return super().fit_partitioned(self._with_room_for_index(points), task)
        rows = StreamedRows(points, self.metric, self.representative == "centroid")
        if rows.location_count <= self.max_cells:
            return super().fit_partitioned(self._with_room_for_index(points), task)
        found = self.over_cells(rows, task.cutoff)
        if found is None:
            return self._without_grid().fit_partitioned(self._with_room_for_index(points), task)
        scored = Scored(rows.scores(found.rough, *found.exact()))
        return Fit(scored, Forgetful(), found.details, cells=found.cell_index.points)

    def _can_stream(self, points: Points, task: Task) -> bool:
        """A proof, a model, filled blanks and a cut by score each need the index."""
        if task.keeps_model or points.table.summary.incomplete:
            return False
        count = task.cutoff.count(len(points.table))
        has_few = count is not None and candidate_rows(count) <= self.max_cells
        return not self.refine or (has_few and not self.prove)

    def _with_room_for_index(self, points: Points) -> Points:
        """The plan of a run that does not refine has asked for none."""
        rows, width = len(points.table), len(points.scaling.centre)
        if not self.refine and (scratch := points.table.context.scratch):
            require_room(scratch.folder.parent, rows * super().scratch_row_bytes(rows, width))
        return points

    def _without_grid(self) -> Rdos:
        if self.depth == "optimal":
            raise InputError("the optimal depth needs a grid, or the whole table in memory")
        return Rdos(self.n_neighbors, self.metric)

    def over_partitions(
        self, partitions: Partitions, context: Context, cutoff: Cutoff
    ) -> PartitionScores:
        rows = PartitionedRows(partitions, context.workers)
        found = self.over_cells(rows, cutoff)
        if found is None:
            return self._without_grid().over_partitions(partitions, context, cutoff)
        by_location = rows.scores_by_location(found.rough, *found.exact())
        cells = found.cell_index.points
        return PartitionScores(
            by_location, found.details, found.learned, found.sample_scores, cells
        )

    def rereads_input(self) -> bool:
        return not self.refine

    def scratch_row_bytes(self, rows: int, width: int) -> float:
        """Without an index, a row needs only its cell and its score."""
        return super().scratch_row_bytes(rows, width) if self.refine else 12

    def obstacle_to_disk(self) -> str | None:
        return None  # the optimal depth is read from the graph of cells

    def pays(self, rows: Rows, k: int, cutoff: Cutoff) -> bool:
        """Whether the cells are a quicker way to the top than scoring every row."""
        assert isinstance(rows, IndexedRows)
        is_large = rows.location_count > _LOCATIONS_PER_CELL * self.max_cells
        return is_large and rows.can_prune(k, cutoff)

    def over_cells(self, rows: Rows, cutoff: Cutoff) -> "CellScores | None":
        """None where a grid is needless or useless, and every row is to be scored exactly."""
        if rows.location_count <= self.max_cells:
            return None
        k, most = self.usable_k(rows.row_count, rows.location_count), 2 * self.max_cells

        @cache
        def count(intervals: int) -> int:
            return count_cells(rows.occupied(grid_over(rows.box, intervals), most), most)

        # One pass tells that of a wide table, so the search is spared.
        width, coarse, cells = rows.box.shape[1], _FEWEST_INTERVALS - 1, None
        is_wide = (coarse + 1) ** width >= self.min_cells and self.refine
        if not (is_wide and count(coarse) >= self.min_cells):
            # Unproven, or with the cells' own scores or depth, the answer is not that of RDOS.
            is_exact = self.refine and self.prove and self.depth == "full"
            if is_exact and not self.pays(rows, k, cutoff):
                return None
            intervals, passes = find_intervals(count, width, self.min_cells, self.max_cells)
            grid = grid_over(rows.box, intervals)
            cells = None if self.refine and intervals <= coarse else rows.tally(grid)
        if cells is None or len(cells.keys) <= 2 * k:
            notify("the grid is too coarse for this table, so every row is scored exactly")
            return None

        points = cells.corners if self.representative == "corner" else cells.centroids(grid)
        cell_index = Index(points, self.metric)
        cell_graph = whole_graph(cell_index, k)
        learned = self.learn(cell_graph, k)
        rough = rdos_scores(cell_graph, learned["depth"])[cell_graph.of_row] / cells.rows
        details: dict[str, Any] = {
            "k": k,
            "intervals": intervals,
            "cells": len(rough),
            "grid_search": passes,
        }
        refined = None
        if self.refine:
            method = refine if self.prove else refine_best_cells
            refined = method(rows, learned["depth"], rough, cells.rows, cutoff)
            details |= {"refined_rows": refined.row_count, "top_is_proven": self.prove}
            # The rough scores keep their order, under the least exact one.
            others = rough.max(where=~refined.whole_cells, initial=rough.min())
            rough = rough - others + np.nextafter(refined.scores.min(), -np.inf)
        return CellScores(rough, refined, learned, cell_index, details)


@dataclass(frozen=True)
class CellScores:
    rough: Floats  # for each cell
    refined: Refined | None
    learned: Learned
    cell_index: Index
    details: dict[str, Any]

    @property
    def sample_scores(self) -> Floats | None:
        return self.refined.sample_scores if self.refined else None

    def exact(self) -> tuple[Ints, Floats]:
        """The locations that have an exact score, and those scores."""
        refined = self.refined
        return (refined.locations, refined.scores) if refined else (np.empty(0, int), np.empty(0))
