"""Match a new input's columns to a model's schema."""

from dataclasses import replace
from itertools import permutations

from oddrows.runtime.messages import InputError, listed
from oddrows.tables.columns import Column, find_columns
from oddrows.tables.roles import UNNAMED_INDEX, placed
from oddrows.tables.schema import Field, Role, Schema, Type
from oddrows.tables.time_survey import survey_times

NOT_IN_MODEL = "not in the model"


def match_schema(known: Schema, sources: int, columns: list[Column]) -> Schema:
    """Give the columns the roles that they had, by their names in any case."""
    names, fields = [column.name for column in columns], []
    for ours, theirs in permutations(UNNAMED_INDEX):
        if ours in known and theirs not in known and ours not in names and theirs in names:
            names[names.index(theirs)] = ours
    folded = set(map(str.casefold, names))
    _require_scored([field for field in known if field.name.casefold() not in folded])
    for field in known:
        if field.name.casefold() not in folded:
            fields.append(replace(field, place=-1))
            continue
        (place,) = find_columns(names, [field.name])
        field = placed(field, columns[place], place)
        if field.times and len(columns[place]):
            field = replace(field, times=survey_times(columns[place], field.times))
        is_unread = field.is_held and field.type == Type.NUMBER and not field.marks
        fields.append(replace(field, marks=(".",) * sources) if is_unread else field)
    taken = {field.place for field in fields}
    for place, column in enumerate(columns):
        if place not in taken:
            extra = Field(column.name, Role.IGNORED, NOT_IN_MODEL, Type.TEXT, False, True)
            fields.append(placed(extra, column, place))
    has_id = known.id_name is not None and known.id_name.casefold() in folded
    return Schema(tuple(fields), known.id_name if has_id else None)


def _require_scored(missing: list[Field]) -> None:
    """No row can be scored without these. The lack of any other column is for the gate."""
    roles = Role.MEASUREMENT, Role.CATEGORY, Role.GROUP
    needed = [one for one in missing if one.is_held and one.role in roles]
    if needed:
        others = [repr(one.name) for one in missing if one is not needed[0] and not one.withheld]
        also = f", as {'are' if others[1:] else 'is'} {listed(others, 30)}" if others else ""
        raise InputError(f"the model needs the column {needed[0].name!r}, which is missing{also}")
