"""Match a new input's columns to a model's schema."""

from dataclasses import replace

from oddrows.runtime.messages import InputError
from oddrows.tables.columns import Column, find_columns
from oddrows.tables.roles import placed
from oddrows.tables.schema import Field, Role, Schema, Type
from oddrows.tables.time_survey import survey_times


def match_schema(known: Schema, sources: int, columns: list[Column]) -> Schema:
    """Give the columns the roles that they had, by their names in any case."""
    names, fields = [column.name for column in columns], []
    folded = set(map(str.casefold, names))
    for field in known:
        if field.name.casefold() not in folded:
            if field.is_held and field.role in (Role.MEASUREMENT, Role.CATEGORY, Role.GROUP):
                raise InputError(f"the model needs the column {field.name!r}, which is missing")
            fields.append(field)
            continue
        (place,) = find_columns(names, [field.name])
        if field.role == Role.MEASUREMENT and columns[place].numbers is None:
            raise InputError(f"column {field.name!r} held numbers for the model, and holds text")
        field = placed(field, columns[place], place)
        if field.times:
            field = replace(field, times=survey_times(columns[place], field.times))
        is_unread = field.is_held and field.type == Type.NUMBER and not field.marks
        fields.append(replace(field, marks=(".",) * sources) if is_unread else field)
    taken = {field.place for field in fields}
    for place, column in enumerate(columns):
        if place not in taken:
            extra = Field(column.name, Role.IGNORED, "not in the model", Type.TEXT, False, True)
            fields.append(placed(extra, column, place))
    has_id = known.id_name is not None and known.id_name.casefold() in folded
    return Schema(tuple(fields), known.id_name if has_id else None)
