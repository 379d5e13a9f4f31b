"""Rectangles of cells and their addresses. Rows and columns count from 0."""

import re
from functools import cache
from typing import NamedTuple

LAST_ROW, LAST_COLUMN = 1_048_575, 16_383

Position = tuple[int, int]  # a row and a column

_CORNER = re.compile(rb"\$?([A-Za-z]{0,3})\$?(\d*)")


class Area(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right

    def spelled(self) -> bytes:
        first, last = address(self.top, self.left), address(self.bottom, self.right)
        return first if first == last else first + b":" + last


def area_of(text: bytes) -> Area | None:
    """Read B2, $B$2:$C$9, B:C or 2:9."""
    first, last = (_CORNER.fullmatch(text.split(b":")[end]) for end in (0, -1))
    if not (first and last and any(first.groups())):
        return None
    rows = int(first[2] or 1) - 1, int(last[2] or LAST_ROW + 1) - 1
    columns = column_of(first[1] or b"A"), column_of(last[1] or b"XFD")
    return Area(min(rows), min(columns), max(rows), max(columns))


def address(row: int, column: int) -> bytes:
    letters = b""
    while column >= 0:
        letters, column = bytes([ord("A") + column % 26]) + letters, column // 26 - 1
    return b"%s%d" % (letters, row + 1)


@cache
def column_of(letters: bytes) -> int:
    number = 0
    for code in letters.upper():
        number = 26 * number + code - ord("A") + 1
    return number - 1
