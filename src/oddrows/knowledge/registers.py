"""Countries, their regions and currencies, with the codes and names of pycountry and Babel."""

import gettext
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from oddrows.knowledge.languages import LANGUAGES, bare
from oddrows.knowledge.words import ESTABLISHED, lexicon
from oddrows.knowledge.words import LANGUAGES as LEXICONS
from oddrows.runtime.prepared import prepared

# How some much-used names start. A column with few of them is not worth loading the lists for.
_COUNTRY_HINTS = """
    afgha afgan alban alema allem argen austr belgi brasi brazi bresi canad chile china chine colom
    denma deuts egypt espag espan estad ethio finla franc frank germa ghana india indie indon irela
    itali italy japan japon kanad kenya mexic mexik nethe niger norwa pakis peru polan polen polsk
    portu russi saudi singa spain spani swede switz thail ugand unite vietn герма росси китаи
"""
# The countries whose regions have codes in everyday use, and the language of their names.
_REGIONS = {
    "US": ("en", "alaba arizo calif color flori georg illin massa michi newyo ohio texas washi"),
    "CA": ("en", "alber manit ontar quebe"),
    "AU": ("en", "newso queen tasma"),
    "BR": ("pt", "bahia minas riode saopa"),
    "MX": ("es", "jalis oaxac puebl sonor"),
    "IN": ("en", "gujar karna keral mahar"),
    "DE": ("de", "bayer hesse nordr sachs"),
}
_HINTS = {"countries": _COUNTRY_HINTS, "currencies": "euro usdol pound swiss"} | {
    country: hints for country, (_, hints) in _REGIONS.items()
}
_HINTED = {hint: key for key, hints in _HINTS.items() for hint in hints.split()}
#: The keys of the registers.
REGISTERS = tuple(_HINTS)
# These serve as names in their own right.
_INITIALS = {"USA": "US", "US": "US", "UK": "GB", "UAE": "AE", "DRC": "CD", "PRC": "CN"}
_ARTICLE = re.compile("(?i)^the ")
_MADE_FROM = "pycountry", "babel", bare.__module__


