"""Characters that an encoding could not hold, and for which it left a mark."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from oddrows.checks.check import CERTAIN, Review, SeparateFactsCheck
from oddrows.checks.text.damage import Damage, damaged, with_repairs
from oddrows.checks.text.patterns import filled_rows, matches, matching
from oddrows.checks.text.shapes import SHAPE_PRIOR
from oddrows.detectors.proposals import Proposal
from oddrows.knowledge.encodings import ungarbled
from oddrows.rules.counts import lead
from oddrows.rules.sample import Sample
from oddrows.tables.arrow import joined_bytes
from oddrows.tables.batch import Batch, Text
from oddrows.tables.schema import Type
from oddrows.tables.store import Store

# The last two are what remains of a curly quote that went through a Mac and through Windows.
_MARK = re.compile("[\ufffd\x1a]|‰Û|[ -~][\u06dd\u06ea\u06ed]([ -~]|$)")
# A whole word, so not the query of a link. In O?Neill, the mark was an apostrophe.
_QUERIED = re.compile(
    r"(?:^|[\s(\"])"
    r"(?:[A-Za-z'-]*(?:[A-Za-z]\?{1,3}[a-z]+|[A-Z]{2}\?[A-Z]+\b)+|[DLOdlo]\?[A-Z][a-z]+)"
    r"(?:$|[\s,.;:)\"'-])"
)
_WORD, _UNKNOWN = re.compile(r"[\w\ufffd\x1a\u2019]+(\?+\w+)*"), r"[^ -~]+|\?+"


class Questions(NamedTuple):
    column: str
    odds: float  # that a question mark inside a word is a lost character


class Lost(SeparateFactsCheck[Questions]):
    name, fact = "lost", Questions
    column_types = (Type.TEXT,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Questions]:
        for field in sample.fields(Type.TEXT):
            text, asking = sample.batch.text(field.name), 0
            if b"?" in joined_bytes(text.distinct)[1]:
                # Where people ask questions, they also forget the space after one.
                asking = int(text.counts()[matches(text.distinct, r"\w\?+(\s|$)")].sum())
            odds = lead(filled_rows(text) - asking, asking**2) / SHAPE_PRIOR
            yield Questions(field.name, float(odds))

    def find(self, fact: Questions, batch: Batch) -> Iterator[Proposal]:
        name, text = fact.column, batch.text(fact.column)
        content = joined_bytes(text.distinct)[1]
        if not content.isascii() or b"\x1a" in content:
            yield from _lost(name, text, _MARK, CERTAIN)
        if b"?" in content and fact.odds > 1:
            yield from _lost(name, text, _QUERIED, fact.odds)

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        """The column may have the same word intact."""
        found: list[Proposal] = []
        for name in dict.fromkeys(str(one.column) for one in own):
            theirs = [one for one in own if one.column == name]
            twins = _twins(table, name, {text for one in theirs for text in _texts(one)})
            for one in theirs:
                found += with_repairs(one, [_restored(text, twins) for text in _texts(one)])
        return Review(self, found)


def _lost(name: str, text: Text, pattern: re.Pattern[str], odds: float) -> Iterator[Proposal]:
    if codes := matching(text.distinct, pattern.pattern):
        found = damaged(name, text, codes, pattern, "shows that a character was lost", odds)
        yield replace(found, cause=f"{name} has lost a character")


def _texts(proposal: Proposal) -> list[str]:
    assert isinstance(proposal.grounds, Damage)
    return proposal.grounds.values


def _is_broken(text: str) -> bool:
    return bool(_MARK.search(text) or _QUERIED.search(text))


def _twins(table: Store, name: str, texts: set[str]) -> dict[str, str]:
    """For each broken word, the only intact one that it could be."""
    words = {word[0] for text in texts for word in _WORD.finditer(text) if _is_broken(word[0])}
    keys = {word: re.sub(_UNKNOWN, "?", word) for word in words}
    wanted = sorted(set(keys.values()) - {"?"})
    intact = defaultdict(list)
    for word in set().union(*table.map(None, partial(_words_like, name, wanted))):
        if not _is_broken(word) and ungarbled(word) == word:
            intact[re.sub(_UNKNOWN, "?", word)].append(word)
    return {word: intact[key][0] for word, key in keys.items() if len(intact[key]) == 1}


def _words_like(name: str, keys: list[str], batch: Batch, _: int) -> set[str]:
    import pyarrow.compute as pc

    texts = batch.text(name).distinct
    texts = texts.filter(pc.invert(pc.string_is_ascii(texts)))
    words = pc.utf8_trim(pc.utf8_split_whitespace(texts).flatten(), ',.;:!?()"').unique()
    masked = pc.replace_substring_regex(words, _UNKNOWN, "?")
    return set(words.filter(pc.is_in(masked, pa.array(keys, pa.string()))).to_pylist())


def _restored(text: str, twins: dict[str, str]) -> str | None:
    text = _WORD.sub(lambda word: twins.get(word[0], word[0]), text)
    return None if _is_broken(text) else text
