"""The first pass over the input: count its rows, and sample enough of them to decide a schema."""

import hashlib
import math
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.knowledge.markup import PLAIN_DAMAGE
from oddrows.runtime.arrays import Ints, ranges
from oddrows.runtime.context import Context, Held, hold
from oddrows.runtime.messages import notify
from oddrows.runtime.scratch import Scratch
from oddrows.runtime.threads import run_blocks, thread_count
from oddrows.runtime.workers import Workers
from oddrows.tables.arrow import (
    as_floats,
    as_text,
    holds_numbers,
    holds_text,
    joined_bytes,
    rows_at,
)
from oddrows.tables.columns import Column, interpret, must_read_again, probe, split_columns
from oddrows.tables.input import Input, guarded
from oddrows.tables.numbers import looks_numeric
from oddrows.tables.source import Source
from oddrows.tables.store import batch_rows

#: Bytes of a cell that a detector sees. A digest stands for the rest.
LONGEST_TEXT = 256
CLIPPED_ENDING = " \N{HORIZONTAL ELLIPSIS}[0-9]+$"
_CLIPPED, _ENDING = re.compile(CLIPPED_ENDING), 24  # the bytes that are kept for it
_SAMPLE_VALUES, _WIDE_SAMPLE_VALUES, _WIDE_SAMPLE_ROWS = 1 << 20, 1 << 23, 2000
_SAMPLE_BYTES, _RUN_ROWS = 32e6, 50
_AROUND_DAMAGE, _CLIPPED_AT_ONCE = 40, 1 << 22  # bytes


class Part(NamedTuple):
    """A piece of the input that can be read again cheaply: itself, or parsed copies."""

    source: Source | None
    order: list[int]
    copies: list[Held[pa.Table]]
    rows: int
    first: int = 0
    origin: int = 0  # the number of its source

    def batches(self) -> Iterator[pa.Table]:
        yield from (copy.get() for copy in self.copies)
        if self.source:
            yield from read_source(self.source, self.order)


def survey(source: Input, context: Context) -> tuple[list[Part], list[Column]]:
    """The input's parts, and a sample of its columns with their numbers found."""
    width = max(len(source.names), 1)
    estimate = max(source.estimated_rows(), 1)
    wanted = max(_SAMPLE_VALUES / width, min(_WIDE_SAMPLE_ROWS, _WIDE_SAMPLE_VALUES / width))
    parts: list[Part] = []
    sample, first = [], 0
    for number, (one, order) in enumerate(zip(source.sources, source.orders, strict=True)):
        task = partial(
            _survey, context.scratch, order, wanted, estimate, batch_rows(estimate, width, context)
        )
        start = first
        workers = Workers(thread_count()) if one.is_local else context.workers
        for own, batches, notices in workers.map("Reading", task, one.parts()):
            for part in own:
                parts.append(part._replace(first=first, origin=number))
                first += part.rows
            sample += [(number, batch) for batch in batches]
            for notice in notices:
                notify(notice)
        source.row_counts[number] = first - start
    columns = interpret(split_columns(source.names, sample), source)
    return survey(source, context) if must_read_again(columns, source) else (parts, columns)


def _survey(
    scratch: Scratch | None, order: list[int], wanted: float, total: int, size: int, source: Source
) -> tuple[list[Part], list[pa.Table], list[str]]:
    is_copied = scratch is None or not source.is_quick
    sample, parts = [], [Part(None if is_copied else source, order, [], 0)]
    for batch in read_source(source, order):
        sample.append(sampled_rows(batch, wanted, total))
        if not is_copied:
            parts[-1] = parts[-1]._replace(rows=parts[-1].rows + len(batch))
            continue
        # A slice would be pickled with all its batch, so only memory holds those.
        while len(batch):
            if parts[-1].rows >= size:
                parts.append(Part(None, order, [], 0))
            count = len(batch) if scratch else min(size - parts[-1].rows, len(batch))
            parts[-1].copies.append(hold(scratch, batch[:count], "parsed"))
            parts[-1], batch = parts[-1]._replace(rows=parts[-1].rows + count), batch[count:]
    return [part for part in parts if part.rows], sample, source.notices()


def sampled_rows(batch: pa.Table, wanted: float, total: int) -> pa.Table:
    """A batch's part in a sample of `wanted` rows out of `total`."""
    text_bytes = sum(column.nbytes for column in batch.columns if holds_text(column.type))
    rows = min(wanted, _SAMPLE_BYTES * len(batch) / max(text_bytes, 1))
    return rows_at(batch, _telling_rows(batch, rows / total))


def read_source(source: Source, order: list[int]) -> Iterator[pa.Table]:
    for batch in filter(len, guarded(source, source.batches())):
        batch = batch.select(order)
        for place, kind in enumerate(batch.schema.types):
            if _is_text(kind) and (shorter := _clipped(batch.column(place))) is not None:
                batch = batch.set_column(place, batch.field(place).name, shorter)
        yield batch


