"""The second pass over the input: parse it by its schema into a column store."""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Floats
from oddrows.runtime.context import Context, hold
from oddrows.runtime.messages import counted, listed, notify
from oddrows.runtime.records import record
from oddrows.runtime.scratch import Scratch
from oddrows.tables.arrow import in_runs
from oddrows.tables.batch import Batch, Text, folded
from oddrows.tables.columns import Column, split_columns
from oddrows.tables.input import Input
from oddrows.tables.roles import MOST_CATEGORIES
from oddrows.tables.schema import Field, Role, Schema, Type
from oddrows.tables.store import Piece, Store, Summary, batch_rows
from oddrows.tables.survey import Part, survey
from oddrows.tables.totals import find_totals

_JUNK_SHOWN = 5


class _Junk(NamedTuple):
    """The values of a numeric column that are no numbers."""

    total: int
    examples: list[tuple[int, str]]  # 0-based rows, and their text


class _Loaded(NamedTuple):
    piece: Piece
    summary: Summary
    junk: dict[str, _Junk]
    labels: dict[str, set[str]]  # of each category, from its first distinct values


@record
class _Reread:
    block: Part
    names: list[str]
    schema: Schema

    def get(self) -> Batch:
        tables = list(self.block.batches())
        room = np.empty((sum(map(len, tables)), len(self.schema.measurements)))
        return parse_batch(tables, self.names, self.block.origin, self.schema, room)


def read_table(source: Input, context: Context, decide: Callable[[list[Column]], Schema]) -> Store:
    """`decide` gives the schema for a sample of the columns."""
    parts, columns = survey(source, context)
    schema = decide(columns)
    del columns
    return _load_store(source, parts, schema, context)


def empty_table(source: Input, context: Context, decide: Callable[[list[Column]], Schema]) -> Store:
    """For an input that has its columns' names and no rows."""
    source.schema = schema = decide(split_columns(source.names, []))
    places = {name: place for place, name in enumerate(schema.measurements)}
    batch = Batch(places, np.empty((0, len(places))), times=schema.times)
    return Store(schema, [Piece(hold(context.scratch, batch), 0, 0)], context)


def _load_store(source: Input, parts: list[Part], schema: Schema, context: Context) -> Store:
    """The store's schema, which becomes the input's too, has each category's levels."""
    rows, width = sum(source.row_counts), len(schema.measurements)
    # In memory the batches are views of one matrix, which neighbour searches take whole.
    values = None if context.scratch else np.empty((rows, width))
    size, stride = batch_rows(rows, len(source.names), context), Summary.stride(rows, width)
    sizes = size, context.block_rows
    task = partial(_load, context.scratch, source.names, schema, values, sizes, stride)
    done = [one for some in context.workers.map("Parsing columns", task, parts) for one in some]
    if context.scratch:
        context.scratch.remove("parsed")
    pa.default_memory_pool().release_unused()  # Arrow's spare pages count against the budget
    _report_junk(schema, done)
    fields = tuple(_with_levels(field, done) for field in schema)
    source.schema = replace(schema, fields=fields)
    store = Store(source.schema, [loaded.piece for loaded in done], context)
    summaries = [loaded.summary for loaded in done]
    totals = find_totals(store.values_between, source.row_counts) if width else []
    has_junk = any(loaded.junk for loaded in done)
    for row in totals + (_lines_of_units(store, source.row_counts) if has_junk else []):
        number = next(n for n, piece in enumerate(store.pieces) if row < piece.last)
        held, first, last = store.pieces[number]
        batch = _blank_row(held.get(), row - first, schema)
        store.pieces[number] = Piece(hold(context.scratch, batch), first, last)
        summaries[number] = Summary.of(stride, batch, first)
    store.summary = Summary.joined(summaries)
    if values is not None:
        store.values = values
    return store


def _load(
    scratch: Scratch | None,
    names: list[str],
    schema: Schema,
    values: Floats | None,
    sizes: tuple[int, int],
    stride: int,
    part: Part,
) -> list[_Loaded]:
    done, first = [], part.first
    for tables, block in _runs(part, *sizes):
        last = first + sum(map(len, tables))
        width = len(schema.measurements)
        room = np.empty((last - first, width)) if values is None else values[first:last]
        batch = parse_batch(tables, names, part.origin, schema, room)
        labels = {
            name: set(map(folded, batch.texts[name].distinct[: 4 * MOST_CATEGORIES].to_pylist()))
            for name in schema.named(Role.CATEGORY)
        }
        junk = {name: _junk(batch.texts[name], first) for name in batch.places.keys() & batch.texts}
        summary = Summary.of(stride, batch, first)  # first, so that the batch keeps its ends
        held = _Reread(block, names, schema) if block else hold(scratch, batch)
        done.append(_Loaded(Piece(held, first, last), summary, junk, labels))
        first = last
    if scratch is None:
        part.copies.clear()
    return done


