"""Find where records end, and copy some of them."""

import numpy as np
from numpy.typing import NDArray

from oddrows.runtime.arrays import Flags, Ints
from oddrows.runtime.jit import inline, kernel
from oddrows.runtime.simd import at, bytes_up_to, lowest_bit, put

Bytes = NDArray[np.uint8]

_QUOTE, _LF, _CR, _SPACE, _TAB, _HASH = b'"\n\r \t#'
_LOOK_AHEAD = 1 << 16
NO_DELIMITER = -1  # and so no quoting either


@inline
def _is_blank(byte: int) -> bool:
    return byte == _SPACE or byte == _TAB


@inline
def _line_end(text: Bytes, position: int) -> int:
    while position < len(text) and at(text, position) != _LF and at(text, position) != _CR:
        position += 1
    return position


@inline
def _is_comment(text: Bytes, start: int, delimiter: int, width: int, by_mark: bool) -> bool:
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


@kernel
def scan_records(
    text: Bytes,
    delimiter: int,
    width: int,
    by_mark: bool | None,
    skip: int,
    final: bool,
    bounds: Ints,
    is_row: Flags,
) -> tuple[int, int]:
    """Return the whole records found, and the line breaks inside quotes.

    `by_mark` is None for text with no # in it, which halves the time to compile.
    """
    size = len(text)
    count = breaks = start = 0
    while start < size:
        end = start
        while end < size and (_is_blank(at(text, end)) or at(text, end) == delimiter):
            end += 1
        row = end < size and at(text, end) != _LF and at(text, end) != _CR
        if count < skip:
            row, end = False, _line_end(text, start)
        elif by_mark is None:
            pass
        elif at(text, start) == _HASH and _is_comment(text, start, delimiter, width, by_mark):
            if not final and size - start < _LOOK_AHEAD:
                break  # it may be a row whose quoted lines go on in the next block
            row, end = False, _line_end(text, start)
        closed = True
        while end < size:
            if end + 64 < size:  # quotes and line ends are all low bytes
                low = bytes_up_to(text, end, _QUOTE)
                end += lowest_bit(low) if low else 64
            byte = at(text, end)
            if byte <= _QUOTE:
                if byte == _LF or byte == _CR:
                    break
                if byte == _QUOTE and delimiter != NO_DELIMITER:
                    # A quote opens only at the start of a field, or as the second of a pair.
                    before = at(text, end - 1) if end > start else delimiter
                    if before == delimiter or (delimiter == _SPACE and before == _TAB):
                        while end < size and at(text, end) == _QUOTE:
                            end += 1
                            while end < size and at(text, end) != _QUOTE:
                                breaks += at(text, end) == _LF or at(text, end) == _CR
                                end += 1
                            closed = end < size
                            end += 1
                        continue
            end += 1
        # At the end of a block, even a CR may be half of a line end.
        if not closed or (end + 1 >= size and not final):
            break
        put(bounds, count, start)
        is_row[count] = row
        count += 1
        start = min(end + 1, size)
        if start < size and at(text, end) == _CR and at(text, start) == _LF:
            start += 1
    bounds[count] = start
    return count, breaks


@kernel
def gather_records(text: Bytes, bounds: Ints, keep: Flags, blanks_to_tabs: bool, out: Bytes) -> int:
    size = 0
    for record in range(len(keep)):
        if not keep[record]:
            continue
        start, stop = at(bounds, record), at(bounds, record + 1)
        if not blanks_to_tabs:
            for offset in range(stop - start):
                put(out, size + offset, at(text, start + offset))
            size += stop - start
            continue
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
