"""A rare spelling of a value, or of a word, that is commoner in its column."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import field, replace
from functools import partial
from itertools import filterfalse
from typing import Self

import numpy as np

from oddrows.checks.check import Review, SeparateFactsCheck
from oddrows.checks.text.spellings import MOST_REMEMBERED, Doubt, Spellings, learn_spellings
from oddrows.checks.verdict import WORTH_OFFERING
from oddrows.detectors.findings import Action, shown
from oddrows.detectors.proposals import Basis, Claim, Grounds, Proposal
from oddrows.detectors.state import State, require
from oddrows.rules.levels import Levels
from oddrows.rules.sample import Sample
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type
from oddrows.tables.store import Store
from oddrows.tables.survey import is_clipped


@record
class NearSpelling(Grounds):
    column: str
    doubts: list[Doubt]

    def sentence(self, number: int) -> str:
        doubt = self.doubts[number]
        start = f"{self.column} {'has' if doubt.is_of_a_word else 'is'} {shown(doubt.wrong)}"
        others = "1 row has" if doubt.right_rows == 1 else f"{doubt.right_rows:,} rows have"
        return f"{start}; {others} {shown(doubt.slip.right)}"


@record
class Typo(SeparateFactsCheck[Spellings]):
    name, fact = "typo", Spellings
    column_types = (Type.TEXT,)

    #: For each column, the texts that were judged, and the doubts of those that have one.
    _known: dict[str, tuple[set[str], dict[str, Doubt]]] = field(default_factory=dict)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Spellings]:
        return learn_spellings(sample)

    def find(self, fact: Spellings, batch: Batch) -> Iterator[Proposal]:
        """Until the review has counted them, each spelling is taken to occur once."""
        name, text = fact.column, batch.text(fact.column)
        judged, known = self._known.setdefault(name, (set(), {}))
        new = list(filterfalse(judged.__contains__, text.words))
        found = {word: one for word, one in fact.doubts(new).items() if _may_be_offered(one)}
        if len(judged) < MOST_REMEMBERED:
            known.update(found)  # first, since another thread may be reading both
            judged.update(new)
        if not (found := known | found):
            return
        doubts = {code: found[one] for code, one in enumerate(text.words) if one in found}
        sorts = defaultdict(list)
        for code, doubt in doubts.items():
            sorts[_sort_of(doubt)].append(code)
        for (claim, action, basis), codes in sorted(sorts.items(), key=str):
            rows = np.flatnonzero(np.isin(text.codes, codes))
            own = [doubts[code] for code in text.codes[rows].tolist()]
            distinct = {one.wrong: one for one in own}
            odds = {wrong: _odds(one, one.right_rows, 1) for wrong, one in distinct.items()}
            cause = "is spelled in another way" if claim == Claim.FORM else "has a typo"
            yield Proposal(
                self.name,
                name,
                rows,
                np.array([odds[one.wrong] for one in own]),
                f"{name} {cause}",
                [one.expected for one in own],
                action,
                NearSpelling(name, own),
                claim,
                basis,
            )

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        """Count both spellings in the whole table."""
        theirs: dict[str, list[Proposal]] = defaultdict(list)
        for one in own:
            theirs[str(one.column)].append(one)
        rights = {
            name: sorted({each.slip.right for one in found for each in _grounds(one).doubts})
            for name, found in theirs.items()
        }
        counted = table.map(None, partial(_counts, rights)) if rights else []
        kept: list[Proposal] = []
        for fact in (one for one in self.facts if one.column in theirs):
            rows = np.sum([one[fact.column] for one in counted], axis=0).tolist()
            right_rows = dict(zip(rights[fact.column], rows, strict=True))
            kept += _recounted(theirs[fact.column], right_rows, max(len(table) / fact.rows, 1))
        facts = [one.without_rare() for one in self.facts]
        return Review(replace(self, facts=facts, _known={}), kept)

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        for fact in check.facts:
            require(min([fact.rows, *fact.usual.values()]) > 0, "rows")
            require(0 <= fact.recurrence < 1, "recurrence")
            require(all(one.is_valid for one in (fact.values, fact.words) if one), "vocabulary")
        return check


def _recounted(found: list[Proposal], counts: dict[str, int], scale: float) -> Iterator[Proposal]:
    """Words are not counted again. The table has `scale` times as many as were learned from."""
    repeats = Counter(doubt.wrong for one in found for doubt in _grounds(one).doubts)
    for proposal in found:
        doubts, odds = {}, {}
        for doubt in {(one.wrong, one.expected): one for one in _grounds(proposal).doubts}.values():
            right_rows = round(doubt.right_rows * scale)
            if not doubt.is_of_a_word:
                right_rows = max(doubt.right_rows, counts[doubt.slip.right])
                doubt = doubt._replace(right_rows=right_rows)
            doubts[doubt.wrong, doubt.expected] = doubt
            odds[doubt.wrong, doubt.expected] = _odds(doubt, right_rows, repeats[doubt.wrong])
        keys = [(one.wrong, one.expected) for one in _grounds(proposal).doubts]
        grounds = replace(_grounds(proposal), doubts=[doubts[key] for key in keys])
        proposal = replace(proposal, odds=np.array([odds[key] for key in keys]), grounds=grounds)
        if proposal.basis == Basis.SPELLING:
            yield proposal
        else:
            yield proposal.only(np.asarray(proposal.odds) > WORTH_OFFERING)


def _grounds(proposal: Proposal) -> NearSpelling:
    assert isinstance(proposal.grounds, NearSpelling)
    return proposal.grounds


def _counts(wanted: dict[str, list[str]], batch: Batch, _: int) -> dict[str, list[int]]:
    counts = {}
    for name, texts in wanted.items():
        codes = Levels([], texts).coded(batch, name)
        counts[name] = np.bincount(codes[codes >= 0], minlength=len(texts)).tolist()
    return counts


def _may_be_offered(doubt: Doubt) -> bool:
    return doubt.slip.prior < np.inf or doubt.slip.noise > WORTH_OFFERING


def _is_trim(doubt: Doubt) -> bool:
    return doubt.wrong.strip() == doubt.expected.strip()


def _odds(doubt: Doubt, right_rows: int, rows: int) -> float:
    """Outer spaces are mended, but are no reason to doubt a row."""
    return 0.0 if _is_trim(doubt) else doubt.odds(right_rows, rows)


def _sort_of(doubt: Doubt) -> tuple[Claim, Action, Basis]:
    is_clear = doubt.slip.is_clear and not is_clipped(doubt.expected)
    return (
        Claim.VALUE if doubt.vocabulary else Claim.FORM,
        Action.REPLACE if is_clear else Action.REVIEW,
        Basis.SPELLING if _is_trim(doubt) else Basis.LIKENESS,
    )
