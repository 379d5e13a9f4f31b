"""NLMOGA and FS-NLMOGA: reference points, and perhaps columns, for tight and distant clusters."""

from dataclasses import dataclass

import numpy as np

from oddrows.detectors.mooda.nsga import Front, Settings, evolve
from oddrows.detectors.mooda.partitions import Partitioner, silhouette
from oddrows.detectors.mooda.sample import sample_rows
from oddrows.neighbors.index import Index
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.messages import InputError, require_whole
from oddrows.runtime.threads import run_blocks
from oddrows.tables.scaling import Scaling, fit_scaling

# A front has improved when a member is this far, in scaled units, beyond all earlier ones.
_LEAST_GAIN = 2e-3


class ClusterSearch:
    """A candidate's genes are its reference points, then a 0 or 1 for each column."""

    def __init__(self, rows: Floats, clusters: int, select: bool, settings: Settings) -> None:
        self.rows, self.clusters, self.settings = rows, clusters, settings
        self.random = np.random.default_rng(settings.random_state)
        self.partitioner = Partitioner(rows)
        self.varying = np.ptp(rows, axis=0) > 0
        self.selects = select and self.varying.sum() > 2
        self._best: Floats | None = None

    def split(self, genes: Floats) -> tuple[Floats, Flags]:
        width = self.rows.shape[1]
        return genes[:, :-width].reshape(len(genes), -1, width).copy(), genes[:, -width:] > 0

    def start(self) -> Floats:
        size = self.settings.population
        distinct = np.unique(self.rows, axis=0)
        repeat = len(distinct) < self.clusters
        centres = [self.random.choice(distinct, self.clusters, repeat) for _ in range(size)]
        return _join(np.array(centres), self._first_masks())

    def breed(self, mothers: Floats, fathers: Floats) -> Floats:
        (centres, masks), (others, other_masks) = self.split(mothers), self.split(fathers)
        random, settings = self.random, self.settings
        crosses = random.random((len(mothers), 1)) < settings.crossover
        # A point gives way to the father's nearest, since clusters have no fixed order.
        squares = np.einsum("mkc,mkc->mk", others, others)
        nearest = (squares[:, None] - 2 * np.einsum("mjc,mkc->mjk", centres, others)).argmin(axis=2)
        swaps = crosses & (random.random(nearest.shape) < 0.5)
        centres[swaps] = np.take_along_axis(others, nearest[:, :, None], axis=1)[swaps]
        jumps = random.random(nearest.shape) < settings.mutation
        centres[jumps] = random.choice(self.rows, jumps.sum())
        mutates = random.random(centres.shape) < settings.mutation
        centres[mutates] = np.clip(random.normal(centres[mutates], 0.1), 0, 1)
        if self.selects:
            masks = self._bred_masks(masks, other_masks, crosses)
        return _join(centres, masks)

    def judge(self, genes: Floats) -> tuple[Floats, Floats, Floats]:
        """Neighbourhood learning pulls each point toward its rows, all the way half of the time."""
        centres, masks = self.split(genes)
        pull = np.minimum(2 * self.random.random(len(genes)), 1.0)
        spread, apart, empty = self.partitioner.judge(centres, masks, pull).T
        return _join(centres, masks), np.column_stack([spread, -apart]), empty

    def has_improved(self, front: Floats) -> bool:
        if self._best is not None:
            front = front[((self._best - front[:, None]).max(axis=2) > _LEAST_GAIN).all(axis=1)]
        self._best = front if self._best is None else np.vstack([self._best, front])
        return len(front) > 0

    def silhouettes(self, front: Front) -> Floats:
        """Each member's silhouette on the searched rows, in its own columns."""
        centres, masks = self.split(front.genes)
        out = np.empty(len(masks))

        def work(member: int, _: int) -> None:
            labels = self.partitioner.labels(centres[member], masks[member])
            out[member] = silhouette(self.rows[:, masks[member]], labels)

        run_blocks(work, len(out), 1, "Comparing clusterings")
        return out

    def _first_masks(self) -> Flags:
        size, width = self.settings.population, self.rows.shape[1]
        if not self.selects:
            return np.ones((size, width), bool)
        return self._repaired(
            self.random.random((size, width)) < self.random.random((size, 1)) ** 3
        )

    def _bred_masks(self, masks: Flags, others: Flags, crosses: Flags) -> Flags:
        masks = np.where(crosses & (self.random.random(masks.shape) < 0.5), others, masks)
        return self._repaired(masks ^ (self.random.random(masks.shape) < self.settings.mutation))

    def _repaired(self, masks: Flags) -> Flags:
        """At least two columns, none of them constant."""
        masks = np.logical_and(masks, self.varying)
        keys = masks + self.varying * (1 + self.random.random(masks.shape))
        np.put_along_axis(masks, np.argsort(-keys, axis=1)[:, :2], True, axis=1)
        return np.asarray(masks)


def _join(centres: Floats, masks: Flags) -> Floats:
    return np.hstack([centres.reshape(len(masks), -1), masks])


@dataclass(frozen=True)
class Clustering:
    """The member of the front with the best silhouette."""

    scaling: Scaling
    centres: Floats  # scaled
    mask: Flags
    silhouette: float
    front: Floats  # a row a member: compactness, separation, silhouette
    front_masks: Flags
    generations: int

    def labels(self, rows: Floats) -> Ints:
        return Partitioner(self.scaling.apply(rows)).labels(self.centres, self.mask)


def best_member(search: ClusterSearch, front: Front, scaling: Scaling) -> Clustering:
    widths = search.silhouettes(front)
    centres, masks = search.split(front.genes)
    best = int(widths.argmax())
    points, mask = centres[best], masks[best]
    labels = search.partitioner.labels(points, mask)
    for cluster in np.unique(labels):  # the other columns were not searched, so show their means
        points[cluster, ~mask] = search.rows[labels == cluster][:, ~mask].mean(axis=0)
    largest_first = np.argsort(-np.bincount(labels, minlength=len(points)), kind="stable")
    table = np.column_stack([front.objectives[:, 0], -front.objectives[:, 1], widths])
    return Clustering(
        scaling, points[largest_first], mask, float(widths[best]), table, masks, front.generations
    )


def find_clusters(rows: Floats, clusters: int, select: bool, settings: Settings) -> Clustering:
    """Search range-scaled columns, on a sample if the table is large."""
    require_whole("the number of clusters", clusters, 1)
    scaling = fit_scaling(rows, "range")
    sample = sample_rows(Index(scaling.apply(rows)), np.random.default_rng(settings.random_state))
    if clusters > (distinct := len(np.unique(sample, axis=0))):
        raise InputError(f"cannot make {clusters:,} clusters of {distinct:,} distinct rows")
    search = ClusterSearch(sample, clusters, select, settings)
    return best_member(search, evolve(search, settings), scaling)
