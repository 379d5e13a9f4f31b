"""Many lines of findings, held as columns. As objects they would take ten times the memory."""

from collections.abc import Iterable, Iterator
from itertools import islice

import pyarrow as pa

from oddrows.detectors.findings import Action
from oddrows.repairs.findings_file import FindingLine

LINES_AT_ONCE = 10_000
_ACTIONS = {one.value: one for one in Action}
_STORED = pa.schema(
    {
        "number": pa.int64(),
        "row": pa.int64(),
        **dict.fromkeys(["id", "column", "value", "action"], pa.large_string()),
        **dict.fromkeys(["replacement", "expected", "kind"], pa.large_string()),
        "is_typed": pa.bool_(),
        "is_suggestion": pa.bool_(),
    }
)


class SortedLines:
    """Lines of one file that each name a row, in row order. A row's suggestions come last."""

    def __init__(self, lines: Iterable[FindingLine]) -> None:
        lines, batches = iter(lines), []
        self._label, self._marks = "", "."
        while part := list(islice(lines, LINES_AT_ONCE)):
            self._label, self._marks = part[0].label, part[0].marks
            columns = dict(zip(FindingLine._fields, zip(*part, strict=True), strict=True))
            batches.append(pa.record_batch([columns[name] for name in _STORED.names], _STORED))
        table = pa.Table.from_batches(batches, _STORED)
        self._table = table.sort_by([("row", "ascending"), ("is_suggestion", "ascending")])

    def __iter__(self) -> Iterator[FindingLine]:
        label, marks = self._label, self._marks
        for batch in self._table.to_batches(LINES_AT_ONCE):
            for number, row, key, column, value, action, *rest in zip(
                *batch.to_pydict().values(), strict=True
            ):
                cell = label, number, row, key, column, value, _ACTIONS[action]
                yield FindingLine._make((*cell, *rest[:3], marks, *rest[3:]))
