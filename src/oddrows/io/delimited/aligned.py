"""Columns that are lined up with spaces, whose cells may hold spaces or be empty."""

import re
from itertools import pairwise

from oddrows.tables.numbers import looks_numeric

#: Where the runs of spaces between the columns start and stop.
Gutters = list[tuple[int, int]]

RULE = re.compile(r"[\s|+:]*[-=]{2}[-=\s|+:]*")
_FEWEST_LINES, _LONGEST_LINE = 4, 10_000


def find_gutters(lines: list[str]) -> Gutters:
    """The places that are blank in every line of the table. Empty if it is not aligned."""
    lines = [line.rstrip() for line in lines if line.strip() and not re.match("#[# ]", line)]
    first, last = len(lines) // 4, len(lines) - len(lines) // 4
    middle = lines[first:last]
    is_padded = 4 * sum("  " in line for line in lines) >= len(lines)
    if len(lines) < _FEWEST_LINES or not is_padded or max(map(len, lines)) > _LONGEST_LINE:
        return []
    if any("\t" in line for line in middle):
        return []
    ink = 0
    for line in middle:
        ink |= _ink(line)
    # Grow outwards, as far as a title or a note, which runs across the columns.
    while last < len(lines) and _fits(lines[last], ink):
        ink, last = ink | _ink(lines[last]), last + 1
    while first and _fits(lines[first - 1], ink):
        ink, first = ink | _ink(lines[first - 1]), first - 1
    table = [line for line in lines[first:last] if not RULE.fullmatch(line)]
    return _between_columns(_gutters(ink), table) if table else []


def split_aligned(line: str, gutters: Gutters) -> list[str]:
    """A line that runs across a gutter is one field."""
    cuts = _cuts(line, gutters)
    return [line[start:stop].strip() for start, stop in pairwise(cuts)]


def with_cell(line: str, gutters: Gutters, place: int, text: str) -> str | None:
    """The line with another text in one cell, or None if there is no room for it."""
    cuts = _cuts(line, gutters)
    if len(cuts) != len(gutters) + 2:
        return None
    start, stop = cuts[place], max(cuts[place + 1], cuts[place])
    old = line[start:stop]
    left = gutters[place - 1][1] if place else 0
    right = gutters[place][0] if place < len(gutters) else max(len(line), left + len(text))
    begins = start + len(old) - len(old.lstrip()) if old.strip() else left
    ends = start + len(old.rstrip()) if old.strip() else right
    cells = split_aligned(line, gutters)
    cells[place] = text.strip()
    # Numbers keep their right edge, and other text its left.
    choices = [ends - len(text), begins] if looks_numeric(old) else [begins, ends - len(text)]
    for at in (*choices, left):
        new = (line[:start].ljust(at) + text).ljust(stop) + line[stop:]
        if split_aligned(new, gutters) == cells and new.strip() and text.isprintable():
            return new
    return None


def _cuts(line: str, gutters: Gutters) -> list[int]:
    cuts = [0]
    for start, stop in gutters:
        gutter = line[start:stop]
        if not gutter.strip():
            cuts.append(start)
        elif runs := list(re.finditer(" +", gutter.ljust(stop - start))):
            # A value may be wider than those at the top of the file.
            cuts.append(start + max(runs, key=lambda run: len(run[0])).start())
        else:
            return [0, len(line)]
    return [*cuts, len(line)]


def _ink(line: str) -> int:
    """A bit for each place that is not blank."""
    return int(re.sub("[^ ]", "1", line).replace(" ", "0")[::-1], 2)


def _gutters(ink: int) -> Gutters:
    return [found.span() for found in re.finditer("(?<=1)0+", f"{ink:b}"[::-1])]


def _fits(line: str, ink: int) -> bool:
    """A padded line may close a gutter of one space, which was then a space inside the cells."""
    gutters = _gutters(ink)
    if "  " not in line and _ink(line) & ~ink:
        words = split_aligned(line, gutters)
        return line.split() == words and len(words) == len(gutters) + 1
    closed = [stop - start for start, stop in gutters if " " not in line.ljust(stop)[start:stop]]
    return not closed or (max(closed) == 1 and len(line) > gutters[-1][1])


def _between_columns(gutters: Gutters, table: list[str]) -> Gutters:
    """One space before or after a piece with no name, or with no values, is inside a column."""
    rows = [split_aligned(line, gutters) for line in table]
    header, *body = [row for row in rows if 2 * sum(map(bool, row)) >= len(gutters) + 1] or rows
    if any(map(looks_numeric, header)):
        return gutters
    kept = dict(enumerate(gutters))
    for place, name in enumerate(header):
        values = [row[place] for row in body]
        is_index = not place and all(map(str.isdecimal, values))
        if (name and any(values)) or is_index:
            continue
        # Text that is set flush right has its name above its last word, and so has a timestamp.
        is_before_numbers = any(values) and any(
            looks_numeric(cell) for row in body for cell in row[place + 1 : place + 2]
        )
        for at in (place - 1, place) if is_before_numbers else (place, place - 1):
            if at in kept and kept[at][1] - kept[at][0] == 1:
                del kept[at]
                break
    return list(kept.values())
