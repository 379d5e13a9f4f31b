"""A word that hardly exists, one slip from a word of the language or of its column.

Two accounts of it are weighed: that the column has the other word and a finger slipped, and that
it has a new word with just these letters. A column of names has many new words.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import field, replace
from itertools import chain, compress, filterfalse, permutations
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from oddrows.checks.check import Review, SeparateFactsCheck
from oddrows.checks.text.edits import (
    LONG_WORD,
    chance_of_slip,
    is_inner_slip,
    long_words,
    long_words_of,
    with_words,
)
from oddrows.checks.text.patterns import COMMON, matches
from oddrows.checks.text.spellings import MOST_REMEMBERED, MOST_SPELLINGS, only_common
from oddrows.checks.text.vocabulary import LEAST_CHANCE
from oddrows.checks.verdict import WORTH_OFFERING
from oddrows.detectors.findings import Action, shown
from oddrows.detectors.proposals import Claim, Grounds, Proposal
from oddrows.detectors.state import State, require
from oddrows.knowledge import words as known
from oddrows.knowledge.near_words import NearWords
from oddrows.rules.counts import lead, least_share
from oddrows.rules.sample import RANKED_ROWS, Sample
from oddrows.runtime.records import record
from oddrows.tables.arrow import flags_of
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Role, Schema, Type
from oddrows.tables.store import Store
from oddrows.tables.survey import is_clipped

# Slips are rare, and new words are made from old ones far more often than chance would have it.
_SLIP_PRIOR = 5e7
_GLANCED_VALUES = 50
_ADDRESS = re.compile(r"[@_\\]|://|www\.")
_SENTENCE = r"(?: [a-z]+\b.*){6}"


class Mending(NamedTuple):
    wrong: str  # in lower case
    right: str
    evidence: float  # the odds, if one value has it


class Wording(NamedTuple):
    """The words of a column's distinct values."""

    column: str
    language: str
    bands: list[int]  # how many of them each band of the language has
    counts: dict[str, int]  # the values that have each
    twins: dict[str, str]  # the better word that the same value has in other rows
    crowding: float  # the share of its common words that are surely a slip apart from another

    def mendings(self, words: list[str]) -> dict[str, Mending]:
        found = {one: Mending(one, self.twins[one], 1.0) for one in words if one in self.twins}
        found = self._improbable(words) | found
        return dict(compress(found.items(), ~known.are_words(list(found))))

    def _improbable(self, words: list[str]) -> dict[str, Mending]:
        lexicon = known.lexicon(self.language)
        if not (pairs := self._pairs(words)):
            return {}
        distinct = sorted({word for pair in pairs for word in pair})
        bands = dict(zip(distinct, lexicon.bands(distinct).tolist(), strict=True))
        # How many times the column would have any one word of each band.
        expected = ((np.array(self.bands) + 1) / np.maximum(lexicon.sizes, 1)).tolist()
        new_words = expected[0] * lexicon.chances([wrong for wrong, _ in pairs])
        plainness = lead(sum(self.bands[known.ESTABLISHED :]), sum(self.bands[: known.ESTABLISHED]))
        found: dict[str, Mending] = {}
        for (wrong, right), as_new in zip(pairs, new_words.tolist(), strict=True):
            is_foreign = right.isascii() and not wrong.isascii()
            if is_foreign or bands[right] < bands[wrong]:
                continue
            values = self.counts.get(right, 0)
            uses = values + (expected[bands[right]] if bands[right] else 0)
            as_sound = expected[bands[wrong]] if bands[wrong] else as_new
            # Only where the column keeps to its language, or to this word, is another one odd.
            custom = max(plainness**2, lead(values, 0))
            odds = custom * uses / as_sound / _SLIP_PRIOR
            least = found[wrong].evidence if wrong in found else WORTH_OFFERING
            # Most fall short even before the chance of just this slip is counted.
            if odds <= least or not is_inner_slip(wrong, right):
                continue
            if (odds := odds * chance_of_slip(wrong, right)) > least:
                found[wrong] = Mending(wrong, right, float(odds))
        return found

    def odds(self, mending: Mending, values: int) -> float:
        """A word that comes again is likelier meant. No list is ground enough to flag a row."""
        most = (LEAST_CHANCE / self.crowding) ** 2 if self.crowding else np.inf
        odds = min(mending.evidence, most) / max(values, self.counts.get(mending.wrong, 1)) ** 2
        return odds / (1 + odds)

    def _pairs(self, words: list[str]) -> list[tuple[str, str]]:
        """Each doubtful word, with those that are one edit away and have the same two ends."""
        is_sound = known.lexicon(self.language).bands(words) >= known.RARE
        doubtful = list(compress(words, ~is_sound))
        rights = known.lexicon(self.language).near, NearWords(list(only_common(self.counts)))
        return sorted({pair for near in rights for pair in near.pairs(doubtful)})


