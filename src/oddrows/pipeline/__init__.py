"""From a table to a result: read, prepare, score, cut, write."""

from oddrows.pipeline.clustering import Clusters, cluster
from oddrows.pipeline.detection import detect
from oddrows.pipeline.result import Result

__all__ = ["Clusters", "Result", "cluster", "detect"]
