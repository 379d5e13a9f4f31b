"""How far, isolated and inconsistent a row is, by the evidence of a version 1 model."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oddrows.models.version1.regression import TermRegression
from oddrows.models.version1.shape import Shape
from oddrows.models.version1.tails import (
    LEVEL_SIGMAS,
    Tails,
    joined,
)
from oddrows.neighbors.donors import fill_blanks
from oddrows.neighbors.graph import graph_of_new_rows
from oddrows.neighbors.index import Index
from oddrows.neighbors.samples import Samples
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.threads import run_blocks, thread_count

KINDS = ("far", "isolated", "inconsistent", "inconsistent")
# Far rows are the commonest kind of outlier, and the other kinds have more chances to be high.
_WEIGHTS = np.array([1.0, 0.8, 0.8, 0.8])
_BLAMED_SIGMAS, _MOST_BLAMED = 3.5, 4
_CLEAR_SIGMAS = 4.0
_BATCH_VALUES, _FEWEST_SHARED = 1 << 19, 1 << 17


@dataclass(frozen=True)
class Evidence:
    """A row's evidence depends on nothing but its own values, whether it was fitted or is new."""

    shape: Shape
    donors: Floats  # linear, with their blanks
    reference: Floats  # tamed and filled
    reference_faults: Floats  # the two inconsistencies of each of those rows
    k: int
    samples: Samples
    level_columns: Ints  # columns of a few values, such as a month, which also serve as context
    level_values: Floats  # a row for each, ascending, padded with infinity
    from_values: TermRegression
    from_context: TermRegression
    tails: Tails

    @cached_property
    def _index(self) -> Index:
        return Index(self.reference)

    @cached_property
    def _consistency(self) -> Floats:
        consistency = np.empty((2, len(self._index.points)))
        consistency[:, self._index.of_row] = 1 / np.maximum(self.reference_faults.T, 1.0)
        return consistency

    def measure(self, rows: Floats, codes: Ints) -> Floats:
        """A column for each of KINDS, in standard deviations, weighted."""
        out = np.empty((len(rows), len(KINDS)))
        threads = min(thread_count(), rows.size // _FEWEST_SHARED + 1)
        batches = (rows.size // (_BATCH_VALUES * threads) + 1) * threads

        def work(first: int, last: int) -> None:
            out[first:last] = self._sigmas(*self._raw(rows[first:last], codes[first:last]))

        label = "Weighing evidence" if batches > 1 else None
        run_blocks(work, len(rows), len(rows) // batches + 1, label)
        out *= _WEIGHTS
        return out

    def inconsistencies(
        self, rows: Floats, codes: Ints, kinds: Ints
    ) -> Iterator[tuple[int, list[tuple[int, float]]]]:
        """The columns to blame and their predictions, for the rows that a regression explains."""
        linear, blank = self._filled(rows, codes)
        context = self._context(linear, codes)
        repaired = self.from_values.least_repair(linear, codes, blank)[1]
        sigmas = self.from_context.sigmas(linear, context, blank)
        by_values = self.shape.undo(self.from_values.predict(linear, codes), codes)
        by_context = self.shape.undo(self.from_context.predict(linear, context), codes)
        for row in np.flatnonzero((kinds == 2) & (repaired >= 0)).tolist():
            yield row, [(repaired[row], by_values[row, repaired[row]])]
        for row in np.flatnonzero(kinds == 3).tolist():
            count = np.clip((sigmas[row] > _BLAMED_SIGMAS).sum(), 1, _MOST_BLAMED)
            yield row, [(one, by_context[row, one]) for one in np.argsort(-sigmas[row])[:count]]

    def _sigmas(self, raw: Floats, nearby: Floats) -> Floats:
        sigmas = self.tails.sigmas(raw)
        # The last two are deviations already, but the greatest of many. In a Gaussian's tail,
        # allowing for that takes a constant off the square.
        level = self.tails.level[2:]
        beyond = np.sqrt(np.maximum(raw[:, 2:] ** 2 - level**2, 0) + LEVEL_SIGMAS**2)
        sigmas[:, 2:] = np.where(raw[:, 2:] > level, beyond, sigmas[:, 2:])
        # A rule that a dense crowd of rows breaks, such as arriving after leaving for flights that
        # cross midnight, is no rule there. Scattered errors are isolated, and so still count.
        excused = sigmas[:, 2:] * np.minimum(level / np.maximum(nearby, 1e-300), 1)
        sigmas[:, 2:] = np.maximum(excused, np.minimum(sigmas[:, 2:], 1.5 * sigmas[:, 1:2]))
        # Among many columns a slight inconsistency is mostly chance, so it is played down.
        sigmas[:, 2:] *= np.sqrt(np.minimum(sigmas[:, 2:] / _CLEAR_SIGMAS, 1))
        return sigmas

    def _filled(self, rows: Floats, codes: Ints) -> tuple[Floats, Flags]:
        linear = self.shape.linear(rows, codes)
        return fill_blanks(linear, self.donors), np.isnan(linear)

    def _context(self, linear: Floats, codes: Ints) -> Ints:
        return _with_levels(linear, codes, self.level_columns, self.level_values)

    def _faults(self, linear: Floats, codes: Ints, blank: Flags) -> Floats:
        by_context = self.from_context.sigmas(linear, self._context(linear, codes), blank)
        by_values = self.from_values.least_repair(linear, codes, blank)[0]
        return np.column_stack([by_values, joined(by_context)])

    def _raw(self, rows: Floats, codes: Ints) -> tuple[Floats, Floats]:
        """Each kind's own measure, and how inconsistent most of a row's neighbours are."""
        linear, blank = self._filled(rows, codes)
        tamed = self.shape.tamed(linear)
        graph = graph_of_new_rows(self._index, tamed, self.k)
        # A row of the reference is not its own neighbour.
        graph.lists.multiplicity[:] = np.maximum(graph.lists.multiplicity - 1, 1)
        nearby = (
            1 / np.column_stack(list(map(graph.mean_over_rows, self._consistency)))[graph.of_row]
        )
        far, isolated = self.samples.distances(tamed), graph.mean_distances(self.k)[graph.of_row]
        return np.column_stack([far, isolated, self._faults(linear, codes, blank)]), nearby


def _with_levels(linear: Floats, codes: Ints, columns: Ints, levels: Floats) -> Ints:
    """The categories' codes, then each few-valued column's nearest level."""
    nearest = [
        np.searchsorted((values[:-1] + values[1:]) / 2, linear[:, column])
        for column, values in zip(columns, levels, strict=True)
    ]
    return np.column_stack([codes, *nearest]).astype(np.int32)
