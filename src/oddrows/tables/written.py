"""Numbers and dates as their input writes them, for the rules that ask."""

from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import LARGEST_EXACT, Flags
from oddrows.runtime.context import Held, hold
from oddrows.tables.arrow import as_text, decoded, flags_of, in_runs
from oddrows.tables.batch import Batch, Text
from oddrows.tables.input import Input
from oddrows.tables.store import Store

# A float keeps no leading zeros, no plus of a telephone number, and only about 16 digits.
_PADDED, _LONG = r"^(0\d{2,}|\+\d{7,})$", r"^-?\d{16,}$"


def keep_written(table: Store, source: Input, names: list[str]) -> None:
    """Read these columns again, and give each batch their `written` cells."""
    if not names:
        return
    places = [table.schema[name].place for name in names]
    batches = (batch.select(places) for batch in source.batches(places))
    sizes = [one.last - one.first for one in table.pieces]
    for number, cells in enumerate(in_runs(batches, sizes)):
        texts = {name: _text([one.column(at) for one in cells]) for at, name in enumerate(names)}
        held = hold(table.context.scratch, texts)
        table.pieces[number] = table.pieces[number].changed(partial(_with_written, held))


def are_codes(texts: pa.Array) -> Flags:
    """Digits that their number does not identify: 02134 is another code than 2134."""
    is_long = _match(texts, _LONG)
    is_long[is_long] = np.abs(texts.filter(is_long).cast(pa.float64()).to_numpy()) >= LARGEST_EXACT
    return is_long | _match(texts, _PADDED)


def _with_written(written: Held[dict[str, Text]], batch: Batch) -> Batch:
    return replace(batch, written=written.get())


def _match(texts: pa.Array, pattern: str) -> Flags:
    import pyarrow.compute as pc

    return flags_of(pc.match_substring_regex(texts, pattern).fill_null(False)).copy()


def _text(columns: list[pa.ChunkedArray]) -> Text:
    """Without outer spaces. A date that came with a type has no spelling of its own."""
    import pyarrow.compute as pc

    parts = (decoded(part) for column in columns for part in column.chunks)
    return Text.of(
        [
            pa.nulls(len(part), pa.string())
            if pa.types.is_temporal(part.type)
            else pc.utf8_trim_whitespace(as_text(part))
            for part in parts
        ]
    )
