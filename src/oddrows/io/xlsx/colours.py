"""Colour cells, each by a copy of its own style that has another fill."""

import re
from collections.abc import Mapping

from oddrows.io.xlsx.areas import address
from oddrows.io.xlsx.draft import Draft
from oddrows.io.xlsx.markup import (
    DECLARATION,
    appended,
    attribute,
    cells_in,
    elements,
    inserted,
    tags,
    with_attribute,
)

_PART = "xl/styles.xml"  # some readers look nowhere else
_ORDER = [
    *(b"fonts", b"fills", b"borders", b"cellStyleXfs", b"cellXfs", b"cellStyles", b"dxfs"),
    *(b"tableStyles", b"colors", b"extLst"),
]
# Each list's kind of item, and the first items, which Excel takes for granted.
_LISTS = {
    b"fonts": (b"font", [b'<font><sz val="11"/><name val="Calibri"/></font>']),
    b"fills": (
        b"fill",
        [b'<fill><patternFill patternType="%s"/></fill>' % one for one in (b"none", b"gray125")],
    ),
    b"borders": (b"border", [b"<border><left/><right/><top/><bottom/><diagonal/></border>"]),
    b"cellXfs": (b"xf", [b'<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>']),
}
_FILL = (
    b'<fill><patternFill patternType="solid"><fgColor rgb="FF%s"/><bgColor indexed="64"/>'
    b"</patternFill></fill>"
)
# The theme's two backgrounds, the palette's two whites, and colours with much red and green.
_PALE = re.compile(rb"""theme=.[02]\b|indexed=.[19]\b|rgb=.(\w\w)?([C-F]\w){2}\w\w\b""", re.I)


class Palette:
    """A workbook's styles, which gain coloured copies as cells ask for them."""

    def __init__(self, draft: Draft, sheet_head: bytes) -> None:
        self._draft, book = draft, draft.package.workbook
        usual = draft.package.names.get(_PART, "")
        if part := next(iter(draft.package.linked(book, "styles")), usual):
            self._part, self._text = part, draft.read(part)
        else:
            self._part, _ = draft.add(_PART, b"spreadsheetml.styles+xml", book, b"styles")
            self._text = DECLARATION + b'<styleSheet xmlns="%s"/>' % draft.namespace
        self._text = appended(self._text, b"styleSheet", b"")  # an empty root gains its end tag
        self._items: dict[bytes, list[bytes]] = {}
        self._own_counts: dict[bytes, int] = {}
        for name, (kind, first) in _LISTS.items():
            found = elements(name).search(self._text)
            if not found:
                self._text = inserted(self._text, b"<%s/>" % name, _ORDER[_ORDER.index(name) :])
            own = [item[0] for item in elements(kind).finditer(found[0] if found else b"")]
            self._items[name], self._own_counts[name] = own + first[len(own) :], len(own)
        self._copies: dict[tuple[bytes, bytes], bytes] = {}
        self._columns = {
            column: attribute(tag, b"style")
            for tag in (found[0] for found in tags(b"col").finditer(sheet_head))
            for column in range(int(attribute(tag, b"min")) - 1, int(attribute(tag, b"max")))
        }

    def coloured(self, text: bytes, row: int, colours: Mapping[int, bytes]) -> bytes:
        """The XML of a row, with an RGB colour for some columns. An absent cell is added."""
        opening = tags(b"row").search(text)
        assert opening
        old = {cell.column: cell for cell in cells_in(text)}
        has_style = attribute(opening[0], b"customFormat") in (b"1", b"true")
        pieces, done, end = [], 0, opening.end()
        for column in sorted(old.keys() | colours.keys()):
            if cell := old.get(column):
                end = cell.end
                if column in colours:
                    style = self._copy(attribute(cell.tag, b"s"), colours[column])
                    pieces += [text[done : cell.start], with_attribute(cell.tag, b"s", style)]
                    done = cell.start + len(cell.tag)
            else:
                shown = attribute(opening[0], b"s") if has_style else self._columns.get(column, b"")
                new = opening["prefix"], address(row, column), self._copy(shown, colours[column])
                pieces += [text[done:end], b'<%sc r="%s" s="%s"/>' % new]
                done = end
        return b"".join([*pieces, text[done:]])

    def save(self) -> None:
        text = self._text
        for name, items in self._items.items():
            if new := items[self._own_counts[name] :]:
                text = appended(text, name, b"".join(new))
                tag = tags(name).search(text)
                assert tag
                text = text.replace(tag[0], with_attribute(tag[0], b"count", b"%d" % len(items)), 1)
        self._draft.write(self._part, text)

    def _copy(self, style: bytes, colour: bytes) -> bytes:
        if (style, colour) not in self._copies:
            old = self._item(b"cellXfs", style)
            tag = tags(b"xf").match(old)
            assert tag
            new = with_attribute(tag[0], b"fillId", self._number(b"fills", _FILL % colour))
            new = with_attribute(new, b"applyFill", b"1")
            font = self._item(b"fonts", attribute(new, b"fontId"))
            if _PALE.search(font):  # as on a dark header; it could not be read on the new fill
                dark = self._number(b"fonts", elements(b"color").sub(b"", font))
                new = with_attribute(with_attribute(new, b"fontId", dark), b"applyFont", b"1")
            self._copies[style, colour] = self._number(b"cellXfs", new + old[tag.end() :])
        return self._copies[style, colour]

    def _item(self, name: bytes, number: bytes) -> bytes:
        """A number that names none means the first, as it does to a spreadsheet."""
        items = self._items[name]
        return items[int(number) if number.isdigit() and int(number) < len(items) else 0]

    def _number(self, name: bytes, item: bytes) -> bytes:
        if item not in self._items[name]:
            self._items[name].append(item)
        return b"%d" % self._items[name].index(item)
