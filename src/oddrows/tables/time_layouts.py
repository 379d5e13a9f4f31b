"""Where the parts of a date or a time lie in its text.

A text's shape is itself with a 9 for each digit. A column has few shapes, so patterns are matched
once for each of those, and never for each value.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from oddrows.knowledge.calendars import WEEKDAYS, calendar, month_named
from oddrows.knowledge.languages import bare

NINES = bytes.maketrans(b"012345678", b"9" * 9)

_NAME, _YEAR = r"(?!day)(?P<B>[^\W\d_]{3,12})\.?", r"(?P<Y>9999|99)"
_DAY = r"(?P<d>99?)(?P<o>st|nd|rd|th)?"
# The numbers a and b are a day and a month, in an order that only the column can tell.
_DAYS = [
    r"(?P<Y>9999)(?P<mark>[-/.])(?P<m>99?)(?P=mark)(?P<d>99?)",
    rf"(?P<a>99?)(?P<mark>[-/.]) ?(?P<b>99?)(?P=mark) ?{_YEAR}",
    r"(?P<Y>9999)(?P<m>99)(?P<d>99)",
    rf"{_DAY}\.?[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
    rf"{_NAME}(?P<mark>[-/ ]) ?{_DAY}(, ?|(?P=mark)){_YEAR}",
    rf"(?P<Y>9999)[-/ ]{_NAME}[-/ ](?P<d>99?)",
    rf"(?P<d>99?) de {_NAME} del? {_YEAR}",
    r"(?P<Y>9999)[年년] ?(?P<m>99?)[月월] ?(?P<d>99?)[日일]",
]
_MONTHS = [
    r"(?P<Y>9999)[-/](?P<m>99?)",
    r"(?P<m>99?)[-/](?P<Y>9999)",
    rf"{_NAME},?[-/ ](?P<Y>9999)",
    rf"(?P<Y>9999)[-/ ]{_NAME}",
]
_WEEKDAY = "((?P<A>" + "|".join(f"{day}|{day[:3]}" for day in WEEKDAYS) + r")\.?,? +)?"
_SECONDS = r"(:(?P<S>99)([.,](?P<f>9{1,9}))?)?"
_ZONE = r"( ?(Z|UTC|GMT))?( ?(?P<z>(?P<east>[-+])(?P<zh>99)(:?(?P<zm>99))?))?"
_CLOCK = rf"(?P<H>99?)(?=:|\s?[ap]\.?m)(:(?P<M>99){_SECONDS})?(\s?(?P<p>[ap])(\.? ?m\.?)?)?{_ZONE}"
_FAMILIES = {
    "day": [
        *(rf"{_WEEKDAY}(?P<date>{day})((T|,? +| at |[:_]){_CLOCK})?" for day in _DAYS),
        rf"(?P<date>{_DAYS[2]})T(?P<H>99)(?P<M>99)(?P<S>99){_ZONE}",
    ],
    "month": [f"(?P<date>{month})" for month in _MONTHS],
    "clock": [_CLOCK],
    "span": [
        rf"(?P<minus>-)?(?P<H>9{{1,6}}):(?P<M>99){_SECONDS}",
        r"(?P<M>9{1,3}):(?P<S>99)[.,](?P<f>9{1,9})",
        rf"(?P<minus>-)?(?P<D>9{{1,6}}) days?,? \+?(?P<H>99?):(?P<M>99){_SECONDS}",
    ],
}
_NUMBERS = "Y", "m", "d", "a", "b", "D", "H", "M", "S", "f", "zh", "zm"


class Layout(NamedTuple):
    family: str  # a key of _FAMILIES
    spans: dict[str, tuple[int, int]]  # of its numbers, in bytes
    month: int  # that it names: 0 for none, and -1 for a word that is no month
    word: str  # that stands for the month
    half: str  # of the day: "a", "p" or ""
    sign: int
    east: int  # the sign of its offset
    mark: str  # between a and b
    #: As in `Times`, with every number padded, and %1, %2 and %z for a, b and the offset.
    spelling: str
    #: What is left of that without the differences that any one program makes.
    style: str
    #: What is left of the style without the clock. A reader would call this its format.
    form: str

    def width(self, part: str) -> int:
        start, stop = self.spans.get(part, (0, 0))
        return stop - start


def layout_of_text(text: str, language: str = "en") -> Layout | None:
    return layout_of(text.encode().translate(NINES).decode(), language)


@lru_cache(maxsize=4096)
def layout_of(shape: str, language: str) -> Layout | None:
    if "9" in shape:
        for family, pattern in _patterns():
            if found := pattern.fullmatch(shape):
                return _layout(family, found, language)
    return None


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    return [
        (family, re.compile(rf"\s*(?P<all>{one})\s*", re.IGNORECASE))
        for family, patterns in _FAMILIES.items()
        for one in patterns
    ]


def _layout(family: str, found: re.Match[str], language: str) -> Layout:
    parts = {name: text for name, text in found.groupdict().items() if text}
    spans = {
        name: (start := len(found.string[: found.start(name)].encode()), start + len(parts[name]))
        for name in _NUMBERS
        if name in parts
    }
    spelling, half = _spelling(found, parts, "all", language), parts.get("p", "").lower()
    clock = "%I" if half else ""
    form = _plain(_spelling(found, parts, "date", language)) if "date" in parts else clock
    return Layout(
        family,
        spans,
        (month_named(parts["B"], language) or -1) if "B" in parts else 0,
        parts.get("B", ""),
        half,
        -1 if "minus" in parts else 1,
        -1 if parts.get("east") == "-" else 1,
        parts.get("mark", "") if "a" in parts else "",
        spelling,
        _plain(spelling),
        form,
    )


def _spelling(found: re.Match[str], parts: dict[str, str], within: str, language: str) -> str:
    tokens = {name: f"%{name}" for name in "mdoDMSz"} | {"a": "%1", "b": "%2", "minus": ""}
    tokens["Y"] = "%Y" if len(parts.get("Y", "")) == 4 else "%y"
    tokens["H"] = "%I" if "p" in parts else "%H"
    tokens["p"] = "%p" if parts.get("p", "").isupper() else "%P"
    tokens["f"] = f"%{len(parts.get('f', ''))}f"
    for name in parts.keys() & {"A", "B"}:
        case = "^" if parts[name].isupper() else "," if parts[name].islower() else ""
        is_full = len(parts[name]) > 3
        if name == "B" and language != "en":
            is_full = bare(parts[name]) in map(bare, calendar(language).months)
        tokens[name] = f"%{case}{name if is_full else name.lower()}"
    (at, end), pieces = found.span(within), []
    for name in sorted(tokens.keys() & parts, key=found.start):
        if at <= found.start(name) < end:
            pieces += [found.string[at : found.start(name)], tokens[name]]
            at = found.end(name)
    return "".join([*pieces, found.string[at:end]])


def _plain(spelling: str) -> str:
    """May has no short form, and no full stop after it."""
    plain = re.sub(r"%[\^,]?([ab])\.?", r"%\1", spelling.replace("B", "b").replace("A", "a"))
    return re.sub(r" +", " ", re.sub(r"%\df", "%f", plain))
