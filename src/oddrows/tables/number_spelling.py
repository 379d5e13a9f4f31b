"""Write a number as its column writes the others."""

import re
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from oddrows.tables.numbers import CURRENCY, is_padded
from oddrows.tables.one_value import number_in, shape_of

_CURRENCY = re.compile(CURRENCY)
_USUAL = 0.9
_STRAYS = 0.02  # so many of a column's values may be errors, spelled in any way


class _Parts(NamedTuple):
    before: str
    whole: str
    fraction: str
    exponent: str
    after: str

    @property
    def digits(self) -> int:
        return sum(map(str.isdecimal, self.whole))


class NumberSpelling:
    """A column's marks, signs and decimal places. Spelling a number never rounds it."""

    def __init__(self, texts: Iterable[str | None], mark: str) -> None:
        self.mark = mark
        pattern = re.compile(rf"([^\d.,]*)([^{mark}]*?)(?:[{mark}](\d*))?([eE][-+]?\d+)?(\D*)")
        seen = Counter[_Parts]()
        #: What stands around the digits, by the currency and by whether the number is negative.
        self._frames: dict[tuple[str, bool], Counter[tuple[str, str]]] = {}
        currencies = Counter[str]()
        # Each value counts once, or a common placeholder would set the spelling.
        words = {text.strip() for text in texts if text}
        for shape, count in Counter(map(shape_of, sorted(words))).items():
            number, found = number_in(shape, mark), pattern.fullmatch(shape)
            if number is None or not found or not re.search(r"\d", shape):
                continue
            seen[parts := _Parts(*found.groups(""))] += count
            currencies[currency := _currency(shape)] += count
            frames = self._frames.setdefault((currency, number.is_signed()), Counter())
            frames[parts.before, parts.after] += count
        self._seen, self.count = seen, seen.total()
        self._currency = max(currencies, key=currencies.__getitem__, default="")
        places = [len(one.fraction) for one in seen.elements()]
        self._fewest, self._most = _ends(places)
        self._fewest_if_whole = self._fewest
        zeros = [found[1] for word in words if (found := re.search(rf"[{mark}](\d*0)\D*$", word))]
        if len(zeros) > _STRAYS * self.count:  # only a fixed number of places ends in 0
            self._fewest = _ends([one for one in places if one])[0]
            if sum(not int(one) for one in zeros) >= places.count(0):
                self._fewest_if_whole = self._fewest
        self.is_percent = self._share(one for one in seen if "%" in one.before + one.after) > 0.5
        self._letter = next((one.exponent[0] for one in seen if one.exponent), "")
        self.has_exponents = self._share(one for one in seen if one.exponent) > _USUAL
        widths = [one.digits for one in seen if is_padded(one.whole)]
        self.has_zeros = bool(widths)
        #: The digits that leading zeros fill up to, or 0.
        self.width = max(widths, default=0)
        if self._share(one for one in seen if one.digits == self.width) < _USUAL:
            self.width = 0
        separators = Counter(
            re.sub(r"\d", "", one.whole)[:1] for one in seen.elements() if one.digits > 3
        )
        self._separator = max(separators, key=separators.__getitem__, default="")
        self._has_lakhs = any(re.search(r",\d\d,", one.whole) for one in seen)

    def spell(self, number: Decimal, *models: str | None) -> str:
        """The first of the `models` that shows a currency gives it."""
        shown = (_currency(one) for one in models if one and number_in(one, self.mark) is not None)
        currency = next(filter(None, shown), self._currency)
        sign, digits, exponent = number.as_tuple()
        is_percent = self.is_percent and not currency
        size = Decimal((0, digits, int(exponent) + (2 if is_percent else 0)))
        before, after = self._frame(currency, bool(sign and number))
        if is_percent and "%" not in before + after:
            after += "%"
        elif not is_percent:
            before, after = before.replace("%", ""), after.replace("%", "")
        return f"{before}{self._digits(size)}{after}"

    def _share(self, some: Iterable[_Parts]) -> float:
        return sum(self._seen[one] for one in some) / max(self.count, 1)

    def _frame(self, currency: str, is_negative: bool) -> tuple[str, str]:
        if frames := self._frames.get((currency, is_negative)):
            return frames.most_common(1)[0][0]
        if is_negative:
            before, after = self._frame(currency, False)
            return f"-{before.replace('+', '')}", after
        if self._currency and currency != self._currency:
            before, after = self._frame(self._currency, False)
            return _CURRENCY.sub(currency, before), _CURRENCY.sub(currency, after)
        return currency, ""

    def _digits(self, size: Decimal) -> str:
        text, _, power = f"{size:{'e' if self.has_exponents else 'f'}}".partition("e")
        whole, _, given = text.partition(".")
        if fraction := given.rstrip("0"):
            fraction = fraction.ljust(min(max(len(given), self._fewest), self._most), "0")
        else:
            fraction = "0" * self._fewest_if_whole
        if self.width:
            whole = whole.zfill(self.width)
        elif self._separator:
            groups = r"(\d\d)*\d{3}" if self._has_lakhs else r"(\d{3})+"
            whole = re.sub(rf"(?<=\d)(?={groups}$)", self._separator, whole)
        exponent = f"{self._letter}{int(power) if size else 0:+03}" if power else ""
        mark = self.mark if fraction else ""
        return f"{whole}{mark}{fraction}{exponent}"


def _ends(counts: list[int]) -> tuple[int, int]:
    """The least and the greatest, but for strays."""
    counts, strays = sorted(counts) or [0], int(_STRAYS * len(counts))
    return counts[strays], counts[-1 - strays]


def _currency(text: str) -> str:
    return found[0] if (found := _CURRENCY.search(text)) else ""
