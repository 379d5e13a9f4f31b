"""Say what a file is, when it is packed as a workbook is and cannot be read as one."""

import re

from oddrows.io.xlsx.package import Package

_LOCKED = "a password-protected workbook; save it without the password"
_WORD, _SLIDES = "a Word document, not a table", "a PowerPoint presentation, not a table"
_STREAMS = {
    "EncryptedPackage": _LOCKED,
    "WordDocument": _WORD,
    "PowerPoint Document": _SLIDES,
    "__properties_version1.0": "an Outlook message, not a table",
}
# In xls, the record FILEPASS follows the one that begins the workbook.
_FILEPASS = re.compile(rb"\x09\x08\x10\x00\x00\x06\x05\x00.{12}(\x86\0\0\0)?\x2f\x00", re.DOTALL)


def other_ole_document(content: bytes) -> str | None:
    if _FILEPASS.search(content):
        return _LOCKED
    return next(
        (kind for name, kind in _STREAMS.items() if name.encode("utf-16-le") in content), None
    )


def other_package(package: Package) -> str | None:
    """None for xlsx, xlsb and ods."""
    names = package.names
    if "word/document.xml" in names:
        return _WORD
    if "ppt/presentation.xml" in names:
        return _SLIDES
    if "content.xml" in names:
        if b"encryption-data" in package.read(names.get("meta-inf/manifest.xml", "")):
            return _LOCKED
        is_sheet = b"spreadsheet" in package.read(names.get("mimetype", ""))
        return None if is_sheet else "an OpenDocument text, drawing or presentation, not a table"
    if "encrypted-package" in names:
        return _LOCKED
    if any("workbook." in name for name in names):
        return None
    return "a zip archive and not a workbook; unpack it first"
