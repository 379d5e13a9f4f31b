"""Plain definitions of wrong numbers, for columns whose errors leave no doubt."""

import math
from collections import Counter
from statistics import median


def not_numbers(cells):
    """The rows whose cell is neither empty nor a finite number."""

    def is_number(cell):
        try:
            return math.isfinite(float(cell))
        except ValueError:
            return False

    return [row for row, cell in enumerate(cells) if cell.strip() and not is_number(cell)]


def placeholders(values):
    """The rows of a repeated end value that is further from the others than those are wide."""
    found = []
    for end in (min(values), max(values)):
        others = [value for value in values if value != end]
        gap = min(abs(end - value) for value in others)
        if len(values) - len(others) > 1 and gap > max(others) - min(others):
            found += [row for row, value in enumerate(values) if value == end]
    return sorted(found)


def exceptions(values):
    """The commonest value, and the rows that have another."""
    ((usual, _),) = Counter(values).most_common(1)
    return usual, [row for row, value in enumerate(values) if value != usual]


def past_a_gap(values, ratio):
    """Among the outer 3% of a side, the rows past a step that multiplies the distance by ratio."""
    centre, found = median(values), []
    for side in (1, -1):
        rows = sorted(range(len(values)), key=lambda row: side * values[row])
        for place in range(int(0.97 * len(rows)), len(rows)):
            before, here = (side * (values[rows[at]] - centre) for at in (place - 1, place))
            if here > ratio * before:
                found += rows[place:]
                break
    return sorted(found)
