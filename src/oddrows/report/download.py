"""The findings file in a compact form, from which the page writes it again."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from oddrows.io.delimited.writer import FORMULA, HARMLESS
from oddrows.tables.arrow import as_text, holds_text
from oddrows.tables.batch import folded
from oddrows.tables.schema import Schema


def packed_file(batches: Iterable[pa.Table]) -> dict[str, Any]:
    """Each column as its distinct texts and each line's place among them, in the file's order."""
    table, columns = pa.concat_tables(batches), []
    for name, cells in zip(table.column_names, table.columns, strict=True):
        encoded = as_text(cells.combine_chunks()).dictionary_encode(null_encoding="encode")
        values = encoded.dictionary.to_pylist()
        # Where the lines are all alike or all different, the places go without saying.
        codes = None if len(values) in (1, len(table)) else encoded.indices.to_pylist()
        columns.append(
            {"name": name, "is_text": holds_text(cells.type), "values": values, "codes": codes}
        )
    # JavaScript counts more characters as spaces than Arrow does.
    return {
        "columns": columns,
        "formula": FORMULA.replace(r"\s", r"[\t\n\f\r ]"),
        "harmless": HARMLESS,
    }


def carried_keeps(keeps: Iterable[dict[str, Any]], schema: Schema) -> dict[str, Any]:
    """The keep lines of earlier reviews, but for those that would show a withheld column."""
    fields = {folded(one.name): one for one in schema}
    hides_ids = any(one.withheld and one.name == schema.id_name for one in schema)
    lines, withheld = [], 0
    for line in keeps:
        field = fields.get(folded(line["column"] or ""))
        if (field and field.withheld) or (line["id"] and hides_ids):
            withheld += 1
        else:
            lines.append(line | {"column": field.name} if field else line)
    return {"lines": lines, "withheld": withheld}
