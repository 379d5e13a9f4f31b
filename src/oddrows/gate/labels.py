"""The columns that only say which load a row came in, and so are new in each."""

import numpy as np

from oddrows.gate.drift import is_calendar_part
from oddrows.models.history import History, Measure, Metric
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Role, Schema, Type
from oddrows.tables.time_parts import PARTS, part_of


def labels_of_loads(history: History, schema: Schema, drawn: Batch) -> set[str]:
    """Parts of a date, by their names or their values, and such columns as a batch's number."""
    dates = [drawn.numbers(name) for name, times in schema.times.items() if times.is_dated]
    parts = [part_of(seconds, part) for seconds in dates[:3] for part in PARTS[1:]]
    labels = {one.name for one in schema if is_calendar_part(one.name)}
    for field in (one for one in schema if one.type != Type.TIME and one.role != Role.CONSTANT):
        name = field.name
        is_single = history.of(Metric(Measure.COMMONEST, name)) == 1
        is_idle = history.of(Metric(Measure.ZERO, name)) == 1
        if np.mean(is_single & ~is_idle) > 0.9 or (
            drawn.holds_numbers(name)
            and any(np.mean(drawn.numbers(name) == one) > 0.7 for one in parts)
        ):
            labels.add(name)
    return labels
