"""The files that a run writes."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from oddrows.pipeline.preparation import Prepared
from oddrows.pipeline.result import Result
from oddrows.runtime.progress import phase
from oddrows.tables.arrow import as_text
from oddrows.tables.output import Outputs, check_outputs
from oddrows.tables.writing import write_rows, write_table

Target = str | os.PathLike[str] | None


def planned_outputs(inputs: list[Path], **wanted: Target) -> dict[str, Path]:
    """The outputs that were asked for, checked before any work starts."""
    targets = {kind: Path(path) for kind, path in wanted.items() if path is not None}
    check_outputs(targets.values(), inputs)
    return targets


def write_outputs(result: Result, targets: dict[str, Path]) -> None:
    with Outputs() as outputs, phase("Writing"):
        for kind, path in targets.items():
            with outputs.open(path) as sink:
                if kind == "scores":
                    scores = pa.array(result.scores, from_pandas=True)
                    table = per_row(result.table, score=scores, is_outlier=result.is_outlier)
                    write_table([table], path, sink)
                elif kind == "model":
                    result.model.write(sink)
                else:
                    keep = result.is_outlier == (kind == "outliers")
                    write_rows(result.table.source, keep, kind == "clean", path, sink)


def per_row(table: Prepared, **columns: Any) -> pa.Table:
    """The row number, the id as it was written, and the given columns."""
    front = {"row": np.arange(1, len(table.values) + 1)}
    if name := table.id_name:
        position = table.source.names.index(name)
        parts = [
            part
            for batch in table.source.batches({position})
            for part in batch.column(position).chunks
        ]
        if len({part.type for part in parts}) > 1:
            parts = list(map(as_text, parts))
        front[f"{name}_id" if name in (*front, *columns) else name] = pa.chunked_array(parts)
    return pa.table(front | columns)
