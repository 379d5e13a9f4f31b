"""Rows that omit their empty last fields, or that end with spare delimiters."""

import csv
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from oddrows.io.text.records import Chunk
from oddrows.runtime.arrays import Ints
from oddrows.tables.numbers import is_missing, looks_numeric

_QUOTE, _LF, _CR = b'"\n\r'
_SHIFTED = 0.8


def omits_last_fields(counts: Sequence[int], width: int) -> bool:
    """One short row may be cut off, and two that add up to a row are a broken line."""
    broken = set()
    for place, (first, second) in enumerate(pairwise(counts)):
        if first + second == width + 1 and place not in broken:
            broken |= {place, place + 1}
    return sum(count < width and place not in broken for place, count in enumerate(counts)) > 1


def are_shifted(rows: list[list[str]], width: int) -> bool:
    """Whether short rows have words where full rows have numbers, or the reverse.

    They then lack some other field than the last.
    """
    short, full = ([row for row in rows if (len(row) < width) == is_so] for is_so in (True, False))
    for column in range(width - 1):
        first, second = (_share_of_numbers(own, column) for own in (short, full))
        if first is not None and second is not None and abs(first - second) > _SHIFTED:
            return True
    return False


def _share_of_numbers(rows: list[list[str]], column: int) -> float | None:
    cells = [row[column] for row in rows if column < len(row) and not is_missing(row[column])]
    return sum(map(looks_numeric, cells)) / len(cells) if cells else None


def trimmed(fields: list[str], width: int) -> list[str]:
    """Without the empty fields past the table's last."""
    return fields if any(fields[width:]) else fields[:width]


def field_counts(chunk: Chunk, delimiter: str) -> Ints:
    """Of each row."""
    text = chunk.text[: chunk.bounds[-1]]

    def occurrences(byte: int) -> Ints:
        return np.diff(np.searchsorted(np.flatnonzero(text == byte), chunk.bounds))

    counts = occurrences(ord(delimiter)) + 1
    for number in np.flatnonzero(chunk.is_row & (occurrences(_QUOTE) > 0)).tolist():
        counts[number] = len(next(csv.reader([chunk.record(number)], delimiter=delimiter)))
    return counts[chunk.is_row]


def evened(chunk: Chunk, delimiter: str, lacking: Ints) -> Chunk:
    """With so many delimiters added to each row's end, or taken from it if they are there."""
    text, rows = chunk.text[: chunk.bounds[-1]], np.flatnonzero(chunk.is_row)
    ends = chunk.bounds[rows + 1].astype(np.int64)
    ends -= text[ends - 1] == _LF
    ends -= text[ends - 1] == _CR
    changes, is_kept = np.maximum(lacking, 0), np.ones(len(text), bool)
    added = np.repeat(ends, changes)
    spare = np.flatnonzero(lacking < 0)
    while len(spare := spare[text[ends[spare] - 1] == ord(delimiter)]):
        ends[spare] -= 1
        changes[spare] -= 1
        is_kept[ends[spare]] = False
        spare = spare[changes[spare] > lacking[spare]]
    shifts = np.zeros_like(chunk.bounds)
    shifts[rows + 1] = changes
    text = np.insert(text, added, ord(delimiter))[np.insert(is_kept, added, True)]
    return chunk._replace(text=text, bounds=chunk.bounds + shifts.cumsum(dtype=shifts.dtype))
