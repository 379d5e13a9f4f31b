"""The languages in which names are known."""

import re
import unicodedata

#: Where two fit a column equally well, the earlier one is taken.
LANGUAGES = (
    *("en", "es", "fr", "de", "pt", "it", "nl", "sv", "da", "nb"),
    *("fi", "pl", "cs", "ro", "tr", "id", "ru", "uk"),
)
_OTHERS = re.compile(r"[\W_]+")


def bare(name: str) -> str:
    """Its letters and digits, without case or accents."""
    return _OTHERS.sub("", unicodedata.normalize("NFKD", name.casefold()))
