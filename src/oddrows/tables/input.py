"""Several sources as one table."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import accumulate, pairwise
from typing import TypeVar

import pyarrow as pa

from oddrows.runtime.arrays import Ints
from oddrows.runtime.messages import InputError
from oddrows.tables.schema import Schema
from oddrows.tables.source import ReadOptions, Source

Item = TypeVar("Item")


class Input:
    """One or more sources as one table, their columns matched by name."""

    def __init__(
        self, sources: list[Source], options: ReadOptions, sizes: list[int] | None = None
    ) -> None:
        self.sources, self.options = sources, options
        ends = accumulate(sizes or [1] * len(sources), initial=0)
        #: The sources of each input that was named. A folder of CSV files has several.
        self.inputs = [range(*pair) for pair in pairwise(ends)]
        # An index that only some of the sources store is no column of the whole.
        self._partial = {name for source in sources for name in source.index_names}
        self._partial -= set(sources[0].names).intersection(*(source.names for source in sources))
        self.names = [name for name in sources[0].names if name not in self._partial]
        self.orders = [self._order_in(source) for source in sources]
        #: Rows in each source, known once all have been read.
        self.row_counts = [0] * len(sources)
        #: Known once the input has been loaded.
        self.schema = Schema(())

    @property
    def has_types(self) -> bool:
        """Whether each column's type was given, and not guessed from its cells."""
        return not any(one.is_text or one.is_workbook for one in self.sources)

    def estimated_rows(self) -> int:
        total = 0
        for source in self.sources:
            with reading(source.label):
                total += source.estimated_rows()
        return total

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        return (batch for _, batch in self.numbered_batches(as_text))

    def numbered_batches(self, as_text: Collection[int]) -> Iterator[tuple[int, pa.Table]]:
        """Each batch with the number of its source."""
        for number, (source, order) in enumerate(zip(self.sources, self.orders, strict=True)):
            rows, known = 0, self.row_counts[number]
            batches = source.batches({order[position] for position in as_text})
            for batch in guarded(source, batches):
                rows += len(batch)
                if rows > known > 0:
                    break
                yield number, batch.select(order)
            if known and rows != known:
                raise InputError(f"{source.label} changed while it was being read")
            self.row_counts[number] = rows

    def batches_with(self, rows: Ints, as_text: Collection[int]) -> Iterator[tuple[int, pa.Table]]:
        """Those that hold some ascending rows, and perhaps others, each with its first's position.

        The input must have been read once.
        """
        spans = pairwise(accumulate(self.row_counts, initial=0))
        for source, order, span in zip(self.sources, self.orders, spans, strict=True):
            if not len(own := rows[slice(*rows.searchsorted(span))] - span[0]):
                continue
            for first, batch in _batches_with(source, own, {order[place] for place in as_text}):
                yield span[0] + first, batch.select(order)

    def _order_in(self, source: Source) -> list[int]:
        if source.names == self.names:
            return list(range(len(self.names)))
        theirs = [name.casefold() for name in source.names]
        ours = [name.casefold() for name in self.names]
        for name in [*self.names, *(name for name in source.names if name not in self._partial)]:
            if theirs.count(name.casefold()) != 1 or ours.count(name.casefold()) != 1:
                raise InputError(
                    f"column {name!r} is not in both {self.sources[0].label} and {source.label}"
                )
        return [theirs.index(name) for name in ours]


def _batches_with(source: Source, rows: Ints, as_text: set[int]) -> Iterator[tuple[int, pa.Table]]:
    for first, part in source.parts_with(rows):
        for batch in guarded(source, part.batches(as_text)):
            yield first, batch
            if (first := first + len(batch)) > rows[-1]:
                source.require_unchanged()
                return
    raise InputError(f"{source.label} changed while it was being read")


def guarded(source: Source, items: Iterator[Item]) -> Iterator[Item]:
    """What is read from a source. A change to the file explains any error, and is one itself."""
    try:
        with reading(source.label):
            yield from items
    except InputError:
        source.require_unchanged()
        raise
    source.require_unchanged()


@contextmanager
def reading(label: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (OSError, ValueError, EOFError, pa.ArrowException) as error:
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise InputError(f"cannot read {label}: {cause}") from error
