"""Estimators that rest on reverse ranks."""

from sklearn.utils.validation import check_is_fitted

from oddrows.detectors.base import Fit
from oddrows.detectors.neighbor.base import GraphModel
from oddrows.detectors.neighbor.rdos import optimal_depth
from oddrows.estimators.base import NeighborDetector
from oddrows.neighbors.graph import whole_graph
from oddrows.neighbors.index import Index
from oddrows.runtime.threads import using_jobs


class RDOS(NeighborDetector):
    """Exact rank-difference outlier scores.

    `depth="optimal"` scores over the depths 2 to `optimal_k_`, and not 2 to `n_neighbors`.
    """

    _method_name = "rdos"
    _model: GraphModel

    def __init__(
        self,
        n_neighbors: int = 10,
        *,
        metric: str = "euclidean",
        depth: str = "full",
        contamination: float | str = "auto",
        n_outliers: int | None = None,
        novelty: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    @property
    def optimal_k_(self) -> int:
        """The optimal depth. It is worked out when first read, as it costs more than the fit."""
        check_is_fitted(self)
        with using_jobs(self.n_jobs):
            index = self._model.stored.index
            index = index if self._cells is None else Index(self._cells, index.metric)
            return optimal_depth(whole_graph(index, self._model.k), self._model.k)

    def _publish(self, fit: Fit) -> None:
        super()._publish(fit)
        self._cells = fit.cells


class CellRDOS(RDOS):
    """RDOS over `min_cells` to `max_cells` grid cells, then exactly for the rows near the top.

    The paper's own form is `representative="corner", refine=False`. Fitting also sets
    `n_intervals_` and `n_cells_`, which are None where the table needs no grid.
    """

    _method_name = "cell-rdos"

    def __init__(
        self,
        n_neighbors: int = 10,
        *,
        metric: str = "euclidean",
        depth: str = "full",
        min_cells: int = 29_000,
        max_cells: int = 30_000,
        representative: str = "centroid",
        refine: bool = True,
        contamination: float | str = "auto",
        n_outliers: int | None = None,
        novelty: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())

    def _publish(self, fit: Fit) -> None:
        super()._publish(fit)
        self.n_intervals_ = fit.details.get("intervals")
        self.n_cells_ = fit.details.get("cells")


class RBDA(NeighborDetector):
    """The mean rank of a row in its neighbours' eyes.

    With `cutoff="paper"` the automatic threshold is 2.5 standard deviations above the mean score.
    """

    _method_name = "rbda"

    def __init__(
        self,
        n_neighbors: int = 10,
        *,
        metric: str = "euclidean",
        cutoff: str = "auto",
        contamination: float | str = "auto",
        n_outliers: int | None = None,
        novelty: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())


class ODMR(NeighborDetector):
    """RBDA in which each cluster of at least `min_cluster_size` rows counts as one row."""

    _method_name = "odmr"

    def __init__(
        self,
        n_neighbors: int = 10,
        *,
        metric: str = "euclidean",
        min_cluster_size: int = 6,
        contamination: float | str = "auto",
        n_outliers: int | None = None,
        novelty: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self._keep(locals())


class ODMRD(ODMR):
    """ODMR with each rank multiplied by its distance."""

    _method_name = "odmrd"
