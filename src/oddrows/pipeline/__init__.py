"""From a table to a result: read, prepare, score, cut, write."""

from oddrows.pipeline.detection import detect
from oddrows.pipeline.result import Result

__all__ = ["Result", "detect"]
