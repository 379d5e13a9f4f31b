"""The methods as scikit-learn estimators."""

from oddrows.estimators.auto import AutoDetector
from oddrows.estimators.base import fit_together
from oddrows.estimators.distances import KNN, MultiSampling
from oddrows.estimators.evolved import FSNLMOGA, MOODA, NLMOGA
from oddrows.estimators.ranks import ODMR, ODMRD, RBDA, RDOS, CellRDOS
from oddrows.estimators.ratios import COF, INFLO, LDOF, LOF, LoOP

__all__ = [
    "COF",
    "FSNLMOGA",
    "INFLO",
    "KNN",
    "LDOF",
    "LOF",
    "MOODA",
    "NLMOGA",
    "ODMR",
    "ODMRD",
    "RBDA",
    "RDOS",
    "AutoDetector",
    "CellRDOS",
    "LoOP",
    "MultiSampling",
    "fit_together",
]
