"""The parts of a workbook's archive, how they are linked, and a copy with some replaced."""

import io
import posixpath
import zipfile
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from typing import IO
from urllib.parse import unquote
from xml.etree import ElementTree

from oddrows.io.xlsx.markup import attribute, tags

#: New contents by the name of the part, in pieces. None leaves a part out.
Parts = Mapping[str, Iterable[bytes] | None]

_BLOCK = 1 << 20
_COMPRESSION = 3  # over twice as fast as the default, for a slightly larger file


class Package:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self._archive = zipfile.ZipFile(io.BytesIO(content))
        self.members = self._archive.infolist()
        #: Each part's name in the archive, by its name in lower case and with forward slashes.
        self.names = {_folded(one.filename): one.filename for one in self.members}
        books = (name for key, name in self.names.items() if key.endswith("workbook.xml"))
        #: Empty for a format that is not the XML of xlsx.
        self.workbook = self.names.get("xl/workbook.xml") or next(books, "")

    def open(self, name: str) -> IO[bytes]:
        return self._archive.open(name)

    def read(self, name: str) -> bytes:
        return self._archive.read(name) if name else b""

    @cached_property
    def sheets(self) -> dict[str, str]:
        """The part of each sheet, by the sheet's name."""
        parts = {link.get("Id"): part for link, part in self._links(self.workbook)}
        sheets = self.attributes_of(self.workbook, "sheet")
        return {
            sheet.get("name", ""): parts[sheet["id"]]
            for sheet in sheets
            if sheet.get("id") in parts
        }

    def linked(self, name: str, kind: str) -> list[str]:
        """The parts of one kind, such as "table", that belong to this part."""
        links = self._links(name)
        return [part for link, part in links if link.get("Type", "").endswith(f"/{kind}")]

    def target(self, name: str, link_id: str) -> str:
        """The part to which one of this part's links leads, or "" if it is missing."""
        return next((part for link, part in self._links(name) if link.get("Id") == link_id), "")

    def links_part(self, name: str) -> str:
        folder, base = posixpath.split(_folded(name))
        return self.names.get(posixpath.join(folder, "_rels", f"{base}.rels"), "")

    def setting(self, tag: bytes, name: bytes) -> bytes:
        """An attribute in the workbook's own part."""
        match = tags(tag).search(self._workbook_text)
        return attribute(match[0], name) if match else b""

    def is_set(self, tag: bytes, name: bytes) -> bool:
        return self.setting(tag, name) in (b"1", b"true")

    @property
    def is_from_xlsxwriter(self) -> bool:
        """That library signs as one build of Excel 2007, but lists no order of calculation."""
        return self.setting(b"fileVersion", b"rupBuild") == b"4505" and not self.has_chain

    @property
    def is_from_libreoffice(self) -> bool:
        return self.setting(b"fileVersion", b"appName") == b"Calc"

    @property
    def has_chain(self) -> bool:
        """Whether it lists the order in which its formulas were calculated."""
        return any(key.endswith("calcchain.xml") for key in self.names)

    def attributes_of(self, name: str, *path: str) -> list[dict[str, str]]:
        """Those of each element at the end of a path of tags, whatever their namespaces."""
        if not name:
            return []
        query = "./" + "".join(f"/{{*}}{tag}" for tag in path)
        found = ElementTree.fromstring(self.read(name)).iterfind(query)
        return [{key.rpartition("}")[2]: value for key, value in one.items()} for one in found]

    def copied(self, parts: Parts) -> bytes:
        """The archive with these parts replaced or added. No part is ever unpacked whole."""
        if not parts:
            return self.content
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, True, _COMPRESSION) as archive:
            for name in dict.fromkeys(self._archive.namelist()):
                with self.open(name) as old:
                    pieces = parts.get(name, iter(partial(old.read, _BLOCK), b""))
                    if pieces is None:
                        continue
                    is_vast = self._archive.getinfo(name).file_size > zipfile.ZIP64_LIMIT // 2
                    with archive.open(name, "w", force_zip64=is_vast) as new:
                        new.writelines(pieces)
            for name in (one for one in parts if _folded(one) not in self.names):
                with archive.open(name, "w") as new:
                    new.writelines(parts[name] or [])
        return content.getvalue()

    @cached_property
    def _workbook_text(self) -> bytes:
        return self.read(self.workbook)

    def _links(self, name: str) -> list[tuple[dict[str, str], str]]:
        folder, links = posixpath.dirname(_folded(name)), []
        for link in self.attributes_of(name and self.links_part(name), "Relationship"):
            target = _folded(link.get("Target", ""))
            path = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")
            # Some programs give the path from the root without its first slash.
            for key in (path, unquote(path), target):
                if key in self.names:
                    links.append((link, self.names[key]))
                    break
        return links


def _folded(name: str) -> str:
    return name.replace("\\", "/").lower()
