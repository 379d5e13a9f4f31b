"""Cell-RDOS (Duong and Meesad): RDOS over a grid's cells, then exactly for the best rows."""

from dataclasses import dataclass

import numpy as np

from oddrows.cells.grid import find_cells
from oddrows.methods.base import Fit
from oddrows.methods.cutoff import Cutoff
from oddrows.methods.rdos import Rdos, RdosModel, rdos_scores
from oddrows.methods.refinement import refine
from oddrows.neighbors.graph import whole_graph
from oddrows.neighbors.index import Index
from oddrows.neighbors.space import MIN_ROWS, Space
from oddrows.runtime.arrays import Flags, Floats
from oddrows.runtime.messages import InputError, notify, require_choice, require_whole

# Wide tables get so few intervals that cells say nothing of their rows.
_FEWEST_INTERVALS = 8


@dataclass(frozen=True)
class CellRdos(Rdos):
    """The paper's own form is `representative="corner", refine=False`."""

    min_cells: int = 29_000
    max_cells: int = 30_000
    representative: str = "centroid"
    refine: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("min_cells", self.min_cells, MIN_ROWS)
        require_whole("max_cells", self.max_cells, MIN_ROWS)
        require_choice("representative", self.representative, "centroid", "corner")
        require_choice("refine", self.refine, True, False)
        if self.min_cells > self.max_cells:
            raise InputError(
                f"min_cells ({self.min_cells:,}) is above max_cells ({self.max_cells:,}); set both"
            )

    def fit(self, space: Space, cutoff: Cutoff) -> Fit:
        index = space.index(self.metric)
        if len(index.points) <= self.max_cells:
            return super().fit(space, cutoff)
        k = self.usable_k(index)
        cells = find_cells(index, self.min_cells, self.max_cells)
        if len(cells) <= 2 * k or (self.refine and cells.grid.intervals < _FEWEST_INTERVALS):
            notify("the grid is too coarse for this table, so every row is scored exactly")
            return super().fit(space, cutoff)

        points = cells.corners(index) if self.representative == "corner" else cells.centroids(index)
        cell_index = Index(points, self.metric)
        cell_graph = whole_graph(cell_index, k)
        learned = self.learn(cell_graph, k)
        cell_scores = rdos_scores(cell_graph, learned["depth"])[cell_graph.of_row]
        cell_scores /= cells.row_counts(index)
        details = {
            "k": k,
            "intervals": int(cells.grid.intervals),
            "cells": len(cells),
            "grid_passes": len(cells.passes),
        }
        model = RdosModel(self, index, k, learned, cell_index)
        if not self.refine:
            return Fit(cell_scores[cells.of_location][index.of_row], model, details=details)

        refined = refine(index, learned["depth"], cells.of_location, cell_scores, cutoff)
        details["refined_rows"] = int(index.weights[refined.is_exact].sum())
        details["top_is_proven"] = refined.is_proven
        scores = _below_exact(cell_scores[cells.of_location], refined.scores, refined.is_exact)
        return Fit(scores[index.of_row], model, refined.sample_scores, details)


def _below_exact(rough: Floats, exact: Floats, is_exact: Flags) -> Floats:
    """Shift the rough scores under the least exact one, keeping their order."""
    if is_exact.all():
        return exact
    ceiling = np.nextafter(exact[is_exact].min(), -np.inf)
    rough = rough - rough.max(where=~is_exact, initial=-np.inf) + ceiling
    return np.where(is_exact, exact, rough)
