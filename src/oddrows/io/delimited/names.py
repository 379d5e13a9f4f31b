"""Join several header rows into names such as "Age / 18-34"."""

from collections.abc import Collection
from itertools import pairwise

from oddrows.io.delimited.header import is_year
from oddrows.tables.numbers import is_missing, looks_numeric

_MOST_ROWS = 5


def header_rows(
    full: dict[int, list[str]], header: int, body: list[list[str]], numeric: list[int]
) -> range:
    """The header's record, with the groups right above it and the subheadings right below."""
    used = [column for column in range(len(body[0])) if any(row[column].strip() for row in body)]
    first = last = header

    def lines(start: int, stop: int) -> list[list[str]]:
        return [[cell.strip() for cell in full[number]] for number in range(start, stop + 1)]

    while last - first + 1 < _MOST_ROWS and header in full and used:
        if last + 1 in full and _is_subheading(lines(first, last + 1), body, numeric, used):
            last += 1
        elif first - 1 in full and _is_group(lines(first - 1, last), numeric, used):
            first -= 1
        else:
            break
    return range(first, last + 1)


def joined_names(lines: list[list[str]], merged: Collection[int] = ()) -> list[str]:
    """A label also heads the empty cells on its right, but in a line whose merges are known."""
    if len(lines) == 1:
        return lines[0]
    names = []
    labels = [""] * len(lines)
    for column in zip(*lines, strict=True):
        cells = [" ".join(cell.split()) for cell in column]
        is_new = False
        for level, cell in enumerate(cells):
            is_new |= bool(cell) and cell != labels[level]
            if cell or is_new or level in merged or not any(cells[level + 1 :]):
                labels[level] = cell
        names.append(" / ".join(dict.fromkeys(filter(None, labels))))
    return names


def _is_subheading(
    lines: list[list[str]], body: list[list[str]], numeric: list[int], used: list[int]
) -> bool:
    """Whether the last line names the columns that the others leave open, and is no row."""
    *above, line = lines
    names = [name.strip() for name in joined_names(above)]
    unnamed = [
        column
        for column in used
        if any(names[:column]) and names[column] in ("", names[column - 1])
    ]
    is_under_years = bool(numeric) and all(is_year(names[at]) for at in numeric)
    if is_under_years and not names[0]:
        unnamed.append(0)
    if not unnamed or not all(line[at] and line[at] != line[at - 1] for at in unnamed):
        return False
    words = [column for column in numeric if not is_missing(line[column])]
    for column in words:
        is_period = is_year(line[column]) and not any(is_year(row[column]) for row in body)
        if looks_numeric(line[column]) and not (is_period and len(words) > 1):
            return False
    if any(all(line[column] != row[column].strip() for row in body) for column in words):
        return True
    # With no word above numbers, the sign is a gap in a column that every row fills.
    return not line[used[0]] and all(row[used[0]].strip() for row in body) and len(unnamed) > 1


def _is_group(lines: list[list[str]], numeric: list[int], used: list[int]) -> bool:
    """Whether the first line heads columns, as a title does not."""
    line, below = lines[0], [name.strip() for name in joined_names(lines[1:])]
    labels = set(line) - {""}
    if any(
        label.endswith(":") or (looks_numeric(label) and not is_year(label)) for label in labels
    ):
        return False
    starts = [at for at, cell in enumerate(line) if cell and (not at or cell != line[at - 1])]
    spans = [stop - start for start, stop in pairwise([*starts, len(line)])]
    is_repeated = any(left and left == right for left, right in pairwise(line))
    if len(labels) < 2:  # one label is a title, unless it is merged over just some columns
        return is_repeated and not line[0] and not line[used[0]]
    names = joined_names(lines)
    tells_apart = len({names[at] for at in used} - {""}) > len({below[at] for at in used} - {""})
    is_spread = max(spans[:-1]) > 1
    is_full = len(numeric) > 1 and all(line[at] for at in used[1:])
    return (
        is_repeated
        or is_full
        or (tells_apart and (is_spread or len(labels) > 2 or not all(below[at] for at in starts)))
        or (not line[0] and min(spans) > 1)
    )
