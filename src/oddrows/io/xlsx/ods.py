"""The merged ranges of an OpenDocument sheet, which the reading library does not tell."""

from xml.parsers import expat

from oddrows.io.xlsx.areas import Area
from oddrows.io.xlsx.package import Package

_TABLE = "urn:oasis:names:tc:opendocument:xmlns:table:1.0 "


def merged_in_ods(package: Package, sheet: str) -> list[Area]:
    content = package.read(package.names["content.xml"])
    if b"-spanned" not in content:
        return []
    areas, is_wanted = [], False
    row = next_row = column = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal is_wanted, row, next_row, column

        def count(name: str) -> int:
            return int(attributes.get(f"{_TABLE}number-{name}", 1))

        tag = tag.removeprefix(_TABLE)
        if tag == "table":
            is_wanted, next_row = attributes.get(f"{_TABLE}name") == sheet, 0
        elif tag == "table-row":
            row, next_row, column = next_row, next_row + count("rows-repeated"), 0
        elif is_wanted and tag in ("table-cell", "covered-table-cell"):
            height, width = count("rows-spanned"), count("columns-spanned")
            if height * width > 1:
                areas.append(Area(row, column, row + height - 1, column + width - 1))
            column += count("columns-repeated")

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler = start
    parser.Parse(content, True)
    return areas
