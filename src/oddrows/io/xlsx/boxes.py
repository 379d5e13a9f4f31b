"""The boxes in which notes appear. Excel shows no note that lacks one."""

import re
from collections.abc import Mapping

from oddrows.io.xlsx.areas import LAST_COLUMN, LAST_ROW, Position
from oddrows.io.xlsx.markup import attribute, elements, tags, with_attribute
from oddrows.io.xlsx.package import Package

NO_BOXES = b"<xml></xml>"

_NAMESPACES = {
    b"xmlns:v": b"urn:schemas-microsoft-com:vml",
    b"xmlns:o": b"urn:schemas-microsoft-com:office:office",
    b"xmlns:x": b"urn:schemas-microsoft-com:office:excel",
}
_LAYOUT = b'<o:shapelayout v:ext="edit"><o:idmap v:ext="edit" data=""/></o:shapelayout>'
_TYPE = (
    b'<v:shapetype id="_x0000_t202" coordsize="21600,21600" o:spt="202" '
    b'path="m,l,21600r21600,l21600,xe"><v:stroke joinstyle="miter"/>'
    b'<v:path gradientshapeok="t" o:connecttype="rect"/></v:shapetype>'
)
_BOX = (
    b'<v:shape id="_x0000_s%d" type="#_x0000_t202" style="position:absolute;margin-left:%dpt;'
    b'margin-top:%dpt;width:%dpt;height:%dpt;z-index:%d;visibility:hidden" fillcolor="#ffffe1" '
    b'o:insetmode="auto"><v:fill color2="#ffffe1"/><v:shadow on="t" color="black" obscured="t"/>'
    b'<v:path o:connecttype="none"/><v:textbox style="mso-direction-alt:auto">'
    b'<div style="text-align:left"></div></v:textbox><x:ClientData ObjectType="Note">'
    b"<x:MoveWithCells/><x:SizeWithCells/><x:Anchor>%d, 15, %d, 2, %d, 15, %d, 2</x:Anchor>"
    b"<x:AutoFill>False</x:AutoFill><x:Row>%d</x:Row><x:Column>%d</x:Column></x:ClientData>"
    b"</v:shape>"
)
_IDS_PER_BLOCK = 1024
_COLUMNS, _LETTERS_PER_LINE = 4, 36
_COLUMN_POINTS, _ROW_POINTS = 48, 15


def with_boxes(
    package: Package, text: bytes, new: Mapping[Position, str], longer: Mapping[Position, str]
) -> bytes:
    """A drawing with a box for each new note, and with room for the text that others gained."""
    text = elements(b"ClientData").sub(lambda box: _grown(box[0], longer), text)
    root = tags(b"xml").search(text)
    assert root
    opening = root[0].removesuffix(b">").removesuffix(b"/") + b">"
    for name, namespace in _NAMESPACES.items():
        opening = with_attribute(opening, name, namespace)
    content = text[root.end() :].rpartition(b"</xml")[0]
    if not tags(b"idmap").search(content):
        content = _LAYOUT + content
    if not re.search(rb"""\sid=["']_x0000_t202""", content):
        content += _TYPE

    # A drawing claims blocks of ids, which no other drawing of the workbook may use.
    first = _last_block(package) + 1
    blocks = [b"%d" % (first + more) for more in range(len(new) // _IDS_PER_BLOCK + 1)]

    def claiming(tag: re.Match[bytes]) -> bytes:
        claimed = filter(None, [attribute(tag[0], b"data"), *blocks])
        return with_attribute(tag[0], b"data", b",".join(claimed))

    content = tags(b"idmap").sub(claiming, content, count=1)
    boxes = (
        _box(first * _IDS_PER_BLOCK + number, position, note)
        for number, (position, note) in enumerate(new.items(), 1)
    )
    return b"".join([text[: root.start()], opening, content, *boxes, b"</xml>"])


def _last_block(package: Package) -> int:
    blocks = [0]
    for text in (package.read(name) for key, name in package.names.items() if key.endswith(".vml")):
        blocks += [int(one) // _IDS_PER_BLOCK for one in re.findall(rb"_x0000_s(\d+)", text)]
        for tag in tags(b"idmap").finditer(text):
            blocks += map(int, re.findall(rb"\d+", attribute(tag[0], b"data")))
    return max(blocks)


def _box(number: int, position: Position, note: str) -> bytes:
    row, column = position
    height = _height(note)
    top, left = min(row, LAST_ROW - height), min(column + 1, LAST_COLUMN - _COLUMNS)
    corner = left * _COLUMN_POINTS, top * _ROW_POINTS
    size = _COLUMNS * _COLUMN_POINTS, height * _ROW_POINTS
    anchor = left, top, left + _COLUMNS, top + height
    return _BOX % (number, *corner, *size, number, *anchor, row, column)


def _grown(box: bytes, longer: Mapping[Position, str]) -> bytes:
    """The anchor gives a column and a row for two corners, each followed by an offset."""
    row, column, anchor = (elements(name).search(box) for name in (b"Row", b"Column", b"Anchor"))
    note = row and column and longer.get((int(row["content"]), int(column["content"])))
    if not (note and anchor):
        return box
    numbers = list(map(int, anchor["content"].split(b",")))
    numbers[4] = min(max(numbers[4], numbers[0] + _COLUMNS), LAST_COLUMN)
    numbers[6] = min(numbers[6] + _height(note), LAST_ROW)
    spelled = b", ".join(b"%d" % number for number in numbers)
    return box[: anchor.start("content")] + spelled + box[anchor.end("content") :]


def _height(note: str) -> int:
    """In rows."""
    return 1 + sum(len(line) // _LETTERS_PER_LINE + 1 for line in note.split("\n"))
