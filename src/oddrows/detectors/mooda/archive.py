"""The distinct good subspaces met so far. One Pareto front could not hold them all."""

import numpy as np

from oddrows.detectors.mooda.dependence import Dependence, Subspace, without
from oddrows.detectors.mooda.deviation import Deviation

#: A normal score that chance reaches about three times in a million tests.
SIGNIFICANT = 4.5
# More columns mean coarser cells, so a true extension may show as little as this of the effect.
_DILUTION = 0.3
# A row deviates exceptionally at this many times the usual peak.
_EXCEPTIONAL = 2.0
_MOST_EXCEPTIONAL = 20


class SubspaceArchive:
    """A subspace is *bound* when every one of its columns depends on the rest."""

    def __init__(self, dependence: Dependence, deviation: Deviation) -> None:
        self._dependence, self._deviation = dependence, deviation
        self._effect: dict[Subspace, float] = {}
        # The greatest effect among the bound subspaces that have one more column.
        self._extended: dict[Subspace, float] = {}
        self.bound: list[Subspace] = []

    def add(self, subspaces: list[Subspace]) -> None:
        """Keep the strongest bound subspaces, as long as each brings a column of its own."""
        for subspace in set(subspaces) - self._effect.keys():
            normal, effect = self._dependence.links(subspace).min(axis=1)
            if normal > SIGNIFICANT:
                self._effect[subspace] = effect
                for part in (without(subspace, column) for column in subspace):
                    self._extended[part] = max(effect, self._extended.get(part, effect))
        self.bound, covered = [], set[int]()
        for subspace in sorted(self._effect, key=lambda one: (-self._effect[one], one)):
            if not covered.issuperset(subspace) and not self._is_outgrown(subspace):
                self.bound.append(subspace)
                covered.update(subspace)

    def kept(self) -> list[Subspace]:
        """The bound subspaces, and those in which a row deviates as it does in none of them."""
        deviation, kept = self._deviation, list(self.bound)
        explained = deviation.ratios(kept).max(axis=0, initial=0.0)
        by_peak = sorted(deviation.peaks, key=lambda one: (-deviation.peaks[one][0], one))
        for subspace in by_peak:
            peak, row = deviation.peaks[subspace]
            if (
                len(kept) < len(self.bound) + _MOST_EXCEPTIONAL
                and peak > _EXCEPTIONAL * deviation.usual_peak(len(subspace))
                and explained[row] < peak / 2
            ):
                kept.append(subspace)
                explained = np.maximum(explained, deviation.ratios([subspace])[0])
        return sorted(kept or by_peak[:1])

    def _is_outgrown(self, subspace: Subspace) -> bool:
        return self._extended.get(subspace, 0.0) > _DILUTION * self._effect[subspace]