@record
class UnknownWord(Grounds):
    column: str
    mendings: list[Mending]

    def sentence(self, number: int) -> str:
        wrong, right, _ = self.mendings[number]
        return f"{self.column} has {shown(wrong)}, which looks like {shown(right)} misspelt"


@record
class Misspelt(SeparateFactsCheck[Wording]):
    name, fact = "misspelt", Wording
    column_types = (Type.TEXT,)

    _judged: dict[str, dict[str, Sequence[Mending]]] = field(default_factory=dict)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Wording | None]:
        return (
            _wording(sample, one.name) for one in sample.fields(Type.TEXT) if one.role != Role.ID
        )

    def find(self, fact: Wording, batch: Batch) -> Iterator[Proposal]:
        import pyarrow.compute as pc

        text = batch.text(fact.column)
        split = pc.utf8_split_whitespace(text.distinct)
        parts = split.flatten().unique()
        parts = parts.filter(pc.greater_equal(pc.utf8_length(parts), LONG_WORD))
        if not (mendings := self._mendings(fact, parts.to_pylist())):
            return
        is_wrong = flags_of(pc.is_in(split.flatten(), pa.array(list(mendings), pa.string())))
        firsts, mended = {}, {}
        for code in set(pc.list_parent_indices(split).to_numpy()[is_wrong].tolist()):
            if not is_clipped(value := text.distinct[code].as_py()):
                own = [one for part in split[code].as_py() for one in mendings.get(part, ())]
                firsts[code], mended[code] = own[0], _mended(value, own)
        rows = np.flatnonzero(np.isin(text.codes, list(firsts)))
        codes = text.codes[rows].tolist()
        yield Proposal(
            "typo",
            fact.column,
            rows,
            np.array([fact.odds(firsts[code], 1) for code in codes]),
            f"{fact.column} has a misspelt word",
            [mended[code] for code in codes],
            Action.REPLACE,
            UnknownWord(fact.column, [firsts[code] for code in codes]),
            Claim.FORM,  # it is the same word, and a source that always misspells it is no excuse
        )

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        """Count the values of the whole table that have each doubted word."""
        values = defaultdict(set)
        for proposal in own:
            for at, mending in enumerate(_mendings_of(proposal)):
                values[proposal.column, mending.wrong].add(proposal.expected_of(at))
        facts, kept = {one.column: one for one in self.facts}, []
        for proposal in own:
            name, mendings = str(proposal.column), _mendings_of(proposal)
            odds = np.array(
                [facts[name].odds(one, len(values[name, one.wrong])) for one in mendings]
            )
            kept.append(replace(proposal, odds=odds).only(odds > WORTH_OFFERING))
        common = [fact._replace(counts=only_common(fact.counts), twins={}) for fact in self.facts]
        return Review(replace(self, facts=common, _judged={}), kept)

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        for fact in check.facts:
            require(fact.language in known.LANGUAGES, "language")
            require(len(fact.bands) == known.BANDS and min(fact.bands) >= 0, "bands")
            require(all(word and values > 0 for word, values in fact.counts.items()), "counts")
            require(0 <= fact.crowding < 1, "crowding")
        return check

    def _mendings(self, fact: Wording, parts: list[str]) -> dict[str, Sequence[Mending]]:
        """For those of some texts between spaces that have any."""
        judged = self._judged.setdefault(fact.column, {})
        new = list(filterfalse(judged.__contains__, parts))
        found = {one: judged[one] for one in filter(judged.get, parts)}
        words = set(filter(_is_plain, set(long_words(" ".join(filterfalse(_is_address, new))))))
        if words and (mendings := fact.mendings(list(set(map(str.lower, words))))):
            sound = {word for word in words if word.lower() not in mendings}
            others = list(filterfalse(sound.__contains__, new))
            for part, its_words in zip(others, _words_of(others), strict=True):
                if own := [mendings[word] for word in its_words if word in mendings]:
                    found[part] = own
        if len(judged) < MOST_REMEMBERED:
            judged.update(dict.fromkeys(new, ()) | found)
        return found


