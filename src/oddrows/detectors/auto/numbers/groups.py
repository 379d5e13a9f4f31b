"""Far values that are no errors: a category explains them, or they agree with each other."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from oddrows.detectors.auto.sample import Sample
from oddrows.detectors.findings import shown
from oddrows.detectors.state import require_columns
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.messages import listed
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type

_FEWEST_IN_LEVEL, _FEWEST_AGREEING = 3, 5
# The members' distances from the median lie within this factor of their own middle.
_SPREAD = 3.0
_LEAST_CORRELATION, _MOST_PARTNERS, _TOP_SHARE = 0.5, 100, 0.01
# In few rows a correlation must be this many standard errors, or some column has it by chance.
_STANDARD_ERRORS = 4.0
# A column that is this much looser than the closest one does not outvote it.
_LOOSER = 4.0
# No row is just large that lies this many times as far out as its column's limit.
_FURTHEST = 100.0


class Bounds(NamedTuple):
    column: str
    low: float
    high: float


class Group(NamedTuple):
    """The rows that lie within all the bounds, and have the level if there is one."""

    bounds: list[Bounds]
    category: str | None
    level: str
    cause: str
    speaks: bool  # for all its columns, so that a row gets one finding

    def validate(self, schema: Schema) -> None:
        require_columns(schema, (one.column for one in self.bounds), Type.NUMBER)
        if self.category is not None:
            require_columns(schema, [self.category])

    def holds(self, batch: Batch, rows: Ints) -> Flags:
        inside = np.ones(len(rows), bool)
        for name, low, high in self.bounds:
            values = batch.numbers(name)[rows]
            inside &= (values >= low) & (values <= high)
        if self.category is not None and inside.any():
            inside &= batch.text(self.category).take(rows).coded([self.level]) == 0
        return inside


def find_groups(sample: Sample, limits: dict[str, tuple[float, float]]) -> dict[str, list[Group]]:
    """For each column, the groups among the rows that are past its limits."""
    far: dict[tuple[str, int], Ints] = {}
    for name, (low, high) in limits.items():
        numbers, ordered = sample.batch.numbers(name), sample.ordered(name)
        if ordered[0] < low:
            far[name, -1] = np.flatnonzero(numbers < low)
        if ordered[-1] > high:
            far[name, 1] = np.flatnonzero(numbers > high)
    groups = defaultdict(list)
    for group in _agreeing(sample, far):
        for place, bounds in enumerate(group.bounds):
            groups[bounds.column].append(group._replace(speaks=not place))
    for (name, side), rows in far.items():
        groups[name] += _by_category(sample, name, rows)
        low, high = limits[name]
        ordered, limit = sample.ordered(name), high if side > 0 else low
        furthest = limit + (_FURTHEST - 1) * (limit - float(ordered[len(ordered) // 2]))
        rows = rows[side * sample.batch.numbers(name)[rows] < side * furthest]
        groups[name] += _by_partner(sample, name, side, rows)
    return groups


def _agreeing(sample: Sample, far: dict[tuple[str, int], Ints]) -> list[Group]:
    sides = defaultdict(list)
    for side, past in far.items():
        for row in past.tolist():
            sides[row].append(side)
    members = defaultdict(list)
    for row, own in sides.items():
        members[tuple(name for name, _ in own), tuple(own)].append(row)
    found = []
    for (names, _), rows in members.items():
        if (
            len(names) > 1
            and len(rows) >= _FEWEST_AGREEING
            and not _are_swapped(sample, names, rows)
        ):
            bounds = [_around(sample, name, np.array(rows)) for name in names]
            cause = f"one of a group of rows that agree in far values of {listed(list(names), 4)}"
            group = Group(bounds, None, "", cause, True)
            if group.holds(sample.batch, np.array(rows)).mean() >= 0.9:
                found.append(group)
    return found


def _are_swapped(sample: Sample, names: tuple[str, ...], rows: list[int]) -> bool:
    """Two columns' values in each other's places agree too."""
    for name, other in zip(names, names[::-1], strict=True):
        ordered = sample.ordered(other)
        middle = np.sort(sample.batch.numbers(name)[rows])[len(rows) // 2]
        if (
            len(names) > 2
            or not ordered[len(ordered) // 30] <= middle <= ordered[-len(ordered) // 30]
        ):
            return False
    return True


def _by_category(sample: Sample, name: str, rows: Ints) -> list[Group]:
    """The largest come first."""
    found = []
    for category in sample.categories if len(rows) >= _FEWEST_IN_LEVEL else []:
        labels, codes = sample.labels(category)
        far = np.bincount(codes[rows], minlength=len(labels))
        present = np.bincount(codes[~np.isnan(sample.batch.numbers(name))], minlength=len(labels))
        for level in np.flatnonzero((far >= _FEWEST_IN_LEVEL) & (2 * far > present)).tolist():
            own = rows[codes[rows] == level]
            value = shown(sample.batch.cell(category, own[0]))
            cause = f"{name} is far out, as it is in most rows whose {category} is {value}"
            bounds = [_around(sample, name, own, True)]
            found.append((len(own), Group(bounds, category, labels[level], cause, True)))
    return [group for _, group in sorted(found, key=lambda one: -one[0])]


def _by_partner(sample: Sample, name: str, side: int, rows: Ints) -> list[Group]:
    """A row that is among the very largest in a column that goes with this one is just large."""
    others = [one for one in sample.quantities[:_MOST_PARTNERS] if one != name]
    if not others or not len(rows):
        return []
    ties = sample.ranks([name])[:, 0] @ sample.ranks(others)
    least = max(_LEAST_CORRELATION, _STANDARD_ERRORS / len(sample) ** 0.5)
    least = max(least, 1 - _LOOSER * (1 - np.abs(ties).max()) - 1e-9)
    found = []
    for place in np.argsort(-np.abs(ties))[:3].tolist():
        if abs(ties[place]) < least:
            break
        partner, direction = others[place], side * np.sign(ties[place])
        theirs = np.sort(direction * sample.ordered(partner))
        start = theirs[-max(int(len(theirs) * _TOP_SHARE), 3) - 1]
        if start == theirs[-1]:
            continue
        backed = rows[direction * sample.batch.numbers(partner)[rows] > start]
        if len(backed):
            low, high = sorted([direction * np.nextafter(start, np.inf), direction * 1e300])
            bounds = [_around(sample, name, backed, True), Bounds(partner, float(low), float(high))]
            found.append(
                Group(
                    bounds,
                    None,
                    "",
                    f"{name} is far out, and so is {partner}, which goes with it",
                    True,
                )
            )
    return found


def _around(sample: Sample, name: str, rows: Ints, from_median: bool = False) -> Bounds:
    ordered = sample.ordered(name)
    median = ordered[len(ordered) // 2]
    with np.errstate(over="ignore"):
        distance = np.sort(sample.batch.numbers(name)[rows])[len(rows) // 2] - median
        distance = distance.clip(-1e300, 1e300)
        ends: Floats = median + distance * np.array([0 if from_median else 1 / _SPREAD, _SPREAD])
    return Bounds(name, *map(float, np.sort(ends.clip(-1e300, 1e300))))
