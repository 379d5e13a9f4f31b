"""The column cannot be judged in that way."""

import re
from collections.abc import Iterator
from itertools import compress

import numpy as np

from oddrows.checks.excuses import SETTLING, TELLING, Answer, Excuse
from oddrows.checks.explanations.explanation import Case, Doubted, Explanation
from oddrows.checks.text.edits import long_words
from oddrows.checks.text.patterns import texts_at
from oddrows.detectors.proposals import Basis, Claim, Proposal
from oddrows.knowledge.words import are_words
from oddrows.rules.counts import least_share
from oddrows.tables.schema import Role, Type

# The share of odd values that repeat, from which they are a series of their own.
_SERIES_SHARE = 0.35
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
    pairs = [(text, str(proposal.expected_of(at))) for at, text in enumerate(texts)]
    if proposal.claim == Claim.VALUE:
        # To drop or change a letter often makes a word by chance. To add one seldom does.
        is_open = ~proposal.is_likely | np.array([len(text) > len(right) for text, right in pairs])
        new = {pair: _words(pair[0]) - _words(pair[1]) for pair in compress(pairs, is_open)}
        words = sorted(set().union(*new.values()))
        real = set(compress(words, are_words(words)))
        are_real = {pair for pair, own in new.items() if own and own <= real}
        is_real = np.array([pair in are_real for pair in pairs]) & is_open
        yield Answer(is_real, "that is a word or a name too", TELLING)
    elif field.role == Role.TEXT:
        names = {pair for pair in set(pairs) if _are_two_names(*pair)}
        yield Answer(
            np.array([one in names for one in pairs]), "names are often that alike", TELLING
        )
        prose = {pair for pair in set(pairs) if _are_two_sentences(*pair)}
        is_prose = np.array([one in prose for one in pairs])
        yield Answer(is_prose, "punctuation has a meaning in prose", TELLING)


def _words(text: str) -> set[str]:
    return set(long_words(text.lower()))


def _are_two_names(text: str, other: str) -> bool:
    """Whether both are written as names, and only a space within one tells them apart."""
    first, second = text.split(), other.split()
    are_names = all(one[0].isupper() and not one.isupper() for one in first + second)
    is_divided = len(first) != len(second) and "".join(first).lower() == "".join(second).lower()
    return are_names and is_divided


def _are_two_sentences(text: str, other: str) -> bool:
    """Case alone makes no other one, and a name such as Acme, Inc. is none."""
    is_sentence = _SENTENCE_END.search(other) and any(map(str.islower, other.split()))
    return bool(is_sentence) and text.lower().split() != other.lower().split()
