"""A cell is likelier wrong if undoing a known slip makes it ordinary, and chance would not."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from oddrows.checks.tails import SOUND_ODDS
from oddrows.detectors.findings import Action, Excerpt, shown
from oddrows.detectors.proposals import Grounds, Proposal
from oddrows.knowledge.slips import EXTRA_DIGIT, LOST_DIGIT, POINTS, SIGN, undone_dates
from oddrows.runtime.arrays import LARGEST, Flags, Floats, Ints
from oddrows.runtime.records import record
from oddrows.tables.time_spelling import Times


class Digits(NamedTuple):
    """How a column's values are written."""

    decimals: int  # that nine in ten of them make do with
    roundness: float = 0.1  # the share of them that end in a zero

    @classmethod
    def of(cls, values: Floats) -> "Digits":
        values = values[:: len(values) // 50 + 1]
        counts = _has_decimals(values, np.arange(-1, 10)[:, None]).sum(axis=1)
        decimals = int(np.append(counts[1:] >= 0.9 * len(values), True).argmax())
        return cls(decimals, max(float(counts[decimals]) / max(len(values), 1), 0.1))


class Undoing(NamedTuple):
    """For each of some doubted cells, the slip that accounts for it."""

    names: np.ndarray  # empty where none does
    values: Floats  # without the slip; NaN unless just one value fits
    chance: Floats  # that a sound value would fit as well

    @property
    def fits(self) -> Flags:
        return np.asarray(self.names != "")

    @property
    def sound_odds(self) -> Floats:
        """What the odds of a far value are divided by."""
        return np.where(self.fits, np.maximum(SOUND_ODDS * self.chance, 1), SOUND_ODDS)

    def only(self, keep: Flags | Ints) -> "Undoing":
        return Undoing(*(one[keep] for one in self))


@record
class Slipped(Grounds):
    """Other grounds, and then the slip that accounts for them."""

    grounds: Grounds
    names: np.ndarray
    undone: Floats
    times: Times | None = None

    def sentence(self, number: int) -> str:
        value, said = float(self.undone[number]), self.grounds.sentence(number)
        if np.isnan(value):
            return f"{said}; it looks like a value {self.names[number]}"
        right = self.times.spell(value) if self.times else shown(value)
        return f"{said}; it looks like {right} {self.names[number]}"

    def excerpt(self, number: int) -> Excerpt | None:
        return self.grounds.excerpt(number)


def undo_numbers(values: Floats, low: ArrayLike, high: ArrayLike, digits: Digits) -> Undoing:
    """The slips of one cell that lead from between `low` and `high` to these values.

    Some unit would fit nearly any one value, so it takes a group of rows to show those.
    """
    slips, values = [SIGN, *POINTS], values.clip(-LARGEST, LARGEST)
    undone = values / np.array([[one.factor] for one in slips])
    fits = (undone >= low) & (undone <= high) & (values != 0)
    if not fits.any():
        count = len(values)
        return Undoing(np.full(count, "", object), np.full(count, np.nan), np.ones(count))
    # A moved point leaves the column's own digits. One digit too many does not.
    exact = fits & _has_decimals(undone, digits.decimals)
    is_exact, first = exact.any(axis=0), exact.argmax(axis=0)
    right, is_sign = undone[first, np.arange(len(values))], is_exact & (first == 0)
    # Few sound values have zeros to spare, or decimals that their column lacks.
    has_digits = (np.abs(right) < np.abs(values)) | ~_has_decimals(values, digits.decimals)
    has_digits &= is_exact & ~is_sign
    # Where ordinary values span a power of ten, any value would fit somehow.
    with np.errstate(all="ignore"):
        width = np.fmin(np.abs(np.log10(np.divide(high, low))), 1)
    # A value that was divided, and gained no decimals by it, shows no slip.
    is_bare = is_exact & ~is_sign & ~has_digits
    is_short = is_bare & (digits.decimals == 0) & (first == slips.index(POINTS[1]))
    width = np.where(is_bare & ~is_short, 1, width)
    is_only = is_sign | (has_digits & (width < 1))
    names = np.array([one.name for one in slips], object)[first]
    names[~is_only] = POINTS[0].name
    names[is_short] = LOST_DIGIT
    names[~is_exact] = ""
    names[~is_exact & fits[slips.index(POINTS[0])]] = EXTRA_DIGIT
    right = np.where(is_only & (np.abs(right) < 1e15), right, np.nan).round(digits.decimals)
    return Undoing(names, right, np.where(has_digits, digits.roundness, 1) * width)


def undo_dates(seconds: Floats, low: ArrayLike, high: ArrayLike) -> Undoing:
    """The same for dates. The chance is that of landing there from as far away."""
    names, undone = map(np.array, zip(*undone_dates(seconds), strict=True))
    fits = (undone >= low) & (undone <= high) & (undone != seconds)
    first, places = fits.argmax(axis=0), np.arange(len(seconds))
    right = undone[first, places]
    is_only = fits.any(axis=0) & (~fits | (undone == right)).all(axis=0)
    moves = np.fmax(np.abs(right - seconds), 1)
    chance = np.minimum(2 * np.subtract(high, low) / moves, 1)
    names = np.where(fits.any(axis=0), names[first], "").astype(object)
    return Undoing(names, np.where(is_only, right, np.nan), chance)


def with_slips(
    proposal: Proposal, undoing: Undoing, times: Times | None = None
) -> Iterator[Proposal]:
    """A likely error has its slip named, and its undone value suggested if only one fits."""
    is_telling = (undoing.chance < 1) | ~np.isnan(undoing.values)
    is_named = undoing.fits & is_telling & proposal.is_likely
    if not is_named.any() or proposal.grounds is None:
        yield proposal
        return
    yield proposal.only(~is_named)
    named = replace(
        proposal, grounds=Slipped(proposal.grounds, undoing.names, undoing.values, times)
    )
    is_known = is_named & ~np.isnan(undoing.values)
    yield named.only(is_named & ~is_known)
    right = undoing.values[is_known]
    expected = [times.spell(one) for one in right.tolist()] if times else right
    yield replace(named.only(is_known), expected=expected, action=Action.REPLACE)


def _has_decimals(values: Floats, decimals: int | np.ndarray) -> Flags:
    """Whether they need no more than so many."""
    scaled = values.clip(-1e15, 1e15) * 10.0**decimals
    return np.asarray(np.abs(scaled - np.rint(scaled)) <= 1e-12 * np.abs(scaled))
