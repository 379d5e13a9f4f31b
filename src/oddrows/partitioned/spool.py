"""Parse the input once, and lay its values out on disk."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.partitioned.scratch import Scratch, Sheet
from oddrows.partitioned.workers import Workers
from oddrows.runtime.arrays import Floats, Ints, distinct, ranges
from oddrows.runtime.messages import notify
from oddrows.tables.arrow import copy_numbers, holds_numbers, rows_at
from oddrows.tables.columns import Column, Junk, read_with_marks, split_columns
from oddrows.tables.formats.base import Source
from oddrows.tables.reading import Input, reading
from oddrows.tables.roles import MOST_CATEGORIES
from oddrows.tables.totals import find_totals

_SUMMARY_VALUES, _RUN_ROWS = 1 << 20, 50

Span = tuple[int, int]


class Part(NamedTuple):
    """A piece of the input that can be read again cheaply: itself, or parsed copies."""

    source: Source | None
    order: list[int]
    copies: list[str]
    rows: int
    notices: list[str]
    first: int = 0
    origin: int = 0  # the number of its source


@dataclass(frozen=True)
class Spool:
    values: Sheet
    codes: Sheet
    spans: list[Span]  # the rows of each task
    sample: Floats  # rows of `values`, `stride` apart
    stride: int
    counts: Ints  # of the values in each column that are not blank
    incomplete: int


def survey(source: Input, scratch: Scratch, workers: Workers) -> tuple[list[Part], list[Column]]:
    """Count the rows, and gather enough of them to tell the columns' roles."""
    estimate = sum(one.estimated_rows() for one in source.sources)
    share = _SUMMARY_VALUES / len(source.names) / max(estimate, 1)
    parts, summary, first = [], [], 0
    source.row_counts = [0] * len(source.sources)
    for number, (one, order) in enumerate(zip(source.sources, source.orders, strict=True)):
        for part, batches in workers.map(
            "Reading", partial(_survey, scratch, order, share), one.parts()
        ):
            parts.append(part._replace(first=first, origin=number))
            summary += [(number, batch) for batch in batches]
            for notice in part.notices:
                notify(notice)
            first += part.rows
            source.row_counts[number] += part.rows
    return parts, split_columns(source.names, summary)


def _survey(
    scratch: Scratch, order: list[int], share: float, source: Source
) -> tuple[Part, list[pa.Table]]:
    summary, copies, rows = [], [], 0
    with reading(source.label):
        for batch in source.batches():
            batch = batch.select(order)
            summary.append(rows_at(batch, _telling_rows(batch, share)))
            rows += len(batch)
            if not source.is_quick:
                copies.append(scratch.new_name("parsed"))
                with (
                    scratch.writing(copies[-1]) as file,
                    pa.ipc.new_stream(file, batch.schema) as out,
                ):
                    out.write_table(batch)
    return Part(source if source.is_quick else None, order, copies, rows, source.notices()), summary


def _telling_rows(batch: pa.Table, share: float) -> Ints:
    """Evenly spaced runs of rows, which show a counter, and another for a seeming constant."""
    runs = math.ceil(share * len(batch) / _RUN_ROWS)
    if runs * _RUN_ROWS >= len(batch):
        return np.arange(len(batch))
    firsts = np.arange(runs) * len(batch) // runs
    rows = [ranges(firsts, firsts + _RUN_ROWS)]
    for column in batch.columns:
        if holds_numbers(column.type):
            copy_numbers(column.take(rows[0]).combine_chunks(), seen := np.empty(len(rows[0])))
            if not np.nanmax(seen, initial=-np.inf) > np.nanmin(seen, initial=np.inf):
                copy_numbers(column.combine_chunks(), values := np.empty(len(batch)))
                rows.append(np.flatnonzero(np.isfinite(values) & (values != values[0]))[:1])
    return distinct(np.concatenate(rows))


class _Converted(NamedTuple):
    span: Span
    sample: Floats
    counts: Ints
    incomplete: int
    junk: list[Junk]
    labels: list[list[str] | None]  # None for a column that turned out to have too many