def _wording(sample: Sample, name: str) -> Wording | None:
    """None if it has too few words to show a language, or is prose, whose spelling is its own."""
    levels, codes = sample.levels(name)
    values = levels.words[:MOST_SPELLINGS]
    if not _have_words(values[:RANKED_ROWS]):
        return None
    if 2 * matches(pa.array(values, pa.string()), _SENTENCE).sum() > len(values):
        return None
    # Tuples of text, unlike sets, are not traced by the garbage collector.
    parts = dict(zip(values, map(tuple, map(set, _words_of(values))), strict=True))
    found = Counter(chain.from_iterable(parts.values()))
    if lead(len(found), 0) < COMMON:
        return None
    counts = {word: found[word] for word in sorted(found)}
    language = known.language_of(words := list(counts))
    bands = dict(zip(words, known.lexicon(language).bands(words).tolist(), strict=True))
    if max(bands.values()) < known.ESTABLISHED:
        return None
    rows = dict(zip(values, np.bincount(codes[codes >= 0]).tolist(), strict=False))
    profile = np.bincount(list(bands.values()), minlength=known.BANDS).tolist()
    twins, crowding = _twins(parts, rows, bands), _crowding(list(only_common(counts)))
    return Wording(name, language, profile, counts, twins, crowding)


def _have_words(values: list[str]) -> bool:
    """The first few mostly show that."""
    tries = (" ".join(some) for some in (values[:_GLANCED_VALUES], values))
    return any(lead(sum(map(str.isalpha, long_words(one))), 0) >= COMMON for one in tries)


def _crowding(words: list[str]) -> float:
    near = {first for first, _ in NearWords(words).pairs(words)}
    return float(least_share(len(near), len(words) - len(near)))


def _twins(
    parts: dict[str, tuple[str, ...]], rows: dict[str, int], bands: dict[str, int]
) -> dict[str, str]:
    """Each unlisted word, and the better one in a value that is otherwise the same."""
    if all(bands.values()):
        return {}
    uses = [
        (value, word, lowered.replace(word, "*"))
        for value, words in parts.items()
        if len(words) > 1 and (lowered := value.lower())
        for word in words
    ]
    counts, settings = Counter(setting for _, _, setting in uses), defaultdict(list)
    for value, word, setting in sorted(one for one in uses if counts[one[2]] > 1):
        settings[setting].append((word, value))
    found = {}
    for filled in settings.values():
        alike = Counter[str]()
        for word, value in filled:
            alike[word] += rows[value]
        # A setting that many words fill, as that of "* County", tells nothing of any of them.
        for wrong, right in permutations(alike, 2) if len(alike) < COMMON else ():
            is_worse = not bands[wrong] and (bands[right] or alike[wrong] < alike[right])
            if is_worse and is_inner_slip(wrong, right):
                found[wrong] = right
    return found


def _words_of(texts: list[str]) -> Iterator[Iterator[str]]:
    """For each, in lower case. Links are left out, and so are words such as McLean and iPhone."""
    if _ADDRESS.search(" ".join(texts)):
        texts = ["" if _is_address(one) else one for one in texts]
    found = list(long_words_of(texts))
    plain = {one: one.lower() for one in filter(_is_plain, set(chain.from_iterable(found)))}
    return (filter(None, map(plain.get, own)) for own in found)


def _is_address(text: str) -> bool:
    return not text.isalpha() and bool(_ADDRESS.search(text))


def _is_plain(word: str) -> bool:
    return word.isalpha() and (word[1:].islower() or word.isupper())


def _mended(value: str, mendings: list[Mending]) -> str:
    rights = {one.wrong: one.right for one in mendings}

    def word_of(word: str) -> str:
        if not (_is_plain(word) and (right := rights.get(word.lower()))):
            return word
        return right.upper() if word.isupper() else word[0] + right[1:]

    parts = re.split(r"(\s+)", value)
    return "".join(one if _ADDRESS.search(one) else with_words(one, word_of) for one in parts)


def _mendings_of(proposal: Proposal) -> list[Mending]:
    assert isinstance(proposal.grounds, UnknownWord)
    return proposal.grounds.mendings
