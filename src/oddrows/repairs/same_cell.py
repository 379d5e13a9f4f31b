"""Whether a text from a findings file is still its cell, after a spreadsheet has saved it."""

import unicodedata
from contextlib import suppress
from decimal import Decimal

from oddrows.io.delimited.writer import unescaped
from oddrows.tables.numbers import is_missing, is_padded
from oddrows.tables.one_value import numbers_in, seconds_in

_TRUTHS = dict.fromkeys(["true", "wahr", "vrai", "verdadero", "vero", "waar"], True)
_TRUTHS |= dict.fromkeys(["false", "falsch", "faux", "falso", "onwaar"], False)
_SHOWN_DIGITS = 10  # a spreadsheet rounds a longer fraction to these


def matches(text: str | None, cell: str | None, marks: str = ".,") -> bool:
    """Say whether a line's value or id is still this cell.

    It allows for what a spreadsheet does without loss: trimmed spaces, lost leading zeros, TRUE,
    and numbers and dates in another spelling. A number that was cut short, as to 1.2E+11, does
    not match.

    Parameters
    ----------
    text : str or None
        From the findings file.
    cell : str or None
        As the input spells it.
    marks : str
        The decimal marks that may be meant in a number such as 1,234: `FindingLine.marks`, and the
        column's if that is known.

    Returns
    -------
    bool
    """
    if text == cell:
        return True
    ours, cell = _tidy(text), _tidy(cell)
    forms = text or "", decoded_again(text or "")
    if any(cell in (_tidy(one), _tidy(unescaped(one))) for one in forms):
        return True
    if not ours or not cell:
        return not ours and is_missing(cell)
    if (truth := truth_in(ours)) is not None:
        return truth == truth_in(cell)
    ours = unescaped(ours)
    if (numbers := numbers_in(ours, marks)) and (held := numbers_in(cell, marks)):
        gains_zeros = is_padded(ours) and cell.isdecimal()
        return not gains_zeros and any(_same_number(a, b) for a in numbers for b in held)
    return any(
        (seconds := seconds_in(ours, order)) is not None and seconds == seconds_in(cell, order)
        for order in ("dmy", "mdy")
    )


def truth_in(text: str) -> bool | None:
    return _TRUTHS.get(text.strip().lower())


def decoded_again(text: str) -> str:
    """What the text was, if a spreadsheet took its UTF-8 for Windows-1252."""
    with suppress(UnicodeError):
        return text.encode("cp1252").decode()
    return text


def _tidy(text: str | None) -> str:
    return unicodedata.normalize("NFC", (text or "").strip().replace("\r\n", "\n"))


def _same_number(shown: Decimal, held: Decimal) -> bool:
    if shown == held:
        return True
    places = -int(shown.as_tuple().exponent)
    is_full = places > 0 and max(shown.adjusted(), 0) + 1 + places >= _SHOWN_DIGITS
    return is_full and shown != 0 and 2 * abs(shown - held) <= Decimal(1).scaleb(-places)
