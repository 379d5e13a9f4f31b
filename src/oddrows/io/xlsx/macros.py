"""Excel opens a workbook only if the type that it declares fits its extension."""

import re

from oddrows.io.xlsx.markup import attribute, elements
from oddrows.io.xlsx.package import Package, Parts
from oddrows.runtime.messages import notify

_PLAIN = b"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
_WITH_MACROS = b"application/vnd.ms-excel.sheet.macroEnabled.main+xml"
_ANY_TYPE = re.compile(rb"application/vnd\.[\w.-]+\.main\+xml")


def macro_parts(package: Package) -> list[str]:
    return [name for key, name in package.names.items() if "vbaproject" in key]


def retyped(package: Package, allows_macros: bool) -> Parts:
    """The parts that must change for the package to be an xlsm file, or else an xlsx file."""
    types = package.names.get("[content_types].xml", "")
    texts = {types: _ANY_TYPE.sub(_WITH_MACROS if allows_macros else _PLAIN, package.read(types))}
    unwanted = [] if allows_macros else macro_parts(package)
    if unwanted:
        links = package.links_part(package.workbook)
        texts[types] = elements(b"Override").sub(_unless_for_macros, texts[types])
        texts[links] = elements(b"Relationship").sub(_unless_for_macros, package.read(links))
    changed = {name: [text] for name, text in texts.items() if text != package.read(name)}
    return {**changed, **dict.fromkeys(unwanted)}


def notify_of_lost_macros(package: Package, allows_macros: bool, label: str) -> None:
    if macro_parts(package) and not allows_macros:
        notify(f"{label}: its macros are not copied; an output named .xlsm keeps them")


def _unless_for_macros(entry: re.Match[bytes]) -> bytes:
    return b"" if b"vbaproject" in attribute(entry[0], b"(?:PartName|Target)").lower() else entry[0]
