"""Find rows, cells and tags in XML by their bytes.

A parser would respell what it writes back, and is several times slower on a large sheet.
"""

import html
import re
from collections.abc import Iterator
from functools import cache
from typing import IO, NamedTuple

from oddrows.io.xlsx.areas import column_of

#: Any name may have a namespace prefix.
PREFIX = rb"(?:[\w.-]+:)?"
#: The inside of a tag after its name. A quoted value may hold a ">".
ATTRIBUTES = rb"""(?:\s+[\w:.-]+\s*=\s*(?:"[^"]*"|'[^']*'))*\s*"""
DECLARATION = b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'

_BLOCK = 1 << 20
_DATA_START = re.compile(rb"<%ssheetData\b[^>]*>" % PREFIX)
_DATA_END = re.compile(rb"</%ssheetData\s*>" % PREFIX)
_ROW_END = re.compile(rb"</%srow>" % PREFIX)
_ROW_START = re.compile(rb"""<%srow\b(?:[^>]*?\sr\s*=\s*["'](\d+))?""" % PREFIX)
_FIRST_CELL = re.compile(rb"""[^>]*>\s*<%sc\b[^>]*?\sr\s*=\s*["'][A-Za-z]+(\d+)""" % PREFIX)
_CELL = re.compile(
    rb"""(<%sc\b(?:[^>]*?\sr\s*=\s*["']([A-Za-z]+))?[^>]*>)(?:(?<=/>)|(.*?)</%sc\s*>)"""
    % (PREFIX, PREFIX),
    re.DOTALL,
)
_LITERAL = re.compile(rb"<!\[CDATA\[(.*?)\]\]>|<!--.*?-->", re.DOTALL)
_ANY_TAG = re.compile(
    rb"<(?P<closes>/?)(?P<prefix>%s)(?P<name>[\w.-]+)%s/?>" % (PREFIX, ATTRIBUTES)
)
_WITHOUT_PREFIX = re.compile(rb"(</?)(?=[\w.-]+[\s/>])")
# What XML cannot hold is written as _x000B_, so text that looks like that is escaped too.
_UNWRITABLE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class Cell(NamedTuple):
    column: int
    tag: bytes
    content: bytes
    start: int  # in the text of its row
    end: int


class SheetXml:
    """A sheet's XML, read once: the head, then blocks of whole rows, and then the tail."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._pieces = _pieces(stream)
        text = b""
        for piece in self._pieces:
            text += piece
            if start := _DATA_START.search(text, len(text) - len(piece)):
                self.head, self._first = text[: start.end()], text[start.end() :]
                break
        else:
            self.head, self._first = text, b""
        #: Known once all blocks have been taken.
        self.tail = b""

    def blocks(self) -> Iterator[bytes]:
        piece = self._first
        while piece and not self.head.endswith(b"/>"):
            if b"sheetData" in piece and (end := _DATA_END.search(piece)):
                yield piece[: end.start()]
                piece = piece[end.start() :]
                break
            yield piece
            piece = next(self._pieces, b"")
        self.tail = b"".join([piece, *self._pieces])

    def rows(self) -> Iterator[tuple[int, bytes]]:
        number = -1
        for block in self.blocks():
            rows = rows_in(block, number)
            yield from rows
            number = rows[-1][0] if rows else number


def rows_in(block: bytes, previous: int) -> list[tuple[int, bytes]]:
    """Each row's number and text. One that states no number follows the one before."""
    starts = list(_ROW_START.finditer(block))
    bounds = [0, *(start.start() for start in starts[1:]), len(block)]
    rows = []
    for index, start in enumerate(starts):
        stated = start if start[1] else _FIRST_CELL.match(block, start.end())
        previous = int(stated[1]) - 1 if stated else previous + 1
        rows.append((previous, block[bounds[index] : bounds[index + 1]]))
    return rows


def cells_in(row: bytes) -> Iterator[Cell]:
    column = -1
    for match in _CELL.finditer(row):
        column = column_of(match[2]) if match[2] else column + 1
        yield Cell(column, match[1], match[3] or b"", *match.span())


@cache
def tags(names: bytes) -> re.Pattern[bytes]:
    """Finds the opening tags with these names, which are separated by "|"."""
    return re.compile(rb"<(?P<prefix>%s)(?P<name>%s)%s/?>" % (PREFIX, names, ATTRIBUTES))


