"""The kinds of file that oddrows does not read, so that each is refused by its name."""

import re

from oddrows.io.packing import MAGIC as PACKED

SQLITE = re.compile(rb"SQLite format 3\0")
DUCKDB = re.compile(rb".{8}DUCK..\0\0", re.DOTALL)

_SAVE = "save its table as CSV or Parquet"
_OWN_FILE = "which can be read only from its own local file, not packed or piped"
_MARKUP = rb"(?i)(\xef\xbb\xbf)?\s*<"
_BY_START = {
    SQLITE.pattern: f"a SQLite database, {_OWN_FILE}",
    DUCKDB.pattern: f"a DuckDB database, {_OWN_FILE}",
    rb"\0\x01\0\0Standard (Jet|ACE) DB": f"an Access database; {_SAVE}",
    rb"PGDMP[\0-\x08]|--\n-- PostgreSQL database dump|-- (MySQL|MariaDB) dump": (
        "a database's dump; restore it, and read the database"
    ),
    rb"FEA1.{0,255}\0": "a Feather file of version 1; save it as version 2",
    rb"Obj\x01": f"an Avro file; {_SAVE}",
    rb"\x89HDF|\x0e\x03\x13\x01": f"an HDF5 or HDF4 file; {_SAVE}",
    rb"CDF[\x01\x02\x05]": f"a NetCDF file; {_SAVE}",
    rb"MATLAB \d\.\d MAT-file": f"a MATLAB file; {_SAVE}",
    rb"\x80[\x02-\x05]": f"a Python pickle, which could run code when read; {_SAVE}",
    rb"X\n\0\0\0[\x02\x03]|RD[ABX][23]\n": f"an RDS or RData file of R; {_SAVE}",
    rb"\0{12}\xc2\xea\x81\x63": "a SAS catalog of formats, not a table",
    rb"\*\*COMPRESSED\*\* ": "a SAS CPORT file; save it as sas7bdat or XPORT",
    _MARKUP + rb"(!doctype html|html[\s>]|(table|head|body)(\s+\w+=|>\s*<(t[rhbi]|meta)))": (
        f"an HTML page; {_SAVE}"
    ),
    _MARKUP + rb"(\?xml\s|[\w:]+\s[^>]*xmlns)|\xff\xfe<\0\?\0x\0": f"an XML document; {_SAVE}",
    rb"%PDF-": "a PDF document, not a table",
    rb"\{\\rtf": "an RTF document, not a table",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*": "a picture, not a table",
    rb"7z\xbc\xaf": "packed with 7-Zip; unpack it",
    rb"Rar!\x1a\x07": "packed with RAR; unpack it",
    rb"\x04\x22\x4d\x18": "packed with LZ4; unpack it",
    rb"\xff\x06\0\0sNaPpY": "packed with Snappy; unpack it",
    rb"\x1f\x9d": "packed with compress; unpack it",
    rb".{257}ustar(\0|  \0)": "a tar archive; unpack it",
    PACKED.pattern: "packed twice; unpack it",
}
# These have no first bytes of their own.
_BY_EXTENSION = {
    ".dbf": (rb".{0,31}\0", f"a dBase file; {_SAVE}"),
    ".xml": (_MARKUP, f"an XML document; {_SAVE}"),
    ".html": (_MARKUP, f"an HTML page; {_SAVE}"),
    ".json": (rb"\s*\[\s*[^\s{\]]", 'JSON, but no array of records such as [{"a": 1}, {"a": 2}]'),
}


def refusal(start: bytes, extension: str) -> str | None:
    """What a file with these first bytes is, and what to do about it."""
    kinds = list(_BY_START.items())
    if extension in _BY_EXTENSION:
        kinds.append(_BY_EXTENSION[extension])
    return next((kind for pattern, kind in kinds if re.match(pattern, start, re.DOTALL)), None)