def _runs(part: Part, size: int, block_rows: int) -> Iterator[tuple[list[pa.Table], Part | None]]:
    """The rows of each batch, with the part that gives just those again if there is one."""
    if not (blocks := part.source.blocks(block_rows) if part.source else []):
        yield from zip(in_runs(part.batches(), repeat(size)), repeat(None))
    for source in blocks:
        if tables := list((block := part._replace(source=source)).batches()):
            yield tables, block


def parse_batch(
    tables: list[pa.Table], names: list[str], origin: int, schema: Schema, values: Floats
) -> Batch:
    """The held columns of some rows. The measurements go into `values`."""
    fields = [field for field in schema if field.is_held and field.place >= 0]
    places = [field.place for field in fields]
    batches = ((origin, table.select(places)) for table in tables)
    measured = {name: place for place, name in enumerate(schema.measurements)}
    batch = Batch(measured, values, times=schema.times)
    for field, column in zip(
        fields, split_columns([names[p] for p in places], batches), strict=True
    ):
        if field.type == Type.TEXT:
            batch.texts[field.name] = column.text()
            continue
        if field.name not in batch.places:
            batch.others[field.name] = np.empty(len(values))
        if field.times:
            batch.numbers(field.name)[:] = column.read_times(field.times)
        else:
            column.read(field.marks, batch.numbers(field.name))
        if len(column.junk_rows):
            batch.texts[field.name] = column.junk()
    for field in schema:
        if field.is_held and field.place < 0 and field.type != Type.TEXT:
            batch.others[field.name] = np.full(len(values), np.nan)
    return batch


def _junk(text: Text, first: int) -> _Junk:
    rows = np.flatnonzero(text.codes)
    return _Junk(len(rows), [(first + row, text.at(row)) for row in rows[:_JUNK_SHOWN].tolist()])


def _report_junk(schema: Schema, done: list[_Loaded]) -> None:
    for name in schema.measurements:
        if found := [loaded.junk[name] for loaded in done if name in loaded.junk]:
            total = sum(junk.total for junk in found)
            examples = [one for junk in found for one in junk.examples][:_JUNK_SHOWN]
            shown = ", ".join(f"row {row + 1} {text[:30]!r}" for row, text in examples)
            more = ", ..." if total > _JUNK_SHOWN else ""
            notify(f"column {name!r}: {counted(total, 'non-number')} taken as blank: {shown}{more}")


def _with_levels(field: Field, done: list[_Loaded]) -> Field:
    """A model's levels stay. A sample may have made free text look like a category."""
    if field.role != Role.CATEGORY or not field.is_read:
        return field
    labels = sorted(set().union(*(loaded.labels[field.name] for loaded in done)))
    if field.levels or field.rare_levels:
        unseen = [repr(label) for label in labels if label not in field.levels]
        if len(unseen) > field.rare_levels:
            what = "new or rare" if field.rare_levels else "new"
            notify(
                f"column {field.name!r} has {what} values, which give no context: {listed(unseen)}"
            )
        return field
    if len(labels) > MOST_CATEGORIES:
        return replace(field, role=Role.TEXT, why="free text")
    return replace(field, levels=tuple(labels))


def _blank_row(batch: Batch, row: int, schema: Schema) -> Batch:
    batch.values[row] = np.nan  # in memory, this is the store's one matrix
    names = [field.name for field in schema if field.is_read]
    return replace(batch.without(dict.fromkeys(names, np.array([row]))), values=batch.values)


def _lines_of_units(store: Store, row_counts: list[int]) -> list[int]:
    """A file's first row may give each measurement's unit."""
    names, firsts = store.schema.measurements, np.cumsum([0, *row_counts[:-1]])
    firsts = firsts[np.array(row_counts) > 1]
    batch, found = store.take(firsts), []
    for at, row in enumerate(firsts.tolist()):
        words = [cell for name in names if (cell := batch.cell(name, at)) is not None]
        if not all(isinstance(word, str) and _may_be_unit(word) for word in words):
            continue
        # One word alone is as likely to be junk in a row, unless it is a sign such as $ or %.
        if len(words) > 1 or (words and not any(map(str.isalpha, str(words[0])))):
            found.append(row)
    return found


def _may_be_unit(word: str) -> bool:
    """Marks such as ** and errors such as #REF! stand for a row's values."""
    return word[0] != "#" and any(
        letter.isalpha() or letter in "%‰°" or unicodedata.category(letter) == "Sc"
        for letter in word
    )
