"""A variable of Stata, SPSS or SAS, whose type is settled once all its values are known."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from oddrows.io.mixed import spelled
from oddrows.io.stats.dates import Clock, as_times

# Labels that cover less than this name only some special values, or the ends of a scale.
_LABELLED_SHARE = 0.95


class Variable:
    def __init__(self, clock: Clock | None, labels: dict[Any, str]) -> None:
        self._clock, self._labels = clock, labels
        self._counts: dict[Any, int] = {}
        self._is_whole = True

    def learn(self, values: pa.ChunkedArray) -> None:
        if self._clock and not _fits(values, self._clock):
            finer = self._clock._replace(kind=pa.timestamp("us"))
            self._clock = finer if _fits(values, finer) else None
        if self._is_whole and pa.types.is_floating(values.type):
            try:
                values.cast(pa.int64())
            except pa.ArrowInvalid:
                self._is_whole = False
        if self._labels:
            counts = pc.value_counts(values.drop_null())
            if len(counts) > 2 * len(self._labels):
                self._labels = {}
                return
            for value, count in zip(*(part.to_pylist() for part in counts.flatten()), strict=True):
                self._counts[value] = self._counts.get(value, 0) + count

    @property
    def is_labelled(self) -> bool:
        """Whether the values are codes for categories, which their labels tell apart."""
        labelled = sum(count for code, count in self._counts.items() if code in self._labels)
        is_covered = labelled > _LABELLED_SHARE * sum(self._counts.values())
        return is_covered and len(set(self._words())) == len(self._counts)

    def typed(self, values: pa.ChunkedArray) -> pa.ChunkedArray:
        if self.is_labelled:
            places = pc.index_in(values, pa.array(list(self._counts), values.type))
            return pa.array(self._words()).take(places)
        if self._clock:
            return as_times(values, self._clock)
        # SPSS and SAS have no integers.
        is_count = self._is_whole and pa.types.is_floating(values.type)
        return values.cast(pa.int64()) if is_count else values

    def _words(self) -> list[str]:
        return [self._labels.get(code) or spelled(code) for code in self._counts]


def _fits(values: pa.ChunkedArray, clock: Clock) -> bool:
    try:
        as_times(values, clock)
    except pa.ArrowInvalid:
        return False
    return True
