"""The findings file in a compact form, from which the page writes it again."""

from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from oddrows.tables.arrow import as_text, holds_text
from oddrows.tables.writers.delimited import FORMULA, HARMLESS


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
