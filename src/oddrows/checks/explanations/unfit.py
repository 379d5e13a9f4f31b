"""The column cannot be judged in that way."""

import re
from collections.abc import Iterator

import numpy as np

from oddrows.checks.excuses import SETTLING, TELLING, Answer, Excuse
from oddrows.checks.explanations.explanation import Case, Doubted, Explanation
from oddrows.checks.text.patterns import texts_at
from oddrows.detectors.proposals import Basis, Claim, Proposal
from oddrows.rules.counts import least_share
from oddrows.tables.roles import name_words
from oddrows.tables.schema import Role, Type

# The share of odd values that repeat, from which they are a series of their own.
_SERIES_SHARE = 0.35
_NAMING = {"name", "surname", "city", "town", "county", "place"}
_SENTENCE_END = re.compile(r"\w[.!?\u2026]+\W*$")


class Unfit(Explanation):
    def learn(self, case: Case) -> Iterator[Excuse]:
        is_text = case.sample.schema[case.column].type == Type.TEXT
        if case.claim == Claim.FORM and case.proposal.expected is None and is_text:
            counts = case.batch.text(case.column).counts()
            if least_share((counts > 1).sum(), (counts == 1).sum()) > _SERIES_SHARE:
                because = "its odd values repeat as the others do, so it has no one format"
                yield Excuse(
                    case.column, case.claim.name, [], [], because, cause=case.proposal.cause
                )

    def answer(self, proposal: Proposal, doubted: Doubted) -> Iterator[Answer]:
        field, everyone = doubted.schema[str(proposal.column)], np.ones(len(proposal.rows), bool)
        is_label = field.role in (Role.ID, Role.CODE) and field.type == Type.NUMBER
        if proposal.claim == Claim.SIZE and is_label and proposal.kind != "placeholder":
            yield Answer(everyone, "an id or a code has no size", SETTLING)
        if proposal.basis == Basis.LIKENESS and field.type == Type.TEXT:
            yield from _open_vocabulary(proposal, doubted)


def _open_vocabulary(proposal: Proposal, doubted: Doubted) -> Iterator[Answer]:
    """In names and prose near neighbours are common, as DeWitt and De Witt are."""
    field = doubted.schema[str(proposal.column)]
    texts = texts_at(doubted.batch.text(field.name), proposal.rows)
    rights = [str(proposal.expected_of(at)) for at in range(len(texts))]
    pairs = zip(texts, rights, strict=True)
    # Case alone makes no other name. Nor is a slip excused where the counts make it likely.
    is_open = np.array([text.lower().split() != right.lower().split() for text, right in pairs])
    if proposal.claim == Claim.VALUE:
        is_open &= ~proposal.is_likely
    if _NAMING.intersection(name_words(field.name)):
        yield Answer(is_open, "names are often that alike", TELLING)
    elif field.role == Role.TEXT and proposal.claim == Claim.FORM:
        is_sentence = np.array([bool(_SENTENCE_END.search(one)) for one in rights])
        yield Answer(is_open & is_sentence, "punctuation has a meaning in prose", TELLING)
