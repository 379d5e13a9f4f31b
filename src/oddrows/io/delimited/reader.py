"""CSV, TSV and whitespace-separated text."""

from collections.abc import Collection, Iterator

import numpy as np
import pyarrow as pa
from pyarrow import csv

from oddrows.io.delimited.layout import find_layout, split_record
from oddrows.io.file import File
from oddrows.io.text.records import Chunk, TextSource
from oddrows.runtime.messages import InputError, counted
from oddrows.runtime.threads import read_ahead, thread_count
from oddrows.tables.numbers import MISSING, is_missing, looks_numeric
from oddrows.tables.source import ReadOptions


class Delimited(TextSource):
    is_text = True
    delimiter: str

    def __init__(self, file: File, options: ReadOptions) -> None:
        super().__init__(file, options.encoding)
        layout = find_layout(self.text, options)
        self.names, self.delimiter, self.head = layout.names, layout.delimiter, layout.head
        self.head_comments, self.starts_numeric = layout.comments, layout.numeric
        # Only plain decimal points can be left to Arrow, which is the fast way.
        has_points = options.decimal == "." or not (
            options.decimal or layout.has_commas or self.delimiter == ";"
        )
        self._numeric = set(layout.numeric) - set(layout.padded) if has_points else set()

    def chunks(self) -> Iterator[Chunk]:
        by_mark = self.delimiter == " " or len(self.names) == 1 == len(self.starts_numeric)
        return self.text.chunks(ord(self.delimiter), len(self.names), self.head, by_mark)

    def leave_numbers_as_text(self) -> bool:
        numeric, self._numeric = self._numeric, set()
        return bool(numeric)

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        lines = 0
        for chunk in read_ahead(self.chunks()):
            if chunk.has_inner_breaks:
                self._check_quotes(chunk, lines)
            if chunk.is_row.any():
                try:
                    yield self._parse(chunk, self._numeric.difference(as_text))
                except pa.ArrowInvalid:
                    yield self._parse_as_text(chunk, lines)
            lines += len(chunk.is_row)

    def _check_quotes(self, chunk: Chunk, lines: int) -> None:
        """Two stray quotes can swallow the rows between them, and still leave valid CSV."""
        number = int(np.diff(chunk.bounds).argmax())
        inner = chunk.record(number).splitlines()
        if len(inner) > 2 and self.starts_numeric and all(map(self._looks_like_a_row, inner)):
            raise InputError(
                f"{self.label}: a quote on line {lines + number + 1:,} joins {len(inner):,} lines "
                "that each look like a row; remove it or double it"
            )

    def _looks_like_a_row(self, line: str) -> bool:
        fields = line.split(self.delimiter)
        return len(fields) == len(self.names) > 1 and all(
            looks_numeric(fields[place]) or is_missing(fields[place])
            for place in self.starts_numeric
        )

    def _parse_as_text(self, chunk: Chunk, lines: int) -> pa.Table:
        try:
            return self._parse(chunk, set())
        except pa.ArrowInvalid:
            for number in np.flatnonzero(chunk.is_row).tolist():
                if (count := len(split_record(chunk, number, self.delimiter))) != len(self.names):
                    if chunk.record(number).endswith("\r") and (chunk.text == ord("\n")).any():
                        raise InputError(
                            f"{self.label}: a stray carriage return cuts line "
                            f"{lines + number + 1:,} short: {chunk.record(number)[-60:]!r}; "
                            "remove it, or put quotes round its cell"
                        ) from None
                    raise InputError(
                        f"{self.label}: line {lines + number + 1:,} has {counted(count, 'field')} "
                        f"and the table has {len(self.names)}: {chunk.record(number)[:60]!r}; "
                        "mend it, put '# ' before it if it is a note, or give --delimiter or "
                        "--skip-rows"
                    ) from None
            raise

    def _parse(self, chunk: Chunk, numeric: set[int]) -> pa.Table:
        spaced = self.delimiter == " "
        text = chunk.joined(chunk.is_row, blanks_to_tabs=spaced)
        longest = int(np.diff(chunk.bounds).max())
        kinds = {
            name: pa.float64() if position in numeric else pa.string()
            for position, name in enumerate(self.names)
        }
        nulls = _NULLS
        if len(kinds) > _WIDE:
            # Arrow builds a table of these spellings for each column, of some 60 KB for them all.
            content = text.tobytes()
            nulls = [one for one in nulls if one.encode() in content]
        table = csv.read_csv(
            pa.BufferReader(pa.py_buffer(text)),
            csv.ReadOptions(
                column_names=self.names,
                use_threads=thread_count() > 1,
                # Each block makes an array of each column, whatever few rows it has.
                block_size=max(1 << 20, 2 * longest, len(kinds) << 12),
            ),
            csv.ParseOptions(
                delimiter="\t" if spaced else self.delimiter,
                newlines_in_values=chunk.has_inner_breaks,
            ),
            csv.ConvertOptions(check_utf8=False, column_types=kinds, null_values=nulls),
        )
        if len(table) != chunk.is_row.sum():
            raise InputError(f"{self.label}: stray quotes make it unclear where rows end")
        return table


_WIDE = 500
_NULLS = sorted({spelling for word in MISSING for spelling in (word, word.upper(), word.title())})
