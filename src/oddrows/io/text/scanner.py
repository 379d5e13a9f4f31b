"""Find where records end, and part fields that blanks separate."""

import numpy as np
from numpy.typing import NDArray

from oddrows.runtime.arrays import Flags, Ints
from oddrows.runtime.jit import dual_kernel, inline, kernel
from oddrows.runtime.simd import at, next_quote_or_line_end, put

Bytes = NDArray[np.uint8]

_QUOTE, _LF, _CR, _SPACE, _TAB, _HASH = b'"\n\r \t#'
_LOOK_AHEAD = 1 << 16
NO_DELIMITER = -1  # and so no quoting either


@inline
def _is_blank(byte: int) -> bool:
    return byte == _SPACE or byte == _TAB


@inline
def _line_end(text: memoryview, position: int) -> int:
    while position < len(text) and text[position] != _LF and text[position] != _CR:
        position += 1
    return position


@inline
def _is_comment(text: memoryview, start: int, delimiter: int, width: int, by_mark: bool) -> bool:
    """A line that starts with # is a row if it has a row's fields, as "# 12 Main St,4" has.

    Where any prose might have those, `by_mark` lets "# " and "##" settle it.
    """
    end = _line_end(text, start)
    after = text[start + 1] if start + 1 < end else _SPACE
    if width < 0 or (by_mark and (_is_blank(after) or after == _HASH)):
        return True
    fields, quoted, may_quote = 1, False, False
    for position in range(start + 1, len(text)):
        byte, before = text[position], text[position - 1]
        if quoted:
            quoted, may_quote = byte != _QUOTE, True
            continue
        if byte == _LF or byte == _CR:
            break
        if delimiter == _SPACE:
            parts = _is_blank(byte)
            fields += _is_blank(before) and not parts
        else:
            parts = byte == delimiter
            fields += parts
        quoted, may_quote = may_quote and byte == _QUOTE, parts
    return fields != width or quoted


@dual_kernel
def scan_records(
    text: memoryview,
    delimiter: int,
    width: int,
    by_mark: bool | None,
    skip: int,
    head: int,
    final: bool,
    bounds: Ints,
    is_row: Flags,
) -> tuple[int, int]:
    """Return the whole records found, and the line breaks inside quotes.

    The first `head` records are no rows, and in the first `skip` of them quotes mean nothing.
    `by_mark` is None for text with no # in it, which halves the time to compile.
    """
    size = len(text)
    count = breaks = start = 0
    while start < size:
        end = start
        while end < size and (_is_blank(text[end]) or text[end] == delimiter):
            end += 1
        row = end < size and text[end] != _LF and text[end] != _CR
        if count < skip or (count < head and text[start] == _HASH):
            row, end = False, _line_end(text, start)
        elif count < head:
            row = False
        elif by_mark is None:
            pass
        elif text[start] == _HASH and _is_comment(text, start, delimiter, width, by_mark):
            if not final and size - start < _LOOK_AHEAD:
                break  # it may be a row whose quoted lines go on in the next block
            row, end = False, _line_end(text, start)
        end, quoted, reopens_at = next_quote_or_line_end(text, end), False, start
        while end < size:
            if text[end] != _QUOTE:
                if not quoted:
                    break
                breaks += 1
            elif quoted:
                quoted, reopens_at = False, end + 1
            elif delimiter != NO_DELIMITER:
                # A quote opens only at the start of a field, or as the second of a pair.
                before = delimiter if end == reopens_at else text[end - 1]
                quoted = before == delimiter or (delimiter == _SPACE and before == _TAB)
            end = next_quote_or_line_end(text, end + 1)
        # At the end of a block, even a CR may be half of a line end.
        if quoted or (end + 1 >= size and not final):
            break
        bounds[count] = start
        is_row[count] = row
        count += 1
        start = min(end + 1, size)
        if start < size and text[end] == _CR and text[start] == _LF:
            start += 1
    bounds[count] = start
    return count, breaks


@kernel
def part_by_tabs(text: Bytes, bounds: Ints, keep: Flags, out: Bytes) -> int:
    """Copy the kept records, with a tab for each run of blanks between fields. Return the size."""
    size = 0
    for record in range(len(keep)):
        if not keep[record]:
            continue
        start, stop = at(bounds, record), at(bounds, record + 1)
        first, gap, quoted, in_quotes = size, False, False, False
        for position in range(start, stop):
            byte = at(text, position)
            if _is_blank(byte) and not in_quotes:
                gap = size > first
                continue
            if gap and byte != _LF and byte != _CR:
                put(out, size, _TAB)
                size += 1
            if gap or size == first:
                quoted = byte == _QUOTE
            in_quotes ^= quoted and byte == _QUOTE
            gap = False
            put(out, size, byte)
            size += 1
    return size
