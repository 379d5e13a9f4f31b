"""The names of months and weekdays. Those in other languages than English come from Babel."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from oddrows.knowledge.languages import LANGUAGES, bare
from oddrows.runtime.prepared import prepared

MONTHS = [
    *("January", "February", "March", "April", "May", "June", "July", "August"),
    *("September", "October", "November", "December"),
]
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
# Spreadsheets write these, and Babel does not list them.
_OTHER_MONTHS = {"en": {"sept": 9}, "de": {"mrz": 3}}
# Fewer could be the prefixes of codes, as SET and OUT are.
_FEWEST_MONTHS = 3


class Calendar(NamedTuple):
    months: list[str]
    short_months: list[str]
    month_of: dict[str, int]  # from 1, by each bare name
    weekday_of: dict[str, int]  # from 0 for Monday


@cache
def calendar(language: str) -> Calendar:
    if language != "en":
        return _foreign_calendar(language)
    short = [one[:3] for one in MONTHS]
    months = {one.lower(): at % 12 + 1 for at, one in enumerate(MONTHS + short)}
    weekdays = _numbered([dict(enumerate(WEEKDAYS))], 2)
    return Calendar(MONTHS, short, months | _OTHER_MONTHS["en"], weekdays)


@prepared("babel", bare.__module__)
def _foreign_calendar(language: str) -> Calendar:
    from babel import Locale

    locale, others = Locale(language), _OTHER_MONTHS.get(language, {})
    named_months, named_days = (
        [
            names[use][width]
            for use in ("format", "stand-alone")
            for width in ("wide", "abbreviated")
        ]
        for names in (locale.months, locale.days)
    )
    full, short = (
        [names[month].rstrip(".").capitalize() for month in sorted(names)]
        for names in named_months[:2]
    )
    return Calendar(full, short, _numbered(named_months, 3) | others, _numbered(named_days, 2))


def month_named(word: str, language: str) -> int | None:
    """English is understood in a column of any language."""
    return calendar(language).month_of.get(bare(word)) or calendar("en").month_of.get(word.lower())


def language_of_months(words: Counter[str]) -> str:
    """The language that reads most of these words as months. It is English if in doubt."""
    unread = sum(count for word, count in words.items() if not month_named(word, "en"))
    # Another language differs from English in a month or more, and a misspelling in much less.
    if 2 * len(MONTHS) * unread <= words.total() or len(words) < _FEWEST_MONTHS:
        return "en"
    if 2 * sum(count for _, count in words.most_common(2 * len(MONTHS))) <= words.total():
        return "en"

    def cells_read(language: str) -> int:
        months = {word: calendar(language).month_of.get(bare(word)) for word in words}
        cells = sum(words[word] for word, month in months.items() if month)
        is_varied = len(set(months.values()) - {None}) >= _FEWEST_MONTHS
        return cells if is_varied and 2 * cells > words.total() else 0

    return max(LANGUAGES, key=cells_read)


def are_calendar_names(names: Mapping[str, int], of_months: bool) -> bool:
    """Whether some language gives these names to the months, or weekdays, of these numbers."""
    known = (one.month_of if of_months else one.weekday_of for one in map(calendar, LANGUAGES))
    return any(all(one.get(bare(name)) == names[name] for name in names) for one in known)


def _numbered(lists: Sequence[Mapping[int, str]], shortest: int) -> dict[str, int]:
    """The number of each name, and of each start that only one number's names have."""
    names = {bare(name): number for one in lists for number, name in one.items()}
    starts = {(name[:end], names[name]) for name in names for end in range(shortest, len(name))}
    uses = Counter(start for start, _ in starts)
    return {start: number for start, number in starts if uses[start] == 1} | names
