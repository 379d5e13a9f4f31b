"""A column's values, read as the names and codes of one register."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, Self

from oddrows.checks.text.spellings import VARIANT_PRIOR
from oddrows.knowledge.languages import bare
from oddrows.knowledge.registers import Register, is_code, register
from oddrows.rules.counts import lead
from oddrows.runtime.records import record
from oddrows.tables.numbers import is_missing


class Slip(NamedTuple):
    kind: str  # of finding
    what: str  # in a few words
    odds: float
    rights: dict[str, str]  # for each wrong value


@record
class Reading:
    key: str  # of the register
    counts: Counter[str]  # of the rows of each value, the commonest first
    codes: dict[str, str]  # the thing that each code stands for
    names: dict[str, str]  # and each name

    @classmethod
    def of(cls, counts: Counter[str], keys: Iterable[str]) -> Self | None:
        """By the register that fits best, if most rows fit it."""
        order = sorted(counts, key=lambda one: (-counts[one], one))
        counts = Counter({one: counts[one] for one in order if not is_missing(one)})
        best = max((cls._by(key, counts) for key in keys), key=lambda one: one.rows(one.things))
        fitting = best.rows(best.things)
        is_varied = len(set(best.things.values())) > 1
        return best if is_varied and lead(fitting, counts.total() - fitting) > 1 else None

    @classmethod
    def _by(cls, key: str, counts: Counter[str]) -> Self:
        known, codes, names = register(key), {}, {}
        for word in counts:
            letters = _letters(word)
            if thing := known.by_code.get(letters) or known.initials.get(letters):
                codes[word] = thing
            elif not is_code(letters) and (thing := known.named(word)):
                names[word] = thing
        return cls(key, counts, codes, names)

    @property
    def known(self) -> Register:
        return register(self.key)

    @cached_property
    def things(self) -> dict[str, str]:
        return self.codes | self.names

    @cached_property
    def holds_codes(self) -> bool:
        """USA and UK do not show that, as they stand among names too."""
        plain = [one for one in self.codes if _letters(one) not in self.known.initials]
        return bool(plain) and self.rows(self.codes) > self.rows(self.names)

    @property
    def unlisted(self) -> list[str]:
        return [one for one in self.counts if one not in self.things]

    @cached_property
    def language(self) -> str:
        names, lists = set(map(bare, self.names)), self.known.bare
        return max(lists, key=lambda one: len(names & lists[one].keys()))

    def rows(self, words: Iterable[str]) -> int:
        return sum(self.counts[one] for one in words)

    def slips(self) -> Iterator[Slip]:
        noun, unlisted = self.known.noun, self.unlisted
        near = {one: self.known.misspelt(one, self.language) for one in unlisted if len(one) > 3}
        nearest = {self.known.names[self.language][one]: one for one in near.values() if one}
        misspelt = {word: self.known.names[self.language][one] for word, one in near.items() if one}
        if wrong := misspelt | self._misaccented:
            # The more unlisted names a column has, the likelier it is that this one is real too.
            odds = float(lead(len(self.things), len(unlisted) - len(misspelt)))
            yield Slip("typo", f"a misspelt {noun}", odds, self._rights(wrong, nearest))
        if self.holds_codes:
            what, usual, odd = f"the name of a {noun} among codes", self.codes, self.names
        else:
            what, usual = f"the code of a {noun} among names", self.names
            odd = {word: thing for word, thing in self.codes.items() if self._is_stray(word, thing)}
        if odd:
            odds = float(lead(self.rows(usual), self.rows(odd)))
            yield Slip("format", what, odds, self._rights(odd, {}))
        if not self.holds_codes:
            yield from self._second_names()

    def _second_names(self) -> Iterator[Slip]:
        """Other spellings of one name are left to the check of typos."""
        for word, thing in self.names.items():
            if bare(usual := self._usual.get(thing, word)) != bare(word):
                odds = float(lead(self.counts[usual], self.counts[word])) / VARIANT_PRIOR
                odds /= 1 + odds  # it flags no row, since it may be meant, as for another era
                yield Slip(
                    "typo", f"another name of the same {self.known.noun}", odds, {word: usual}
                )

    def _is_stray(self, code: str, thing: str) -> bool:
        """USA is a name too, unless the column has another for it."""
        return _letters(code) not in self.known.initials or thing in self._usual

    @cached_property
    def _usual(self) -> dict[str, str]:
        """How the column most often writes each thing, in its own style."""
        own = self.codes if self.holds_codes else self.names
        return {own[word]: word for word in reversed(own) if word not in self._misaccented}

    @cached_property
    def _misaccented(self) -> dict[str, str]:
        accented = (one for one in self.names if not one.isascii())
        return {one: self.names[one] for one in accented if self.known.has_stray_accent(one)}

    def _rights(self, things: dict[str, str], nearest: dict[str, str]) -> dict[str, str]:
        return {
            word: self._usual.get(one) or self._spelled(one, nearest.get(one))
            for word, one in things.items()
        }

    def _spelled(self, thing: str, name: str | None) -> str:
        """For a thing that the column has no example of."""
        if self.holds_codes:
            width = Counter(map(len, self.codes)).most_common(1)[0][0]
            return min(self.known.codes[thing], key=lambda one: abs(len(one) - width))
        name = name or self.known.name_of(thing, self.language)
        if all(map(str.isupper, self.names)):
            return name.upper()
        return name.lower() if all(map(str.islower, self.names)) else name


def _letters(code: str) -> str:
    return code.strip().replace(".", "")
