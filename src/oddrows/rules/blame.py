"""Which cell broke an equation, and whether its repair is sure."""

from typing import NamedTuple, Self

import numpy as np

from oddrows.rules.laws import Habits, Law, have_factors
from oddrows.runtime.arrays import Flags, Floats, Ints

# A value of few levels is likely right if it is this much commoner than its repair.
_LIKELY_LEAD = 1.4
# Another column can vouch only for a value that it has decided in a few rows.
_FEWEST_VOUCHED = 4


class Suspect(NamedTuple):
    """One operand, in the rows that break a rule."""

    repairs: Floats
    is_exact: Flags  # whether rounding leaves just the one repair
    guilt: Ints  # 0 where it is cleared
    odds: Floats  # these part the equally guilty, and make no repair sure

    @classmethod
    def of(cls, law: Law, values: Floats, place: int, votes: Ints) -> Self:
        """`votes` are the other rules over it that hold, less those that are broken."""
        operand, habits = law.equation.operands[place], law.habits[place]
        result, slack = law.equation.solved(values, place)
        result, own = np.nan_to_num(result).clip(-1e200, 1e200), values[place].clip(-1e200, 1e200)
        repairs, unit = result.round(operand.decimals) + 0.0, 10.0**-operand.decimals
        moved = np.abs(repairs - result)
        # At half a cent, programs differ in how they round.
        is_exact = (slack < unit) & (moved < 0.499 * unit) & (operand.decimals < 10)
        could_be = (moved <= slack + 1e-9) & (habits.low <= result) & (result <= habits.high)
        is_strange = (own < habits.low) | (own > habits.high)
        is_strange |= np.abs(own.round(operand.decimals) - own) > 1e-6 * np.abs(own)
        rows, theirs = _rows_with(habits, own), _rows_with(habits, repairs)
        is_cleared = (votes > 0) | (habits.is_vouched & (rows >= _FEWEST_VOUCHED))
        odds = np.zeros(len(own))
        if place > 0:
            is_likely = rows > _LIKELY_LEAD * theirs
            is_known_slip = have_factors(law.equation, values, law.slipped_factors)
            is_cleared |= ~could_be | (is_likely & is_known_slip)
            # A wrong total would seldom leave a round quantity.
            odds = np.where((slack < unit / 20) & ~is_likely, 0.5, 0)
            odds *= law.equation.is_product & (theirs > 0)
        guilt = np.where(is_cleared, 0, 1 + (votes < 0) + 2 * (is_strange & could_be))
        return cls(repairs, is_exact, guilt, np.where(is_cleared, 0, odds))


def blame(law: Law, values: Floats, votes: Ints) -> tuple[Ints, Flags, Floats]:
    """For each breach: the operand to blame, whether its repair is sure, and that repair."""
    suspects = [Suspect.of(law, values, place, own) for place, own in enumerate(votes)]
    repairs, is_exact, guilt, odds = map(np.array, zip(*suspects, strict=True))
    blamed, rows = (guilt + odds).argmax(axis=0), np.arange(values.shape[1])
    is_alone = (guilt == guilt.max(axis=0)).sum(axis=0) == 1
    return blamed, is_alone & is_exact[blamed, rows], repairs[blamed, rows]


def _rows_with(habits: Habits, values: Floats) -> Floats:
    counts = dict(zip(habits.levels, habits.counts, strict=True))
    return np.array([counts.get(one, 0) for one in values.tolist()], float)
