"""Rows that are not flagged: what odd rows are compared with, and what fills blanks."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from oddrows.detectors.blame import blame, nearest_without_each, outer_limits
from oddrows.detectors.state import State, require
from oddrows.detectors.summaries import FEWEST_ROWS, block_means, group_means
from oddrows.runtime.arrays import Flags, Floats, Ints, quantile
from oddrows.runtime.records import record
from oddrows.runtime.threads import run_blocks
from oddrows.tables.sampling import draw, evenly, row_keys
from oddrows.tables.scaling import Scaling
from oddrows.tables.store import Store, Summary

MOST_INLIERS = 60_000
_MOST_DRAWN_FROM = 1 << 23  # values; of a larger table, the evenly spaced sample serves
_LARGEST = 1.79e308

Subspace = tuple[int, ...] | None
Blamed = list[tuple[int, float]]  # columns, each with its expected value


@record
class Inliers:
    scaling: Scaling
    rows: Floats  # scaled and filled
    #: Where each is in its table, if that is still at hand.
    positions: Ints | None = None
    #: The `percentiles` of the true rows, if `rows` only stand in for them.
    ends: Floats | None = None

    @classmethod
    def draw(cls, table: Store, scaling: Scaling, flags: Flags, most: int) -> Self:
        """Drawn by their values, so that row order does not matter."""
        from oddrows.neighbors.donors import fill_blanks  # the default does without its tree

        width = len(scaling.centre)
        stride = Summary.stride(len(table), width) if len(table) * width > _MOST_DRAWN_FROM else 1
        values, flags = table.summary.sample if stride > 1 else table.values, flags[::stride]
        positions = np.flatnonzero(~flags | flags.all())
        scaled = scaling.apply(values if len(positions) == len(values) else values[positions])
        drawn = draw(row_keys(scaled), most)
        rows = scaled[drawn]
        return cls.of(scaling, rows, positions[drawn] * stride, partial(fill_blanks, donors=rows))

    @classmethod
    def of(
        cls, scaling: Scaling, rows: Floats, positions: Ints, fill: Callable[[Floats], Floats]
    ) -> Self:
        """From scaled rows. Those with blanks are dropped if they are few, and else filled."""
        is_complete = ~np.isnan(rows).any(axis=1)
        if 2 * is_complete.sum() > len(rows):
            return cls(scaling, rows[is_complete], positions[is_complete])
        return cls(scaling, fill(rows), positions)

    def thinned(self, most: int) -> "Inliers":
        kept = evenly(len(self.rows), most)
        positions = None if self.positions is None else self.positions[kept]
        return replace(self, rows=self.rows[kept], positions=positions)

    def summarized(self, most: int) -> "Inliers":
        """Made-up rows in place of these, each of which stands for a group of similar ones."""
        if not self.rows.size:
            return Inliers(self.scaling, self.rows[:1])
        means = group_means(self.thinned(most * FEWEST_ROWS).rows)
        # Means huddle together, so each column gets its own spread back, in the order of theirs.
        ranks = means.argsort(axis=0, kind="stable").argsort(axis=0)
        values = block_means(np.sort(self.rows, axis=0), len(means))
        return Inliers(self.scaling, np.take_along_axis(values, ranks, 0), ends=self.percentiles)

    @property
    def percentiles(self) -> Floats:
        """Each column's 1st and 99th."""
        return np.quantile(self.rows, [0.01, 0.99], axis=0) if self.ends is None else self.ends

    def blame(self, values: Floats, subspaces: list[Subspace]) -> list[Blamed]:
        """For each row, the columns that set it apart, and what similar inliers have there."""
        found: list[Blamed] = [[] for _ in values]
        work = partial(self._blame, self.scaling.apply(values), subspaces, found)
        run_blocks(work, len(values), 16, "Explaining")
        return found

    def similar(self, values: Floats, blamed: list[int], subspace: Subspace) -> Ints:
        """The inliers that are nearest to a row once its blamed columns are set aside."""
        row = self.scaling.apply(values)
        active = ~np.isnan(row)
        if subspace is None:
            active[blamed[1:]] = False
        else:
            active &= np.isin(np.arange(len(row)), subspace)
        if not active.any():
            return np.empty(0, np.int64)
        distances, nearest = nearest_without_each(row, self._by_column, active)
        return np.asarray(
            nearest[blamed[0] if blamed and active[blamed[0]] else distances.argmin()]
        )

    def state(self) -> dict[str, Any]:
        state = scaling_state(self.scaling) | {"rows": self.rows}
        return state if self.ends is None else state | {"ends": self.ends}

    @classmethod
    def restore(cls, state: State, width: int) -> Self:
        require(len(rows := state.array("rows", None, width)), "rows")
        ends = state.array("ends", 2, width) if "ends" in state else None
        return cls(restore_scaling(state, width), rows, ends=ends)

    @cached_property
    def _by_column(self) -> Floats:
        return np.asfortranarray(self.rows)

    @cached_property
    def _limits(self) -> Floats:
        return outer_limits(self.rows)

    def _blame(
        self, scaled: Floats, subspaces: list[Subspace], found: list[Blamed], first: int, last: int
    ) -> None:
        for row in range(first, last):
            for column, similar in blame(
                scaled[row], self._by_column, self._limits, subspaces[row]
            ):
                expected = quantile(self.scaling.undo(self.rows[similar])[:, column], 0.5)
                found[row].append((column, tidied(float(expected))))


def tidied(expected: float) -> float:
    """Without the noise of scaling, and finite, as JSON needs."""
    return float(f"{min(max(expected, -_LARGEST), _LARGEST):.14g}")


def scaling_state(scaling: Scaling) -> dict[str, Any]:
    return {"centre": scaling.centre, "spread": scaling.spread}


def restore_scaling(state: State, width: int) -> Scaling:
    return Scaling(state.array("centre", width), state.array("spread", width))
