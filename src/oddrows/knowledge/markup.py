"""What web pages and programs leave in plain text. Python and Arrow both read the patterns."""

import html
import re
from collections.abc import Callable
from html.entities import html5
from typing import NamedTuple

_ELEMENTS = (
    "a|b|i|u|p|br|hr|em|strong|small|big|sub|sup|span|div|font|img|ul|ol|li|h[1-6]|table|tbody|tr"
    "|td|th|blockquote|center|cite|code|pre|nobr|abbr|html|body"
)
# A bare opening tag is left out, since it may be a type's parameter or a blank to fill in.
_TAG = rf"(?i)</(?:{_ELEMENTS})>|<(?:br|hr|p) ?/?>|<(?:{_ELEMENTS}) +[a-z-]+=[^<>]*>"
_INLINE_TAG = re.compile(r"(?i)</?(a|b|i|u|em|strong|small|big|su[bp]|span|font)( [^<>]*)?>")
_TAGS = re.compile(rf"(?i)\s*(</?({_ELEMENTS})( [^<>]*|/)?>\s*)+")
_RAISED = re.compile(r"(?i)<sup>(\d+)</sup>")
_RAISED_DIGITS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")

_ENTITY = r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{2,6}|#[xX][0-9A-Fa-f]{2,5});"
_ESCAPE = r"<U\+((?:000[01])?[0-9A-CEF][0-9A-F]{3})>|_x(00[0-9A-F]{2})_"  # of R, and of workbooks
_BACKSLASHED = r"\\u([0-9A-CEFa-cef][0-9A-Fa-f]{3})"  # of JSON, Java and Python
# In a path, a pattern or a piece of JSON, a backslash is meant.
_KEEPS_BACKSLASHES = re.compile(rf'^\s*[\[{{"]|:\\|(?!{_BACKSLASHED})\\')

_NOTE = r"\[(?:[1-9][0-9]{0,2}|[a-z]|(?:n|nb|[Nn]ote) [0-9]{1,2}|citation needed|edit)\]"
_FOOTNOTE = rf"(?:{_NOTE})+|\xa0\[[a-z]{{2}}\]"  # the last links to another language's article
_FOOTNOTES = re.compile(rf"(?<=\S) ?(?:{_FOOTNOTE})(?=$|[\s.,;:)])")
_INDEXED_NAME = re.compile(r"([a-z_][\w.]*|[A-Z])\[")  # such as theta[2]

_CONTROLS = r"\x00-\x08\x0b\x0c\x0e-\x19\x1b-\x1f\x7f"
_NEEDLESS = f"{_CONTROLS}\xad\u2060\ufeff"
_JOINERS = "\u200b-\u200f\u202a-\u202e\u2066-\u2069"
_NEEDS_JOINERS = re.compile(
    "[\u0590-\u1dff\u2190-\u2fff\ua800-\uabff\ufb1d-\ufefc\U00010000-\U0001ffff]"
)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")

#: The commonest signs of markup and of garbled text, for a quick look at a long text.
PLAIN_DAMAGE = f"{_ENTITY}|(?:{_TAG})|{_NOTE}|[{_NEEDLESS}\ufffd]|[ÂÃ√][^ -~]|â€"


class Residue(NamedTuple):
    """One sort of thing that is no part of the text."""

    name: str
    signs: bytes  # one of which a text must hold
    pattern: str
    remove: Callable[[str], str]
    said: str


def plain(text: str) -> str:
    for residue in RESIDUES:
        text = residue.remove(text)
    return text


def _without_tags(text: str) -> str:
    if not re.search(_TAG, text):
        return text
    text = _RAISED.sub(lambda found: found[1].translate(_RAISED_DIGITS), text)
    return _TAGS.sub(" ", _INLINE_TAG.sub("", text)).strip()


def _without_entities(text: str) -> str:
    while (again := re.sub(_ENTITY, _character, text)) != text:  # it may have been escaped twice
        text = again
    return text


def _character(entity: re.Match[str]) -> str:
    if entity[0] == "&nbsp;":
        return " "
    is_known = entity[0].startswith("&#") or entity[0][1:] in html5
    return html.unescape(entity[0]) if is_known else entity[0]


def _without_escapes(text: str) -> str:
    return re.sub(_ESCAPE, lambda one: chr(int(one[1] or one[2], 16)).strip("\r"), text)


def _without_backslashes(text: str) -> str:
    if _KEEPS_BACKSLASHES.search(text):
        return text
    decoded = re.sub(_BACKSLASHED, lambda one: chr(int(one[1], 16)), text)
    return decoded if decoded.isprintable() else text


def _without_footnotes(text: str) -> str:
    return text if _INDEXED_NAME.match(text) else _FOOTNOTES.sub("", text)


def _without_invisibles(text: str) -> str:
    """Many scripts, and emoji, need marks of joining and direction."""
    marks = _NEEDLESS if _NEEDS_JOINERS.search(text) else _NEEDLESS + _JOINERS
    text = re.sub(r"(?<=\S)[\x0b\x0c\x1c-\x1f]+(?=\S)", " ", _COLOUR.sub("", text))
    return re.sub(f"[{marks}]", "", text)


_INVISIBLE_SIGNS = bytes([*range(9), 11, 12, *range(14, 32), 0x7F, 0xAD, 0xE2, 0xEF])
TAGS = Residue("a tag", b"<", _TAG, _without_tags, "is a tag from a web page")
ENTITIES = Residue("an entity", b"&", _ENTITY, _without_entities, "is a web page's code for a sign")
BACKSLASHES = Residue(
    "a backslash escape",
    b"\\",
    _BACKSLASHED,
    _without_backslashes,
    "is a program's code for a sign",
)
RESIDUES = (
    TAGS,
    ENTITIES,
    Residue("an escape", b"<_", _ESCAPE, _without_escapes, "is a program's code for a sign"),
    BACKSLASHES,
    Residue("a footnote mark", b"[", _FOOTNOTE, _without_footnotes, "is the mark of a footnote"),
    Residue(
        "an invisible character",
        _INVISIBLE_SIGNS,
        f"[{_NEEDLESS}{_JOINERS}]",
        _without_invisibles,
        "cannot be seen",
    ),
)
