"""MOODA (Anusha, 2019): a row's greatest deviation in the subspaces that evolution finds."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Real
from typing import Any

import numpy as np

from oddrows.detectors.base import Fit, Scored, Scorer, Task
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.fences import population_fence
from oddrows.detectors.findings import Finding
from oddrows.detectors.inliers import Inliers, restore_scaling, scaling_state
from oddrows.detectors.mooda.clusters import Clustering, best_member
from oddrows.detectors.mooda.dependence import Subspace
from oddrows.detectors.mooda.nsga import Front, Settings, evolve
from oddrows.detectors.mooda.sample import sample_locations
from oddrows.detectors.mooda.subspaces import SubspaceSearch
from oddrows.detectors.mooda.views import View, Viewed, score_in_subspaces, score_partitioned
from oddrows.detectors.neighbor.base import StoredIndex
from oddrows.detectors.neighbor.knn import Knn
from oddrows.detectors.points import PointDetector, Points, PointScorer, kept
from oddrows.detectors.state import State, require
from oddrows.neighbors.graph import graph_of_new_rows
from oddrows.neighbors.index import Index
from oddrows.neighbors.partitioned.kd_order import in_kd_order
from oddrows.neighbors.space import Space
from oddrows.runtime.arrays import Floats
from oddrows.runtime.messages import InputError, require_whole
from oddrows.tables.scaling import Scaling, fit_scaling
from oddrows.tables.schema import Schema
from oddrows.tables.store import Store


@dataclass(frozen=True)
class MoodaModel(PointScorer):
    scaling: Scaling
    views: list[View]
    k: int
    search: SubspaceSearch | None = None  # neither is saved
    front: Front | None = None

    def score_new(self, rows: Floats) -> Floats:
        return self.score_points(rows).scores

    def score_points(self, rows: Floats) -> Scored:
        """A row's tag is the view in which it deviates most."""
        rows = self.scaling.apply(rows)
        out = np.empty((len(self.views), len(rows)))
        for ratios, view in zip(out, self.views, strict=True):
            graph = graph_of_new_rows(kept(view.stored).index, rows[:, view.columns], self.k)
            ratios[:] = graph.mean_distances(self.k)[graph.of_row] / view.typical
        return Scored(out.max(axis=0), [], out.argmax(axis=0).astype(np.int16))

    def score(self, table: Store, inliers: Inliers) -> Scored:
        for view in self.views:
            kept(view.stored).index  # noqa: B018 - built once, and not by every task
        return super().score(table, inliers)

    def subspace(self, tag: int) -> Subspace:
        return self.views[tag].columns

    def state(self) -> dict[str, Any]:
        views = [
            kept(view.stored).state() | {"columns": view.columns, "typical": view.typical}
            for view in self.views
        ]
        return scaling_state(self.scaling) | {"k": self.k, "views": views}

    def without_rows(self) -> Scorer:
        return replace(self, views=[replace(one, stored=None) for one in self.views], search=None)

    def report_section(self, names: list[str], findings: list[list[Finding]]) -> dict[str, Any]:
        subspaces = [[names[column] for column in view.columns] for view in self.views]
        blamed = Counter(frozenset(one.column for one in own) for own in findings)
        counts = ((one, blamed[frozenset(one)]) for one in subspaces)
        return {
            "front": np.abs(self.front.objectives).tolist() if self.front else None,
            "front_third": "deviation",
            "front_help": "The last front. In the large one's subspace a row deviates most.",
            "subspaces": sorted(counts, key=lambda one: -one[1]),
            "subspace_count": "Listed rows that it explains",
        }

    @cached_property
    def clustering(self) -> Clustering | None:
        """The front's best clustering. A table of one column has none."""
        if self.search is None or self.front is None:
            return None
        return best_member(self.search, self.front, self.scaling)


@dataclass(frozen=True)
class Mooda(Settings, PointDetector):
    """A row is an outlier where its deviation exceeds `mu` times the root mean square."""

    n_neighbors: int = 10
    mu: float = 2.0
    n_clusters: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("k (n_neighbors)", self.n_neighbors, 1)
        require_whole("n_clusters", self.n_clusters, 1)
        if not (isinstance(self.mu, Real) and 0 < self.mu < math.inf):
            raise InputError(f"mu must be a number above 0, not {self.mu!r}")

    def fit_space(self, space: Space, cutoff: Cutoff) -> Fit:
        scaling = fit_scaling(space.rows, "range")
        rows = scaling.apply(space.rows)
        index = Index(rows)
        k = Knn(self.n_neighbors).usable_k(len(rows), len(index.points))
        sample = self._sample(index.points)
        del index
        return self._fit(scaling, sample, k, partial(score_in_subspaces, rows))

    def fit_partitioned(self, points: Points, task: Task) -> Fit:
        context, scaling = points.table.context, fit_scaling(points.extremes(), "range")
        partitions, routes = points.partitioned(scaling.apply, "euclidean")
        k = Knn(self.n_neighbors).usable_k(partitions.row_count, int(partitions.starts[-1]))
        with in_kd_order(partitions, context) as (locations, _):
            sample = self._sample(locations)
        spaced = scaling.apply(points.sample)
        score = partial(score_partitioned, partitions, routes, spaced, context, task.keeps_model)
        fit = self._fit(scaling, sample, k, score)
        return replace(fit, details=fit.details | {"partitions": len(partitions)})

    def restore(self, state: State, schema: Schema) -> Scorer:
        width, views = len(schema.measurements), []
        for view in state.parts("views"):
            columns = tuple(view.get("columns", list[int]))
            require(columns and all(0 <= column < width for column in columns), "columns")
            stored = StoredIndex.restore(view, len(columns), "euclidean")
            views.append(View(columns, stored, view.get("typical", float)))
        require(views, "views")
        k = state.whole("k", 1, min(kept(view.stored).weights.sum() for view in views))
        return MoodaModel(restore_scaling(state, width), views, k)

    def row_bytes(self, rows: int) -> float:
        return 80 + 28 * min(self.n_neighbors, rows)

    def scratch_row_bytes(self, rows: int, width: int) -> float:
        return 24 * width + 96 + self.row_bytes(rows) / 2

    def far_fence(self, scores: Floats) -> float:
        """Several percent of ordinary rows pass `mu` in each subspace, too many to remove."""
        far = max(float(self.mu), super().far_fence(scores))
        return min(far, population_fence(scores, float(self.mu)))

    def tail_fence(self, scores: Floats) -> float:
        return float(self.mu)

    def _sample(self, locations: Floats) -> Floats:
        return sample_locations(locations, np.random.default_rng(self.random_state))

    def _fit(
        self,
        scaling: Scaling,
        sample: Floats,
        k: int,
        score: Callable[[list[Subspace], int], Viewed],
    ) -> Fit:
        """Search the sample for subspaces, and score every row in those."""
        varying = tuple(np.flatnonzero(np.ptp(sample, axis=0)).tolist())
        search, front, subspaces = None, None, [varying or (0,)]
        if len(varying) >= 2:
            search = SubspaceSearch(sample, self.n_clusters, k, self)
            front = evolve(search, self)
            subspaces = search.archive.kept()
        views, scores, view_of_row = score(subspaces, k)
        details = {
            "k": k,
            "generations": front.generations if front else 0,
            "subspaces_judged": len(search.deviation.peaks) if search else 0,
            "subspaces_kept": len(views),
        }
        model = MoodaModel(scaling, views, k, search, front)
        return Fit(Scored(scores, [], view_of_row), model, details)
