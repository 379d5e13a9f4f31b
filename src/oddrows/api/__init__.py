"""The functions that users call, and their results."""

from oddrows.api.checking import check
from oddrows.api.clustering import Clusters, cluster
from oddrows.api.comparison import Comparison, compare
from oddrows.api.describing import Description, describe
from oddrows.api.detection import detect
from oddrows.api.fixing import fix
from oddrows.api.result import Result
from oddrows.models.loading import load
from oddrows.models.model import Model
from oddrows.rules.rule import Rule

__all__ = [
    "Clusters",
    "Comparison",
    "Description",
    "Model",
    "Result",
    "Rule",
    "check",
    "cluster",
    "compare",
    "describe",
    "detect",
    "fix",
    "load",
]
