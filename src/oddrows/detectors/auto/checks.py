"""The checks, in the order in which they run."""

from oddrows.detectors.auto.check import Check

CHECKS: list[type[Check]] = []
