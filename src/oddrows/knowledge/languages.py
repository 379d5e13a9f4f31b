"""The languages in which names are known."""

import unicodedata

#: Where two fit a column equally well, the earlier one is taken.
LANGUAGES = (
    *("en", "es", "fr", "de", "pt", "it", "nl", "sv", "da", "nb"),
    *("fi", "pl", "cs", "ro", "tr", "id", "ru", "uk"),
)


def bare(name: str) -> str:
    """Its letters and digits, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))
