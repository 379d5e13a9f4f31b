"""Text where a number belongs."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oddrows.checks.check import LIKELY, NOTED, SURE, SeparateFactsCheck
from oddrows.detectors.findings import Action, shown
from oddrows.detectors.proposals import Basis, Proposal
from oddrows.knowledge.error_values import is_error_value
from oddrows.rules.sample import Sample
from oddrows.tables.batch import Batch, folded
from oddrows.tables.numbers import read_numbers
from oddrows.tables.roles import name_words, names_a_postcode
from oddrows.tables.schema import Role, Type

_LIKE_AN_ERROR = re.compile(r"#|[-+]?(inf|\N{INFINITY}|err|[\d.]+e\+?\d{3})")
# How a laboratory writes a value beyond what it can measure, and how people write a rough one.
_BOUND = re.compile(
    r"[<>\N{LESS-THAN OR EQUAL TO}\N{GREATER-THAN OR EQUAL TO}~]"
    r"|[\d.,]+\+$|(trace|tr?|n\.?d|bdl|[bd]?lo[dq])\.?$"
)
# A letter that multiplies, as in 5k, is no unit.
_WITH_UNIT = re.compile(
    r"([-+]?\d[\d.,]*)"
    r"(?: ?(?![kmb]$|bn$|mn$|mi[lo])([^\W\d]{2,12}\.?|\N{DEGREE SIGN}\w?)| ([^\W\dkmb]))"
)
# A word in this share of the rows is the column's own way to say "no value".
_CONVENTION_SHARE, _FEWEST_FOR_CONVENTION = 0.02, 5
_GRADE = re.compile(r"\d\d?[a-z]")
_SUFFIXED = re.compile(r"\d+[a-f]")
_ZIP_PLUS_FOUR = "99999-9999"
_MOST_GRADES, _FEWEST_CODES = 7, 12


class Numeric(NamedTuple):
    column: str
    rows: int  # that have a number, in the sample
    least: float
    greatest: float
    mark: str
    unit: str  # the only one that was written after a number, or ""
    conventions: list[str]  # words, and the shapes of longer codes


class NotANumber(SeparateFactsCheck[Numeric]):
    name, fact = "not-a-number", Numeric
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Numeric]:
        for field in sample.fields(Type.NUMBER):
            values, counts = sample.ordered(field.name), Counter[str]()
            if not len(values):
                continue
            if junk := sample.batch.texts.get(field.name):
                for word, count in zip(junk.words, junk.counts().tolist(), strict=True):
                    counts[folded(word)] += count
            # Among a few grades or ratings, a word that repeats is one more of them.
            is_scale = np.count_nonzero(values[1:] != values[:-1]) < _MOST_GRADES
            share = 0.0 if is_scale else _CONVENTION_SHARE
            least = max(share * len(sample), _FEWEST_FOR_CONVENTION)
            common = [word for word, count in counts.items() if count >= least and _is_word(word)]
            if is_scale:  # such as 7p, for "7 and more"
                least = max(_CONVENTION_SHARE * len(sample), _FEWEST_FOR_CONVENTION)
                common += [one for one, n in counts.items() if n >= least and _GRADE.fullmatch(one)]
            if field.role in (Role.CODE, Role.ID):
                shapes = Counter(map(_shape, counts))
                common += [
                    one for one, count in shapes.items() if count >= _FEWEST_CODES and "9" in one
                ]
            if names_a_postcode(field.name):
                common.append(_ZIP_PLUS_FOUR)
            # Such as 12a and 12b: several that each repeat are labels, as the numbers then are.
            labels = [one for one, n in counts.items() if n > 2 and _SUFFIXED.fullmatch(one)]
            if len(labels) >= _FEWEST_FOR_CONVENTION and len({one[-1] for one in labels}) > 1:
                common += filter(_SUFFIXED.fullmatch, counts)
            units = {found[2] or found[3] for found in map(_WITH_UNIT.fullmatch, counts) if found}
            is_measured = field.role not in (Role.CODE, Role.ID)
            unit = units.pop() if len(units) == 1 and is_measured else ""
            low, high = map(float, values[[0, -1]])
            yield Numeric(
                field.name, len(values), low, high, (*field.marks, ".")[0], unit, sorted(common)
            )

    def find(self, fact: Numeric, batch: Batch) -> Iterator[Proposal]:
        if (junk := batch.texts.get(fact.column)) is None:
            return
        words = list(map(folded, junk.words))
        numbers = _without_unit(words, fact)
        verdicts = [
            _verdict(word, number, fact) for word, number in zip(words, numbers, strict=True)
        ]
        for verdict in dict.fromkeys(filter(None, verdicts)):
            score, action, basis, cause = verdict
            rows = np.flatnonzero(np.array([one == verdict for one in verdicts])[junk.codes])
            expected = numbers[junk.codes[rows]] if action == Action.REPLACE else None
            grounds = fact, [junk.words[code] for code in junk.codes[rows].tolist()]
            yield Proposal(
                self.name,
                fact.column,
                rows,
                score,
                f"{fact.column} {cause}",
                expected,
                action,
                grounds,
                basis=basis,
            )

    def explain(self, hits: Proposal, number: int) -> str:
        fact, texts = hits.grounds
        value = shown(texts[number])
        return f"{fact.column} is {value}; it is a plain number in {fact.rows:,} other rows"


def _shape(word: str) -> str:
    return re.sub(r"\d", "9", word)


def _is_word(word: str) -> bool:
    is_error = is_error_value(word) or _LIKE_AN_ERROR.match(word)
    return bool(word) and not (is_error or _BOUND.match(word) or re.search(r"\d", word))


def _without_unit(words: list[str], fact: Numeric) -> np.ndarray:
    """The number in each word that has the column's one unit and a likely value; else NaN."""
    found = map(_WITH_UNIT.fullmatch, words)
    bare = [one[1] if one and fact.unit == (one[2] or one[3]) else "" for one in found]
    readings = read_numbers(pa.array(bare, pa.string()))
    numbers = readings.with_point if fact.mark == "." else readings.with_comma
    margin = fact.greatest / 4 - fact.least / 4
    return np.where(
        (numbers >= fact.least - margin) & (numbers <= fact.greatest + margin), numbers, np.nan
    )


def _verdict(word: str, number: float, fact: Numeric) -> tuple[float, Action, Basis, str] | None:
    if not word or word in fact.conventions or _shape(word) in fact.conventions:
        return None
    if is_error_value(word):
        return SURE, Action.BLANK, Basis.NO_VALUE, "holds an error in place of a number"
    if _LIKE_AN_ERROR.match(word):  # infinity may be meant, as the end of an open range
        return SURE, Action.REVIEW, Basis.GUESS, "holds an error in place of a number"
    if _BOUND.match(word):
        return NOTED, Action.REVIEW, Basis.GUESS, "holds a bound in place of a number"
    if not np.isnan(number):
        basis = Basis.SPELLING if _names_unit(fact.column, fact.unit) else Basis.GUESS
        return LIKELY, Action.REPLACE, basis, "has a unit after its number"
    return LIKELY, Action.REVIEW, Basis.GUESS, "holds text in place of a number"


def _names_unit(header: str, unit: str) -> bool:
    """As weight_kg does, and price per kg and km/h do not."""
    words = name_words(header)
    is_rate = "per" in words or "/" in header
    return not is_rate and words[-1:] in ([unit.rstrip(".")], [unit.rstrip(".") + "s"])
