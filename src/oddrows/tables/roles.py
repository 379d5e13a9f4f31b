"""Decide what each column is, and so whether it is scored."""

import re
from collections import Counter
from dataclasses import replace
from itertools import filterfalse

import numpy as np
import pyarrow as pa

from oddrows.knowledge.calendars import language_of_months
from oddrows.runtime.arrays import Floats
from oddrows.runtime.messages import InputError
from oddrows.runtime.records import record
from oddrows.tables.arrow import holds_numbers, holds_text
from oddrows.tables.codes import has_leading_zeros, sign_of_code
from oddrows.tables.columns import Column, Selection, find_columns, find_namesakes
from oddrows.tables.input import Input
from oddrows.tables.schema import ROW_LABELS, Field, Role, Schema, Type
from oddrows.tables.store import require_rows
from oddrows.tables.time_layouts import layout_of_text
from oddrows.tables.time_survey import (
    are_mostly_days,
    column_texts,
    guess_times,
    read_as_days,
    survey_times,
)

MOST_CATEGORIES = 250
NAMED_ID = "named as the id"
#: What a frame and a Parquet file call an index that has no name.
UNNAMED_INDEX = "index", "__index_level_0__"
_MOST_JUNK = 0.2
_TEXT_ROLES = Role.CATEGORY, Role.TEXT, Role.GROUP, Role.LABEL
_POSTAL_WORDS = {"zip", "zipcode", "postcode"}
_CODE_WORDS = {"id", "uuid", "guid", "key", "phone", "isbn", "sku", *_POSTAL_WORDS}
_DOTTED_CODE_WORDS = {"code", "version", "release"}
# These also end the names of measurements, such as "heat index" and "atomic number".
_SERIAL_WORDS = {"index", "idx", "row", "rownum", "no", "nr", "num", "number", "serial", "code"}
_DATE = re.compile(
    r"\d{4}[-/.]\d\d?([-/.]\d\d?)?\b|\d\d?[-/.]\d\d?[-/.]\d\d|\d\d?:\d\d\b"
    r"|(\d\d?[- ])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-., ]+\d",
    re.IGNORECASE,
)


@record
class Choices:
    """What the user said about columns."""

    columns: Selection = None
    ignore: Selection = None
    id: Selection = None
    by: Selection = None
    label: Selection = None
    time: str | int | None = None


def decide_schema(
    source: Input, choices: Choices, reads_all: bool, columns: list[Column]
) -> Schema:
    """The columns are a sample of the source. Unless `reads_all`, only measurements are used."""
    names = [column.name for column in columns]
    chosen, ignored, ids, groups, labels = (
        find_columns(names, one)
        for one in (choices.columns, choices.ignore, choices.id, choices.by, choices.label)
    )
    ignored += find_namesakes(names, choices.ignore)  # a join often gives a column twice
    time_name = _time_name(names, choices.time)
    timed = [names.index(time_name)] if time_name else []
    if both := set(ignored) & set(groups):  # a group is known by its cells
        raise InputError(f"column {names[min(both)]!r} cannot be ignored and also form the groups")
    rows, index = sum(source.row_counts), source.sources[0].index_names
    require_rows(rows)
    fields = []
    for place in dict.fromkeys([*chosen, *range(len(columns))]):
        column = columns[place]
        if place in labels:
            role, why = Role.LABEL, "the label"
        elif place in groups:
            role, why = Role.GROUP, "rows are judged within its groups"
        elif place in ids:
            role, why = Role.ID, NAMED_ID
        elif place in ignored:
            role, why = Role.IGNORED, "ignored on request"
        elif place in chosen:
            role, why = _chosen_role(column, reads_all)
        elif column.name in index:
            role, why = Role.ID, ROW_LABELS if _only_labels(column, names) else "the table's index"
        else:
            role, why = _role(column, rows)
            if reads_all and column.numbers is not None and are_mostly_days(column.numbers):
                role, why = Role.DATE, "date or time"
            if reads_all and role == Role.MEASUREMENT and (sign := sign_of_code(column, columns)):
                role, why = Role.CODE, f"code: {sign}"
            if chosen and role != Role.ID and place not in timed:
                role, why = Role.IGNORED, "not among the chosen columns"
        is_wanted = not chosen or place in (*chosen, *ids, *groups, *timed)
        withheld = place in ignored or not is_wanted
        is_context = reads_all and not withheld and role not in (Role.GROUP, Role.LABEL)
        is_context = is_context and (why != ROW_LABELS or place in timed)
        is_text = column.numbers is None or role in _TEXT_ROLES or _is_void(column)
        is_text = is_text or (role in (Role.CODE, Role.ID) and has_leading_zeros(column))
        field = Field(
            column.name, role, why, Type.TEXT if is_text else Type.NUMBER, False, withheld
        )
        is_dated = role == Role.DATE or (
            (column.name in index or place in (*timed, *ids))
            and _holds_times(column, column.probed())
        )
        if is_context and is_dated and (times := survey_times(column)):
            field = replace(field, type=Type.TIME, times=times)
        fields.append(
            placed(replace(field, is_read=is_context or role == Role.MEASUREMENT), column, place)
        )
        if place in timed:
            _require_order(fields[-1])
    if not any(field.is_scored for field in fields):
        found = "; ".join(f"{field.name}: {field.why}" for field in fields[:8])
        wanted = "column" if reads_all else "numeric column"
        raise InputError(f"no {wanted} to score ({found}); --columns overrides a role")
    found_ids = (field.name for field in fields if field.role == Role.ID)
    return Schema(tuple(fields), names[ids[0]] if ids else next(found_ids, None), time_name)


