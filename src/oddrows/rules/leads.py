"""Choose, on a sample, the column that comes nearest to deciding each other one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.rules.counts import lead, least_share
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats, Ints, column_counts
from oddrows.tables.schema import Role, Type

#: A column tells things apart if two rows agree in it by chance less often than this.
TELLING_CHANCE = 0.1
# Where they agree more often than this, their agreement says nothing.
_MOST_CHANCE = 0.7
# Agreement is Cohen's kappa. A few wrong cells move it by less than the tolerance.
_LEAST_AGREEMENT, _TOLERANCE = 0.3, 0.05
_MOST_PAIRS = 2000


class Candidate(NamedTuple):
    key: str
    column: str
    chance: float  # that any two rows agree in the column
    agreement: float  # of two rows with one key, beyond chance


def candidates(sample: Sample) -> Iterator[Candidate]:
    names = _repeating(sample)
    keys = [place for place, name in enumerate(names) if _could_be_key(sample, name)]
    if len(names) < 2 or not keys:
        return
    codes = np.array([sample.levels(name)[1] for name in names])
    chances, by_row = np.array([_chance(own) for own in codes]), np.ascontiguousarray(codes.T)
    is_open = chances <= _MOST_CHANCE
    kappas = np.zeros((len(names), len(names)))
    for key in keys:
        is_judged = is_open
        if sample.schema[names[key]].role == Role.MEASUREMENT:
            # That a measurement tells a few classes apart is only their nature.
            is_judged = chances < TELLING_CHANCE
        if not is_judged.any():
            continue
        beyond_chance = _agreement(codes[key], by_row) - chances
        kappas[key, is_judged] = beyond_chance[is_judged] / (1 - chances[is_judged])
    np.fill_diagonal(kappas, 0)
    for place in np.flatnonzero(kappas.max(axis=0) >= _LEAST_AGREEMENT).tolist():
        key = _best_key(kappas[:, place], chances)
        yield Candidate(names[key], names[place], float(chances[place]), kappas[key, place])


def _best_key(kappas: Floats, chances: Floats) -> int:
    """Of keys that do equally well, the coarsest has the most rows to vouch for each value.

    Near ties go to the first column, so that mending a few cells does not change the choice.
    """
    coarseness = np.where(kappas >= kappas.max() - _TOLERANCE, chances, 0)
    return int(np.argmax(2 * coarseness > coarseness.max()))


def _repeating(sample: Sample) -> list[str]:
    """A key with many values may repeat in the table, though it seldom does in the sample."""
    if len(sample) < sample.table_rows:
        names = [one.name for one in sample.schema if one.is_read]
        if any(name not in sample.labelling and _could_be_key(sample, name) for name in names):
            return [name for name in names if _has_mates(sample, name)]
    return sample.labelling


def _could_be_key(sample: Sample, name: str) -> bool:
    """Unrelated things share a date, or a size that has a fraction."""
    field = sample.schema[name]
    if field.type == Type.TIME or field.role == Role.DATE:
        return False
    if field.role == Role.MEASUREMENT and sample.has_fractions(name):
        return False
    return _has_mates(sample, name)


def _has_mates(sample: Sample, name: str) -> bool:
    """Whether enough of the table's rows share a value to outweigh one that differs."""
    return bool(lead(1 + _chance(sample.levels(name)[1]) * sample.table_rows, 0) >= 1)


def _chance(codes: Ints) -> float:
    counts = np.bincount(codes[codes >= 0])
    return float((counts * (counts - 1)).sum() / max(counts.sum() * (counts.sum() - 1), 1))


def _agreement(keys: Ints, codes: Ints) -> Floats:
    """For each column, how often two rows that share a key surely agree in it."""
    order = np.argsort(keys.astype(np.uint16), kind="stable")
    places = np.flatnonzero((keys[order[1:]] == keys[order[:-1]]) & (keys[order[1:]] >= 0))
    places = places[:: len(places) // _MOST_PAIRS + 1]
    these, those = codes.take(order[places], axis=0), codes.take(order[places + 1], axis=0)
    compared = column_counts((these >= 0) & (those >= 0))
    agreed = column_counts((these == those) & (these >= 0))
    return least_share(agreed, compared - agreed)
