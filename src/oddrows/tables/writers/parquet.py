"""Parquet output."""

from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa

from oddrows.tables.formats.base import Source


def write_parquet(
    schema: pa.Schema, batches: Iterator[pa.Table], sink: BinaryIO, source: Source | None
) -> None:
    from pyarrow import parquet

    with parquet.ParquetWriter(sink, schema) as writer:
        for batch in batches:
            writer.write_table(batch)
