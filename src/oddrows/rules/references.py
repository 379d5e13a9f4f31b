"""The keys of another table, as hashes."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.io.opening import open_input, places_in
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.hashing import mixed, text_digests
from oddrows.tables.arrow import as_text, decoded
from oddrows.tables.batch import Batch, Text
from oddrows.tables.columns import find_columns
from oddrows.tables.numbers import are_missing, read_numbers
from oddrows.tables.schema import Field, Type
from oddrows.tables.source import ReadOptions
from oddrows.tables.times import read_times
from oddrows.tables.written import are_codes


class Reference(NamedTuple):
    """The values that a column may have."""

    label: str  # of the other table and its column, with no password
    digests: Ints  # in ascending order
    is_stored: bool = False  # whether it comes from a model, and so may be out of date

    def lacks(self, batch: Batch, name: str) -> Flags:
        """Whether each cell has a value that the other table has not."""
        numbers = batch.numbers(name) if batch.holds_numbers(name) else np.full(len(batch), np.nan)
        digests = _digests(numbers, batch.text(name))
        if name in batch.written and name not in batch.times:
            digests = np.where(np.isnan(numbers), digests, _of_codes(digests, batch.written[name]))
        if not len(self.digests):
            return np.asarray(digests != 0)
        nearest = self.digests.take(np.searchsorted(self.digests, digests), mode="clip")
        return np.asarray((digests != 0) & (nearest != digests))


def read_reference(own: Field, table: Any, column: str | None, options: ReadOptions) -> Reference:
    """Its cells are read as those of the referring column are: as numbers, dates or text."""
    source = open_input(table, options)
    is_alone = column is None and len(source.names) == 1
    place = 0 if is_alone else find_columns(source.names, [column or own.name])[0]
    parts = [np.empty(0, np.uint64)]
    for batch in source.batches({place}):
        cells = decoded(batch.column(place).combine_chunks())
        digests = _digests(_numbers(cells, own), text := Text.of([as_text(cells)]))
        parts.append(np.unique(_of_codes(digests, text) if own.type == Type.NUMBER else digests))
    places = (getattr(one, "name", None) or str(one) for one in places_in(table))
    label = f"{source.names[place]} of {', '.join(places) or 'the other table'}"
    return Reference(label, np.unique(np.concatenate(parts)))


def _numbers(cells: pa.Array, own: Field) -> Floats:
    if own.type == Type.TEXT:
        return np.full(len(cells), np.nan)
    if own.times:
        return read_times(cells, own.times)[0]
    return read_numbers(as_text(cells)).with_either()


def _of_codes(digests: Ints, text: Text) -> Ints:
    """With those of the text, where it says more than its number."""
    import pyarrow.compute as pc

    words = pc.utf8_trim_whitespace(text.distinct)
    return np.where(are_codes(words)[text.codes], text_digests(words)[text.codes], digests)


def _digests(numbers: Floats, text: Text) -> Ints:
    """Of the number, or else of the text. A blank has 0."""
    import pyarrow.compute as pc

    words = pc.utf8_trim_whitespace(text.distinct)
    of_words = np.where(are_missing(words), np.uint64(0), text_digests(words))
    of_numbers = mixed(~(numbers + 0.0).view(np.uint64))
    return np.where(np.isnan(numbers), of_words[text.codes], of_numbers)
