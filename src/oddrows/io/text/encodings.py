"""Which encoding a file is in, and how bytes that fit none pass through unchanged."""

import codecs
import re

# No encoding that extends ASCII has one of these marks as part of a letter.
_CELL = re.compile(rb'[^\n\r\t,;"]+')
# What Western text does not have: a run of such letters, or a sign or a capital inside a word.
_NOT_WESTERN = re.compile(
    r"[^\0-\x7f\xa0]{3}|[\xa1-\xa9][\xaa-\xff]|^[^\0-\xbf]{2}$|\ufffd"
    r"|[A-Za-z][^\0-\x7f\xa0\xad\xb4\xdf-\xff\u0153\u0161\u017e\u2013-\u201d\u2026][a-z]"
)
# A byte that does not fit is read as U+FFFD, and then a private character that holds the byte.
_FIRST_HELD = 0x10FE00
_STRAY = re.compile("\ufffd([\U0010fe00-\U0010feff])")
# A pattern that starts with a plain byte is searched for many times as fast.
_HELD = re.compile(rb"\xf4(?<=\xef\xbf\xbd\xf4)\x8f[\xb8-\xbb].", re.DOTALL)
_LEAD, _FEWEST_LETTERS = 2.5, 5
KEEP_STRAYS = "oddrows-strays"


def encoding_of(block: bytes, given: str | None) -> str:
    """Its name with its byte order, so that a byte-order mark survives as text."""
    is_utf8 = given is None and is_mostly_utf8(block)
    name = codecs.lookup("utf-8" if is_utf8 else given or _guess(block)).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        name += "-be" if block.startswith("\ufeff".encode(f"{name}-be")) else "-le"
    return name


def is_mostly_utf8(block: bytes) -> bool:
    """Of its characters beyond ASCII. Other encodings hardly ever form one by chance."""
    text = codecs.utf_8_decode(block, "surrogateescape", False)[0]
    beyond = len(text) - len(text.encode("ascii", "ignore"))
    strays = len(text) - len(text.encode("utf-8", "ignore").decode())
    return beyond > 0 and 2 * strays < beyond


def _guess(block: bytes) -> str:
    """From a few accents, chardet misreads a third of Western tables. So those come first."""
    import chardet

    cells = [one for one in dict.fromkeys(_CELL.findall(block)) if not one.isascii()]
    evidence = block if b"\0" in block else b" ".join(cells)
    guesses = chardet.detect_all(evidence, ignore_threshold=True, prefer_superset=True)
    chances = {one["encoding"]: one["confidence"] for one in reversed(guesses)}
    best = guesses[0]["encoding"]
    texts = [one.decode("cp1252", "replace").strip() for one in cells]
    is_odd = 4 * sum(bool(_NOT_WESTERN.search(one)) for one in texts) >= len(texts)
    letters = {one for one in "".join(texts) if one.isalpha() and not one.isascii()}
    # One stray byte rules out Windows-1252, and not its subset.
    western = max(chances.get(one, 0) for one in ("Windows-1252", "ISO-8859-1"))
    is_likelier = chances[best] > _LEAD * western
    is_other = evidence is block or (is_likelier and (is_odd or len(letters) >= _FEWEST_LETTERS))
    return best if best and is_other else "cp1252"


def _keep_strays(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    strays = error.object[error.start : error.end]
    return "".join(f"\ufffd{chr(_FIRST_HELD + one)}" for one in strays), error.end


codecs.register_error(KEEP_STRAYS, _keep_strays)


def count_strays(text: str) -> int:
    return len(_STRAY.findall(text)) if "\ufffd" in text else 0


def without_held_bytes(text: bytes) -> bytes:
    """UTF-8 in which each stray byte is U+FFFD alone."""
    return _HELD.sub(b"", text)


def with_strays_restored(text: str, encoding: str) -> bytes:
    return b"".join(
        bytes([ord(part) - _FIRST_HELD]) if number % 2 else part.encode(encoding)
        for number, part in enumerate(_STRAY.split(text))
    )
