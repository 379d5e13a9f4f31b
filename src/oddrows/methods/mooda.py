"""MOODA (Anusha, 2019): a row's greatest deviation in the subspaces that evolution finds."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real

import numpy as np

from oddrows.evolution.clusters import Clustering, best_member
from oddrows.evolution.dependence import Subspace
from oddrows.evolution.nsga import Front, Settings, evolve
from oddrows.evolution.sample import sample_locations
from oddrows.evolution.subspaces import SubspaceSearch
from oddrows.methods.base import Fit, Method
from oddrows.methods.cutoff import Cutoff
from oddrows.methods.knn import Knn
from oddrows.neighbors.graph import graph_of_new_rows, whole_graph
from oddrows.neighbors.index import Index
from oddrows.neighbors.space import Space
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.messages import InputError, require_whole
from oddrows.tables.scaling import Scaling, fit_scaling


@dataclass(frozen=True)
class View:
    """The fitted rows in one subspace."""

    columns: Subspace
    index: Index
    typical: float  # the root mean square deviation


def score_in_subspaces(
    rows: Floats, subspaces: list[Subspace], k: int
) -> tuple[list[View], Floats, Ints]:
    """Every row's exact score, and which view gave it."""
    views, scores, view_of_row = [], np.zeros(len(rows)), np.zeros(len(rows), np.int32)
    for number, columns in enumerate(subspaces):
        index = Index(rows[:, columns])
        deviations = whole_graph(index, k).mean_distances(k)
        typical = math.sqrt(np.average(deviations**2, weights=index.weights)) or 1.0
        ratios = (deviations / typical)[index.of_row]
        view_of_row[ratios > scores] = number
        np.maximum(scores, ratios, out=scores)
        views.append(View(columns, index, typical))
    return views, scores, view_of_row


@dataclass(frozen=True)
class MoodaModel:
    scaling: Scaling
    views: list[View]
    k: int
    search: SubspaceSearch | None = field(default=None, metadata={"stored": False})
    front: Front | None = field(default=None, metadata={"stored": False})

    def score_new(self, rows: Floats) -> Floats:
        return self.judge(rows).scores

    def judge(self, rows: Floats) -> Fit:
        """The scores of new rows, with their subspaces."""
        rows = self.scaling.apply(rows)
        out = np.empty((len(self.views), len(rows)))
        for ratios, view in zip(out, self.views, strict=True):
            graph = graph_of_new_rows(view.index, rows[:, view.columns], self.k)
            ratios[:] = graph.mean_distances(self.k)[graph.of_row] / view.typical
        best = out.argmax(axis=0)
        return Fit(out.max(axis=0), self, subspace_of=lambda row: self.views[best[row]].columns)

    @cached_property
    def clustering(self) -> Clustering | None:
        """The front's best clustering. A table of one column has none."""
        if self.search is None or self.front is None:
            return None
        return best_member(self.search, self.front, self.scaling)


@dataclass(frozen=True)
class Mooda(Settings, Method):
    """A row is an outlier where its deviation exceeds `mu` times the root mean square."""

    stored_as = MoodaModel

    n_neighbors: int = 10
    mu: float = 2.0
    n_clusters: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("k (n_neighbors)", self.n_neighbors, 1)
        require_whole("n_clusters", self.n_clusters, 1)
        if not (isinstance(self.mu, Real) and 0 < self.mu < math.inf):
            raise InputError(f"mu must be a number above 0, not {self.mu!r}")

    def fit(self, space: Space, cutoff: Cutoff) -> Fit:
        scaling = fit_scaling(space.rows, "range")
        rows = scaling.apply(space.rows)
        index = Index(rows)
        k = Knn(self.n_neighbors).usable_k(len(rows), len(index.points))
        sample = sample_locations(index, np.random.default_rng(self.random_state))
        del index
        varying = tuple(np.flatnonzero(np.ptp(sample, axis=0)).tolist())
        search, front, subspaces = None, None, [varying or (0,)]
        if len(varying) >= 2:
            search = SubspaceSearch(sample, self.n_clusters, k, self)
            front = evolve(search, self)
            subspaces = search.archive.kept()
        views, scores, view_of_row = score_in_subspaces(rows, subspaces, k)
        details = {
            "k": k,
            "generations": front.generations if front else 0,
            "subspaces_judged": len(search.deviation.peaks) if search else 0,
            "subspaces_kept": len(views),
        }
        model = MoodaModel(scaling, views, k, search, front)
        return Fit(scores, model, None, details, lambda row: views[view_of_row[row]].columns)

    def far_fence(self, scores: Floats) -> float:
        """Several percent of ordinary rows pass `mu` in each subspace, too many to remove."""
        return max(float(self.mu), super().far_fence(scores))

    def tail_fence(self, scores: Floats) -> float:
        return float(self.mu)
