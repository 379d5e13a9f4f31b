"""Cells as the input spells them."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Ints
from oddrows.tables.arrow import as_text, rows_at
from oddrows.tables.input import Input

_ROWS_AT_ONCE = 20_000

Cells = dict[int, list[str | None]]  # by the column's position


def spelled_cells(source: Input, rows: Ints, places: Sequence[int]) -> Iterator[tuple[Ints, Cells]]:
    """Runs of these ascending rows, each with its cells in some columns."""
    for first, batch in source.batches_with(rows, places):
        start, stop = np.searchsorted(rows, [first, first + len(batch)])
        for begin in range(start, stop, _ROWS_AT_ONCE):
            own = rows[begin : min(begin + _ROWS_AT_ONCE, stop)]
            chosen: pa.Table = rows_at(batch.select(places), own - first)
            texts = (as_text(column.combine_chunks()).to_pylist() for column in chosen.columns)
            yield own, dict(zip(places, texts, strict=True))
