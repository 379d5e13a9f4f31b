"""Choose the number of intervals, M, that gives a wanted number of non-empty cells."""

import math
from collections.abc import Callable

# The paper's n_max: the search ends when this many passes in a row give the same count.
_UNCHANGED_PASSES = 10
_MOST_INTERVALS = 1e150


def find_intervals(
    count_cells: Callable[[int], int], width: int, min_cells: int, max_cells: int
) -> tuple[int, list[tuple[int, int]]]:
    """Start at the paper's M, then bracket geometrically. Return M, and each pass's M and cells.

    The paper's small additive steps need thousands of passes on skewed data.
    """
    target = (min_cells + max_cells) / 2
    intervals = int(1 + (min_cells + max_cells) ** (1 / width))
    passes: list[tuple[int, int]] = []
    too_few, too_many = 0, math.inf
    while True:
        count = count_cells(intervals)
        passes.append((intervals, count))
        if min_cells <= count <= max_cells:
            break
        if count < min_cells:
            too_few = intervals
        else:
            too_many = intervals
        recent = [count for _, count in passes[-_UNCHANGED_PASSES:]]
        if too_many - too_few <= max(1, too_few >> 30) or too_few >= _MOST_INTERVALS:
            break
        if recent.count(count) == _UNCHANGED_PASSES:
            break
        intervals = _next_intervals(passes, target, width, too_few, too_many)

    closest = min(passes, key=lambda tried: max(min_cells - tried[1], tried[1] - max_cells))
    return closest[0], passes


def _next_intervals(
    passes: list[tuple[int, int]], target: float, width: int, too_few: int, too_many: float
) -> int:
    """Follow the power law through the last two passes, or else halve the bracket in log M."""
    intervals, count = passes[-1]
    slope = float(width)
    if len(passes) > 1:
        earlier, earlier_count = passes[-2]
        slope = math.log(count / earlier_count) / math.log(intervals / earlier)
    longest_step = 2.0 ** len(passes)
    step = math.log(target / count) / max(slope, 1e-3)
    guess = intervals * math.exp(max(-longest_step, min(step, longest_step, 100)))
    bracketed = too_few > 0 and too_many < math.inf
    # Every fourth pass bisects, since the law can creep along one end of the bracket.
    if bracketed and (not too_few < guess < too_many or len(passes) % 4 == 0):
        guess = math.sqrt(too_few) * math.sqrt(too_many)
    return int(min(max(round(guess), too_few + 1), too_many - 1))