@dataclass
class Register:
    """Things of one sort. Each is known by its first code."""

    noun: str
    codes: dict[str, tuple[str, ...]]  # of each thing, in each style
    initials: dict[str, str]
    #: By language, the thing of each name. A thing's usual name is its first.
    names: dict[str, dict[str, str]]

    def __post_init__(self) -> None:
        self.by_code = {code: thing for thing, codes in self.codes.items() for code in codes}
        self.bare = {
            language: {bare(name): thing for name, thing in names.items()}
            for language, names in self.names.items()
        }
        #: By the bare names of all languages.
        self.by_name = {
            name: thing for own in reversed(self.bare.values()) for name, thing in own.items()
        }

    def named(self, name: str) -> str | None:
        """The thing, in any language, and with an English article or without."""
        return self.by_name.get(bare(name)) or self.by_name.get(bare(_ARTICLE.sub("", name)))

    def name_of(self, thing: str, language: str) -> str:
        names = (*self.names[language].items(), *self.names["en"].items())
        return next(name for name, own in names if own == thing)

    def has_stray_accent(self, name: str) -> bool:
        """Whether a known name has an accent that no language gives it. Many people omit some."""
        if len(self.names) < len(LANGUAGES):  # without French, Québec would have one
            return False
        return not _accents(name) <= self._known_accents.get(bare(name), set())

    def misspelt(self, text: str, language: str) -> str | None:
        """The one listed name that is a slip away, unless the text names a place itself."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        key, words, names = bare(text), text.split(), self.bare[language]
        if key in self.by_name or not key.isalpha():
            return None
        near = process.extract(key, list(names), scorer=OSA.distance, score_cutoff=1)
        # Slips seldom hit the first letter, and Prussia is not Russia.
        near = [one for one in near if one[0][0] == key[0]]
        if len({names[name] for name, _, _ in near}) != 1 or key in _other_places():
            return None
        right = next(name for name in self.names[language] if bare(name) == near[0][0])
        # Nor is the Republic of Ireland that of Iceland.
        changed = set(map(bare, words)) - set(map(bare, right.split()))
        is_slip = len(words) == len(right.split()) and changed.isdisjoint(self.by_name)
        written = [one.lower() for one in words if bare(one) in changed]
        return right if is_slip and not _are_established(written, language) else None

    @cached_property
    def _known_accents(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for name in (name for names in self.names.values() for name in names if not name.isascii()):
            found.setdefault(bare(name), set()).update(_accents(name))
        return found


def hinted(counts: Counter[str]) -> Counter[str]:
    """For each register, the rows whose words may be names from it. It loads nothing."""
    found = Counter[str]()
    for word, rows in counts.items():
        if key := _HINTED.get(bare(word[:8])[:5]):
            found[key] += rows
    return found


def is_code(word: str) -> bool:
    return bool(re.fullmatch(r"[A-Z]{2,3}|[A-Z]{2}-[A-Z]{2,3}", word))


@prepared(*_MADE_FROM)
def register(key: str) -> Register:
    if key == "countries":
        return _countries()
    return _currencies() if key == "currencies" else _regions(key)


def _are_established(words: list[str], language: str) -> bool:
    """As Saint is, where a list has Sint. Common misspellings are rarer than that."""
    if language not in LEXICONS:
        return False
    return bool((lexicon(language).bands(words) >= ESTABLISHED).all())


def _countries() -> Register:
    import pycountry
    from babel import Locale

    listed: list[Any] = list(pycountry.countries)
    codes: dict[str, tuple[str, ...]] = {one.alpha_2: (one.alpha_2, one.alpha_3) for one in listed}
    official = {
        name: one.alpha_2
        for one in listed
        for part in ("common_name", "name", "official_name")
        if (name := getattr(one, part, None))
    }
    names = {}
    for language in LANGUAGES:
        usual = {name: code for code, name in Locale(language).territories.items() if code in codes}
        names[language] = usual | _translated(official, "iso3166-1", language)
    return Register("country", codes, _INITIALS, names)


def _currencies() -> Register:
    import pycountry
    from babel import Locale

    official = {one.name: one.alpha_3 for one in pycountry.currencies}
    codes: dict[str, tuple[str, ...]] = {code: (code,) for code in official.values()}
    names = {}
    for language in LANGUAGES:
        usual = {name: code for code, name in Locale(language).currencies.items() if code in codes}
        names[language] = usual | _translated(official, "iso4217", language)
    return Register("currency", codes, {}, names)


def _regions(country: str) -> Register:
    language, _ = _REGIONS[country]
    listed = [one for one in _subdivisions() if one.country_code == country]
    official = {one.name: one.code.partition("-")[2] for one in listed}
    if language == "en":  # India's are listed with marks of length that nobody types
        official = {_unaccented(name): code for name, code in official.items()}
    codes: dict[str, tuple[str, ...]] = {
        one: (one, f"{country}-{one}") for one in official.values()
    }
    names = {language: official, "en": official | _translated(official, "iso3166-2", "en")}
    return Register("region", codes, {}, names)


@prepared(*_MADE_FROM)
def _other_places() -> set[str]:
    """Regions of any country, former countries, continents and the like."""
    import pycountry
    from babel import Locale

    names = [one.name for one in (*_subdivisions(), *pycountry.historic_countries)]
    names += [name for one in LANGUAGES for name in Locale(one).territories.values()]
    return {bare(name.partition(",")[0]) for name in names}


@cache
def _subdivisions() -> list[Any]:
    import pycountry

    return sorted(pycountry.subdivisions, key=lambda one: str(one.code))


def _translated(names: dict[str, str], domain: str, language: str) -> dict[str, str]:
    import pycountry

    catalogue = gettext.translation(domain, pycountry.LOCALES_DIR, [language], fallback=True)
    return {catalogue.gettext(name): thing for name, thing in names.items()}


def _accents(name: str) -> set[str]:
    """Each letter that has one, with it."""
    return set(re.findall(r".[\u0300-\u036f]", unicodedata.normalize("NFD", name.casefold())))


def _unaccented(name: str) -> str:
    return "".join(
        one for one in unicodedata.normalize("NFD", name) if not unicodedata.combining(one)
    )
