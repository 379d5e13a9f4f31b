"""From a table to a result: read, prepare, score, cut, write."""

from oddrows.pipeline.checking import check
from oddrows.pipeline.clustering import Clusters, cluster
from oddrows.pipeline.comparison import Comparison, compare
from oddrows.pipeline.detection import detect
from oddrows.pipeline.model import Model, load
from oddrows.pipeline.result import Result

__all__ = [
    "Clusters",
    "Comparison",
    "Model",
    "Result",
    "check",
    "cluster",
    "compare",
    "detect",
    "load",
]