def convert(
    parts: list[Part],
    source: Input,
    marks: dict[str, list[str]],
    categories: list[str],
    task_rows: int,
    scratch: Scratch,
    workers: Workers,
) -> tuple[Spool, dict[str, list[str]], list[Junk]]:
    """Write the measurements and the categories' codes. Also return the levels and the junk."""
    rows = sum(part.rows for part in parts)
    values = scratch.sheet("values", np.float64, rows, len(marks))
    codes = scratch.sheet("codes", np.int32, rows, len(categories))
    stride = max(rows * len(marks) // _SUMMARY_VALUES, 1)
    task = partial(_convert, scratch, source.names, marks, categories, values, codes, stride)
    done = [one for batch in workers.map("Laying out columns", task, parts) for one in batch]
    scratch.remove("parsed")

    levels = {}
    for name, found in zip(
        categories, zip(*(one.labels for one in done), strict=True), strict=True
    ):
        labels = sorted({label for some in found for label in some or []})
        if None not in found and len(labels) <= MOST_CATEGORIES:
            levels[name] = labels
    if categories:
        merged = scratch.sheet("merged-codes", np.int32, rows, len(levels))
        items = [one._replace(sample=one.sample[:0]) for one in done]
        workers.map(
            "Laying out columns", partial(_recode, codes, merged, categories, levels), items
        )
        codes = merged
    spans = [(first, min(first + task_rows, rows)) for first in range(0, rows, task_rows)]
    sample, counts = (
        np.vstack([one.sample for one in done]),
        np.sum([one.counts for one in done], axis=0),
    )
    spool = Spool(values, codes, spans, sample, stride, counts, sum(one.incomplete for one in done))
    for row in find_totals(values.mapped(), source.row_counts):
        spool = _with_blank_row(spool, row)
    return spool, levels, [junk for one in done for junk in one.junk]


def _with_blank_row(spool: Spool, row: int) -> Spool:
    present = ~np.isnan(spool.values.read(row, row + 1)[0])
    spool.values.write(row, np.full(len(present), np.nan))
    if row % spool.stride == 0:
        spool.sample[row // spool.stride] = np.nan
    incomplete = spool.incomplete + bool(present.all())
    return replace(spool, counts=spool.counts - present, incomplete=incomplete)


def _batches(scratch: Scratch, part: Part) -> Iterator[pa.Table]:
    for name in part.copies:
        with pa.OSFile(str(scratch.folder / name)) as file:
            yield pa.ipc.open_stream(file).read_all()
    if part.source:
        with reading(part.source.label):
            yield from (batch.select(part.order) for batch in part.source.batches())


def _convert(
    scratch: Scratch,
    names: list[str],
    marks: dict[str, list[str]],
    categories: list[str],
    values: Sheet,
    codes: Sheet,
    stride: int,
    part: Part,
) -> list[_Converted]:
    done, first = [], part.first
    for batch in filter(len, _batches(scratch, part)):
        columns = {column.name: column for column in split_columns(names, [(part.origin, batch)])}
        rows, blank = np.empty((len(batch), len(marks))), np.empty((len(marks), len(batch)), bool)
        for place, (name, mark) in enumerate(marks.items()):
            rows[:, place] = numbers = read_with_marks(columns[name], mark)
            np.isnan(numbers, out=blank[place])
        values.write(first, rows)
        labelled = [columns[name].labels() for name in categories]
        if labelled:
            codes.write(first, np.column_stack([places for _, places in labelled]))
        done.append(
            _Converted(
                (first, first + len(rows)),
                rows[-first % stride :: stride].copy(),
                len(rows) - np.count_nonzero(blank, axis=1),
                int(np.count_nonzero(blank.any(axis=0))),
                [junk for name in marks for junk in columns[name].junk(first)],
                [labels if len(labels) <= MOST_CATEGORIES else None for labels, _ in labelled],
            )
        )
        first += len(rows)
    return done


def _recode(
    codes: Sheet,
    merged: Sheet,
    categories: list[str],
    levels: dict[str, list[str]],
    batch: _Converted,
) -> None:
    own = codes.read(*batch.span)
    out = np.empty((len(own), len(levels)), np.int32)
    for place, (name, labels) in enumerate(levels.items()):
        column = categories.index(name)
        out[:, place] = np.array([labels.index(one) for one in batch.labels[column] or []])[
            own[:, column]
        ]
    merged.write(batch.span[0], out)
