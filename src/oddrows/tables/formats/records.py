"""Cut text into records, so that rows can be parsed in batches and copied byte for byte."""

import codecs
from abc import abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.runtime.arrays import Flags, Ints
from oddrows.runtime.messages import InputError
from oddrows.tables.formats.base import File, Source
from oddrows.tables.formats.scanner import Bytes, gather_records, scan_records

LONGEST_RECORD = 16 << 20
_FIRST_BLOCK, _BLOCK = 1 << 18, 8 << 20


class Chunk(NamedTuple):
    """Whole records, in UTF-8. Record i is `text[bounds[i]:bounds[i + 1]]`, with its line end."""

    text: Bytes
    bounds: Ints
    is_row: Flags  # not a comment, nor empty
    has_inner_breaks: bool

    def record(self, number: int) -> str:
        return self.text[self.bounds[number] : self.bounds[number + 1]].tobytes().decode()

    def joined(self, keep: Flags, blanks_to_tabs: bool = False) -> Bytes:
        """The bytes of the kept records."""
        if keep.all() and not blanks_to_tabs:
            return self.text[: self.bounds[-1]]
        out = np.empty(self.bounds[-1], np.uint8)
        return out[: gather_records(self.text, self.bounds, keep, blanks_to_tabs, out)]


class Text:
    """A file's text as UTF-8, whatever it was saved in."""

    def __init__(self, file: File, encoding: str | None) -> None:
        self.file, self.encoding, self.has_mark = file, encoding, False

    def blocks(self) -> Iterator[bytes]:
        decoder, size = None, _FIRST_BLOCK
        with self.file.open() as stream:
            while block := stream.read(size):
                at_start, size = decoder is None and size == _FIRST_BLOCK, min(4 * size, _BLOCK)
                if decoder is None and (
                    self.encoding or np.frombuffer(block, np.uint8).max() > 127
                ):
                    self.encoding = _encoding_of(block, self.encoding)
                    decoder = codecs.getincrementaldecoder(self.encoding)()
                try:
                    block = decoder.decode(block).encode() if decoder else block
                except UnicodeError as error:
                    raise InputError(
                        f"{self.file.label} is not {self.encoding} text ({error}); give --encoding"
                    ) from None
                if at_start:
                    if b"\0" in block:
                        raise InputError(
                            f"{self.file.label} holds NUL bytes, so it is no table of a known "
                            "format; if it is UTF-16, give --encoding utf-16-le"
                        )
                    self.has_mark = block.startswith(codecs.BOM_UTF8)
                    block = block.removeprefix(codecs.BOM_UTF8)
                yield block
        if decoder and decoder.getstate()[0]:
            raise InputError(f"{self.file.label} ends inside a character; give --encoding")

    def chunks(self, delimiter: int, width: int, skip_lines: int = 0) -> Iterator[Chunk]:
        """`width` tells a row that starts with # from a comment."""
        rest, records = b"", 0
        blocks = self.blocks()
        block: bytes | None = next(blocks, b"")
        while block is not None:
            data, block = rest + block, next(blocks, None)
            text = np.frombuffer(data, np.uint8)
            bounds, is_row = np.empty(len(data) + 2, np.int32), np.empty(len(data) + 1, bool)
            count, breaks = scan_records(
                text, delimiter, width, skip_lines - records, block is None, bounds, is_row
            )
            rest, records = data[bounds[count] :], records + count
            too_long = max(len(rest), np.diff(bounds[: count + 1]).max(initial=0)) > LONGEST_RECORD
            if too_long or (rest and block is None):
                limit = f"is over the limit of {LONGEST_RECORD >> 20} MB, or " if too_long else ""
                raise InputError(
                    f"{self.file.label}: line {records + 1:,} {limit}has a quote that never closes"
                )
            if count:
                yield Chunk(text, bounds[: count + 1], is_row[:count], bool(breaks))


class TextSource(Source):
    """A source whose rows can be handed back as the very bytes that they were."""

    head = 0  # records of title and header

    def __init__(self, file: File, encoding: str | None) -> None:
        self.label, self.text = file.label, Text(file, encoding)

    @abstractmethod
    def chunks(self) -> Iterator[Chunk]: ...

    def estimated_rows(self) -> int:
        first = next(self.chunks(), None)
        return self.text.file.size() * len(first.is_row) // int(first.bounds[-1]) if first else 0

    def kept_text(self, keep: Flags, with_head: bool, with_rest: bool) -> Iterator[bytes]:
        """The kept rows in UTF-8. `with_rest` keeps comments and empty rows too."""
        rows, head = 0, self.head
        for chunk in self.chunks():
            chosen, count = ~chunk.is_row & with_rest, int(chunk.is_row.sum())
            chosen[chunk.is_row] = keep[rows : rows + count]
            chosen[:head] = with_head
            rows, head = rows + count, max(head - len(chosen), 0)
            yield chunk.joined(chosen).tobytes()


def _encoding_of(block: bytes, given: str | None) -> str:
    """The encoding's name with its byte order, so that a byte-order mark survives as text."""
    name = given and codecs.lookup(given).name.removesuffix("-sig")
    if name in (None, "utf-16", "utf-32"):
        from bs4.dammit import UnicodeDammit

        whole_lines = block[: (block.rfind(b"\n") + 1) // 2 * 2] if len(block) > 4096 else block
        name = UnicodeDammit(whole_lines, user_encodings=["utf-8", "cp1252"]).original_encoding
    return codecs.lookup(name or "utf-8").name
