"""Latitudes and longitudes: the position 0, 0, a lost sign, and the two in each other's place."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise
from typing import NamedTuple, Self

import numpy as np

from oddrows.checks.check import SeparateFactsCheck
from oddrows.checks.known.probe import PROBED_ROWS
from oddrows.checks.tails import SOUND_ODDS, odds_of
from oddrows.checks.text.patterns import COMMON
from oddrows.detectors.findings import Action, shown
from oddrows.detectors.proposals import Claim, Contrast, Grounds, Proposal
from oddrows.detectors.state import State, require, require_columns
from oddrows.knowledge.positions import (
    OPEN_SEA,
    could_be_degrees,
    could_be_positions,
    degrees_apart,
)
from oddrows.rules.counts import lead
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats, Ints, quantile
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type


class Area(NamedTuple):
    """Where the rows with one label lie, in whole degrees."""

    label: str
    first: float
    second: float
    radius: float
    strays: int = 0  # rows that lie far from it, and that no slip accounts for


class Position(NamedTuple):
    column: str
    second: str
    zero_odds: float
    site: str | None  # the column whose labels lie closest together
    areas: list[Area]  # of its common labels, or the one of the whole table

    def of(self, batch: Batch) -> tuple[Floats, Floats]:
        return batch.numbers(self.column), batch.numbers(self.second)


class FarRows(NamedTuple):
    """Rows that lie far from their areas."""

    rows: Ints
    pairs: Floats
    areas: Ints
    slips: Ints  # the one that accounts best for each
    odds: Floats  # 0 if even that one does not


@record
class Misplaced(Grounds):
    columns: str
    pairs: Floats
    rights: Floats
    others: str
    slip: str

    def sentence(self, number: int) -> str:
        pair, right = (
            ", ".join(map(shown, one[number].tolist())) for one in (self.pairs, self.rights)
        )
        return (
            f"{self.columns} are {pair}, far from {self.others}; it looks like {right} {self.slip}"
        )


class Positions(SeparateFactsCheck[Position]):
    name, fact = "positions", Position
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Position]:
        found = list(islice(_columns(sample), 3))
        # A row may have a start and an end. More such columns than that are measurements.
        for first, second in found if len(found) <= 2 else []:
            pairs = _pairs(sample.batch.numbers(first), sample.batch.numbers(second))
            fact = Position(first, second, _zero_odds(pairs), *_sites(sample, pairs))
            yield _with_strays(fact, sample.batch) if fact.areas else fact

    def find(self, fact: Position, batch: Batch) -> Iterator[Proposal]:
        if fact.zero_odds > 1:
            first, second = fact.of(batch)
            if len(rows := np.flatnonzero((first == 0) & (second == 0))):
                yield from _null_island(fact, rows)
        if fact.areas:
            yield from _misplaced(fact, batch)

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        require_columns(schema, (one.second for one in check.facts), Type.NUMBER)
        require_columns(schema, (one.site for one in check.facts if one.site is not None))
        areas = [area for one in check.facts for area in one.areas]
        require(all(one.radius > 0 and one.strays >= 0 for one in areas), "areas")
        return check


def _columns(sample: Sample) -> Iterator[tuple[str, str]]:
    """Neighbouring columns that could be a position."""
    if len(names := [one.name for one in sample.fields(Type.NUMBER)]) < 2:
        return
    probed = np.column_stack([sample.batch.numbers(name)[:PROBED_ROWS] for name in names])
    is_free = could_be_degrees(probed)
    for at, columns in enumerate(pairwise(names)):
        if is_free[at] and is_free[at + 1] and could_be_positions(probed[:, at : at + 2]):
            is_free[at + 1] = False
            yield columns


def _pairs(first: Floats, second: Floats) -> Floats:
    """What is too large for degrees is left to other checks."""
    pairs = np.column_stack([first, second])
    return np.where(np.abs(pairs) <= 360, pairs, np.nan)


def _zero_odds(pairs: Floats) -> float:
    """Each row near 0, 0 makes it likelier that these are amounts, which may well be 0."""
    sizes = np.maximum(*np.abs(pairs).T)
    near = np.count_nonzero((sizes > 0) & (sizes < OPEN_SEA))
    return float(lead(np.count_nonzero(sizes >= OPEN_SEA), near) / SOUND_ODDS / (1 + near))


def _sites(sample: Sample, pairs: Floats) -> tuple[str | None, list[Area]]:
    is_placed = np.maximum(*np.abs(pairs).T) > 0  # neither half blank, and not 0, 0
    labelled: dict[str | None, tuple[list[str], Ints]] = {None: ([""], np.zeros(len(pairs), int))}
    for name in sample.labelling:
        if sample.schema[name].type == Type.TEXT:
            labelled[name] = sample.labels(name)
    best: tuple[float, str | None, list[Area]] = np.inf, None, []
    for site, (labels, codes) in labelled.items():
        is_common = np.bincount(codes[is_placed], minlength=len(labels)) > COMMON
        is_common &= [bool(one) or site is None for one in labels]
        rows = np.flatnonzero(is_placed & is_common[codes])
        if 2 * len(rows) <= is_placed.sum():
            continue
        used, placed = np.flatnonzero(is_common), pairs.take(rows, axis=0)
        groups = (np.cumsum(is_common) - 1)[codes[rows]]
        centres = np.column_stack([_medians(one, groups) for one in placed.T]).round()
        distances = degrees_apart(placed, centres.take(groups, axis=0))
        radii = np.floor(2 * _medians(distances, groups)) + 1
        # Labels that place fewer rows must place them better.
        spread = radii[groups].mean() * is_placed.sum() / len(rows)
        if spread < best[0]:
            parts = zip(used.tolist(), centres.tolist(), radii.tolist(), strict=True)
            best = spread, site, [Area(labels[at], x, y, radius) for at, (x, y), radius in parts]
    return best[1:]


def _medians(values: Floats, groups: Ints) -> Floats:
    if len(counts := np.bincount(groups)) == 1:
        return quantile(values[None], 0.5)
    middles = np.cumsum(counts) - (counts + 1) // 2
    return np.asarray(values[np.lexsort((values, groups))[middles]])


def _null_island(fact: Position, rows: Ints) -> Iterator[Proposal]:
    for name, other in (fact.column, fact.second), (fact.second, fact.column):
        rest = f", and so is {other}: the position 0, 0 is at sea, and stands for no position"
        cause, grounds = f"{name} is 0", Contrast(name, np.zeros(len(rows)), rest)
        found = Proposal("placeholder", name, rows, fact.zero_odds, cause, grounds=grounds)
        yield replace(found, action=Action.BLANK, claim=Claim.FACT)


def _far(fact: Position, batch: Batch) -> FarRows:
    places = np.zeros(1, int)  # one area for all rows, by broadcasting
    if fact.site is not None:
        places = batch.text(fact.site).coded([one.label for one in fact.areas])
    areas, (first, second) = np.array([one[1:] for one in fact.areas], float), fact.of(batch)
    reaches = np.maximum(2 * areas[:, 2], OPEN_SEA)
    # No distance is over the sum of its two steps, which is quicker and clears most rows.
    with np.errstate(over="ignore"):
        steps = np.abs(first - areas[places, 0]) + np.abs(second - areas[places, 1])
    rows = np.flatnonzero((places >= 0) & (steps > reaches[places]))
    if not len(rows):
        return FarRows(rows, np.empty((0, 2)), rows, rows, np.empty(0))
    pairs, places = _pairs(first[rows], second[rows]), np.broadcast_to(places, len(batch))[rows]
    distances = degrees_apart(pairs, areas[places, :2])
    is_far = (distances > reaches[places]) & pairs.any(axis=1)
    rows, pairs, places, distances = (one[is_far] for one in (rows, pairs, places, distances))
    centres, radii, strays = areas[places, :2], areas[places, 2], areas[places, 3]
    left = np.array([degrees_apart(one, centres) for one in _undone(fact, pairs).values()])
    nearest = left.min(axis=0)
    # Among rows from all over the world, some mirror the area by chance.
    odds = odds_of(distances / (2 * np.maximum(radii, nearest))) / SOUND_ODDS / (1 + strays)
    return FarRows(
        rows, pairs, places, left.argmin(axis=0), np.where(nearest <= 2 * radii, odds, 0)
    )


def _undone(fact: Position, pairs: Floats) -> dict[str, Floats]:
    return {
        "with the two swapped": pairs[:, ::-1],
        f"with the wrong sign in {fact.column}": pairs * [-1, 1],
        f"with the wrong sign in {fact.second}": pairs * [1, -1],
    }


def _with_strays(fact: Position, batch: Batch) -> Position:
    far = _far(fact, batch)
    counts = np.bincount(far.areas[far.odds == 0], minlength=len(fact.areas)).tolist()
    areas = [one._replace(strays=count) for one, count in zip(fact.areas, counts, strict=True)]
    return fact._replace(areas=areas)


def _misplaced(fact: Position, batch: Batch) -> Iterator[Proposal]:
    """Far from its area, and inside it once a slip is undone. Far alone may be an island."""
    rows, pairs, _, slips, odds = _far(fact, batch)
    if not (odds > 1).any():
        return
    names = fact.column, fact.second
    relies_on = () if fact.site is None else (fact.site,)
    others = " of its ".join(["the other rows", *relies_on])
    for at, (slip, rights) in enumerate(_undone(fact, pairs).items()):
        grounds = Misplaced(" and ".join(names), pairs, rights, others, slip)
        for name, written, right in zip(names, pairs.T, rights.T, strict=True):
            cause = f"{name} is part of a position {slip}"
            found = Proposal("inconsistent", name, rows, odds, cause, right, Action.REPLACE)
            is_own = (odds > 1) & (slips == at) & (right != written)
            yield replace(found, grounds=grounds, relies_on=relies_on).only(is_own)
