"""What a zip holds: a workbook, another program's document, or a packed table."""

import re
import zipfile
from pathlib import PurePosixPath

from oddrows.runtime.messages import InputError, listed

ZIP_MAGIC = b"PK\x03\x04"
OLE_MAGIC = b"\xd0\xcf\x11\xe0"  # the older container, which xls has
WORKBOOK = "a workbook"

# Each is known by a member's name. The first that fits counts.
_DOCUMENTS = {
    r"word/document\d*\.xml": "a Word document",
    r"ppt/presentation\.xml": "a PowerPoint presentation",
    r"Index/Document\.iwa": "a Numbers, Pages or Keynote document",
    r"\[Content_Types\]\.xml|xl[/\\]workbook\.(xml|bin)|content\.xml": WORKBOOK,
}
_LITTER = re.compile(r"(^|/)(__MACOSX/|\.[^./]|Thumbs\.db$|desktop\.ini$)")
_PAPERS = re.compile(r"(read_?me|licen[cs]e)(\.txt)?|.*\.(md|pdf|html?|docx?|rtf|png|jpe?g)", re.I)
_ENCRYPTED = 1


def document_in(archive: zipfile.ZipFile) -> str | None:
    """What the archive is, if it is one document and no mere wrapping."""
    names = archive.namelist()
    if "mimetype" in names:
        with archive.open("mimetype") as member:
            is_sheet = b"spreadsheet" in member.read(100)
        return WORKBOOK if is_sheet else "an OpenDocument text, presentation or drawing"
    for pattern, kind in _DOCUMENTS.items():
        if any(re.fullmatch(pattern, name, re.IGNORECASE) for name in names):
            return kind
    return None


def table_in(archive: zipfile.ZipFile, label: str) -> zipfile.ZipInfo:
    """The one member that may be a table."""
    files = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not _LITTER.search(member.filename)
    ]
    tables = [file for file in files if not _PAPERS.fullmatch(PurePosixPath(file.filename).name)]
    if len(tables) != 1:
        names = listed([file.filename for file in files], 30) or "no file"
        advice = "; unpack it, and name the files to read" if tables else ""
        raise InputError(f"{label} is a zip archive that holds {names}, not one table{advice}")
    (table,) = tables
    if table.flag_bits & _ENCRYPTED:
        raise InputError(f"{label} is a zip archive with a password; unpack it")
    # Of the other methods, zipfile lacks some and unpacks the rest with no bound on memory.
    if table.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(
            f"{label} is a zip archive packed by a method other than Deflate; unpack it"
        )
    return table
