"""New cells for columns in which each cell has its own type, as in a sheet."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import islice
from numbers import Integral, Real
from typing import Any

from oddrows.io.edits.changes import Value

_SAMPLE_CELLS = 10_000
_EPOCH = datetime(1970, 1, 1)


def usual_cells(cells: Iterable[Any]) -> list[Any]:
    """A cell of each type that a column has, the commonest first."""
    some = list(islice((cell for cell in cells if cell is not None), _SAMPLE_CELLS))
    firsts = {type(one): one for one in reversed(some)}
    return [firsts[kind] for kind, _ in Counter(map(type, some)).most_common()]


def like(usuals: list[Any], value: Value) -> Any:
    """The value in the type of the first of those cells that can hold it, and else as text."""
    for usual in usuals or [None]:
        if not isinstance(cell := _as(usual, value), str) or isinstance(usual, str):
            return cell
    return value.text


def _as(usual: Any, value: Value) -> Any:
    if isinstance(usual, bool):
        return value.text if value.truth is None else value.truth
    if (number := value.number) is not None and (
        usual is None or isinstance(usual, Real | Decimal)
    ):
        if isinstance(usual, Decimal):
            return number
        is_whole = number == int(number)
        is_exact = not is_whole or float(number) == number
        return (
            int(number)
            if is_whole and (isinstance(usual, Integral) or not is_exact)
            else float(number)
        )
    if value.seconds is None or not isinstance(usual, date | time | timedelta):
        return value.text
    span = timedelta(seconds=value.seconds)
    if isinstance(usual, timedelta):
        return span
    moment = _EPOCH + span
    if isinstance(usual, time):
        return moment.time()
    if isinstance(usual, datetime):
        return moment.replace(tzinfo=UTC).astimezone(usual.tzinfo) if usual.tzinfo else moment
    return moment.date() if moment.time() == time() else moment
