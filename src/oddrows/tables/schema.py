"""What each column is and how it is read: decided once, for reader, detector, writer and model."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from oddrows.tables.time_spelling import Times

#: Models store these words, and are read by them.
ROW_LABELS = "the frame's row labels"


class Role(StrEnum):
    MEASUREMENT = "measurement"
    CATEGORY = "category"
    CODE = "code"
    ID = "id"
    DATE = "date"
    TEXT = "text"
    CONSTANT = "constant"
    MOSTLY_EMPTY = "mostly empty"
    GROUP = "group"
    LABEL = "label"
    IGNORED = "ignored"


class Type(StrEnum):
    """How a column's cells reach a detector."""

    NUMBER = "number"
    TEXT = "text"
    TIME = "time"  # as seconds


@dataclass(frozen=True)
class ColumnUse:
    """What became of a column, and why."""

    name: str
    used: bool
    role: str
    why: str


@dataclass(frozen=True)
class Field:
    name: str
    role: Role
    why: str  # for people
    type: Type
    is_read: bool  # by the detector
    #: Whether the user left it out, so that no report or model may show its cells.
    withheld: bool = False
    #: A category's or a group's values, folded and in order.
    levels: tuple[str, ...] = ()
    #: Its position in the input. A model's field has none until an input is matched to it.
    place: int = -1
    #: The decimal mark in each source, if its text holds numbers.
    marks: tuple[str, ...] = ()
    #: Its kind and spelling, if its type is TIME.
    times: Times | None = None
    #: How many more levels there were, which a model leaves out for being rare.
    rare_levels: int = 0
    #: The one type that its cells came in, if they came in one.
    stored: Type | None = None

    @property
    def is_scored(self) -> bool:
        """An id is read only for its repeats and its form, and a constant for its exceptions."""
        return self.is_read and self.role not in (Role.ID, Role.CONSTANT)

    @property
    def is_data(self) -> bool:
        """A frame has or lacks labels of its own by how it was sorted, filtered or joined."""
        return self.why != ROW_LABELS

    @property
    def is_missing(self) -> bool:
        """Whether a load lacks this column of its model."""
        return self.place < 0 and self.is_data and not self.withheld

    @property
    def is_held(self) -> bool:
        """Whether the column store holds its cells."""
        return self.is_read or self.role in (Role.GROUP, Role.LABEL)


@dataclass(frozen=True)
class Schema:
    """A table's columns. The chosen ones come first, in their order.

    Iterate over it, or index it by name, for fields that have a `name`, a `role`, a `type`
    ("number", "text" or "time") and `is_read`. A check may use only the fields that are read.

    Examples
    --------
    >>> import numpy as np, oddrows
    >>> table = oddrows.Store.of_matrix(np.array([[1.0, 2.0], [3.0, 4.0]]))
    >>> [field.name for field in table.schema if field.is_read and field.type == "number"]
    ['c1', 'c2']
    """

    fields: tuple[Field, ...]
    id_name: str | None = None
    #: The column that orders the rows, if the user named it; "" if they said that none does.
    time_name: str | None = None

    def __iter__(self) -> Iterator[Field]:
        return iter(self.fields)

    def __getitem__(self, name: str) -> Field:
        return self._by_name[name]

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def named(self, *roles: Role) -> list[str]:
        """The held columns of these roles."""
        return [field.name for field in self.fields if field.role in roles and field.is_held]

    @cached_property
    def measurements(self) -> list[str]:
        return self.named(Role.MEASUREMENT)

    @cached_property
    def times(self) -> dict[str, Times]:
        """The held columns of dates, times and durations."""
        return {field.name: field.times for field in self.fields if field.times and field.is_held}

    def uses(self) -> list[ColumnUse]:
        return [
            ColumnUse(field.name, field.is_scored, field.role.value, field.why)
            for field in self.fields
        ]

    @cached_property
    def _by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}


def treatments(uses: Iterable[Mapping[str, Any]]) -> dict[str, list[str]]:
    """The columns' names under a heading for each way that they were treated."""
    used: dict[str, list[str]] = {heading: [] for heading in _HEADINGS.values()}
    left_out: dict[str, list[str]] = {}
    for use in uses:
        if use["used"]:
            used[_HEADINGS[use["role"]]].append(use["name"])
        else:
            left_out.setdefault(f"Left out ({use['why']})", []).append(use["name"])
    return {heading: names for heading, names in used.items() if names} | left_out


_HEADINGS = {
    Role.MEASUREMENT: "Measurements",
    Role.CATEGORY: "Categories",
    Role.CODE: "Codes",
    Role.DATE: "Dates and times",
    Role.TEXT: "Text",
    Role.MOSTLY_EMPTY: "Mostly empty",
}
