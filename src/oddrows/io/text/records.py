"""Cut text into records, so that rows can be parsed in batches and copied byte for byte."""

import codecs
import re
from abc import abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.io.file import File
from oddrows.io.text.scanner import Bytes, gather_records, scan_records
from oddrows.runtime.arrays import Flags, Ints
from oddrows.runtime.messages import InputError, counted
from oddrows.tables.source import Source

# Code pages cannot be told apart from the few words of a table, so the commonest is taken.
_CANDIDATES = "utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"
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
        first = len(keep) - int(keep.sum())
        if keep[first:].all() and not blanks_to_tabs:  # as when only the header goes
            return self.text[self.bounds[first] : self.bounds[-1]]
        out = np.empty(self.bounds[-1], np.uint8)
        return out[: gather_records(self.text, self.bounds, keep, blanks_to_tabs, out)]


class DecodedFile:
    """A file's text as UTF-8, whatever it was saved in."""

    def __init__(self, file: File, encoding: str | None) -> None:
        self.file, self.encoding, self.has_mark = file, encoding, False
        self.is_guessed = False
        #: Lines below the head that the last full reading passed over.
        self.comments = self.empty_rows = 0

    def blocks(self) -> Iterator[bytes]:
        decoder, size, offset = None, _FIRST_BLOCK, 0
        with self.file.open() as stream:
            while raw := stream.read(size):
                if raw[-1] > 127:  # half of the first letter would give no sign of its encoding
                    raw += stream.read(4)
                block, size = raw, min(4 * size, _BLOCK)
                if decoder is None and (self.encoding or not raw.isascii()):
                    given, self.encoding = self.encoding, _encoding_of(raw, self.encoding)
                    self.is_guessed |= not (given or self.encoding.startswith("utf"))
                    decoder = codecs.getincrementaldecoder(self.encoding)()
                try:
                    block = decoder.decode(raw).encode() if decoder else raw
                except UnicodeDecodeError as error:
                    raise self._misfit(offset + error.start, f"{self.encoding} text") from None
                if self.is_guessed and (damage := _damage_to_utf8(raw)) is not None:
                    raise self._misfit(offset + damage, "in the encoding of the other lines")
                if not offset:
                    if b"\0" in block:
                        raise InputError(
                            f"{self.file.label} holds NUL bytes, so it is no table of a known "
                            "format; if it is UTF-16, give --encoding utf-16-le"
                        )
                    self.has_mark = block.startswith(codecs.BOM_UTF8)
                    block = block.removeprefix(codecs.BOM_UTF8)
                offset += len(raw)
                yield block
        self.file.require_unchanged()
        if decoder and decoder.getstate()[0]:
            raise InputError(f"{self.file.label} ends inside a character; give --encoding")

    def _misfit(self, offset: int, expected: str) -> InputError:
        feeds = returns = 0
        with self.file.open() as stream:
            while offset and (block := stream.read(min(offset, _BLOCK))):
                feeds, returns = feeds + block.count(b"\n"), returns + block.count(b"\r")
                offset -= len(block)
        return InputError(
            f"{self.file.label}: line {max(feeds, returns) + 1:,} is not {expected}; "
            "mend it, or give --encoding"
        )

    def chunks(
        self, delimiter: int, width: int, skip_lines: int = 0, by_mark: bool = False
    ) -> Iterator[Chunk]:
        """`width` and `by_mark` tell a row that starts with # from a comment."""
        rest, records, comments, empty_rows = b"", 0, 0, 0
        blocks = self.blocks()
        block: bytes | None = next(blocks, b"")
        while block is not None:
            data, block = rest + block, next(blocks, None)
            text = np.frombuffer(data, np.uint8)
            bounds, is_row = np.empty(len(data) + 2, np.int32), np.empty(len(data) + 1, bool)
            skip = max(skip_lines - records, 0)
            count, breaks = scan_records(
                text,
                delimiter,
                width,
                by_mark if b"#" in data else None,
                skip,
                block is None,
                bounds,
                is_row,
            )
            passed_over = text[bounds[skip:count][~is_row[skip:count]]]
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
                yield Chunk(text, bounds[: count + 1], is_row[:count], bool(breaks))
        self.comments, self.empty_rows = comments, empty_rows


class TextSource(Source):
    """A source whose rows can be handed back as the very bytes that they were."""

    head = 0  # records of title and header
    head_comments = 0

    def __init__(self, file: File, encoding: str | None) -> None:
        self.label, self.text = file.label, DecodedFile(file, encoding)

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
        if text.empty_rows:
            found.append(f"{counted(text.empty_rows, 'row')} of empty fields passed over")
        return [f"{self.label}: {one}" for one in found]

    def estimated_rows(self) -> int:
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
            yield chunk.joined(chosen).tobytes()


def _encoding_of(block: bytes, given: str | None) -> str:
    """The encoding's name with its byte order, so that a byte-order mark survives as text."""
    if given is None:
        import chardet

        start = int((np.frombuffer(block, np.uint8) > 127).argmax()) // 4 * 4
        given = chardet.detect(block[start:], include_encodings=_CANDIDATES)["encoding"] or "cp1252"
    name = codecs.lookup(given).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        name += "-be" if block.startswith("\ufeff".encode(f"{name}-be")) else "-le"
    return name


def _damage_to_utf8(block: bytes) -> int | None:
    """Where a block that is mostly UTF-8 beyond ASCII first breaks it, or first shows it."""
    text = block.decode("utf-8", "replace")
    beyond = len(text) - len(text.encode("ascii", "ignore"))
    if not beyond or 2 * text.count("\ufffd") > beyond:
        return None
    found = re.search("\ufffd", text) or re.search("[^\0-\x7f]", text)
    return len(text[: found.start()].encode()) if found else 0
