"""Whether repeated rows are the same as they are written. Once parsed, $5 and €5 are equal."""

import numpy as np

from oddrows.runtime.arrays import Flags, Ints, distinct, first_places
from oddrows.runtime.hashing import mixed, text_digests
from oddrows.tables.arrow import as_text, rows_at
from oddrows.tables.input import Input


def are_exact(source: Input, rows: Ints, earlier: Ints) -> Flags:
    """Whether each row equals one before it, among these and the rows that they repeat."""
    wanted = distinct(np.concatenate([rows, earlier]))
    digests, first = np.zeros(len(wanted), np.uint64), 0
    for batch in source.batches(range(len(source.names))):
        own = slice(*np.searchsorted(wanted, [first, first + len(batch)]))
        for column in rows_at(batch, wanted[own] - first).columns if own.stop > own.start else []:
            texts = as_text(column.combine_chunks()).fill_null("")
            digests[own] = mixed(digests[own] + text_digests(texts) + np.uint64(1))
        first += len(batch)
    is_repeat = np.ones(len(wanted), bool)
    is_repeat[first_places(digests)[1]] = False
    return is_repeat[np.searchsorted(wanted, rows)]
