"""Estimators that rest on reverse ranks."""

from sklearn.utils.validation import check_is_fitted

from oddrows.detectors.base import Fit
from oddrows.detectors.neighbor.base import GraphModel
from oddrows.detectors.neighbor.rdos import optimal_depth
from oddrows.estimators.base import NeighborDetector
from oddrows.estimators.passages import documented
from oddrows.neighbors.graph import whole_graph
from oddrows.neighbors.index import Index
from oddrows.runtime.threads import using_jobs


@documented
class RDOS(NeighborDetector):
    """The rank-difference outlier score, computed exactly.

    A row scores high if its neighbours rank it much lower among their own neighbours than it
    ranks them. This is not Tang and He's method of the same name.

    Parameters
    ----------
    {n_neighbors, metric, depth, cutoff, n_jobs}

    Attributes
    ----------
    {scores, graph, features}

    References
    ----------
    {bhattacharya}

    Examples
    --------
    {rows}
    >>> model = oddrows.RDOS(n_outliers=1).fit(X)
    >>> np.flatnonzero(model.is_outlier_).tolist()
    [7]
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
        """The optimal depth. It is computed when it is read, and costs more than the fit."""
        check_is_fitted(self)
        with using_jobs(self.n_jobs):
            index = self._model.stored.index
            index = index if self._cells is None else Index(self._cells, index.metric)
            return optimal_depth(whole_graph(index, self._model.k), self._model.k)

    def _publish(self, fit: Fit) -> None:
        super()._publish(fit)
        self._cells = fit.cells


@documented
class CellRDOS(RDOS):
    """RDOS for large tables, which uses a grid to find the rows that need an exact score.

    The rows near the top get their exact RDOS score, and the other scores only give an order.
    The paper's own form is `representative="corner", refine=False`.

    Parameters
    ----------
    {n_neighbors, metric, depth}
    min_cells, max_cells : int, default 29,000 and 30,000
        The range for the number of non-empty cells in the grid.
    representative : {"centroid", "corner"}, default "centroid"
        The point that stands for a cell.
    refine : bool, default True
        Whether the rows near the top get exact scores.
    prove : bool, default True
        Whether to prove that no other row belongs in the top. If not, only the rows of the best
        cells get exact scores.
    {cutoff, n_jobs}

    Attributes
    ----------
    {scores}
    n_intervals_, n_cells_ : int or None
        The grid's intervals in each column, and its non-empty cells. They are None if no grid
        was used.
    {graph, features}

    References
    ----------
    Duong Van Hieu and Phayung Meesad, "Cell-DROS: A Fast Outlier Detection Method for Big
    Datasets". The refinement is our addition.

    {bhattacharya}

    Examples
    --------
    {rows}
    >>> model = oddrows.CellRDOS(n_outliers=1).fit(X)
    >>> np.flatnonzero(model.is_outlier_).tolist()
    [7]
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
        prove: bool = True,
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


@documented
class RBDA(NeighborDetector):
    """Score each row by the mean rank that its neighbours give it among their own neighbours.

    Parameters
    ----------
    {n_neighbors, metric}
    cutoff : {"auto", "paper"}, default "auto"
        With "paper", the automatic threshold is 2.5 standard deviations above the mean score.
    {cutoff, n_jobs}

    Attributes
    ----------
    {scores, graph, features}

    References
    ----------
    {huang}

    Examples
    --------
    {rows}
    >>> model = oddrows.RBDA(n_outliers=1).fit(X)
    >>> np.flatnonzero(model.is_outlier_).tolist()
    [7]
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


@documented
class ODMR(NeighborDetector):
    """RBDA with modified ranks, in which a whole cluster counts as one row.

    The definition is our own reading, and has not been checked against a paper.

    Parameters
    ----------
    {n_neighbors, metric, min_cluster_size, cutoff, n_jobs}

    Attributes
    ----------
    {scores, graph, features}

    References
    ----------
    {huang}

    Examples
    --------
    {rows}
    >>> model = oddrows.ODMR(n_outliers=1).fit(X)
    >>> np.flatnonzero(model.is_outlier_).tolist()
    [7]
    """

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


@documented
class ODMRD(ODMR):
    """ODMR with each rank multiplied by its distance.

    The definition is our own reading, and has not been checked against a paper.

    Parameters
    ----------
    {n_neighbors, metric, min_cluster_size, cutoff, n_jobs}

    Attributes
    ----------
    {scores, graph, features}

    References
    ----------
    {huang}

    Examples
    --------
    {rows}
    >>> model = oddrows.ODMRD(n_outliers=1).fit(X)
    >>> np.flatnonzero(model.is_outlier_).tolist()
    [7]
    """

    _method_name = "odmrd"