def _is_text(kind: pa.DataType) -> bool:
    return holds_text(kind.value_type if pa.types.is_dictionary(kind) else kind)


def _clipped(texts: pa.ChunkedArray) -> pa.Array | None:
    """With long values cut short, or None if there is none."""
    import pyarrow.compute as pc

    if pa.types.is_dictionary(texts.type):
        words = [pa.chunked_array([chunk.dictionary]) for chunk in texts.chunks]
        shorter = list(map(_clipped, words))
        if not any(shorter):
            return None
        parts = zip(texts.chunks, shorter, strict=True)
        return pa.concat_arrays(
            [(new or as_text(old.dictionary)).take(old.indices) for old, new in parts]
        )
    texts = pa.chunked_array(map(as_text, texts.chunks), pa.string())
    if (pc.max(pc.binary_length(texts)).as_py() or 0) <= LONGEST_TEXT:
        return None
    blocks: dict[int, pa.Array] = {}

    def shorten(first: int, last: int) -> None:
        places = pc.find_substring_regex(texts[first:last], PLAIN_DAMAGE).to_pylist()
        cells = texts[first:last].cast(pa.binary()).to_pylist()
        blocks[first] = pa.array(map(_shortened, cells, places), pa.string())

    # The pattern and the digest both let other threads run.
    run_blocks(shorten, len(texts), len(texts) * _CLIPPED_AT_ONCE // texts.nbytes)
    return pa.concat_arrays([blocks[first] for first in sorted(blocks)])


def is_clipped(text: str) -> bool:
    """Whether a detector sees only the start of this cell."""
    return "\N{HORIZONTAL ELLIPSIS}" in text and bool(_CLIPPED.search(text, len(text) - _ENDING))


def _shortened(text: bytes | None, damage: int) -> str | None:
    """If the first sign of damage, at this byte, would be cut off, the words around it stay."""
    if text is None or len(text) <= LONGEST_TEXT:
        return None if text is None else text.decode()
    digest = int.from_bytes(hashlib.sha256(text).digest()[:8])
    start = text[: LONGEST_TEXT - _ENDING].decode(errors="ignore").rsplit(" ", 1)[0]
    if damage >= 0 and damage >= len(start.encode()) - _AROUND_DAMAGE:
        head = text[: LONGEST_TEXT // 2].decode(errors="ignore").rsplit(" ", 1)[0]
        near = text[max(damage - _AROUND_DAMAGE, 0) : damage + _AROUND_DAMAGE].decode(
            errors="ignore"
        )
        start = f"{head} \N{HORIZONTAL ELLIPSIS} {near}"
    return f"{start} \N{HORIZONTAL ELLIPSIS}{digest}"


def _telling_rows(batch: pa.Table, share: float) -> Ints:
    """Evenly spaced runs of rows, which show a counter, and single rows that those may lack."""
    runs = math.ceil(share * len(batch) / _RUN_ROWS)
    if runs * _RUN_ROWS >= len(batch):
        return np.arange(len(batch))
    firsts = np.arange(runs) * len(batch) // runs
    rows, is_taken = ranges(firsts, firsts + _RUN_ROWS), np.zeros(len(batch), bool)
    is_taken[rows] = True
    for column in batch.columns:
        if holds_numbers(column.type):
            is_taken[_unlike_the_first(column, rows)] = True
        elif holds_text(column.type):
            is_taken[_showing_marks(as_text(column.combine_chunks()))] = True
    return np.flatnonzero(is_taken)


def _unlike_the_first(column: pa.ChunkedArray, sampled: Ints) -> Ints:
    """The first value, and one that shows a seeming constant to be none."""
    some = sampled[:2000]
    seen = as_floats(column[: some[-1] + 1].take(some).combine_chunks())  # `take` joins its chunks
    if np.nanmax(seen, initial=-np.inf) > np.nanmin(seen, initial=np.inf):
        return sampled[:0]
    values = as_floats(column.combine_chunks())
    is_finite = np.isfinite(values)
    first = is_finite.argmax()  # the first rows may be blank
    return np.append(first, np.flatnonzero(is_finite & (values != values[first]))[:1])


def _showing_marks(texts: pa.Array) -> Ints:
    """A row that settles the decimal mark, which whole numbers leave open."""
    import pyarrow.compute as pc

    seen = probe(texts, 20)
    if seen and 2 * sum(map(looks_numeric, seen)) < len(seen):
        return np.empty(0, np.int64)
    content = joined_bytes(texts)[1]
    if b"." not in content and b"," not in content:  # a hundred times as quick as the pattern
        return np.empty(0, np.int64)
    shows = pc.match_substring_regex(texts, r"\d[.,](\d\d?|\d{4,})\D*$")
    return np.asarray(pc.indices_nonzero(shows.fill_null(False))[:5].to_pylist(), np.int64)
