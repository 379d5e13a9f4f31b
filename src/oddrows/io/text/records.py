"""Cut text into records, so that rows can be parsed in batches and copied byte for byte."""

import codecs
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.io.file import File
from oddrows.io.text.encodings import (
    KEEP_STRAYS,
    count_strays,
    encoding_of,
    is_mostly_utf8,
    with_strays_restored,
    without_held_bytes,
)
from oddrows.io.text.scanner import Bytes, part_by_tabs, scan_records
from oddrows.runtime.arrays import Flags, Ints
from oddrows.runtime.jit import expect_seconds
from oddrows.runtime.messages import InputError, counted
from oddrows.tables.source import Source

# With more bytes that do not fit than this, and one in so many, the encoding is wrong.
_FEW_STRAYS, _BYTES_PER_STRAY = 100, 10_000
LONGEST_RECORD = 16 << 20
_FIRST_BLOCK, _BLOCK = 1 << 18, 8 << 20
_SECONDS_PER_BYTE = 3e-8  # to scan uncompiled


class Chunk(NamedTuple):
    """Whole records, in UTF-8. Record i is `text[bounds[i]:bounds[i + 1]]`, with its line end."""

    text: Bytes
    bounds: Ints
    is_row: Flags  # not a comment, nor empty
    has_inner_breaks: bool
    has_strays: bool = False

    def record(self, number: int) -> str:
        return self.text[self.bounds[number] : self.bounds[number + 1]].tobytes().decode()

    def joined(self, keep: Flags, blanks_to_tabs: bool = False) -> Bytes:
        """The kept records, to be parsed."""
        text = self.copied(keep, blanks_to_tabs)
        return (
            np.frombuffer(without_held_bytes(text.tobytes()), np.uint8) if self.has_strays else text
        )

    def copied(self, keep: Flags, blanks_to_tabs: bool = False) -> Bytes:
        """The kept records, to be written."""
        if blanks_to_tabs:
            out = np.empty(self.bounds[-1], np.uint8)
            return out[: part_by_tabs(self.text, self.bounds, keep, out)]
        first = len(keep) - int(keep.sum())
        if keep[first:].all():  # as when only the header goes
            return self.text[self.bounds[first] : self.bounds[-1]]
        buffers = [None, pa.py_buffer(self.bounds), pa.py_buffer(self.text)]
        kept = pa.Array.from_buffers(pa.binary(), len(keep), buffers).filter(keep)
        return np.frombuffer(kept.buffers()[2], np.uint8, int(np.diff(self.bounds)[keep].sum()))


