"""The check that follows each series through time."""

from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from oddrows.checks.check import Check, Confirmation, Review
from oddrows.checks.series.learning import learn_readings
from oddrows.checks.series.marking import Marker
from oddrows.checks.series.order import GLANCED_ROWS, TimeOrder, find_order, reading_names
from oddrows.checks.series.pauses import is_steady, wait_limit
from oddrows.checks.series.sorting import Sorted, sort_rows
from oddrows.checks.series.trace import Reading, Stretch, Trace
from oddrows.detectors.proposals import Proposal
from oddrows.detectors.state import State, require, require_columns
from oddrows.rules.sample import Sample
from oddrows.runtime.messages import notify
from oddrows.runtime.records import record
from oddrows.tables.exchange import joined, keeping
from oddrows.tables.schema import Schema, Type
from oddrows.tables.store import Store

# Stretches are cut by position in the sorted rows, so no budget or cluster changes an answer.
_STRETCH_CELLS, _MOST_ROWS = 1 << 21, 1 << 17
# A stretch sees one of its parts of each neighbour, and a long table is learned from so many.
_PARTS = 16


@record
class Series(Check):
    name = "series"

    order: TimeOrder
    has_dates: bool
    #: Both are learned in the first review, once the rows are in order.
    readings: list[Reading] | None = None
    wait_limit: float | None = None

    @classmethod
    def fit(cls, sample: Sample) -> Self | None:
        if order := find_order(sample):
            return cls(order, sample.schema[order.time].type == Type.TIME)
        if name := sample.schema.time_name:
            notify(
                f"column {name!r} gives no time order: its values are blank or repeat, and no "
                "other columns part the rows into series"
            )
        return None

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        if self.readings is None:
            placing = self.order.time, *self.order.keys
            names = [name for name in reading_names(table.schema) if name not in placing]
        else:
            names = [one.column for one in self.readings]
        with keeping(table) as keep:
            rows = sort_rows(table, self.order, names, empty, keep)
            if (count := int(rows.bounds[-1])) < 2:
                return Review(replace(self, readings=self.readings or []), [])
            known = self._learned(rows, names) if self.readings is None else self
            size = _stretch_rows(len(known.readings or []))
            spans = [(first, min(first + size, count)) for first in range(0, count, size)]
            reach = size // _PARTS
            items = [(rows.between(a - reach, b + reach), a, b, reach) for a, b in spans]
            label = "Following the series" if len(items) > 1 else None
            parts = table.context.workers.map(label, partial(known._find, names), items)
        proposals = [one for part in parts for one in part.proposals]
        return Review(known, proposals, [one for part in parts for one in part.confirmations])

    def learned(self) -> list[str]:
        time, keys = self.order
        scope = f", for each {' and '.join(keys)}" if keys else ""
        return [f"rows follow each other by {time}{scope}"]

    def state(self) -> dict[str, Any]:
        return {"order": self.order, "readings": self.readings or [], "wait_limit": self.wait_limit}

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        order, readings = state.get("order", TimeOrder), state.get("readings", list[Reading])
        require_columns(schema, [order.time], Type.NUMBER, Type.TIME)
        require_columns(schema, order.keys)
        for one in readings:
            require(one.column in reading_names(schema) and one.step > 0, "readings")
            require(one.low <= one.high and one.circle >= 0, "readings")
            require(
                all(end is None or end > 0 for end in (one.spike_limit, one.longest_run)), "limits"
            )
        limit: float | None = state.get("wait_limit", float | None)  # type: ignore[arg-type]
        return cls(order, schema[order.time].type == Type.TIME, readings, limit)

    def _learned(self, rows: Sorted, names: list[str]) -> Self:
        """From all the rows, or from evenly spaced parts. No series runs on into the next part."""
        count, size = int(rows.bounds[-1]), _stretch_rows(len(names))
        parts = [rows.read(0, count)] if count <= size else []
        for number in range(_PARTS if count > size else 0):
            first = number * count // _PARTS
            series, *others = rows.read(first, first + size // _PARTS)
            parts.append((np.where(number % 2, -1 - series, series), *others))
        stretch = Stretch(joined(parts))
        has_beat = is_steady(stretch)
        readings = learn_readings(stretch, names, has_beat, self.has_dates)
        limit = wait_limit(stretch) if has_beat else None
        return replace(self, readings=readings, wait_limit=limit)

    def _find(self, names: list[str], item: tuple[Sorted, int, int, int]) -> Review:
        rows, first, last, reach = item
        start, readings = max(first - reach, 0), self.readings or []
        series, times, positions, *values = rows.read(start, last + reach)
        columns = dict(zip(names, values, strict=True))
        stretch = Stretch((series, times, positions, *(columns[one.column] for one in readings)))
        marker = Marker(
            stretch, range(first - start, last - start), self.order.time, self.has_dates
        )
        found, confirmations = list[Proposal](), list[Confirmation]()
        for place, reading in enumerate(readings):
            trace = Trace.of(stretch, place, reading)
            if len(trace.values) > 2:
                found += (proposals := list(marker.of_trace(trace)))
                confirmations += marker.of_excursions(trace, proposals)
        if self.wait_limit:
            found += marker.of_pauses(self.wait_limit, next(iter(readings), None))
        return Review(self, found, confirmations)


def _stretch_rows(width: int) -> int:
    return min(max(_STRETCH_CELLS // (width + 1), GLANCED_ROWS), _MOST_ROWS)
