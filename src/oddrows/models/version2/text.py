"""What version 2 learned of text."""

import math
from typing import Any

from oddrows.checks.excuses import Excuse, OneOf
from oddrows.checks.text.patterns import outline
from oddrows.checks.text.shapes import SHAPE_PRIOR
from oddrows.detectors.proposals import Claim
from oddrows.detectors.state import packed, require
from oddrows.models.version2.scorer import OldScorer

Fact = dict[str, Any]

# Version 2 flagged at these odds whatever passed its thresholds.
_OLD_ODDS = 8.0


def migrate(old: OldScorer) -> None:
    formats = old.facts("format")
    read = [*old.facts("error-values"), *old.facts("not-a-number"), *old.facts("date-texts")]
    for fact in old.facts("not-a-number") + old.facts("date-texts"):
        _excuse(old, fact["column"], fact["conventions"])
    for fact in formats:
        _excuse(old, fact["column"], fact["words"] if fact["reduction"] else [])
    migrated = {
        "error-values": [{"column": one["column"]} for one in read],
        "garbled": [{"column": one["column"]} for one in formats],
        "typo": list(map(_spellings, old.facts("typo"))),
        "format": [_shapes(one) for one in formats if one["reduction"]],
        "stray": list(map(_words, old.facts("stray"))),
        "not-a-number": list(map(_with_exceptions, old.facts("not-a-number"))),
        "date-texts": [_with_exceptions(one) | {"span": 0.0} for one in old.facts("date-texts")],
    }
    for name, facts in migrated.items():
        old.checks.pop(name, None)
        if facts:
            old.checks[name] = {"facts": facts}


def _excuse(old: OldScorer, column: str, conventions: list[str]) -> None:
    """Its conventions were words, and shapes with a 9 for each digit."""
    require(all(isinstance(one, str) for one in conventions), "conventions")
    excuse, excuses = Excuse(column, Claim.FORM.name, [], [], "the column is written so"), []
    if conventions:
        excuses.append(excuse._replace(levels=[OneOf(column, [], conventions)]))
    if shapes := [one for one in conventions if set(filter(str.isdigit, one)) == {"9"}]:
        excuses.append(excuse._replace(outlines=sorted(set(map(outline, shapes)))))
    old.state["excuses"] += packed(excuses, old.arrays)


def _with_exceptions(fact: Fact) -> Fact:
    return fact | {"exceptions": {"ordinary": fact["rows"], "recurring": {}}}


def _shapes(fact: Fact) -> Fact:
    ordinary = max(fact["rows"], round(SHAPE_PRIOR * _OLD_ODDS))
    return fact | {"exceptions": {"ordinary": ordinary, "recurring": {}}, "is_padded": False}


def _words(fact: Fact) -> Fact:
    letters = [word[:1].casefold() for word in fact["counts"]]
    initials = {
        letter: {"word": word, "rows": rows, "odds": _OLD_ODDS}
        for letter, (word, rows) in zip(letters, fact["counts"].items(), strict=True)
        if letters.count(letter) == 1
        and letter != letter.upper()
        and len(word) > (2 if word.isupper() else 1)
        and letter not in map(str.casefold, fact["others"])
    }
    return fact | {"number_odds": _OLD_ODDS, "initials": initials}


def _spellings(fact: Fact) -> Fact:
    """A spelling that was known to be sound counts as one row, so that none is mended to it."""
    sound = dict.fromkeys(fact["distinct"], 1)
    values, words = (_vocabulary(fact[key], sound) for key in ("values", "words"))
    usual = fact["usual"] | {text: 1 for text in sound if text not in fact["usual"]}
    unknown = {"recurrence": 0.0, "is_punctuated": False}
    return fact | {"usual": usual, "values": values, "words": words} | unknown


def _vocabulary(old: Fact | None, sound: dict[str, int]) -> Fact | None:
    if old is None:
        return None
    counts = dict(zip(old["common"], old["counts"], strict=True))
    counts |= {text: 1 for text in [*old["spared"], *sound] if text not in counts}
    return {
        "counts": counts,
        "orphans": math.sqrt(sum(counts.values())) if old["has_rare_values"] else 0.0,
        "noise": 2 * _OLD_ODDS if old["noise"] else 0.0,
        "slip_rate": old["noise"],
        "numbered": len(counts) if old["has_dense_digits"] else 0,
    }
