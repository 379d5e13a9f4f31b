"""Estimators that set a row's spread against its neighbours'."""

from oddrows.detectors.base import Fit
from oddrows.estimators.base import NeighborDetector


class LOF(NeighborDetector):
    """The local outlier factor. It also sets scikit-learn's `negative_outlier_factor_`."""

    _method_name = "lof"

    def _publish(self, fit: Fit) -> None:
        super()._publish(fit)
        self.negative_outlier_factor_ = -fit.scores


class COF(NeighborDetector):
    """The connectivity-based outlier factor, for rows that lie along lines and curves."""

    _method_name = "cof"


class INFLO(NeighborDetector):
    """Influenced outlierness: density against neighbours and reverse neighbours."""

    _method_name = "inflo"


class LDOF(NeighborDetector):
    """The local distance-based outlier factor: how far a row lies outside its neighbours."""

    _method_name = "ldof"


class LoOP(NeighborDetector):
    """Local outlier probabilities, from 0 to 1."""

    _method_name = "loop"
