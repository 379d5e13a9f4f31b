"""The methods as scikit-learn estimators."""

from oddrows.estimators.base import fit_together
from oddrows.estimators.distances import KNN, MultiSampling
from oddrows.estimators.ranks import ODMR, ODMRD, RBDA, RDOS, CellRDOS
from oddrows.estimators.ratios import COF, INFLO, LDOF, LOF, LoOP

__all__ = [
    "COF",
    "INFLO",
    "KNN",
    "LDOF",
    "LOF",
    "ODMR",
    "ODMRD",
    "RBDA",
    "RDOS",
    "CellRDOS",
    "LoOP",
    "MultiSampling",
    "fit_together",
]
