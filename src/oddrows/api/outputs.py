"""The files that a run writes."""

import os
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from oddrows.api.accepting import Accepted
from oddrows.api.result import Result
from oddrows.engine.learned import rules_to_save
from oddrows.io.output import Outputs, check_outputs
from oddrows.io.text.records import TextSource
from oddrows.io.writing import require_known_format, write_rows, write_table
from oddrows.rules.rules_file import written_rules
from oddrows.runtime.arrays import release
from oddrows.runtime.progress import phase
from oddrows.runtime.remote import Location, format_name, located
from oddrows.tables.arrow import as_text
from oddrows.tables.input import Input

_BATCH_ROWS = 1 << 20

Target = str | os.PathLike[str] | None


def planned_outputs(inputs: list[Location], **wanted: Target) -> dict[str, Location]:
    """The outputs that were asked for, checked before any work starts."""
    targets = {kind: located(path) for kind, path in wanted.items() if path is not None}
    check_outputs(targets.values(), inputs)
    for kind, path in targets.items():
        if kind == "marked":
            from oddrows.api.marking import require_workbook_name

            require_workbook_name(format_name(path))
        elif kind not in ("model", "report", "rules"):
            require_known_format(format_name(path))
    return targets


def require_room_for(targets: dict[str, Location], source: Input) -> None:
    """Once the rows are counted, and before they are scored."""
    if "marked" in targets:
        from oddrows.api.marking import require_sheet_size

        require_sheet_size(source)


def write_outputs(
    result: Result, targets: dict[str, Location], command: str, accepted: Accepted, work_dir: Target
) -> None:
    with Outputs(result.access, result.source.sources, work_dir) as outputs, phase("Writing"):
        for kind, target in targets.items():
            path = format_name(target)
            with outputs.open(target) as sink:
                if kind == "scores":
                    columns = {"score": result.scores, "is_outlier": result.is_outlier}
                    write_table(per_row(result.source, columns), path, sink)
                elif kind == "findings":
                    write_table(result.findings_batches(), path, sink)
                elif kind == "fixed":
                    result.write_fixed(path, sink)
                elif kind == "report" and path.suffix.lower() in (".md", ".xml"):
                    sink.write(_text_report(result, path.suffix.lower()).encode())
                elif kind == "report":
                    write_report(_report_content(result, command, accepted), sink)
                elif kind == "rules":
                    sink.write(written_rules(rules_to_save(result.run)).encode())
                elif kind == "model":
                    result.model.write(sink)
                elif kind == "marked":
                    from oddrows.api.marking import write_marked

                    write_marked(result, path, sink)
                elif kind == "update":
                    result.updated().write(sink)
                else:
                    keep = result.run.set_aside if kind == "outliers" else result.is_clean
                    pa.default_memory_pool().release_unused()  # the input is read again
                    write_rows(result.source, keep, kind == "clean", path, sink)


def _text_report(result: Result, suffix: str) -> str:
    from oddrows.report.job_summary import render_summary
    from oddrows.report.junit import render_junit

    if suffix == ".xml":
        return render_junit(result.run, result.found, result.verdict)
    return render_summary(result.run, result.found, result.source, result.verdict)


def _report_content(result: Result, command: str, accepted: Accepted) -> dict[str, Any]:
    from oddrows.report.content import detection_content

    parts = result.run, result.found, result.source, result.verdict, result.notices
    return detection_content(*parts, command, result.findings_batches, accepted.lines_to_carry())


def write_report(content: dict[str, Any], sink: BinaryIO) -> None:
    from oddrows.report.page import render_page

    sink.write(render_page(content).encode(errors="replace"))


def per_row(source: Input, columns: dict[str, np.ndarray]) -> Iterator[pa.Table]:
    """Batches of the row number, the id as it was written, and the given columns."""
    count, first, name = sum(source.row_counts), 0, source.schema.id_name
    for ids in _ids(source, name) if name else [None] * max(-(-count // _BATCH_ROWS), 1):
        last = min(first + (_BATCH_ROWS if ids is None else len(ids)), count)
        batch: dict[str, object] = {"row": np.arange(first + 1, last + 1)}
        if name:
            batch[f"{name}_id" if name in ("row", *columns) else name] = ids
        for heading, values in columns.items():
            batch[heading] = pa.array(np.array(values[first:last]), from_pandas=True)
            release(values)
        yield pa.table(batch)
        first = last


def _ids(source: Input, name: str) -> Iterator[pa.Array]:
    position = source.schema[name].place
    if not sum(source.row_counts):  # an output needs a batch to take its columns from
        yield pa.array([], pa.string())
        return
    # Only a single source with types of its own is sure to give one type throughout.
    is_typed = len(source.sources) == 1 and not isinstance(source.sources[0], TextSource)
    for batch in source.batches({position}):
        ids = batch.column(position).combine_chunks()
        yield ids if is_typed else as_text(ids)
