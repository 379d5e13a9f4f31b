"""Find the column that comes nearest to deciding each other one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats, Ints

_SCREENED_ROWS, _MOST_PAIRS, _FEWEST_PAIRS, _COMPARISONS = 8000, 2000, 40, 1 << 26
# Where two rows agree by chance more often than this, their agreement says little.
_MOST_CHANCE = 0.7
_LEAST_COVER, _LEAST_AGREEMENT = 0.3, 0.3


class Lead(NamedTuple):
    key: str
    column: str
    agreement: float  # of two rows with one key, beyond chance: Cohen's kappa
    chance: float


def leads(sample: Sample) -> Iterator[list[Lead]]:
    """For each column, the keys that go some way to decide it, best first."""
    if len(names := sample.labelling) < 2:
        return
    codes = np.array([sample.levels(name)[1][:_SCREENED_ROWS] for name in names])
    chances = np.array([_chance(own) for own in codes])
    pairs = int(np.clip(_COMPARISONS // len(names) ** 2, 2 * _FEWEST_PAIRS, _MOST_PAIRS))
    by_row = np.ascontiguousarray(codes.T)
    kappas = np.array([_agreement(own, by_row, pairs) for own in codes])
    kappas = (kappas - chances) / np.maximum(1 - chances, 1e-9)
    np.fill_diagonal(kappas, 0)
    kappas[:, chances > _MOST_CHANCE] = 0
    for place in np.flatnonzero((kappas >= _LEAST_AGREEMENT).any(axis=0)).tolist():
        # Of keys that do equally well, the coarsest has the most rows to vouch for each value.
        order = np.lexsort((-chances, -kappas[:, place].round(2)))[:5].tolist()
        own = [Lead(names[at], names[place], kappas[at, place], chances[place]) for at in order]
        yield [one for one in own if one.agreement >= _LEAST_AGREEMENT]


def _chance(codes: Ints) -> float:
    counts = np.bincount(codes[codes >= 0])
    return float((counts * (counts - 1)).sum() / max(counts.sum() * (counts.sum() - 1), 1))


def _agreement(keys: Ints, codes: Ints, most: int) -> Floats:
    """For each column, how often two rows that share a key agree in it."""
    order = np.argsort(keys.astype(np.int16), kind="stable")
    places = np.flatnonzero((keys[order[1:]] == keys[order[:-1]]) & (keys[order[1:]] >= 0))
    if len(places) < max(_LEAST_COVER * np.count_nonzero(keys >= 0), _FEWEST_PAIRS):
        return np.zeros(codes.shape[1])
    places = places[:: len(places) // most + 1]
    these, those = codes[order[places]], codes[order[places + 1]]
    compared = ((these >= 0) & (those >= 0)).sum(axis=0)
    agreed = ((these == those) & (these >= 0)).sum(axis=0)
    return np.where(compared >= _FEWEST_PAIRS / 2, agreed / np.maximum(compared, 1), 0)
