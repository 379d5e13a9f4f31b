"""Whether a customary code, such as -999, surely stands for no value."""

from collections import defaultdict
from functools import partial

import numpy as np

from oddrows.checks.numbers.placeholder import end_in_nines
from oddrows.checks.tails import SOUND_ODDS
from oddrows.detectors.base import Scorer
from oddrows.detectors.findings import Action
from oddrows.detectors.proposals import Proposal, among
from oddrows.rules.cells import with_repairs, without_cells
from oddrows.rules.counts import lead
from oddrows.rules.repeats import held_names
from oddrows.runtime.arrays import LARGEST, Floats, Ints, first_places
from oddrows.tables.batch import Batch
from oddrows.tables.digests import cell_digests, row_digests
from oddrows.tables.schema import Role
from oddrows.tables.store import Store
from oddrows.tables.time_spelling import DAY

_SAMPLED_CELLS, _FEWEST_SAMPLED = 1 << 19, 1000
# A date that is nearer than this to the others may be a real one, such as a birthday.
_WORKING_LIFE = 40 * 365 * DAY


def stand_for_nothing(
    table: Store, scorer: Scorer, codes: list[Proposal], proposed: list[Proposal]
) -> list[bool]:
    """For each block of codes. `proposed` has all the proposed changes, these among them."""
    if not codes:
        return []
    blanks = [one for one in proposed if one.action == Action.BLANK]
    usual = _spaced(table, np.arange(len(table)))
    sample = with_repairs(present := table.take(usual), among(blanks, usual))
    keys = [(str(one.column), _value(table, one)) for one in codes]
    blocks, answers = defaultdict(list), {}
    for key, one in zip(keys, codes, strict=True):
        blocks[key].append(one.rows)
    for (name, code), parts in blocks.items():
        rows = np.sort(np.concatenate(parts))
        own = _spaced(table, rows)
        others = among((one for one in blanks if one.column != name), own)
        coded = with_repairs(whole := table.take(own), others)
        # The same code in a second column bears out no total, but a doubted 999 bears out -999.
        alike = [
            one.only(whole.numbers(str(one.column))[one.rows] == code)
            for one in others
            if whole.holds_numbers(str(one.column))
        ]
        # How many rows of the table a sampled row stands for, as against one with the code.
        weight = len(table) / len(usual) * len(own) / len(rows)
        # Where the code is common, it fills most rows of some value by chance.
        weight *= max(SOUND_ODDS * len(rows) / max(len(table) - len(rows), 1), 1)
        peers = [value for column, value in blocks if column == name]
        answers[name, code] = (
            table.schema[name].role not in (Role.ID, Role.CODE)
            and _lies_far_outside(table, name, code, len(rows), peers, sample)
            and not (code < 0 and -code in present.numbers(name))  # as a refund would be
            and not _row_confirms(scorer, name, without_cells(whole, alike))
            and not _is_set_apart(table, name, coded, sample, weight)
        )
    return [answers[key] for key in keys]


def _value(table: Store, hits: Proposal) -> float:
    return float(table.take(hits.rows[:1]).numbers(str(hits.column))[0])


def _spaced(table: Store, rows: Ints) -> Ints:
    most = max(_SAMPLED_CELLS // len(table.schema.fields), _FEWEST_SAMPLED)
    return rows[:: len(rows) // most + 1]


def _lies_far_outside(
    table: Store, name: str, code: float, count: int, peers: list[float], sample: Batch
) -> bool:
    """Further from the nearest value than the column is wide, and no value that it might hold."""
    values = sample.numbers(name)
    if not len(values := values[~np.isnan(values)].clip(-LARGEST, LARGEST)):
        return False
    nearest = np.concatenate(table.map(None, partial(_nearest, name, code, peers)))
    edge = nearest[np.abs(nearest - code).argmin()]
    low, median, high = np.quantile(values, [0.01, 0.5, 0.99])
    if abs(edge - code) <= max(high - low, 2 * abs(edge - median)):
        return False
    if name in sample.times:
        return bool(edge - code > _WORKING_LIFE)
    if code < 0 <= high:  # one large payment among small ones is as likely
        return bool(count > 1 or edge >= 0 or code < 10 * edge)
    code, edge = abs(code), abs(edge)  # debits are judged as credits are
    if count == 1 and code < 100 * edge:  # one dear item among cheap ones is as likely
        return False
    if end_in_nines(values, code) or _is_a_list(values):
        return False
    return len(f"{code:.0f}") > len(f"{edge:.0f}")


def _is_a_list(values: Floats) -> bool:
    """Values that recur at uneven steps, as ports or fees do, are no scale. The next may be any."""
    levels, counts = np.unique(values, return_counts=True)
    is_common = lead(counts, 0) > 1
    if 2 * counts[is_common].sum() < len(values) or len(steps := np.diff(levels[is_common])) < 1:
        return False
    # One step makes up most of the range, and is no mere step from one whole number to the next.
    return bool(steps.max() > max(steps.sum() / 2, 1))


def _nearest(name: str, code: float, peers: list[float], batch: Batch, _: int) -> Floats:
    values = batch.numbers(name)
    values = values[~np.isnan(values) & ~np.isin(values, peers)]
    return values[[np.abs(values - code).argmin()]] if len(values) else values


def _row_confirms(scorer: Scorer, name: str, coded: Batch) -> bool:
    """As a total does that was worked out from the value."""
    return any(name in one.columns and one.holds.mean() > 0.5 for one in scorer.testimony(coded))


def _is_set_apart(table: Store, name: str, coded: Batch, sample: Batch, weight: float) -> bool:
    """Whether most rows with the code share, in another column, values that few other rows have."""
    has_value = ~np.isnan(sample.numbers(name))
    # A copy is no second row, and a day on which nothing was measured explains no value.
    coded = coded.take(first_places(row_digests(coded, held_names(coded)))[1])
    for other in (one for one in held_names(sample) if one != name and one not in sample.times):
        levels, counts = np.unique(cell_digests(coded, other), return_counts=True)
        theirs = np.sort(cell_digests(sample, other)[has_value])
        rivals = np.searchsorted(theirs, levels, "right") - np.searchsorted(theirs, levels)
        # Where many values occur once, as ids do, to have one of them says nothing.
        fewest = 1 if table.schema[other].role == Role.CATEGORY else 2
        is_own = (levels != 0) & (counts >= fewest) & (counts >= weight * rivals)
        if counts[is_own].sum() > len(coded) / 2:
            return True
    return False
