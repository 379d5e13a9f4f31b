"""The distinct good subspaces met so far. One Pareto front could not hold them all."""

from oddrows.detectors.mooda.dependence import Dependence, Subspace, without
from oddrows.detectors.mooda.deviation import Deviation

#: A normal score that chance reaches about three times in a million tests.
SIGNIFICANT = 4.5
# More columns mean coarser cells, so a true extension may show as little as this of the effect.
_DILUTION = 0.3
# A row deviates exceptionally at this many times the usual peak.
_EXCEPTIONAL = 2.0
_MOST_EXCEPTIONAL = 20


class Archive:
    """A subspace is *bound* when every one of its columns depends on the rest."""

    def __init__(self, dependence: Dependence, deviation: Deviation) -> None:
        self._dependence, self._deviation = dependence, deviation
        self._effect: dict[Subspace, float] = {}
        self._outgrown: set[Subspace] = set()
        self.bound: list[Subspace] = []

    def add(self, subspaces: list[Subspace]) -> None:
        """Keep the strongest bound subspaces, as long as each brings a column of its own."""
        for subspace in set(subspaces) - self._effect.keys():
            normal, effect = self._dependence.links(subspace).min(axis=1)
            if normal > SIGNIFICANT:
                self._effect[subspace] = effect
                parts = (without(subspace, column) for column in subspace if len(subspace) > 2)
                self._outgrown.update(p for p in parts if effect > _DILUTION * self._weakest(p))
        self.bound, covered = [], set[int]()
        for subspace in sorted(self._effect, key=lambda one: (-self._effect[one], one)):
            if subspace not in self._outgrown and not covered.issuperset(subspace):
                self.bound.append(subspace)
                covered.update(subspace)

    def kept(self) -> list[Subspace]:
        """The bound subspaces, and those in which a row deviates as it does in none of them."""
        deviation, kept = self._deviation, list(self.bound)
        ratios = [deviation.ratios(subspace) for subspace in kept]
        by_peak = sorted(deviation.peaks, key=lambda one: (-deviation.peaks[one][0], one))
        for subspace in by_peak:
            peak, row = deviation.peaks[subspace]
            if (
                len(kept) < len(self.bound) + _MOST_EXCEPTIONAL
                and peak > _EXCEPTIONAL * deviation.usual_peak(len(subspace))
                and all(known[row] < peak / 2 for known in ratios)
            ):
                kept.append(subspace)
                ratios.append(deviation.ratios(subspace))
        return sorted(kept or by_peak[:1])

    def _weakest(self, subspace: Subspace) -> float:
        return float(self._dependence.links(subspace)[1].min())
