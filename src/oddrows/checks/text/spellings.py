"""How a column of text is spelled, and what is doubted in the light of that."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from oddrows.checks.text.edits import (
    casing,
    differ_in_meaning,
    gists,
    long_words,
    long_words_of,
    skeleton,
    with_words,
)
from oddrows.checks.text.patterns import COMMON, matches
from oddrows.checks.text.vocabulary import Nearness, Slip, Vocabulary, noise_of
from oddrows.rules.counts import lead, least_share
from oddrows.rules.sample import Sample
from oddrows.tables.numbers import is_missing
from oddrows.tables.schema import Role, Type
from oddrows.tables.survey import is_clipped

MOST_SPELLINGS, MOST_REMEMBERED = 5000, 50_000
#: The lead at which a variant flags its row. It is offered a change long before.
VARIANT_PRIOR = 5
# After two plain words, since names end in marks too, as Acme ltd. does.
_ENDING = r" [a-z]\S* [a-z][^ .]*[.,?!]$"


class Doubt(NamedTuple):
    wrong: str  # the value, or a word in it
    slip: Slip
    expected: str  # the whole value
    right_rows: int  # as they were learned
    vocabulary: Vocabulary | None  # None for a variant

    @property
    def is_of_a_word(self) -> bool:
        return self.slip.right != self.expected

    def odds(self, right_rows: float, rows: int) -> float:
        if self.vocabulary:
            return self.vocabulary.odds(self.slip, right_rows, rows)
        if right_rows < rows:
            return 0.0
        return max(float(lead(right_rows, rows)) / self.slip.prior, self.slip.noise)


class Spellings(NamedTuple):
    column: str
    usual: dict[str, int]  # the rows of each value that is the commonest of its variants
    values: Vocabulary | None
    words: Vocabulary | None
    rows: int  # that it was learned from
    recurrence: float  # the share of its values that surely come again
    #: Whether most values are sentences that come once. Their marks and capitals are then meant.
    is_punctuated: bool

    def doubts(self, texts: list[str]) -> dict[str, Doubt]:
        texts = [one for one in texts if not (one in self.usual or is_missing(one))]
        found = dict(self._variants(texts))
        texts = [one for one in texts if not (one in found or is_clipped(one))]
        if self.is_punctuated:
            found = {
                text: one for text, one in found.items() if text.split() == one.expected.split()
            }
        if values := self.values:
            for text, slip in values.slips(
                [one for one in texts if one not in values.counts]
            ).items():
                found[text] = Doubt(text, slip, slip.right, values.counts[slip.right], values)
        if self.words:
            found |= _misspelt([one for one in texts if one not in found], self.words)
        return found

    def without_rare(self) -> Self:
        values, words = (
            one and one._replace(counts=only_common(one.counts))
            for one in (self.values, self.words)
        )
        return self._replace(usual=only_common(self.usual), values=values, words=words)

    def _variants(self, texts: list[str]) -> Iterator[tuple[str, Doubt]]:
        if not texts or not self.usual:
            return
        own, known = gists(texts), gists(self.usual)
        if not (shared := set(known).intersection(own)):
            return
        alike = [one for one, key in zip(self.usual, known, strict=True) if key in shared]
        usual = {skeleton(one): one for one in reversed(alike)}
        for text, key in zip(texts, own, strict=True):
            if key in shared and (right := usual.get(skeleton(text))) and text != right.strip():
                # Where values come again, a variant is likelier one of them than a new one.
                is_clear = not differ_in_meaning(text, right)
                slip = Slip(right, VARIANT_PRIOR, self.recurrence, is_clear)
                yield text, Doubt(text, slip, right, self.usual[right], None)


class _Style(NamedTuple):
    """How a column's distinct values use capitals and marks."""

    casings: Counter[str]
    parts: Counter[str]  # between spaces

    @classmethod
    def of(cls, texts: list[str]) -> Self:
        casings = casing("\0".join(texts)).split("\0")
        return cls(Counter(casings), Counter(" ".join(texts).split()))

    def fit(self, text: str) -> tuple[bool, int, int, int, str]:
        """It is greater for the variant that suits the column. Accents are lost, and not gained."""
        rarest_part = min(self.parts[one] for one in text.split())
        accents = sum(one.isalpha() and not one.isascii() for one in text)
        is_tidy = text.isprintable() and text == " ".join(text.split())
        return is_tidy, self.casings[casing(text)], accents, rarest_part, text


