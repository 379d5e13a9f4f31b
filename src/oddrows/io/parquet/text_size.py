"""How much text the rows of a Parquet file hold once they are decoded."""

from contextlib import suppress

import pyarrow as pa
from pyarrow import parquet

from oddrows.io.file import File

_PROBED_GROUPS, _PROBED_ROWS = 4, 64
_TOO_LITTLE_TO_PROBE = 1 << 24


def text_per_row(file: File, facts: parquet.FileMetaData) -> dict[int, float]:
    """Bytes, for each row group that has rows."""
    columns = {leaf: facts.schema.column(leaf) for leaf in range(facts.num_columns)}
    leaves = [leaf for leaf, one in columns.items() if one.physical_type == "BYTE_ARRAY"]
    groups = {number: facts.row_group(number) for number in range(facts.num_row_groups)}
    stored = {
        number: sum(group.column(leaf).total_uncompressed_size for leaf in leaves) / group.num_rows
        for number, group in groups.items()
        if group.num_rows
    }
    # The stored size counts a repeated value once, however many rows have it.
    if sum(size * groups[n].num_rows ** 2 for n, size in stored.items()) < _TOO_LITTLE_TO_PROBE:
        return stored
    flat = [leaf for leaf in leaves if columns[leaf].path == columns[leaf].name]
    paths, seen = [columns[leaf].path for leaf in leaves], 0.0
    with suppress(pa.ArrowException, OSError):  # damage is reported when the rows are read
        reader = parquet.ParquetFile(
            file.seekable(),
            metadata=facts,
            read_dictionary=flat,
            buffer_size=1 << 20,
            pre_buffer=False,
        )
        for number in list(stored)[:: -(-len(stored) // _PROBED_GROUPS)]:
            if batch := next(reader.iter_batches(_PROBED_ROWS, [number], paths, False), None):
                seen = max(seen, sum(map(_mean_bytes, batch.columns)))
    return {number: max(size, seen) for number, size in stored.items()}


def _mean_bytes(values: pa.Array) -> float:
    """A dictionary also shows the values of the rows that are further down."""
    if not pa.types.is_dictionary(values.type):
        return float(values.nbytes / len(values))
    words = values.dictionary
    own = words.take(values.indices).nbytes / len(values)
    return float(max(own, words.nbytes / max(len(words), 1)))