def _only_labels(index: Column, names: list[str]) -> bool:
    """Whether it is an index that pandas made up, or a copy of a column."""
    if index.name in UNNAMED_INDEX:
        return index.numbers is not None
    if re.fullmatch(r"level_\d+|__index_level_\d+__", index.name):
        return not _holds_times(index, index.probed())
    return index.name.endswith("_") and index.name.rstrip("_") in names


def _is_void(column: Column) -> bool:
    """A later load may fill it with anything, and only text can hold that."""
    return column.numbers is not None and bool(np.isnan(column.numbers).all())


def _time_name(names: list[str], wanted: str | int | None) -> str | None:
    if wanted is None:
        return None
    return "" if wanted == "none" else names[find_columns(names, [wanted])[0]]


def _require_order(field: Field) -> None:
    if field.type == Type.TEXT or not field.is_read or field.role == Role.CONSTANT:
        raise InputError(
            f"column {field.name!r} cannot order the rows ({field.why}); --time takes a column of "
            "dates, times or numbers, or none"
        )


def placed(field: Field, column: Column, place: int) -> Field:
    """The field with what is particular to this input."""
    if column.doubtful and not field.withheld:
        raise InputError(
            f"column {column.name!r}: {column.doubtful} may have a decimal mark or a thousands "
            "separator; give --decimal . or --decimal ,"
        )
    marks = () if column.doubtful else tuple(column.marks)
    return replace(field, place=place, marks=marks, stored=_stored_type(column))


def _stored_type(column: Column) -> Type | None:
    kinds = {part.type for part in column.parts if part.null_count < len(part)}
    tests = {Type.NUMBER: holds_numbers, Type.TEXT: holds_text, Type.TIME: pa.types.is_temporal}
    return next((one for one, test in tests.items() if kinds and all(map(test, kinds))), None)


def _chosen_role(column: Column, reads_all: bool) -> tuple[Role, str]:
    if column.numbers is not None and not np.isnan(column.numbers).all():
        return Role.MEASUREMENT, "chosen"
    role, why = _role(column)
    if role == Role.CATEGORY and reads_all:
        return role, "chosen"
    raise InputError(f"column {column.name!r} is not numeric ({why})")


def names_a_code(name: str) -> bool:
    """There, 1.10 is not 1.1."""
    return _last_word(name) in _CODE_WORDS | _DOTTED_CODE_WORDS


def names_a_postcode(name: str) -> bool:
    """Such a column has the role of an id, and yet rows may share its values."""
    words = name_words(name)
    return not _POSTAL_WORDS.isdisjoint(words[-2:]) or words[-2:] == ["postal", "code"]


