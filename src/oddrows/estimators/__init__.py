"""The methods as scikit-learn estimators."""

from oddrows.estimators.ranks import RDOS, CellRDOS

__all__ = ["RDOS", "CellRDOS"]
