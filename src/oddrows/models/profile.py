"""What a sound load looks like: a few counts for each column of a model's table."""

from typing import NamedTuple

from oddrows.detectors.state import require
from oddrows.tables.schema import Schema


class ColumnProfile(NamedTuple):
    """Counts of rows, unless a comment says otherwise."""

    blank: int
    junk: int
    commonest: int  # that hold its commonest value
    repeats: int  # whose value an earlier row has, in a column that may be a key
    levels: list[str]  # a category's values
    singles: int  # whose level no other row has, or is too rare to be among `levels`
    outside: int  # that lie outside the 1st to 99th percentiles of the model's inliers
    #: How often its value changes from row to row, as a share of what a shuffle would give.
    mixing: float
    rises: bool  # whether it hardly ever falls from one row to the next
    restarts: bool  # whether it counts from 0 or 1, as row numbers do
    lacking: int  # the most with no value among 50 rows that follow each other
    alike: int  # the most with one value among 50 values that follow each other
    stretches: list[float]  # the least and the greatest median of a few rows that follow each other
    wanders: bool  # whether each value is near the one before it, as temperatures are
    stored: str  # "number", "text" or "time", if its file or frame has types


class Profile(NamedTuple):
    """A column that the user left out has no entry."""

    rows: int
    repeats: int  # rows that an earlier one equals
    columns: dict[str, ColumnProfile]

    def validated(self, schema: Schema) -> "Profile":
        require(0 <= self.repeats < self.rows, "rows")
        for name, one in self.columns.items():
            require(name in schema and 0 <= one.mixing <= 1, "column")
            require(len(one.stretches) in (0, 2), "stretches")
            filled = self.rows - one.blank - one.junk
            counts = one.commonest, one.repeats, one.singles, one.outside, one.alike
            require(min(one.blank, one.junk, *counts) >= 0 and max(counts) <= filled, "counts")
        return self
