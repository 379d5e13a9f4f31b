"""Tell the notes below a table from its last rows."""

import re
from typing import NamedTuple

from oddrows.runtime.messages import counted
from oddrows.tables.numbers import is_missing, looks_numeric

#: How many of a table's last lines are looked at.
LAST_LINES = 100
NOTE_MARK = re.compile(
    r"\s*(?:(?:data )?sources?\s*:|(?:foot)?notes?\s*:|[*†‡©]+\s*\w+ \w|[(\[]\d+[)\]]? +[^\W\d])",
    re.IGNORECASE,
)
_SENTENCE_WORDS = 5


class Line(NamedTuple):
    fields: list[str]
    follows_gap: bool


def count_notes(lines: list[Line], width: int, numeric: list[int]) -> int:
    """How many of these last lines are notes. A gap, a mark or a sentence must start them."""
    start = len(lines)
    while start and may_be_note(lines[start - 1].fields, width, numeric):
        start -= 1
    rows = lines[:start]
    if not rows:
        return 0
    gaps_tell = width > 1 and 2 * sum(row.follows_gap for row in rows[1:]) < len(rows)
    shapes = {_shape(row.fields) for row in rows[1:]}
    for place, (fields, follows_gap) in enumerate(lines[start:], start):
        column = next(at for at, cell in enumerate(fields) if cell.strip())
        above = (cell for row in rows for cell in row.fields[column : column + 1])
        usual = max((len(cell.split()) for cell in above), default=0)
        is_sentence = len(" ".join(fields).split()) >= max(_SENTENCE_WORDS, 2 * usual)
        is_apart = follows_gap and gaps_tell and _shape(fields) not in shapes
        if is_apart or NOTE_MARK.match(fields[column]) or is_sentence:
            return len(lines) - place
    return 0


def _shape(fields: list[str]) -> tuple[bool, ...]:
    return tuple(bool(cell.strip()) for cell in fields)


def may_be_note(fields: list[str], width: int, numeric: list[int]) -> bool:
    """Whether a line has words, and not the values of a row."""
    filled = [cell for cell in fields if cell.strip()]
    if not filled or is_missing(filled[0]) or not any(map(str.isalpha, filled[0])):
        return False
    if len(fields) != width and NOTE_MARK.match(filled[0]):
        return True
    if any(looks_numeric(fields[column]) for column in numeric if column < len(fields)):
        return False
    if len(filled) == 1:
        return width > 1 or bool(numeric)
    is_prose = all(cell.startswith(" ") for cell in filled[1:])  # which its commas have cut
    is_caption = len(filled) == 2 and filled[0].rstrip().endswith(":")
    return is_caption or (is_prose and (bool(numeric) or len(fields) != width))


def notes_notice(count: int) -> str:
    return f"{counted(count, 'line')} below the table, taken as its notes"
