"""Some cells of a batch: taken out of it, or emptied or mended as proposals have them."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from oddrows.detectors.findings import Action, Cell
from oddrows.detectors.proposals import Proposal
from oddrows.runtime.arrays import Floats, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.time_spelling import Times
from oddrows.tables.times import read_times


def cells_at(batch: Batch, names: Sequence[str], rows: Ints) -> Batch:
    """These rows of these columns alone."""
    numbers = {name: batch.numbers(name)[rows] for name in names if batch.holds_numbers(name)}
    texts = {name: batch.texts[name].take(rows) for name in names if name in batch.texts}
    written = {name: batch.written[name].take(rows) for name in names if name in batch.written}
    return Batch({}, np.empty((len(rows), 0)), numbers, texts, batch.times, written=written)


def without_cells(batch: Batch, found: Iterable[Proposal]) -> Batch:
    blanks: dict[str, list[Ints]] = {}
    for one in found:
        if one.column is not None and len(one.rows):
            blanks.setdefault(one.column, []).append(one.rows)
    return batch.without({name: np.concatenate(rows) for name, rows in blanks.items()})


def with_repairs(batch: Batch, found: Sequence[Proposal]) -> Batch:
    """A cell for which no value is proposed is blank."""
    batch = without_cells(batch, found)
    for one in found:
        if one.action != Action.REPLACE or one.expected is None or one.column is None:
            continue
        if batch.holds_numbers(name := one.column):
            batch.numbers(name)[one.rows] = _numbers(one.expected, batch.times.get(name))
        else:
            batch.texts[name] = batch.texts[name].replaced(one.rows, list(map(str, one.expected)))
    return batch


def _numbers(cells: Floats | Sequence[Cell], times: Times | None) -> Floats:
    """A date or a time comes as its column would write it."""
    numbers = np.array([np.nan if isinstance(one, str) else one for one in cells], float)
    if times is None:
        return numbers
    texts = pa.array([one if isinstance(one, str) else "" for one in cells], pa.string())
    return np.where(np.isnan(numbers), read_times(texts, times)[0], numbers)
