"""Put a table's text into Markdown so that it stays text.

A backslash does not stop GitHub from linking an address or a @name, but a code span does.
"""

import re
from itertools import groupby

from oddrows.runtime.messages import printable

_PLAIN_WORD = re.compile(
    r"""
    ["'(]* -? (?!GH-\d)
    [^\W_]+ (?: (?: [-_'/] | (?<=\d)[.,](?=\d) | (?<=\d):(?=\d\d\b) ) [^\W_]+ )*
    %? ["')]* [.,;:]?
    | [-+*/=<>] | [<>]= | \.\.\.
    """,
    re.VERBOSE | re.IGNORECASE,
)


def code(text: str) -> str:
    text = printable(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    # A renderer strips one space from each end, unless there is nothing else.
    padding = " " if text.strip() and (text[0] in "` " or text[-1] in "` ") else ""
    return f"{fence}{padding}{text or ' '}{padding}{fence}"


def prose(text: str) -> str:
    """Words that might be markup become code. It must not start a line, where `1.` is markup."""
    parts = []
    for is_plain, words in groupby(printable(text).split(" "), _is_plain):
        joined = " ".join(words)
        parts.append(joined if is_plain else code(joined))
    return " ".join(parts)


def section(heading: str, items: list[str]) -> list[str]:
    """The lines of a heading and its list, or none if the list is empty."""
    return ["", heading, "", *(f"- {item}" for item in items)] if items else []


def _is_plain(word: str) -> bool:
    return bool(_PLAIN_WORD.fullmatch(word))
