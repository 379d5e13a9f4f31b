"""Find what refers to a sheet's rows by their numbers, and so would be wrong once they move."""

import re
from collections.abc import Iterator
from itertools import chain

from oddrows.io.xlsx.areas import area_of
from oddrows.io.xlsx.markup import SheetXml, attribute, elements, tags, unescaped
from oddrows.io.xlsx.package import Package

#: The names under which a workbook keeps print areas and filters.
BUILT_IN_NAMES = b"_xlnm.", b"Excel_BuiltIn"

_FORMULAS = elements(rb"f|formula[12]?|calculatedColumnFormula|totalsRowFormula|Fmla\w+")
_LINKS = {b"hyperlink": b"location", b"cfvo": b"val"}
_TOKEN = re.compile(
    r"""
    "[^"]*"
    | (?:(?P<sheet>'(?:[^']|'')+'|(?:\[\d+\])?[\w.]+(?::[\w.]+)?)!)?
      (?P<cells>\$?[A-Z]{1,3}\$?\d+(?::\$?[A-Z]{1,3}\$?\d+)?|\$?\d+:\$?\d+)(?![\w.(\[!])
    | (?P<function>[\w.]+)\(
    | '(?:[^']|'')+' | [\w.]+
    """,
    re.VERBOSE | re.IGNORECASE,
)


def what_refers_to(package: Package, sheet: str, first_row: int) -> str | None:
    """In words, something that names this row of the sheet or a later one."""
    own = package.sheets[sheet]
    for name, part in package.sheets.items():
        with package.open(part) as stream:
            for formula, copies in _formulas_of_sheet(SheetXml(stream)):
                if _reaches(formula, sheet, first_row, part == own, copies):
                    return f"a formula or link in sheet {name!r}"
    for match in elements(b"definedName").finditer(package.read(package.workbook)):
        label, formula = attribute(match["tag"], b"name"), unescaped(match["content"] or b"")
        if not label.startswith(BUILT_IN_NAMES) and _reaches(formula, sheet, first_row, True):
            return f"the named range {unescaped(label)!r}"
    for key, part in package.names.items():
        if re.search(r"/(charts|drawings)/[^/]+\.[xv]ml$", key):
            formulas = _formulas_in(package.read(part))
            if any(_reaches(formula, sheet, first_row, True) for formula, _ in formulas):
                return "a chart or a control"
        elif re.search(r"pivotcachedefinition[^/]*\.xml$", key):
            for source in package.attributes_of(part, "worksheetSource"):
                is_own = source.get("sheet", "").casefold() == sheet.casefold()
                if is_own and _reaches(source.get("ref", ""), sheet, first_row, True):
                    return "a pivot table"
    return None


def names_sheet(qualifier: str, sheet: str) -> bool:
    """Whether what stands before a "!" may mean this sheet, as a span of sheets may."""
    name = qualifier[1:-1].replace("''", "'") if qualifier.startswith("'") else qualifier
    return name.casefold() == sheet.casefold() or ":" in name


def _formulas_of_sheet(sheet: SheetXml) -> Iterator[tuple[str, int]]:
    yield from chain.from_iterable(map(_formulas_in, sheet.blocks()))
    yield from _formulas_in(sheet.tail)
    for tag in tags(b"|".join(_LINKS)).finditer(sheet.tail):
        yield unescaped(attribute(tag[0], _LINKS[tag["name"]])), 0


def _formulas_in(text: bytes) -> Iterator[tuple[str, int]]:
    """Each formula, and the number of rows below that share it."""
    for match in _FORMULAS.finditer(text):
        if match["content"]:
            is_shared = b"shared" in match["tag"]
            area = area_of(attribute(match["tag"], b"ref")) if is_shared else None
            formula = re.sub(rb"<!\[CDATA\[|\]\]>", b"", match["content"])
            yield unescaped(formula), area.bottom - area.top if area else 0


def _reaches(formula: str, sheet: str, first_row: int, is_home: bool, copies: int = 0) -> bool:
    """At home, an address without a sheet means this one. Whole columns have no row to lose."""
    has_offset = False
    for token in _TOKEN.finditer(formula):
        function = (token["function"] or "").upper()
        if function == "INDIRECT":  # which cell it means is known only when it is calculated
            return True
        has_offset = has_offset or function == "OFFSET"
        if token["cells"] and (names_sheet(token["sheet"], sheet) if token["sheet"] else is_home):
            for pinned, digits in re.findall(r"(\$?)(\d+)", token["cells"]):
                if has_offset or int(digits) + (0 if pinned else copies) > first_row:
                    return True
    return False
