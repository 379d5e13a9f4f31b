"""A copy of a workbook in which some cells of one sheet have a colour and a note."""

from collections.abc import Mapping

from oddrows.io.xlsx.areas import Position
from oddrows.io.xlsx.colours import Palette
from oddrows.io.xlsx.comments import add_notes
from oddrows.io.xlsx.draft import Draft
from oddrows.io.xlsx.markup import SheetXml
from oddrows.io.xlsx.package import Package


def marked_copy(
    package: Package,
    sheet: str,
    colours: Mapping[int, Mapping[int, bytes]],
    notes: Mapping[Position, str],
    as_xlsm: bool,
) -> bytes:
    """The colours are in RGB, by row and column."""
    draft, part = Draft(package, as_xlsm), package.sheets[sheet]
    if colours:
        with package.open(part) as stream:
            xml = SheetXml(stream)
            palette = Palette(draft, xml.head)
            rows = [
                palette.coloured(text, row, colours[row]) if row in colours else text
                for row, text in xml.rows()
            ]
        palette.save()
        draft.parts[part] = [xml.head, *rows, add_notes(draft, part, xml.tail, notes)]
    return package.copied(draft.parts)
