"""Cut a model's table into its past loads, and measure each of them."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from oddrows.engine.loop import Run
from oddrows.gate.metrics import chosen_pairs, drawn_rows, measure_load
from oddrows.gate.tally import LoadTally, held_fields, tally_batch, tally_sources
from oddrows.gate.tolerance import flag_metrics
from oddrows.models.history import MOST_LOADS, History, Measure, Metric
from oddrows.models.profile import Profile
from oddrows.runtime.arrays import Ints
from oddrows.runtime.messages import InputError, counted, notify
from oddrows.tables.batch import Batch
from oddrows.tables.columns import find_columns
from oddrows.tables.input import Input
from oddrows.tables.schema import Field, Schema
from oddrows.tables.time_spelling import DAY

_PERIODS = "day", "week", "month", "year"

Label = float | str
#: The rows of each load in a batch, given the position of the batch's first row.
Divide = Callable[[Batch, int], dict[Label, Ints]]


class Cut(NamedTuple):
    """By a column, or else into the inputs that were named."""

    column: str | None = None
    period: str | None = None

    @classmethod
    def of(cls, given: str | int | None, source: Input) -> Self | None:
        """From the option. None if the table is one load."""
        if given is None:
            return cls() if np.count_nonzero(_input_rows(source)) > 1 else None
        if given == "none":
            return None
        name, _, period = str(given).rpartition(":")
        if period not in _PERIODS or given in source.names:
            name, period = str(given), ""
        if len(places := find_columns(source.names, [name])) > 1:
            raise InputError(f"--loads takes one column, not {given!r}")
        field = next(one for one in source.schema if one.place == places[0])
        if not field.is_held:
            raise InputError(f"--loads needs a column that is read, and {field.name!r} is left out")
        if period and not (field.times and field.times.is_dated):
            raise InputError(f"--loads can cut only dates by {period}, and {field.name!r} has none")
        return cls(field.name, period or None)


def learn_history(run: Run, source: Input, cut: Cut, profile: Profile) -> History:
    table, ends = run.table, np.cumsum(_input_rows(source))
    divide = partial(_by_column, cut, table.schema) if cut.column else partial(_by_input, ends)
    labels = _last_labels(table.map(None, partial(_sizes, divide)), cut, len(table))
    tallies: dict[Label, LoadTally] = defaultdict(LoadTally)
    parts: dict[Label, list[Ints]] = defaultdict(list)

    def take(_: object, done: dict[Label, tuple[Ints, LoadTally]]) -> None:
        for label, (rows, tally) in done.items():
            parts[label].append(rows)
            tallies[label].add(tally)

    table.each("Measuring loads", partial(_tallies, divide, set(labels), held_fields(table)), take)
    if not cut.column and len(profile.columns) > len(held_fields(table)):
        tallies = {
            label: tally_sources(table, source, source.inputs[int(label)]) for label in labels
        }
    levels = {name: one.levels for name, one in profile.columns.items()}
    loads, seen, pairs = [], set[Metric](), None
    for label in labels:
        rows = np.sort(np.concatenate(parts.pop(label)))
        drawn = table.take(rows[drawn_rows(len(rows))])
        pairs = pairs or chosen_pairs(table.schema, drawn, None)
        load = measure_load(table.schema, tallies[label], drawn, levels, pairs)
        load.metrics.update(flag_metrics(run, rows))
        _count_as_new(load.metrics, seen)
        loads.append(load)
    return History().extended(loads, is_vetted=False)


def _input_rows(source: Input) -> list[int]:
    return [sum(source.row_counts[origin] for origin in own) for own in source.inputs]


def _count_as_new(metrics: dict[Metric, float], seen: set[Metric]) -> None:
    """The profile knows the values of all loads, and each load met only those before it."""
    is_first = not seen
    for metric in [one for one in metrics if one.measure == Measure.LEVEL and one not in seen]:
        metrics[Metric(Measure.NEW, metric.column)] += np.nan if is_first else metrics[metric]
        seen.add(metric)


def _last_labels(sizes: list[Counter[Label]], cut: Cut, rows: int) -> list[Label]:
    """Numbers and dates go by their values, and texts come as they first appear."""
    total = Counter[Label]()
    for own in sizes:
        total.update(own)
    if not total or (cut.column and 2 * len(total) > rows):
        hint = f"; for dates, try --loads {cut.column}:day" if not cut.period else ""
        raise InputError(f"{cut.column!r} does not cut the table into loads of several rows{hint}")
    if left := rows - total.total():
        notify(f"{counted(left, 'row')} with no {cut.column} belong to no past load")
    labels = list(total) if isinstance(next(iter(total)), str) else sorted(total)
    return labels[-MOST_LOADS:]


def _sizes(divide: Divide, batch: Batch, first: int) -> Counter[Label]:
    return Counter({label: len(rows) for label, rows in divide(batch, first).items()})


def _tallies(
    divide: Divide, wanted: set[Label], fields: list[Field], batch: Batch, first: int
) -> dict[Label, tuple[Ints, LoadTally]]:
    loads = {label: rows for label, rows in divide(batch, first).items() if label in wanted}
    return {
        label: (first + rows, tally_batch(fields, batch.take(rows)))
        for label, rows in loads.items()
    }


def _by_input(ends: Ints, batch: Batch, first: int) -> dict[Label, Ints]:
    return _grouped(np.searchsorted(ends, first + np.arange(len(batch)), "right").astype(float))


def _by_column(cut: Cut, schema: Schema, batch: Batch, _: int) -> dict[Label, Ints]:
    field = schema[str(cut.column)]
    if not batch.holds_numbers(field.name):
        groups = sorted(batch.groups([field.name]).items(), key=lambda one: one[1][0])
        return {label: rows for (label,), rows in groups if label}
    values = batch.numbers(field.name)
    if cut.period and field.times:
        values = np.floor((values + field.times.offset) / DAY)
        if cut.period == "week":
            values = (values + 3) // 7  # from Monday
        elif cut.period != "day":
            dates = values.astype("M8[D]").astype(f"M8[{cut.period[0].upper()}]")
            values = np.where(np.isnan(values), np.nan, dates.astype(np.int64))
    return _grouped(values)


def _grouped(values: np.ndarray) -> dict[Label, Ints]:
    order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
    labels, firsts = np.unique(values[order], return_index=True)
    return dict(zip(labels.tolist(), np.split(order, firsts[1:]), strict=False))
