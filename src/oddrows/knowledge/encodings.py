"""What UTF-8 looks like once it was read in a code page, and how to undo that."""

import re
from functools import cache

_CODE_PAGES = "latin-1", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "mac-roman", "cp437"
# Sound text may decode by accident, as the end of a word does with a quote or a sign after it.
_WORD_END = re.compile(
    r"(?:(?<=[A-ZÀ-Þ])[Ã-Þ]|(?<=[A-ZÀ-Þ])[Ä-Þ]“|(?<=[^\W\d])[ß-ô]“?)"
    r"(?:[…»”\u2019\u203a™®\u2013—\xa0]+|(?<=“))(?:(?<=\u2019)[sS])?(?!\w)"
)
# Other accidents leave one stray letter of a rare sort.
_STRAY = re.compile(
    r"(?<![^\0-\x7f])[\u0180-\u019f\u01b1-\u0217\u021c-\u0258\u025a-\u02b8\u0530-\u07ff]"
    r"(?![^\0-\x7f])|(?<=[A-Za-z])[\u0400-\u052f](?![^\0-\x7f])|(?<!\w)[\u0100-\u017f](?!\w)"
)
_WORD_OF_ANOTHER_SCRIPT = re.compile(r"[\u0370-\u07ff]{2}")
_LIKE_MAC_ROMAN = re.compile(r"[A-Za-z]√[^π]|√[^π][a-z]|\u201aÄ")


@cache
def garbled_pattern() -> str:
    """The bytes of one character, as some code page shows them. Python and Arrow both read it."""
    forms = ["[a-z]Ã( |$)"]  # its second byte was a no-break space
    for page in _CODE_PAGES:
        following = _shown(0x80, 0xBF, page)
        forms.append(f"{_shown(0xC2, 0xDF, page)}{following}")
        forms.append(f"{_shown(0xE0, 0xF4, page)}{following}{{2}}")
    return "|".join([*forms, "â€", r"[\x80-\x9f]"])


def ungarbled(text: str) -> str:
    """The text as it was probably meant, which is itself if it is not garbled."""
    if not re.search(garbled_pattern(), _WORD_END.sub("", text)):
        return text
    mended = text
    while (again := _decoded(mended)) != mended:  # it may have been garbled twice
        mended = again
    if mended == text:
        import ftfy

        mended = ftfy.fix_encoding(text)
    return text if _has_stray_letter(mended) and not _has_stray_letter(text) else mended


def _decoded(text: str) -> str:
    """The commonest cases, which ftfy passes over when a text is short."""
    try:
        if _LIKE_MAC_ROMAN.search(text):
            mended = text.encode("mac-roman").decode()
        elif re.search("[A-Za-z]├[^─]|├[^─][a-z]", text):
            mended = text.encode("cp437").decode()
        else:
            parts = (one.encode("latin-1" if one <= "\xff" else "cp1252") for one in text)
            mended = b"".join(parts).decode()
    except UnicodeError:
        return text
    return text if _has_stray_letter(mended) else mended


def _has_stray_letter(text: str) -> bool:
    return bool(_STRAY.search(text) and not _WORD_OF_ANOTHER_SCRIPT.search(text))


def _shown(first: int, last: int, page: str) -> str:
    return f"[{bytes(range(first, last + 1)).decode(page, 'ignore')}]"
