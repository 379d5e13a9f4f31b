"""From the input to the values that are scored."""

from dataclasses import dataclass

import numpy as np

from oddrows.neighbors.space import require_rows
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.messages import counted, notify
from oddrows.runtime.progress import phase
from oddrows.tables.columns import JUNK_SHOWN, Column, Junk, read_columns
from oddrows.tables.reading import Input
from oddrows.tables.roles import (
    CATEGORY,
    GROUP,
    ID,
    MEASUREMENT,
    Choices,
    ColumnUse,
    assign_roles,
    note_spellings,
)
from oddrows.tables.totals import find_totals


@dataclass(frozen=True)
class Prepared:
    """A table as the methods need it. Rows are in input order."""

    source: Input
    uses: list[ColumnUse]
    values: Floats  # a column for each measurement, unscaled, with NaN for a blank
    levels: dict[str, list[str]]  # of each category that is used
    codes: Ints  # a column for each of those, with each row's place among the levels
    groups: dict[tuple[str, ...], Ints | slice]  # each group's rows; one group without --by

    def named(self, role: str) -> list[str]:
        return [use.name for use in self.uses if use.role == role]

    @property
    def id_name(self) -> str | None:
        """The id that the user named, or else the first that was found."""
        ids = [use for use in self.uses if use.role == ID]
        return min(ids, key=lambda use: not use.why.startswith("named")).name if ids else None


def prepare(source: Input, choices: Choices, with_categories: bool = False) -> Prepared:
    with phase("Reading"):
        columns = read_columns(source)
    require_rows(len(columns[0]))
    uses = assign_roles(columns, source, choices, with_categories)
    return gather(source, {column.name: column for column in columns}, uses)


def gather(source: Input, columns: dict[str, Column], uses: list[ColumnUse]) -> Prepared:
    """Collect the columns whose roles are settled."""
    note_spellings(source, columns.values(), uses)
    measured = [columns[use.name] for use in uses if use.role == MEASUREMENT]
    values = np.empty((len(measured[0]), len(measured)))
    for place, column in enumerate(measured):
        values[:, place] = column.numbers
        report_junk(column.junk())
    values[find_totals(values, source.row_counts)] = np.nan
    categories = {
        use.name: columns[use.name].labels() for use in uses if use.used and use.role == CATEGORY
    }
    groups = _groups([columns[use.name] for use in uses if use.role == GROUP])
    codes = np.empty((len(values), len(categories)), np.int32)
    for place, (_, column_codes) in enumerate(categories.values()):
        codes[:, place] = column_codes
    levels = {name: labels for name, (labels, _) in categories.items()}
    return Prepared(source, uses, values, levels, codes, groups)


def report_junk(found: list[Junk]) -> None:
    """One notice for each column. `found` may hold several entries for one, in row order."""
    for name in dict.fromkeys(junk.column for junk in found):
        total = sum(junk.total for junk in found if junk.column == name)
        examples = [one for junk in found if junk.column == name for one in junk.examples]
        shown = ", ".join(f"row {row + 1} {text[:30]!r}" for row, text in examples[:JUNK_SHOWN])
        more = ", ..." * (total > JUNK_SHOWN)
        notify(f"column {name!r}: {counted(total, 'non-number')} taken as blank: {shown}{more}")


def _groups(columns: list[Column]) -> dict[tuple[str, ...], Ints | slice]:
    if not columns:
        return {(): slice(None)}
    labels, codes = zip(*(column.labels() for column in columns), strict=True)
    order = np.lexsort(codes[::-1])
    changes = np.flatnonzero(np.diff(np.array(codes)[:, order]).any(axis=0)) + 1
    return {
        tuple(names[places[rows[0]]] for names, places in zip(labels, codes, strict=True)): rows
        for rows in np.split(order, changes)
    }