def name_words(name: str) -> list[str]:
    return [one.lower() for one in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def is_numeric(column: Column) -> bool:
    if column.numbers is None:
        return False
    numbers, junk = np.count_nonzero(~np.isnan(column.numbers)), len(column.junk_rows)
    return bool(junk <= max(_MOST_JUNK * (junk + numbers), 1))


def _last_word(name: str) -> str:
    return "".join(name_words(name)[-1:])


def _role(column: Column, rows: int = 0) -> tuple[Role, str]:
    last_word = "index" if column.name.startswith(("Unnamed: ", "__index_level")) else ""
    last_word = last_word or _last_word(column.name)
    if column.numbers is None:
        return _text_role(column, last_word)
    values, junk = column.numbers[~np.isnan(column.numbers)], len(column.junk_rows)
    if not is_numeric(column):
        if guess_times(column_texts(column)):  # the numbers are a spreadsheet's counts of days
            return Role.DATE, "date or time"
        return Role.TEXT, f"text: {junk:,} of its values are not numbers"
    if 2 * len(values) < len(column):
        return Role.MOSTLY_EMPTY, f"mostly empty: {1 - len(values) / len(column):.0%} blank"
    if values.min() == values.max():
        return Role.CONSTANT, "constant"
    if _are_days(values):
        return Role.DATE, "date or time"
    if _rises_steadily(values):
        return Role.ID, "counter: it rises steadily"
    if (values == np.trunc(values)).all():
        if last_word in _CODE_WORDS:
            return _coded_role(len(np.unique(values)), len(values))
        if last_word in _SERIAL_WORDS and 2 * len(np.unique(values)) > len(values):
            return Role.ID, "id, by its name"
        if _fills_a_range(values, max(rows / len(column), 1.0)):
            return Role.ID, "counter: each number of a range, once"
    return Role.MEASUREMENT, "measurement"


def _holds_times(column: Column, seen: list[str]) -> bool:
    if any(pa.types.is_temporal(part.type) for part in column.parts):
        return True
    others = Counter(filterfalse(_DATE.match, seen))
    # The patterns are slow, so the search ends once half of the values have fitted none.
    layouts, unfit = [], 0
    for text, count in others.most_common():
        if layout := layout_of_text(text):
            layouts += [layout] * count
        elif 2 * (unfit := unfit + count) >= len(seen):
            return False
    # A word and a year may be anything.
    words = Counter(one.word.lower() for one in layouts if one.month < 0)
    times = len(seen) - others.total() + len(layouts)
    if 2 * (times - words.total()) > len(seen):
        return True
    return 2 * times > len(seen) and language_of_months(words) != "en"


def _text_role(column: Column, last_word: str) -> tuple[Role, str]:
    if _holds_times(column, seen := column.probed()):
        return Role.DATE, "date or time"
    # Many values in a few hundred rows settle it without a count.
    distinct = len(column) if len(set(seen)) > MOST_CATEGORIES else len(column.text().labels()[0])
    if distinct == 1:
        return Role.CONSTANT, "constant"
    if last_word in _CODE_WORDS | _SERIAL_WORDS:
        return _coded_role(distinct, len(column))
    if _is_category(distinct, len(column)):
        return Role.CATEGORY, f"category with {distinct} values"
    return Role.TEXT, "free text"


def _coded_role(distinct: int, rows: int) -> tuple[Role, str]:
    if _is_category(distinct, rows):
        return Role.CATEGORY, f"category with {distinct} values: a code, by its name"
    return Role.ID, "id, by its name"


def _is_category(distinct: int, rows: int) -> bool:
    return distinct <= min(MOST_CATEGORIES, rows // 5)


def _fills_a_range(values: Floats, stride: float) -> bool:
    """One row in `stride` was looked at. Such a sample falls a little short of the range's ends."""
    span = float(values.max()) - float(values.min()) + 1
    fits = abs(len(values) * stride - span) <= 20 * (stride - 1)
    return fits and len(values) >= 20 and len(np.unique(values)) == len(values)


def _are_days(values: Floats) -> bool:
    return bool(read_as_days(values[:1])[0] and read_as_days(values).all())  # one mostly settles it


def _rises_steadily(values: Floats) -> bool:
    """Most steps are about the same, which those of a merely sorted measurement are not."""
    if len(values) < 5 or (values[1:100] < values[:99][: len(values) - 1]).sum() > 5:
        return False
    with np.errstate(over="ignore"):
        steps = np.diff(values)
    usual = np.median(steps)
    if usual <= 0 or (steps < 0).mean() > 0.01:  # a counter may restart in each file
        return False
    if steps.max() / len(steps) > 10 * usual:  # a wild value at one end, which is to be found
        return False
    even = (np.abs(steps - usual) <= 0.25 * usual).mean()
    return bool(even >= (0.5 if len(steps) >= 50 else 0.8))
