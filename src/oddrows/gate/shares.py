"""Whether a share has grown by so much that a load is broken, and by more than chance gives."""

import math
from typing import NamedTuple

#: Fewer rows than this are wrong rows, and no sign of a broken load.
FEWEST_ROWS = 5


class Share(NamedTuple):
    part: float
    whole: float

    @property
    def value(self) -> float:
        return self.part / self.whole if self.whole else 0.0

    def scaled(self, factor: float) -> "Share":
        """The same share, on less evidence."""
        return Share(self.part * factor, self.whole * factor)

    def __str__(self) -> str:
        is_close = 0 < self.value < 0.1 or 0.99 < self.value < 1
        return f"{self.value:.{int(is_close)}%}"


def has_grown(now: Share, before: Share, margin: float) -> bool:
    """`margin` is the limit for a share that was 0.

    The limit spares a large load, in which any wobble is beyond chance, and the test spares a
    small one. A share that was large wobbles more, and may take up to 90% of what was left.
    """
    limit = before.value + (1 - before.value) * (margin + (0.9 - margin) * before.value)
    return now.part >= FEWEST_ROWS and now.value > limit and is_beyond_chance(now, before, 1e6)


def is_beyond_chance(now: Share, before: Share, odds: float) -> bool:
    """Whether two rates make these counts so many times as likely as one does."""
    both = Share(now.part + before.part, now.whole + before.whole)
    return _log_likelihood(now) + _log_likelihood(before) - _log_likelihood(both) > math.log(odds)


def _log_likelihood(share: Share) -> float:
    counts = share.part, share.whole - share.part
    return sum(count * math.log(count / share.whole) for count in counts if count > 0)
