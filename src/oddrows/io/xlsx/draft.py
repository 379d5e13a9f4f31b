"""A package on its way to a copy that has changed parts and new ones."""

import posixpath
from itertools import count

from oddrows.io.xlsx.macros import retyped
from oddrows.io.xlsx.markup import DECLARATION, appended
from oddrows.io.xlsx.package import Package

_NO_LINKS = b'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>'
_TYPES = b"application/vnd.openxmlformats-officedocument."
# The namespaces of sheets and of links, in the usual form of the standard and in its strict one.
_USUAL = (
    b"http://schemas.openxmlformats.org/spreadsheetml/2006/main",
    b"http://schemas.openxmlformats.org/officeDocument/2006/relationships",
)
_STRICT = (
    b"http://purl.oclc.org/ooxml/spreadsheetml/main",
    b"http://purl.oclc.org/ooxml/officeDocument/relationships",
)


class Draft:
    def __init__(self, package: Package, as_xlsm: bool) -> None:
        self.package, self.parts = package, dict(retyped(package, as_xlsm))
        is_strict = _STRICT[0] in package.read(package.workbook)
        self.namespace, self.link_namespace = _STRICT if is_strict else _USUAL

    def read(self, name: str) -> bytes:
        return b"".join(self.parts[name] or []) if name in self.parts else self.package.read(name)

    def write(self, name: str, text: bytes) -> None:
        self.parts[name] = [text]

    def add(self, pattern: str, content_type: bytes, owner: str, kind: bytes) -> tuple[str, bytes]:
        """Declare a part, and link it to its owner. Return its name and the link's id.

        A number in place of the pattern's {} makes the name new.
        """
        name = next(one for one in map(pattern.format, count(1)) if self._is_free(one))
        types = self.package.names["[content_types].xml"]
        entry = b'<Override PartName="/%s" ContentType="%s"/>'
        entry %= name.encode(), _TYPES + content_type
        self.write(types, appended(self.read(types), b"Types", entry))

        folder, base = posixpath.split(owner.replace("\\", "/"))
        links = self.package.links_part(owner) or posixpath.join(folder, "_rels", f"{base}.rels")
        text = DECLARATION + _NO_LINKS if self._is_free(links) else self.read(links)
        link = next(one for one in (b"rId%d" % number for number in count(1)) if one not in text)
        target = posixpath.relpath(f"/{name}", f"/{folder}").encode()
        entry = b'<Relationship Id="%s" Type="%s/%s" Target="%s"/>'
        entry %= link, self.link_namespace, kind, target
        self.write(links, appended(text, b"Relationships", entry))
        return name, link

    def _is_free(self, name: str) -> bool:
        return name not in self.parts and name.lower() not in self.package.names
