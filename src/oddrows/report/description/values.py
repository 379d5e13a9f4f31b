"""Cells as a description gives them."""

from oddrows.tables.schema import Field

MOST_COMMON = 5


def value_of(field: Field, cell: float | str) -> float | str:
    """A date or a time is text, as its column spells it."""
    if isinstance(cell, str):
        return cell
    return field.times.quote(cell) if field.times else float(cell)
