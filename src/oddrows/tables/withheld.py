"""The columns whose cells the user has left out, and which no report or model may show."""

from oddrows.runtime.messages import InputError
from oddrows.tables.columns import find_columns
from oddrows.tables.roles import Choices


def withheld_columns(names: list[str], choices: Choices) -> set[str]:
    """Whatever their roles: an id may be as private as any other cell."""
    chosen, ignored, ids, groups = (
        set(find_columns(names, one))
        for one in (choices.columns, choices.ignore, choices.id, choices.by)
    )
    for position in ignored & groups:  # a group is known by its cells
        raise InputError(f"column {names[position]!r} cannot be ignored and also form the groups")
    unnamed = set(range(len(names))) - chosen - ids - groups if chosen else set()
    return {names[position] for position in ignored | unnamed}
