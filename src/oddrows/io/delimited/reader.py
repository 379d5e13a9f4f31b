"""CSV, TSV, and text that is separated or aligned by spaces."""

from collections.abc import Collection, Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa
from pyarrow import csv

from oddrows.io.delimited.footnotes import LAST_LINES, count_notes, may_be_note, notes_notice
from oddrows.io.delimited.layout import as_lines, find_layout, split_record
from oddrows.io.delimited.ragged import are_shifted, evened, field_counts, omits_last_fields
from oddrows.io.file import File
from oddrows.io.text.records import LONGEST_RECORD, Chunk, TextSource
from oddrows.io.text.scanner import NO_DELIMITER
from oddrows.runtime.arrays import Ints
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
        self.gutters, self._is_ragged = layout.gutters, layout.is_ragged
        self._notes, self._short_rows, self._skipped = 0, 0, options.skip_rows
        # Only plain decimal points can be left to Arrow, which is the fast way.
        has_points = options.decimal == "." or not (
            options.decimal or layout.has_commas or self.delimiter == ";"
        )
        self._numeric = set(layout.numeric) - set(layout.padded) if has_points else set()

    def chunks(self) -> Iterator[Chunk]:
        """The notes below the table are no rows, so a chunk that may end in notes is held back."""
        width, before, held = len(self.names), None, None
        by_mark = self.delimiter == " " or width == 1 == len(self.starts_numeric)
        parting = (NO_DELIMITER, 1) if self.gutters else (ord(self.delimiter), width)
        for chunk in self.text.chunks(*parting, self._skipped, by_mark, self.head):
            if held and (chunk.is_row.sum() >= LAST_LINES or held.bounds[-1] > LONGEST_RECORD):
                yield held
                before, held = held, None
            held = _joined(held, chunk) if held else chunk
            if not self._may_end_in_notes(held):
                yield held
                before, held = held, None
        if held:
            self._pass_over_notes(held, _joined(before, held) if before else held)
            yield held

    def notices(self) -> list[str]:
        found = [notes_notice(self._notes)] if self._notes else []
        if self._short_rows:
            found.append(
                f"the last fields are left out of {counted(self._short_rows, 'row')}, "
                "and read as blank"
            )
        return super().notices() + [f"{self.label}: {one}" for one in found]

    def leave_numbers_as_text(self) -> bool:
        numeric, self._numeric = self._numeric, set()
        return bool(numeric)

    def batches(self, as_text: Collection[int] = ()) -> Iterator[pa.Table]:
        lines = self._short_rows = 0
        for chunk in read_ahead(self.chunks()):
            if chunk.has_inner_breaks:
                self._check_quotes(chunk, lines)
            if chunk.is_row.any():
                yield self._table(chunk, self._numeric.difference(as_text), lines)
            lines += len(chunk.is_row)

    def _table(self, chunk: Chunk, numeric: set[int], lines: int) -> pa.Table:
        if self.gutters:
            return self._parse_aligned(chunk, lines)
        with suppress(pa.ArrowInvalid):
            return self._parse(chunk, numeric)
        if not self._is_ragged:
            with suppress(pa.ArrowInvalid):
                return self._parse(chunk, set())
        chunk = self._evened(chunk)
        with suppress(pa.ArrowInvalid):
            return self._parse(chunk, numeric)
        return self._parse_as_text(chunk, lines)

    def _evened(self, chunk: Chunk) -> Chunk:
        if self.delimiter == " ":  # there, nothing shows which field a row lacks
            return chunk
        counts, width = field_counts(chunk, self.delimiter), len(self.names)
        if not (self._is_ragged or self._omits_last_fields(chunk, counts)):
            counts = np.maximum(counts, width)
        self._short_rows += int((counts < width).sum())
        return evened(chunk, self.delimiter, width - counts)

    def _omits_last_fields(self, chunk: Chunk, counts: Ints) -> bool:
        """In a file whose top did not show it."""
        width, numbers = len(self.names), np.flatnonzero(chunk.is_row)
        some = [*numbers[counts < width][:_SAMPLE], *numbers[counts == width][:_SAMPLE]]
        rows = [split_record(chunk, number, self.delimiter) for number in some]
        return omits_last_fields(counts.tolist(), width) and not are_shifted(rows, width)

    def _parse_aligned(self, chunk: Chunk, lines: int) -> pa.Table:
        rows = []
        for number in np.flatnonzero(chunk.is_row).tolist():
            rows.append(split_record(chunk, number, " ", self.gutters))
            if len(rows[-1]) != len(self.names):
                raise InputError(
                    f"{self.label}: line {lines + number + 1:,} runs across the aligned columns: "
                    f"{chunk.record(number)[:60]!r}; mend it, or put '# ' before it if it is a note"
                )
        return pa.table(
            [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)], self.names
        )

    def _line(self, chunk: Chunk, number: int) -> list[str]:
        """A record's fields. Where spaces part them, a line of words is left in one piece."""
        fields = split_record(chunk, number, self.delimiter, self.gutters)
        if self.delimiter != " " or not self.starts_numeric:
            return fields
        numbers = (fields[at] for at in self.starts_numeric if at < len(fields))
        is_row = any(looks_numeric(cell) or (cell and is_missing(cell)) for cell in numbers)
        return fields if is_row else [" ".join(fields)]

    def _may_end_in_notes(self, chunk: Chunk) -> bool:
        last = len(chunk.is_row) - 1 - int(chunk.is_row[::-1].argmax())
        return not chunk.is_row[last] or may_be_note(
            self._line(chunk, last), len(self.names), self.starts_numeric
        )

    def _pass_over_notes(self, last: Chunk, ending: Chunk) -> None:
        """`ending` is the last chunk with some rows before it."""
        numbers = np.flatnonzero(ending.is_row)[-LAST_LINES:].tolist()
        lines = as_lines({number: self._line(ending, number) for number in numbers})
        notes = count_notes(lines, len(self.names), self.starts_numeric)
        rows = np.flatnonzero(last.is_row)[::-1][:notes]
        last.is_row[rows], self._notes = False, len(rows)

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


def _joined(first: Chunk, second: Chunk) -> Chunk:
    end = first.bounds[-1]
    return first._replace(
        text=np.concatenate([first.text[:end], second.text]),
        bounds=np.concatenate([first.bounds[:-1], second.bounds + end]),
        is_row=np.concatenate([first.is_row, second.is_row]),
        has_inner_breaks=first.has_inner_breaks or second.has_inner_breaks,
        has_strays=second.has_strays,
    )


_WIDE, _SAMPLE = 500, 100
_NULLS = sorted({spelling for word in MISSING for spelling in (word, word.upper(), word.title())})
