"""MOODA's search: FS-NLMOGA with deviation as a third objective, feeding an archive."""

import numpy as np

from oddrows.detectors.mooda.archive import SIGNIFICANT, SubspaceArchive
from oddrows.detectors.mooda.clusters import ClusterSearch
from oddrows.detectors.mooda.dependence import MOST_COLUMNS, Dependence, Subspace, plus, without
from oddrows.detectors.mooda.deviation import Deviation
from oddrows.detectors.mooda.nsga import Settings
from oddrows.runtime.arrays import Flags, Floats

_LEARNING_STEPS = 8
_PROBES = 4
# The share of offspring that start afresh, from a column that no kept subspace holds.
_NEWCOMERS = 0.25


class SubspaceSearch(ClusterSearch):
    """Deviation alone is high by chance in some subspaces, so an unbound one counts as a fault."""

    def __init__(self, rows: Floats, clusters: int, k: int, settings: Settings) -> None:
        super().__init__(rows, clusters, True, settings)
        self.dependence = Dependence(rows, self.random)
        self.deviation = Deviation(rows, k, self.random)
        self.archive = SubspaceArchive(self.dependence, self.deviation)
        self._ever_kept: set[Subspace] = set()
        # A column is entangled if it depends on more others than any subspace could hold with it.
        self._entangled = {
            column
            for column in np.flatnonzero(self.varying).tolist()
            if (self.dependence.on((column,))[0] > SIGNIFICANT).sum() >= MOST_COLUMNS
        }

    def judge(self, genes: Floats) -> tuple[Floats, Floats, Floats]:
        genes, objectives, empty = super().judge(genes)
        subspaces = [_columns(mask) for mask in self.split(genes)[1]]
        peaks = self.deviation.measure(subspaces)
        self.archive.add(subspaces)
        weakest = np.array([self.dependence.links(subspace)[0].min() for subspace in subspaces])
        fault = empty + np.maximum(SIGNIFICANT - weakest, 0)
        return genes, np.column_stack([objectives, -peaks]), fault

    def has_improved(self, front: Floats) -> bool:
        """Only the archive decides the scores, so it is the front that counts here.

        Nearly any set of entangled columns is bound, so a slightly stronger one can always be
        found. Such a set is progress only if it brings a column that none has held before.
        """
        settled = self._entangled & {column for one in self._ever_kept for column in one}
        new = set(self.archive.bound) - self._ever_kept
        self._ever_kept |= new
        return not all(map(settled.issuperset, new))

    def _first_masks(self) -> Flags:
        """Each column with the one that depends on it most, strongest first; then random pairs."""
        size, columns = self.settings.population, np.flatnonzero(self.varying).tolist()
        columns.sort(key=lambda column: -self.dependence.on((column,))[0].max())
        pairs = dict.fromkeys(self._grown((column,), 0) for column in columns)
        masks = self._repaired(np.zeros((size, len(self.varying)), bool))
        masks[: len(pairs)] = self._masks(list(pairs)[:size])
        return masks

    def _bred_masks(self, masks: Flags, others: Flags, crosses: Flags) -> Flags:
        # Mixing unrelated subspaces would break both.
        related = (masks & others).any(axis=1, keepdims=True)
        children = [
            _columns(mask) for mask in super()._bred_masks(masks, others, crosses & related)
        ]
        covered = {column for subspace in self.archive.bound for column in subspace}
        free = [column for column in np.flatnonzero(self.varying).tolist() if column not in covered]
        if free:
            for place in range(int(_NEWCOMERS * len(children))):
                children[place] = self._newcomer(free)
        # The kept subspaces get their chance to grow, whether or not they are on the front.
        for place, subspace in enumerate(self.random.permutation(len(self.archive.bound))):
            if place < len(children) // 4:
                children[-1 - place] = self.archive.bound[subspace]
        tried = set(self.deviation.peaks)
        for place, child in enumerate(children):
            children[place] = self._learned(child, tried)
            tried.add(children[place])
        return self._masks(children)

    def _newcomer(self, free: list[int]) -> Subspace:
        """Look among a few random pairs for a dependent third column, which no pair would show."""
        for first, second in self.random.choice(free, (_PROBES, 2)).tolist():
            if self.dependence.on(pair := plus((first,), second))[0].max() > SIGNIFICANT:
                return self._grown(pair, 0)
        return self._grown((first,))

    def _learned(self, subspace: Subspace, tried: set[Subspace]) -> Subspace:
        """Neighbourhood learning for columns: shed a loose one or gain a dependent one.

        It goes on until the subspace is new, as judging one twice would teach nothing.
        """
        most = self.dependence.most_columns
        if len(subspace) > most:
            subspace = tuple(sorted(self.random.choice(subspace, most, replace=False).tolist()))
        for _ in range(_LEARNING_STEPS):
            links = self.dependence.links(subspace)[0]
            loose = len(subspace) > 2 and links.min() < SIGNIFICANT / 2
            if subspace not in tried and not loose:
                break
            if loose or len(subspace) >= min(most, self.varying.sum()):
                subspace = without(subspace, subspace[links.argmin()])
            if not loose:
                subspace = self._grown(subspace)
        return subspace

    def _grown(self, subspace: Subspace, noise: float = 0.7) -> Subspace:
        normal = self.dependence.on(subspace)[0] + noise * self.random.gumbel(
            size=len(self.varying)
        )
        return plus(subspace, int(np.where(self.varying, normal, -np.inf).argmax()))

    def _masks(self, subspaces: list[Subspace]) -> Flags:
        masks = np.zeros((len(subspaces), len(self.varying)), bool)
        for mask, subspace in zip(masks, subspaces, strict=True):
            mask[list(subspace)] = True
        return masks


def _columns(mask: Flags) -> Subspace:
    return tuple(np.flatnonzero(mask).tolist())
