"""Decide what each column is, and so whether it is scored."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Floats
from oddrows.runtime.messages import InputError
from oddrows.tables.arrow import holds_text
from oddrows.tables.columns import Column, Selection, find_columns, probe
from oddrows.tables.reading import Input, Spelling

MEASUREMENT, CATEGORY, ID, GROUP = "measurement", "category", "id", "group"

MOST_CATEGORIES = 250
_MOST_JUNK = 0.2
_CODE_WORDS = {"id", "uuid", "guid", "key", "zip", "zipcode", "postcode", "phone", "isbn", "sku"}
# These also end the names of measurements, such as "heat index" and "atomic number".
_SERIAL_WORDS = {"index", "idx", "row", "rownum", "no", "nr", "num", "number", "serial", "code"}
_DATE = re.compile(
    r"\d{4}[-/.]\d\d?([-/.]\d\d?)?\b|\d\d?[-/.]\d\d?[-/.]\d\d|\d\d?:\d\d\b"
    r"|(\d\d?[- ])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-., ]+\d",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ColumnUse:
    name: str
    used: bool
    role: str
    why: str


@dataclass(frozen=True)
class Choices:
    """What the user said about columns."""

    columns: Selection = None
    ignore: Selection = None
    id: Selection = None
    by: Selection = None
    label: Selection = None


def assign_roles(
    columns: list[Column], source: Input, choices: Choices, with_categories: bool
) -> list[ColumnUse]:
    """One entry for each column, with the chosen ones first and in their order.

    The columns may be a sample of the source.
    """
    rows, index = sum(source.row_counts), source.sources[0].index_names
    names = [column.name for column in columns]
    chosen, ignored, ids, groups, labels = (
        find_columns(names, one) for one in vars(choices).values()
    )
    uses = []
    for position in dict.fromkeys([*chosen, *range(len(columns))]):
        column = columns[position]
        if position in labels:
            role, why = "label", "the label"
        elif position in groups:
            role, why = GROUP, "rows are judged within its groups"
        elif position in ids:
            role, why = ID, "named as the id"
        elif position in ignored:
            role, why = "ignored", "ignored on request"
        elif position in chosen:
            role, why = _chosen_role(column, with_categories)
        elif column.name in index:
            role, why = ID, "the table's index"
        else:
            role, why = _role(column, rows)
            if chosen and role != ID:
                role, why = "ignored", "not among the chosen columns"
        used = role == MEASUREMENT or (role == CATEGORY and with_categories)
        uses.append(ColumnUse(column.name, used, role, why))
    if not any(use.role == MEASUREMENT for use in uses):
        found = "; ".join(f"{use.name}: {use.why}" for use in uses[:8])
        raise InputError(f"no numeric column to score ({found}); --columns overrides a role")
    return uses


def note_spellings(source: Input, columns: Iterable[Column], uses: list[ColumnUse]) -> None:
    """Have the outputs read each number as the scores did."""
    codes = {use.name for use in uses if use.role in (ID, CATEGORY, GROUP, "text", "date")}
    measured = {use.name for use in uses if use.role == MEASUREMENT}
    source.spellings = {
        one.name: Spelling(one.marks, one.name in codes, one.name in measured)
        for one in columns
        if one.marks
    }


def treatments(uses: Iterable[Mapping[str, Any]]) -> dict[str, list[str]]:
    """The columns' names under a heading for each way that they were treated."""
    headings: dict[str, list[str]] = {}
    for use in uses:
        heading = "Measurements" if use["role"] == MEASUREMENT else "Context (categories)"
        headings.setdefault(heading if use["used"] else f"Left out ({use['why']})", []).append(
            use["name"]
        )
    return dict(sorted(headings.items(), key=lambda item: "MCL".index(item[0][0])))


def _chosen_role(column: Column, with_categories: bool) -> tuple[str, str]:
    if column.numbers is not None and not np.isnan(column.numbers).all():
        return MEASUREMENT, "chosen"
    role, why = _role(column)
    if role == CATEGORY and with_categories:
        return role, "chosen"
    raise InputError(f"column {column.name!r} is not numeric ({why})")


def _role(column: Column, rows: int = 0) -> tuple[str, str]:
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", column.name)
    last_word = "index" if column.name.startswith(("Unnamed: ", "__index_level")) else ""
    last_word = last_word or "".join(words[-1:]).lower()
    if column.numbers is None:
        return _text_role(column, last_word)
    values, junk = column.numbers[~np.isnan(column.numbers)], len(column.junk_rows)
    if junk > max(_MOST_JUNK * (junk + len(values)), 1):
        return "text", f"text: {junk:,} of its values are not numbers"
    if 2 * len(values) < len(column):
        return "mostly empty", f"mostly empty: {1 - len(values) / len(column):.0%} blank"
    if values.min() == values.max():
        return "constant", "constant"
    if _are_days(values):
        return "date", "date or time"
    if _rises_steadily(values):
        return ID, "counter: it rises steadily"
    if (values == np.trunc(values)).all():
        if last_word in _CODE_WORDS:
            return _coded_role(len(np.unique(values)), len(values))
        if last_word in _SERIAL_WORDS and 2 * len(np.unique(values)) > len(values):
            return ID, "id, by its name"
        if _fills_a_range(values, max(rows / len(column), 1.0)):
            return ID, "counter: each number of a range, once"
    return MEASUREMENT, "measurement"


def _text_role(column: Column, last_word: str) -> tuple[str, str]:
    if any(pa.types.is_temporal(part.type) for part in column.parts):
        return "date", "date or time"
    texts = [part for part in column.parts if holds_text(part.type)]
    seen = [value for part in texts for value in probe(part, 600 // len(texts) + 1)]
    if 2 * sum(bool(_DATE.match(value)) for value in seen) > len(seen):
        return "date", "date or time"
    # Many values in a few hundred rows settle it without a count.
    distinct = len(column) if len(set(seen)) > MOST_CATEGORIES else len(column.labels()[0])
    if distinct == 1:
        return "constant", "constant"
    if last_word in _CODE_WORDS | _SERIAL_WORDS:
        return _coded_role(distinct, len(column))
    if _is_category(distinct, len(column)):
        return CATEGORY, f"category with {distinct} values"
    return "text", "free text"


def _coded_role(distinct: int, rows: int) -> tuple[str, str]:
    if _is_category(distinct, rows):
        return CATEGORY, f"category with {distinct} values: a code, by its name"
    return ID, "id, by its name"


def _is_category(distinct: int, rows: int) -> bool:
    return distinct <= min(MOST_CATEGORIES, rows // 5)


def _fills_a_range(values: Floats, stride: float) -> bool:
    """One row in `stride` was looked at. Such a sample falls a little short of the range's ends."""
    span = float(values.max()) - float(values.min()) + 1
    fits = abs(len(values) * stride - span) <= 20 * (stride - 1)
    return fits and len(values) >= 20 and len(np.unique(values)) == len(values)


def _are_days(values: Floats) -> bool:
    """Written as 20240131."""
    if not 1900_01_01 <= values.min() <= values.max() <= 2100_12_31:
        return False
    month, day = np.divmod(values % 10_000, 100)
    return bool((np.isin(month, range(1, 13)) & np.isin(day, range(1, 32))).all())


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
