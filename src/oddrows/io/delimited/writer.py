"""CSV and TSV that oddrows composes."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa

from oddrows.tables.arrow import as_text, decoded, holds_numbers

FORMULA = r"^(\s*[-+=@]|[\t\r])"
# A number, a duration or a run of dashes computes nothing.
HARMLESS = r"^ *[-+](-*|[\d.,:]*|[\d.,]+[eE][-+]?\d+|inf) *$"


def runs_as_formula(text: str) -> bool:
    return bool(re.match(FORMULA, text)) and not re.fullmatch(HARMLESS, text)


def unescaped(text: str) -> str:
    """Without the apostrophe that keeps it from running."""
    return text[1:] if text[:1] == "'" and runs_as_formula(text[1:]) else text


def write_delimited(
    schema: pa.Schema, batches: Iterator[pa.Table], sink: BinaryIO, delimiter: str
) -> int:
    """Return how many cells got an apostrophe, which keeps a spreadsheet from running them."""
    import pyarrow.compute as pc
    from pyarrow import csv

    escaped = 0

    def cells(values: pa.Array) -> pa.Array:
        nonlocal escaped
        values = decoded(values)
        if len(schema) > 1 and holds_numbers(values.type) and values.type != pa.float16():
            return values
        texts = as_text(values)
        if values.type == pa.bool_():
            return texts if len(schema) == 1 else values
        if not (runs := pc.match_substring_regex(texts, FORMULA)).true_count:
            return texts
        runs = pc.and_not(runs, pc.match_substring_regex(texts, HARMLESS))
        escaped += runs.true_count
        return pc.if_else(runs, pc.binary_join_element_wise("'", texts, ""), texts)

    names = cells(pa.array(schema.names, pa.string())).to_pylist()
    special = set(f'{delimiter}"#\r\n')
    quoted = ('"{}"'.format(n.replace('"', '""')) if special & set(n) else n for n in names)
    sink.write(f"{delimiter.join(quoted)}\n".encode())
    options = csv.WriteOptions(include_header=False, delimiter=delimiter)
    for batch in batches:
        columns = [cells(values.combine_chunks()) for values in batch.columns]
        if all(column.null_count for column in columns):
            # Readers skip a line with nothing on it, so a row of blanks gets a pair of quotes.
            has_any = pa.repeat(False, len(batch))
            for column in columns:
                has_any = pc.or_(has_any, column.is_valid())
            if has_any.false_count:
                columns[0] = pc.if_else(has_any, as_text(columns[0]), "")
        csv.write_csv(pa.table(columns, names), sink, options)
    return escaped
