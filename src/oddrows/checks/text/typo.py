"""A rare spelling of a value, or of a word, that is far commoner in its column."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from oddrows.checks.check import LIKELY, NOTED, Review, SeparateFactsCheck
from oddrows.checks.text.edits import WORD, changed, skeleton
from oddrows.checks.text.spellings import Spellings, learn_spellings
from oddrows.checks.text.vocabulary import Slip, Vocabulary
from oddrows.detectors.findings import Action, shown
from oddrows.detectors.proposals import Basis, Proposal
from oddrows.rules.sample import Sample
from oddrows.tables.batch import Batch
from oddrows.tables.numbers import is_missing
from oddrows.tables.schema import Type
from oddrows.tables.store import Store
from oddrows.tables.survey import is_clipped

_MOST_REMEMBERED = 50_000
# Among names, a variant is replaced only by a spelling that so many rows have.
_FEWEST_AMONG_NAMES = 20


class _Verdict(NamedTuple):
    wrong: str  # the value, or a word in it
    slip: Slip
    expected: str
    vocabulary: Vocabulary | None  # None for a variant
    score: float = LIKELY


@dataclass(frozen=True)
class Typo(SeparateFactsCheck[Spellings]):
    name, fact = "typo", Spellings
    column_types = (Type.TEXT,)

    _known: dict[str, dict[str, _Verdict | None]] = field(default_factory=dict, compare=False)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Spellings]:
        return learn_spellings(sample)

    def find(self, fact: Spellings, batch: Batch) -> Iterator[Proposal]:
        text, known = batch.text(fact.column), self._known.setdefault(fact.column, {})
        new = _verdicts(fact, [one for one in text.words if one not in known])
        verdicts = [new[one] if one in new else known[one] for one in text.words]
        known.update(new if len(known) < _MOST_REMEMBERED else {})
        kinds = [
            one and (one.vocabulary is None, _action(one), one.score, _is_trim(one))
            for one in verdicts
        ]
        for kind in sorted(filter(None, set(kinds))):
            is_variant, action, score, is_trim = kind
            rows = np.flatnonzero(np.array([one == kind for one in kinds])[text.codes])
            own = [one for code in text.codes[rows].tolist() if (one := verdicts[code])]
            cause = f"{fact.column} " + (
                "is spelled in another way" if is_variant else "has a typo"
            )
            expected = [one.expected for one in own]
            hits = Proposal(self.name, fact.column, rows, score, cause, expected, action, (own,))
            basis = Basis.SPELLING if is_trim else Basis.LIKENESS
            yield replace(hits, basis=basis)

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        """A spelling that repeats more often than a slip would is a value of its own."""
        facts, kept = [], []
        for fact in self.facts:
            hits = [one for one in own if one.column == fact.column]
            repeats = Counter(each.wrong for one in hits for each in one.grounds[0])
            scale, spared = max(len(table) / fact.rows, 1), set()
            for verdict in {each.wrong: each for one in hits for each in one.grounds[0]}.values():
                wrong, slip, _, vocabulary, _ = verdict
                if vocabulary and not vocabulary.explains(slip, repeats[wrong], scale):
                    spared.add(wrong)
            for one in hits:
                kept.append(
                    one.only(np.array([each.wrong not in spared for each in one.grounds[0]]))
                )
            facts.append(fact._replace(distinct=sorted({*fact.distinct, *spared})))
        return Review(replace(self, facts=facts, _known={}), kept)

    def explain(self, hits: Proposal, number: int) -> str:
        wrong, slip, expected, *_ = hits.grounds[0][number]
        verb = "is" if slip.right == expected else "has"
        return f"{hits.column} {verb} {shown(wrong)}; {slip.rows:,} rows have {shown(slip.right)}"


def _is_trim(verdict: _Verdict) -> bool:
    return verdict.wrong.strip() == verdict.expected.strip()


def _action(verdict: _Verdict) -> Action:
    is_sure = verdict.slip.is_sure and not is_clipped(verdict.expected)
    return Action.REPLACE if is_sure else Action.REVIEW


def _score(slip: Slip, vocabulary: Vocabulary | None) -> float:
    """Among many rare values, one that may be a word of its own is no reason to doubt its row."""
    return NOTED if slip.may_be_a_word and vocabulary and vocabulary.has_rare_values else LIKELY


def _verdicts(fact: Spellings, texts: list[str]) -> dict[str, _Verdict | None]:
    found: dict[str, _Verdict | None] = dict.fromkeys(texts)
    distinct = set(fact.distinct)
    rest = [one for one in texts if not (one in fact.usual or one in distinct or is_missing(one))]
    found |= _variants(fact, rest)
    rest = [one for one in rest if not found[one] and not is_clipped(one)]
    for text, slip in (fact.values.slips(rest) if fact.values else {}).items():
        found[text] = _Verdict(text, slip, slip.right, fact.values, _score(slip, fact.values))
    if fact.words:
        found |= _misspelt([one for one in rest if not found[one]], fact.words, distinct)
    return found


def _variants(fact: Spellings, texts: list[str]) -> Iterator[tuple[str, _Verdict]]:
    usual = {skeleton(one): one for one in fact.usual} if texts else {}
    common = set(fact.common_variants)
    for text in texts if usual else []:
        if (right := usual.get(skeleton(text))) and text != right.strip():
            is_common, has_digits = text in common, any(map(str.isdigit, text))
            # Among digits, case may tell a unit or a code from another, as in 5 mW and 5 MW.
            may_differ = has_digits and (is_common or changed(text, right).lower() in ("mm", "bb"))
            may_differ |= fact.is_open and fact.usual[right] < _FEWEST_AMONG_NAMES
            is_sure = text.split() == right.split() or not may_differ
            score = NOTED if fact.is_open or is_common or text.strip() == right.strip() else LIKELY
            yield text, _Verdict(text, Slip(right, fact.usual[right], is_sure), right, None, score)


def _misspelt(
    texts: list[str], vocabulary: Vocabulary, distinct: set[str]
) -> Iterator[tuple[str, _Verdict]]:
    words, common = [WORD.findall(one) for one in texts], set(vocabulary.common)
    slips = vocabulary.slips(sorted({one for own in words for one in own} - distinct))
    for text, own in zip(texts, words, strict=True):
        if wrong := [one for one in own if one in slips]:
            slip, at = slips[wrong[0]], own.index(wrong[0])
            expected = WORD.sub(
                lambda word: slips[word[0]].right if word[0] in slips else word[0], text
            )
            # A stray space leaves two broken words, and to mend one of them is no repair.
            is_sure = len(wrong) == 1 and common.issuperset(
                own[max(at - 1, 0) : at] + own[at + 1 : at + 2]
            )
            is_sure &= (
                slip.is_sure
                and len(slip.right) >= 5
                and slip.right not in wrong[0]
                and wrong[0] not in slip.right
            )
            # Among many odd words, one is no reason to doubt its row.
            score = _score(slip, vocabulary) if is_sure or not vocabulary.noise else NOTED
            yield (
                text,
                _Verdict(wrong[0], slip._replace(is_sure=is_sure), expected, vocabulary, score),
            )
