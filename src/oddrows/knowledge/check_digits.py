"""Identifiers that carry a check digit, as python-stdnum knows them."""

import re
from collections.abc import Iterable
from importlib import import_module

# Each has its module, and its shape without spaces and hyphens. The more particular come first.
SCHEMES = {
    "an ISBN": ("isbn", r"\d{9}[\dX]|97[89]\d{10}"),
    "an ISSN": ("issn", r"\d{7}[\dX]"),
    "an EAN or UPC": ("ean", r"\d{8}|\d{12,14}"),
    "an IBAN": ("iban", r"[A-Z]{2}\d\d[A-Z\d]{11,30}"),
    "an ISIN": ("isin", r"[A-Z]{2}[A-Z\d]{9}\d"),
    "an LEI": ("lei", r"[A-Z\d]{18}\d\d"),
    "an ORCID or ISNI": ("isni", r"\d{15}[\dX]"),
    "a card number or the like": ("luhn", r"\d{9,19}"),
}
_ANY_SHAPE = re.compile("|".join(shape for _, shape in SCHEMES.values()), re.ASCII)


def could_have_one(text: str) -> bool:
    return bool(_ANY_SHAPE.fullmatch(_compact(text)))


def verdicts(scheme: str, texts: Iterable[str]) -> list[int]:
    """For each, 1 if its check digit is right, -1 if it is wrong, and 0 if it is something else."""
    from stdnum.exceptions import InvalidChecksum, ValidationError

    module, shape = SCHEMES[scheme]
    validate, fits = import_module(f"stdnum.{module}").validate, re.compile(shape, re.ASCII)

    def verdict(text: str) -> int:
        if not fits.fullmatch(text):
            return 0
        try:
            validate(text)
        except ValidationError as error:
            return -1 if isinstance(error, InvalidChecksum) else 0
        return 1

    return [verdict(_compact(one)) for one in texts]


def _compact(text: str) -> str:
    return text.replace(" ", "").replace("-", "").upper()