class DecodedFile:
    """A file's text as UTF-8, whatever it was saved in."""

    def __init__(self, file: File, encoding: str | None) -> None:
        self.file, self.encoding, self.has_mark = file, encoding, False
        self.is_guessed = False
        #: Lines below the head that the last full reading passed over.
        self.comments = self.empty_rows = 0
        self.strays = 0  # bytes that do not fit the encoding

    def encoded(self, text: bytes) -> bytes:
        """Some of its text as the file has it."""
        encoding = self.encoding or "utf-8"
        if self.strays:
            return with_strays_restored(text.decode(), encoding)
        return text if encoding == "utf-8" else text.decode().encode(encoding)

    def blocks(self) -> Iterator[bytes]:
        decoder, size, offset, strays = None, _FIRST_BLOCK, 0, 0
        with self.file.open() as stream:
            while raw := stream.read(size):
                if raw[-1] > 127:  # half of the first letter would give no sign of its encoding
                    raw += stream.read(4)
                block, size = raw, min(4 * size, _BLOCK)
                if decoder is None and (self.encoding or not raw.isascii()):
                    given, self.encoding = self.encoding, encoding_of(raw, self.encoding)
                    self.is_guessed |= not (given or self.encoding.startswith("utf"))
                    decoder = codecs.getincrementaldecoder(self.encoding)(KEEP_STRAYS)
                if decoder:
                    strays += count_strays(text := decoder.decode(raw))
                    block, self.strays = text.encode(), max(self.strays, strays)
                    if strays > _FEW_STRAYS + (offset + len(raw)) // _BYTES_PER_STRAY:
                        raise self._misfit(f"not {self.encoding} text")
                if self.is_guessed and is_mostly_utf8(raw):
                    raise self._misfit(f"in UTF-8, and the others are in {self.encoding}")
                if not offset:
                    if b"\0" in block:
                        raise InputError(
                            f"{self.file.label} holds NUL bytes, so it is damaged or no table of a "
                            "known format; if it is UTF-16, give --encoding utf-16-le"
                        )
                    self.has_mark = block.startswith(codecs.BOM_UTF8)
                    block = block.removeprefix(codecs.BOM_UTF8)
                offset += len(raw)
                yield block
        self.file.require_unchanged()
        if decoder and decoder.getstate()[0]:
            raise InputError(f"{self.file.label} ends inside a character; give --encoding")

    def _misfit(self, what: str) -> InputError:
        return InputError(
            f"{self.file.label}: some lines are {what}; mend them, or give --encoding"
        )

    def chunks(
        self, delimiter: int, width: int, skip_lines: int = 0, by_mark: bool = False, head: int = 0
    ) -> Iterator[Chunk]:
        """`width` and `by_mark` tell a row that starts with # from a comment.

        `head` counts the records above the rows, with the skipped lines among them.
        """
        rest, records, comments, empty_rows = b"", 0, 0, 0
        blocks = self.blocks()
        block: bytes | None = next(blocks, b"")
        while block is not None:
            data, block = rest + block, next(blocks, None)
            text = np.frombuffer(data, np.uint8)
            bounds, is_row = np.empty(len(data) + 2, np.int32), np.empty(len(data) + 1, bool)
            skip, above = max(skip_lines - records, 0), max(max(skip_lines, head) - records, 0)
            expect_seconds(len(data) * _SECONDS_PER_BYTE)
            count, breaks = scan_records(
                memoryview(data),  # whose bytes are quicker to read uncompiled
                delimiter,
                width,
                by_mark if b"#" in data else None,
                skip,
                above,
                block is None,
                bounds,
                is_row,
            )
            passed_over = text[bounds[above:count][~is_row[above:count]]]
            comments += int((passed_over == ord("#")).sum())
            if delimiter != ord(" "):
                empty_rows += int((passed_over == delimiter).sum())
            rest, records = data[bounds[count] :], records + count
            too_long = max(len(rest), np.diff(bounds[: count + 1]).max(initial=0)) > LONGEST_RECORD
            if too_long or (rest and block is None):
                limit = f"is over the limit of {LONGEST_RECORD >> 20} MB, or " if too_long else ""
                raise InputError(
                    f"{self.file.label}: line {records + 1:,} {limit}has a quote that never closes"
                )
            if count:
                yield Chunk(
                    text, bounds[: count + 1], is_row[:count], bool(breaks), self.strays > 0
                )
        self.comments, self.empty_rows = comments, empty_rows


class TextSource(Source):
    """A source whose rows can be handed back as the very bytes that they were."""

    head = 0  # records of title and header
    head_comments = 0
    decoder = DecodedFile

    def __init__(self, file: File, encoding: str | None) -> None:
        self.label, self.text = file.label, self.decoder(file, encoding)

    @abstractmethod
    def chunks(self) -> Iterator[Chunk]: ...

    def require_unchanged(self) -> None:
        self.text.file.require_unchanged()

    def text_bytes(self) -> int:
        return self.text.file.size()

    def notices(self) -> list[str]:
        text, found = self.text, []
        if text.is_guessed:
            found.append(f"read as {text.encoding}, which is a guess; --encoding names another")
        if comments := self.head_comments + text.comments:
            found.append(f"{counted(comments, 'line')} passed over as comments, for a leading #")
        if text.strays:
            found.append(
                f"{counted(text.strays, 'byte')} that {text.encoding} lacks read as \ufffd"
            )
        if text.empty_rows:
            found.append(f"{counted(text.empty_rows, 'row')} of empty fields passed over")
        return [f"{self.label}: {one}" for one in found]

    def estimated_rows(self) -> int:
        return self._estimated_rows

    @cached_property
    def _estimated_rows(self) -> int:
        first = next(self.chunks(), None)
        return self.text.file.size() * len(first.is_row) // int(first.bounds[-1]) if first else 0

    def kept_text(self, keep: Flags, with_head: bool, with_rest: bool) -> Iterator[bytes]:
        """The kept rows in UTF-8. `with_rest` keeps comments and empty rows too."""
        rows, head = 0, self.head
        for chunk in self.chunks():
            chosen, count = ~chunk.is_row & with_rest, int(chunk.is_row.sum())
            if rows + count > len(keep):
                raise InputError(f"{self.label} changed while it was being read")
            chosen[chunk.is_row] = keep[rows : rows + count]
            chosen[:head] = with_head
            rows, head = rows + count, max(head - len(chosen), 0)
            yield chunk.copied(chosen).tobytes()
