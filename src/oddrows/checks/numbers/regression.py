"""Predict each of some columns from the rest of its row, by trimmed least squares."""

from typing import Any, NamedTuple, Self

import numpy as np

from oddrows.detectors.state import State, require
from oddrows.neighbors.row_products import product
from oddrows.runtime.arrays import Flags, Floats, Ints, quantile
from oddrows.runtime.blas import serial_blas

_ROUNDS, _TRIM_SIGMAS, _LEAST_KEPT = 3, 4.0, 0.8
_RIDGE = 1e-7
# No residual is judged finer than this share of its column's standard deviation.
_FINEST = 0.002
# A blank may hide a value this many standard deviations out.
_HIDDEN = 2.0


class Regression(NamedTuple):
    """Over standardized columns. A residual is `row @ weights` less its levels' `offsets`."""

    weights: Floats  # predictor, target; 1 on the diagonal
    offsets: Floats  # a row for the intercept, then for each level of each category
    starts: Ints  # where each category's levels begin among the offsets, and the end
    sigmas: Floats  # the usual size of each target's residual
    pulls: Floats  # of each column and then each category, on each target

    @classmethod
    def fit(cls, rows: Floats, codes: Ints, sizes: list[int]) -> Self:
        """`rows` has NaN for a blank, and `codes` -1 for a level that is rare or unknown."""
        is_whole = ~np.isnan(rows).any(axis=1) & (codes >= 0).all(axis=1)
        if len(rows) > is_whole.sum() > len(rows) / 3:
            rows, codes = rows[is_whole], codes[is_whole]
        (count, width), starts = rows.shape, np.cumsum([1, *sizes])
        design = np.zeros((count, width + starts[-1]))
        design[:, :width], design[:, width] = np.where(np.isnan(rows), 0, rows).clip(-1e3, 1e3), 1
        row, category = np.nonzero(codes >= 0)
        design[row, width + starts[category] + codes[row, category]] = 1.0
        # Far rows would pull the first fit toward themselves.
        reach = np.abs(design[:, :width]).max(axis=1)
        keep = reach <= np.maximum(quantile(reach, 0.95), 3)
        with serial_blas():
            whole = design.T @ design
            for _ in range(_ROUNDS):
                # A level that lost most of its rows is only far from the others.
                out, levels = design[~keep], slice(width + 1, None)
                is_far = 2 * out[:, levels].sum(axis=0) > whole[width, levels]
                out = out[~out[:, levels][:, is_far].any(axis=1)]
                gram = whole - out.T @ out
                ridge = _RIDGE * len(design) * np.eye(len(gram))
                precision = np.linalg.inv(gram + ridge)[:, :width]
                weights = precision / precision.diagonal()
                misses = np.abs(weights.T @ design.T)  # by target and row
                sigmas = np.maximum(quantile(misses, 0.8) / 1.28, _FINEST)
                worst = (misses / sigmas[:, None]).max(axis=0)
                keep = worst <= np.maximum(quantile(worst, _LEAST_KEPT), _TRIM_SIGMAS)
        sigmas *= np.sqrt(len(design) / max(len(design) - len(gram), 1))
        return cls(
            np.ascontiguousarray(weights[:width]),
            -weights[width:],
            starts,
            sigmas,
            _pulls(gram, weights, starts),
        )

    def of_targets(self, places: Ints) -> Self:
        weights, offsets = self.weights.take(places, 1), self.offsets.take(places, 1)
        return self._replace(weights=weights, offsets=offsets)

    def residuals(self, rows: Floats, codes: Ints) -> Floats:
        """A blank is taken as its column's mean, and an unknown level as the middle one."""
        residuals: Floats = (
            product(np.where(np.isnan(rows), 0.0, rows), self.weights) - self.offsets[0]
        )
        for category in range(codes.shape[1]):
            levels = self._levels(category)
            middle = np.sort(levels, axis=0)[len(levels) // 2]
            residuals -= np.vstack([levels, middle]).take(codes[:, category], axis=0)
        return residuals

    def doubts(self, blank: Flags, codes: Ints) -> Floats:
        """How far off each prediction may be, for what a row does not tell."""
        doubts = product(np.where(blank, _HIDDEN, 0.0), np.abs(self.weights))
        for category in range(codes.shape[1]):
            doubts[codes[:, category] < 0] += np.ptp(self._levels(category), axis=0)
        return doubts

    def state(self) -> dict[str, Any]:
        return {
            "weights": self.weights,
            "offsets": self.offsets,
            "sigmas": self.sigmas,
            "pulls": self.pulls,
        }

    @classmethod
    def restore(cls, state: State, width: int, sizes: list[int]) -> Self:
        starts = np.cumsum([1, *sizes])
        require(all(sizes), "levels")
        regression = cls(
            state.array("weights", width, width),
            state.array("offsets", starts[-1], width),
            starts,
            state.array("sigmas", width),
            state.array("pulls", width + len(sizes), width),
        )
        require(all(np.isfinite(part).all() for part in regression), "weights")
        require((regression.sigmas > 0).all(), "sigmas")
        return regression

    def _levels(self, category: int) -> Floats:
        return self.offsets[self.starts[category] : self.starts[category + 1]]


def _pulls(gram: Floats, weights: Floats, starts: Ints) -> Floats:
    """Pratt's measure: how much of each target a predictor accounts for. The parts add up."""
    width = weights.shape[1]
    covariance = (
        gram[:, :width] - np.outer(gram[:, width], gram[width, :width]) / gram[width, width]
    )
    parts = -weights * covariance
    np.fill_diagonal(parts, 0)
    return np.vstack([parts[:width], np.add.reduceat(parts[width:], [0, *starts[:-1]])[1:]])