def learn_spellings(sample: Sample) -> Iterator[Spellings]:
    names = [one.name for one in sample.fields(Type.TEXT) if one.role != Role.ID]
    columns, contested = {}, {}
    for name in names:
        columns[name], contested[name] = _without_variants(sample, name)
    nearness = {name: Nearness.of(counts) for name, counts in columns.items()}
    # Slips in the other columns show how the table was typed.
    table_noise = noise_of(list(nearness.values()))
    for name, counts in columns.items():
        noise = max(table_noise, noise_of([nearness[name]]))
        values, words = Vocabulary.learn(counts, nearness[name], noise), None
        if word_counts := _words_in(counts):
            words = Vocabulary.learn(word_counts, Nearness.of(word_counts), noise)
        usual = values.counts if values else {text: n for text, n in counts.items() if n > 1}
        lone = {text: 1 for text in contested[name] if counts[text] == 1}
        repeated = sum(rows > 1 for rows in counts.values())
        recurrence = float(least_share(repeated, len(counts) - repeated))
        if usual or lone or words:
            is_punctuated = 2 * repeated < len(counts) and _end_as_sentences(list(counts))
            yield Spellings(
                name, usual | lone, values, words, len(sample), recurrence, is_punctuated
            )


def _without_variants(sample: Sample, name: str) -> tuple[dict[str, int], list[str]]:
    """The rows of each value that is the best of its variants, commonest first.

    With those of them that have any variant.
    """
    levels, codes = sample.levels(name)
    counts = np.bincount(codes[codes >= 0])
    order = np.argsort(-counts, kind="stable")[:MOST_SPELLINGS].tolist()
    rows = dict(zip([levels.words[code] for code in order], counts[order].tolist(), strict=True))
    rough = gists(rows)
    sharing = Counter[str | bytes](rough)
    if len(sharing) == len(rows) and b"" not in sharing:  # as in most columns
        return rows, []
    keys = [
        key if key and sharing[key] == 1 else skeleton(text)
        for text, key in zip(rows, rough, strict=True)
    ]
    sharing, groups = Counter(keys), defaultdict(list)
    for text, key in zip(rows, keys, strict=True):
        if key and sharing[key] > 1:
            groups[key].append(text)
    if tied := [own for own in groups.values() if rows[own[0]] == rows[own[1]]]:
        style = _Style.of(list(rows))
        for own in tied:
            own.sort(key=lambda text: (rows[text], style.fit(text)), reverse=True)
    contested = {key: own[0] for key, own in groups.items()}
    best = dict(zip(keys, rows, strict=True)) | contested
    best.pop("", None)
    return {text: rows[text] for text in best.values()}, list(contested.values())


def _end_as_sentences(texts: list[str]) -> bool:
    return bool(2 * matches(pa.array(texts, pa.string()), _ENDING).sum() > len(texts))


def _words_in(counts: dict[str, int]) -> dict[str, int]:
    """If most values have several. One common value does not make its words the column's."""
    words = Counter[str]()
    if 2 * sum(" " in text.strip() for text in counts) > len(counts):
        for weight, texts in groupby(counts, lambda text: min(counts[text], COMMON)):
            words.update(long_words(" ".join(texts)) * weight)
    return dict(words.most_common())


def _misspelt(texts: list[str], vocabulary: Vocabulary) -> Iterator[tuple[str, Doubt]]:
    words = list(long_words_of(texts))
    slips = vocabulary.slips(sorted(set().union(*words) - vocabulary.counts.keys()))
    for text, own in zip(texts, words, strict=True) if slips else ():
        if slips.keys().isdisjoint(own):
            continue
        wrong = [one for one in own if one in slips]
        slip = slips[wrong[0]]
        expected = with_words(text, lambda one: slips[one].right if one in slips else one)
        # A stray space leaves a broken word, and to complete that is no repair.
        is_broken = slip.right in wrong[0] or wrong[0] in slip.right
        slip = slip._replace(is_clear=slip.is_clear and len(wrong) == 1 and not is_broken)
        yield text, Doubt(wrong[0], slip, expected, vocabulary.counts[slip.right], vocabulary)


def only_common(counts: dict[str, int]) -> dict[str, int]:
    return {text: rows for text, rows in counts.items() if rows >= COMMON}
