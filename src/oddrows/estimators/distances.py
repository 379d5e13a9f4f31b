"""Estimators whose score is a distance."""

from oddrows.estimators.base import Detector, NeighborDetector, Seed


class KNN(NeighborDetector):
    """The mean distance to the `n_neighbors` nearest rows."""

    _method_name = "knn"


class MultiSampling(Detector):
    """The mean distance to the nearest row of `n_rounds` samples of `sample_size` rows."""

    _method_name = "multi-sampling"

    def __init__(
        self,
        n_rounds: int = 30,
        *,
        sample_size: int = 16,
        metric: str = "euclidean",
        contamination: float | str = "auto",
        n_outliers: int | None = None,
        novelty: bool = False,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self._keep(locals())