@cache
def elements(names: bytes) -> re.Pattern[bytes]:
    """Finds whole elements, of a kind that does not nest."""
    return re.compile(
        rb"(?P<tag>%s)(?:(?<=/>)|(?P<content>.*?)(?P<end></(?P=prefix)(?P=name)\s*>))"
        % tags(names).pattern,
        re.DOTALL,
    )


def attribute(tag: bytes, name: bytes) -> bytes:
    """Its value, which is empty if the tag lacks it."""
    match = _attribute(name).match(tag)
    return match["quoted"][1:-1] if match else b""


def with_attribute(tag: bytes, name: bytes, value: bytes | None) -> bytes:
    """The tag with this value, or with None without the attribute."""
    text = b"" if value is None else b' %s="%s"' % (name, value)
    if match := _attribute(name).match(tag):
        return tag[: match.start("whole")] + text + tag[match.end() :]
    end = -2 if tag.endswith(b"/>") else -1
    return tag[:end] + text + tag[end:]


def appended(text: bytes, name: bytes, children: bytes) -> bytes:
    """With more children at the end of the first element of this name. They take its prefix."""
    parent = elements(name).search(text)
    assert parent
    prefix, tag = parent["prefix"], parent["tag"].removesuffix(b"/>").removesuffix(b">")
    content = (parent["content"] or b"") + prefixed(children, prefix)
    new = b"%s>%s</%s%s>" % (tag, content, prefix, name)
    return text[: parent.start()] + new + text[parent.end() :]


def inserted(text: bytes, child: bytes, followers: list[bytes], depth: int = 0) -> bytes:
    """With a new child of the root, before those that the format puts after it.

    `depth` is the number of elements that are open where the text starts.
    """
    for tag in _ANY_TAG.finditer(text):
        if depth == 1 and (tag["closes"] or tag["name"] in followers):
            root = _ANY_TAG.match(text, text.rindex(b"</"))
            assert root
            return text[: tag.start()] + prefixed(child, root["prefix"]) + text[tag.start() :]
        if not tag[0].endswith(b"/>"):
            depth += -1 if tag["closes"] else 1
    raise ValueError("its XML is cut short")


def prefixed(text: bytes, prefix: bytes) -> bytes:
    """With this prefix on each tag that has none."""
    return _WITHOUT_PREFIX.sub(rb"\g<1>" + prefix, text) if prefix else text


def escaped(text: str) -> bytes:
    return html.escape(_UNWRITABLE.sub(lambda one: f"_x{ord(one[0]):04X}_", text), False).encode()


def unescaped(text: bytes) -> str:
    return html.unescape(text.decode(errors="replace"))


@cache
def _attribute(name: bytes) -> re.Pattern[bytes]:
    return re.compile(
        rb"""(?:[^"']|"[^"]*"|'[^']*')*?(?P<whole>\s%s\s*=\s*(?P<quoted>"[^"]*"|'[^']*'))""" % name
    )


def _pieces(stream: IO[bytes]) -> Iterator[bytes]:
    """The text, cut only after rows."""
    waiting: list[bytes] = []
    while block := stream.read(_BLOCK):
        if cut := _last_row_end(block):
            yield _without_false_tags(b"".join([*waiting, block[:cut]]))
            waiting = []
        waiting.append(block[cut:])
    yield _without_false_tags(b"".join(waiting))


def _last_row_end(block: bytes) -> int:
    end = len(block)
    while (end := block.rfind(b"row>", 0, end)) >= 0:
        if match := _ROW_END.match(block, max(block.rfind(b"<", max(end - 99, 0), end), 0)):
            return match.end()
    return 0


def _without_false_tags(text: bytes) -> bytes:
    """A "<" in a comment or in literal text would be taken for a tag."""

    def harmless(match: re.Match[bytes]) -> bytes:
        if b"<" not in match[0][1:]:
            return match[0]
        literal = match[1] or b""
        return literal.replace(b"&", b"&amp;").replace(b"<", b"&lt;").replace(b">", b"&gt;")

    return _LITERAL.sub(harmless, text) if b"!" in text else text
