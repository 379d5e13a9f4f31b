"""Add notes to a sheet. The format calls them comments, and draws each one's box in VML."""

import re
from collections.abc import Mapping

from oddrows.io.xlsx.areas import Position, address, area_of
from oddrows.io.xlsx.boxes import NO_BOXES, with_boxes
from oddrows.io.xlsx.draft import Draft
from oddrows.io.xlsx.markup import (
    DECLARATION,
    appended,
    attribute,
    elements,
    escaped,
    inserted,
    prefixed,
    tags,
)

_AUTHOR = "oddrows"
_NO_COMMENTS = b'<comments xmlns="%s"><authors/><commentList/></comments>'
_RUN = (
    b'<r><rPr><sz val="9"/><color indexed="81"/><rFont val="Tahoma"/><family val="2"/></rPr>'
    b'<t xml:space="preserve">%s</t></r>'
)
_AFTER_BOXES = [
    *(b"legacyDrawingHF", b"drawingHF", b"picture", b"oleObjects", b"controls"),
    *(b"AlternateContent", b"webPublishItems", b"tableParts", b"extLst"),
]


def add_notes(draft: Draft, sheet: str, tail: bytes, notes: Mapping[Position, str]) -> bytes:
    """`sheet` is a part, and `tail` is its XML after the rows. Return the new tail."""
    notes = _beside_threads(draft, sheet, notes)
    if parts := draft.package.linked(sheet, "comments"):
        part, text = parts[0], draft.read(parts[0])
    else:
        part, _ = draft.add("xl/comments{}.xml", b"spreadsheetml.comments+xml", sheet, b"comments")
        text = DECLARATION + _NO_COMMENTS % draft.namespace
    taken = _positions(text, b"comment")
    new = {position: note for position, note in sorted(notes.items()) if position not in taken}
    text = elements(b"comment").sub(lambda comment: _continued(comment[0], notes), text)
    author = len(tags(b"author").findall(text))
    comments = b"".join(
        b'<comment ref="%s" authorId="%d"><text>%s</text></comment>'
        % (address(*position), author, _RUN % escaped(note))
        for position, note in new.items()
    )
    text = appended(text, b"authors", b"<author>%s</author>" % _AUTHOR.encode())
    draft.write(part, appended(text, b"commentList", comments))

    if drawing := tags(b"legacyDrawing").search(tail):
        part = draft.package.target(sheet, attribute(drawing[0], rb"[\w.-]+:id").decode())
    if drawing and part:
        text = draft.read(part)
    else:
        pattern, text = "xl/drawings/vmlDrawing{}.vml", NO_BOXES
        part, link = draft.add(pattern, b"vmlDrawing", sheet, b"vmlDrawing")
        tag = b'<legacyDrawing xmlns:r="%s" r:id="%s"/>' % (draft.link_namespace, link)
        tail = inserted(elements(b"legacyDrawing").sub(b"", tail), tag, _AFTER_BOXES, depth=2)
    longer = {position: notes[position] for position in notes.keys() & taken}
    draft.write(part, with_boxes(draft.package, text, new, longer))
    return tail


def _beside_threads(draft: Draft, sheet: str, notes: Mapping[Position, str]) -> dict[Position, str]:
    """Excel shows no note on a cell that has a thread of comments, so it goes to the next cell."""
    parts = draft.package.linked(sheet, "threadedComment")
    threads = _positions(b"".join(map(draft.read, parts)), b"threadedComment")
    placed = {position: note for position, note in notes.items() if position not in threads}
    for row, column in sorted(threads & notes.keys()):
        note = f"{address(row, column).decode()}: {notes[row, column]}"
        while (row, column) in threads:
            column += 1
        placed[row, column] = "\n\n".join(filter(None, [placed.get((row, column)), note]))
    return placed


def _positions(text: bytes, name: bytes) -> set[Position]:
    areas = (area_of(attribute(tag[0], b"ref")) for tag in tags(name).finditer(text))
    return {(area.top, area.left) for area in areas if area}


def _continued(comment: bytes, notes: Mapping[Position, str]) -> bytes:
    """A cell holds one note, so ours goes below the text of the user's own."""
    area = area_of(attribute(comment, b"ref"))
    note = area and notes.get((area.top, area.left))
    if not note or escaped(note) in comment:
        return comment

    def longer(text: re.Match[bytes]) -> bytes:
        prefix, content = text["prefix"], (text["content"] or b"").strip()
        if plain := elements(b"t").match(content):  # it cannot stand beside runs
            content = b"<%sr>%s</%sr>%s" % (prefix, plain[0], prefix, content[plain.end() :])
        phonetic = tags(b"rPh|phoneticPr").search(content)
        end = phonetic.start() if phonetic else len(content)
        run = prefixed(_RUN % escaped(f"\n\n{_AUTHOR}: {note}"), prefix)
        return b"<%stext>%s</%stext>" % (prefix, content[:end] + run + content[end:], prefix)

    return elements(b"text").sub(longer, comment, count=1)
