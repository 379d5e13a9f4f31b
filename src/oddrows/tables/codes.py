"""Tell whole numbers that only label from those that measure."""

import re

import numpy as np

from oddrows.runtime.arrays import Floats
from oddrows.tables.arrow import holds_text
from oddrows.tables.columns import Column
from oddrows.tables.numbers import is_padded

_NAMED = re.compile(r"(?i:(id|code|zip|number|num|nr|no))(\W.*)?$")
_NAMED_DIGITS, _LONG_DIGITS, _SAME_WIDTH = 4, 9, 0.95
_MOST_ROWS, _FEWEST_LABELS, _FEWEST_USES, _MOST_COMPARED = 20_000, 200, 4, 50


def has_leading_zeros(column: Column) -> bool:
    if not all(holds_text(part.type) for part in column.parts):
        return False
    seen = column.probed()
    padded = [len(value) for value in seen if is_padded(value)]
    return len(padded) > 1 and 2 * sum(len(value) == padded[0] for value in seen) > len(seen)


def sign_of_code(column: Column, columns: list[Column]) -> str | None:
    """What shows a numeric column to be a code, if anything does."""
    assert column.numbers is not None
    values = column.numbers[:: len(column) // _MOST_ROWS + 1]
    values = values.compress(values > 0)
    if len(values) < 10 or np.count_nonzero(values == np.floor(values)) < _SAME_WIDTH * len(values):
        return None
    if has_leading_zeros(column):
        return "it has leading zeros"
    if np.mean(values % 5 == 0) > 0.6:  # people round what they measure
        return None
    if np.mean(values >= 2.0**64) > 0.5:  # every float of this size is whole
        return None
    widths = np.bincount(np.log10(values).clip(0, 30).astype(int) + 1)
    digits = widths.argmax() if widths.max() >= _SAME_WIDTH * len(values) else 0
    is_named = digits >= _NAMED_DIGITS and _NAMED.search(column.name)
    if is_named or (digits >= _LONG_DIGITS and not _thins_out(values)):
        return f"it has {digits} digits throughout"
    if _is_heaped(values) and not _goes_with_another(column, columns):
        return "its values are used without regard to their size"
    return None


def _thins_out(values: Floats) -> bool:
    """A measurement has a smooth middle and tails. Labels fill their range, or come in blocks."""
    low, *middle, high = np.quantile(values, [0.02, 0.2, 0.35, 0.5, 0.65, 0.8, 0.98])
    steps = np.diff(middle)
    # The ratio of the two spans is 1.6 for even values, and 2.4 for Gaussian ones.
    return bool(steps.max() < 4 * steps.min() and high - low > 1.9 * steps.sum())


def _is_heaped(values: Floats) -> bool:
    """Neighbouring values of a measurement are about equally common. Those of a label are not."""
    distinct, counts = np.unique(values[values % 5 != 0], return_counts=True)
    if len(distinct) < _FEWEST_LABELS or counts.mean() < _FEWEST_USES:
        return False
    if not np.mean(np.diff(distinct) == 1) > 0.25:
        return False
    # Chance alone gives 1.
    return bool(np.mean(np.diff(counts) ** 2 / (counts[1:] + counts[:-1])) > 3)


def _goes_with_another(column: Column, columns: list[Column]) -> bool:
    def ranks(one: Column) -> Floats:
        assert one.numbers is not None
        values = one.numbers[:: len(one) // 1000 + 1]
        places = np.searchsorted(np.sort(values), values).astype(float)
        places -= places.mean()
        return np.asarray(places / (np.linalg.norm(places) or 1))

    own = ranks(column)
    others = [one for one in columns if one.numbers is not None and one is not column]
    return any(abs(own @ ranks(other)) > 0.7 for other in others[:_MOST_COMPARED])
