"""A table's columns, counted exactly, so that the answer does not depend on its batches."""

from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oddrows.report.description.values import MOST_COMMON, value_of
from oddrows.runtime.arrays import LARGEST_EXACT
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Field, Type
from oddrows.tables.store import Store


def counted_column(table: Store, field: Field) -> dict[str, Any]:
    """One column at a time, as its distinct values must fit in memory."""
    parts, junk = zip(*table.map(None, partial(_of_batch, field)), strict=True)
    counts = pa.concat_tables(parts).group_by("value").aggregate([("rows", "sum")])
    filled = pc.sum(counts["rows_sum"], min_count=0).as_py()
    facts = {"blank": len(table) - filled - sum(junk), "junk": sum(junk)}
    if filled and field.type != Type.TEXT:
        ends = pc.min_max(counts["value"]).as_py()
        facts["range"] = [value_of(field, ends["min"]), value_of(field, ends["max"])]
        if max(-ends["min"], ends["max"]) >= LARGEST_EXACT:
            return facts
    order = [("rows_sum", "descending"), ("value", "ascending")]
    commonest = counts.filter(pc.field("rows_sum") > 1).sort_by(order)[:MOST_COMMON]
    return facts | {
        "distinct": len(counts),
        "commonest": [
            {"value": value_of(field, one["value"]), "share": one["rows_sum"] / len(table)}
            for one in commonest.to_pylist()
        ],
    }


def _of_batch(field: Field, batch: Batch, _: int) -> tuple[pa.Table, int]:
    """The rows of each value, and the rows that hold no number or date where one belongs."""
    text = batch.text(field.name)
    is_written = ~text.is_blank
    if field.type == Type.TEXT:
        counts = pa.table({"value": text.distinct, "rows": text.counts()})
        return counts.filter(is_written & (text.counts() > 0)), 0
    numbers = batch.numbers(field.name)
    is_number = np.isfinite(numbers)
    values, rows = np.unique(numbers[is_number] + 0.0, return_counts=True)  # -0 is 0
    junk = np.count_nonzero(is_written[text.codes[~is_number]])
    return pa.table({"value": values, "rows": rows}), int(junk)
