"""UTF-8 that was once read as Windows-1252 or Latin-1."""

import re

# What that looks like, and the mark for a lost character.
GARBLED = r"[\x{c2}-\x{f4}][\x{80}-\x{bf}\x{152}-\x{192}\x{2c6}\x{2dc}\x{2013}-\x{2122}]|\x{fffd}"
# Sound text may decode by accident, as "Fuß“" does. That leaves one stray letter of a rare sort.
_STRAY = re.compile(
    r"(?<![^\0-\x7f])[\u0180-\u019f\u01b1-\u0217\u021c-\u0258\u025a-\u02b8\u0530-\u07ff]"
    r"(?![^\0-\x7f])|(?<=[A-Za-z])[\u0400-\u052f](?![^\0-\x7f])|(?<!\w)[\u0100-\u017f](?!\w)"
)
_WORD_OF_ANOTHER_SCRIPT = re.compile(r"[\u0370-\u07ff]{2}")


def ungarbled(text: str) -> str | None:
    """The text as it was meant; None if part of it is lost; itself if it is not garbled."""
    while "\ufffd" not in text:
        try:
            parts = (one.encode("latin-1" if one <= "\xff" else "cp1252") for one in text)
            mended = b"".join(parts).decode()
        except UnicodeError:
            return text
        if mended == text or (_STRAY.search(mended) and not _WORD_OF_ANOTHER_SCRIPT.search(mended)):
            return text
        text = mended  # it may have been garbled twice
    return None
