"""Change cells in the XML of a row, and move it."""

import re
from collections.abc import Mapping
from datetime import date, time, timedelta
from typing import NamedTuple

from oddrows.io.xlsx.areas import address
from oddrows.io.xlsx.dates import Calendar, NumberDisplay
from oddrows.io.xlsx.markup import (
    PREFIX,
    attribute,
    cells_in,
    escaped,
    tags,
    with_attribute,
)

_ROW_NUMBER = re.compile(rb"""(<%s(?:c|row)\s(?:[^>]*?\s)?r\s*=\s*["'][A-Za-z]*)\d+""" % PREFIX)
_STATES_NUMBER = re.compile(rb"[^>]*?\sr\s*=")


class NewCell(NamedTuple):
    value: object  # of a kind that a cell holds, and None for a blank
    #: That of the column's usual cells, for a cell whose own would show the value wrongly.
    usual_style: bytes


def with_cells(text: bytes, row: int, cells: Mapping[int, NewCell], calendar: Calendar) -> bytes:
    """The row with these cells, by their column, in place of those that it had or lacked."""
    opening = tags(b"row").search(text)
    assert opening
    old = {cell.column: cell for cell in cells_in(text)}
    # From the right, so that the places of the others stay true.
    for column in sorted(cells, reverse=True):
        new = cells[column]
        if column in old:
            tag, start, end = old[column].tag, old[column].start, old[column].end
        elif new.value is None:
            continue
        else:
            tag = b'<%sc r="%s"/>' % (opening["prefix"], address(row, column))
            tag = with_attribute(tag, b"s", new.usual_style or None)
            before = (cell.end for cell in old.values() if cell.column < column)
            start = end = max(before, default=opening.end())
        text = text[:start] + _cell(tag, new, calendar) + text[end:]
    return text


def moved(text: bytes, row: int) -> bytes:
    """The row, with all its cells, at another number."""
    number = b"%d" % (row + 1)
    if not _STATES_NUMBER.match(text):
        text = tags(b"row").sub(lambda tag: with_attribute(tag[0], b"r", number), text, count=1)
    pieces = _ROW_NUMBER.split(text)
    pieces[1::2] = [start + number for start in pieces[1::2]]
    return b"".join(pieces)


def _cell(tag: bytes, new: NewCell, calendar: Calendar) -> bytes:
    """Text goes in the cell itself, which leaves the strings that cells share as they are."""
    value, prefix = new.value, tag[1:].split(maxsplit=1)[0].rstrip(b"/>").removesuffix(b"c")
    for name in (b"t", b"vm", b"cm"):  # these describe the old value
        tag = with_attribute(tag, name, None)
    tag = tag.rstrip(b"/>") + b">"
    if value is None:
        return tag[:-1] + b"/>"
    if isinstance(value, str):
        text = escaped(value)
        tag = with_attribute(tag, b"t", b"inlineStr")
        content = _element(prefix, b"is", _element(prefix, b"t", text, b' xml:space="preserve"'))
    elif isinstance(value, bool):
        tag, content = with_attribute(tag, b"t", b"b"), _element(prefix, b"v", b"%d" % value)
    else:
        if calendar.styles.get(attribute(tag, b"s"), NumberDisplay.NUMBER) != _shown_as(value):
            tag = with_attribute(tag, b"s", new.usual_style or None)
        number = calendar.days(value) if isinstance(value, date | time | timedelta) else value
        content = _element(prefix, b"v", repr(number).removesuffix(".0").upper().encode())
    return b"%s%s</%sc>" % (tag, content, prefix)


def _shown_as(value: object) -> NumberDisplay:
    if isinstance(value, date):
        return NumberDisplay.DATE
    if isinstance(value, time):
        return NumberDisplay.CLOCK
    return NumberDisplay.DURATION if isinstance(value, timedelta) else NumberDisplay.NUMBER


def _element(prefix: bytes, name: bytes, content: bytes, attributes: bytes = b"") -> bytes:
    return b"<%s%s%s>%s</%s%s>" % (prefix, name, attributes, content, prefix, name)
