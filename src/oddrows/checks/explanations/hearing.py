"""Every proposal meets the same explanations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from oddrows.checks.check import Confirmation
from oddrows.checks.excuses import SETTLING, Answer, Excuse
from oddrows.checks.explanations.apart import SetApart
from oddrows.checks.explanations.confirmed import RowConfirms
from oddrows.checks.explanations.convention import Convention
from oddrows.checks.explanations.explanation import Case, Doubted, Explanation, Testify
from oddrows.checks.explanations.unfit import Unfit
from oddrows.detectors.findings import Action
from oddrows.detectors.proposals import Claim, Proposal, among
from oddrows.rules.cells import without_cells
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Ints, distinct
from oddrows.tables.store import Store

EXPLANATIONS: list[Explanation] = [SetApart(), RowConfirms(), Convention(), Unfit()]


def learn_excuses(sample: Sample, found: list[Proposal]) -> list[Excuse]:
    cases = _cases(sample, found)
    return [excuse for case in cases for one in EXPLANATIONS for excuse in one.learn(case)]


def explained(
    table: Store,
    found: list[Proposal],
    excuses: list[Excuse],
    confirmations: Sequence[Confirmation],
    testify: Testify,
) -> list[Proposal]:
    """In the same order, with the odds that the explanations leave."""
    parts: list[list[Proposal]] = [[] if _is_open(one) else [one] for one in found]
    doubted_rows = _rows_of([one for one in found if _is_open(one)])
    step = table.context.task_rows
    for rows in (doubted_rows[at : at + step] for at in range(0, len(doubted_rows), step)):
        doubted = Doubted(table.take(rows), table.schema, testify, rows, among(found, rows))
        for whole, own in zip(found, parts, strict=True):
            for one in among([whole], rows) if _is_open(whole) else []:
                answers = list(_answers(one, doubted, excuses, confirmations))
                own += _weighed(replace(one, rows=rows[one.rows]), answers)
    return [one for own in parts for one in own]


def _is_open(proposal: Proposal) -> bool:
    is_held_against = bool(np.any(proposal.odds)) or proposal.action == Action.BLANK
    return is_held_against and proposal.column is not None and proposal.claim != Claim.FACT


def _has_effect(proposal: Proposal) -> bool:
    return proposal.action != Action.REVIEW or bool(proposal.is_likely.any())


def _rows_of(found: list[Proposal]) -> Ints:
    return distinct(np.concatenate([np.empty(0, np.int64), *(one.rows for one in found)]))


def _cases(sample: Sample, found: list[Proposal]) -> Iterator[Case]:
    grouped = defaultdict(list)
    for one in filter(_is_open, found):
        grouped[str(one.column), one.claim, one.cause].append(one)
    causes = {cause: own for cause, own in grouped.items() if any(map(_has_effect, own))}
    if not causes:
        return
    every = {cause: _rows_of(own) for cause, own in causes.items()}
    # Those in the sample stand for a large case, so that the order of the rows decides nothing.
    taken = {
        cause: rows if len(rows) <= len(sample) else np.intersect1d(rows, sample.rows)
        for cause, rows in every.items()
    }
    wanted = distinct(np.concatenate([*taken.values()]))
    batch = sample.table.take(wanted)
    sound = without_cells(batch, (one.only(one.is_likely) for one in among(found, wanted)))
    for cause, own in causes.items():
        name, places = cause[0], np.searchsorted(wanted, taken[cause])
        is_other = ~np.isin(sample.rows, every[cause])
        if sample.batch.holds_numbers(name):
            is_other &= ~np.isnan(sample.batch.numbers(name))
        if len(places):
            rows = batch.take(places), partial(sound.take, places)
            yield Case(own[0], name, len(every[cause]), *rows, sample, is_other)


def _answers(
    proposal: Proposal,
    doubted: Doubted,
    excuses: list[Excuse],
    confirmations: Sequence[Confirmation],
) -> Iterator[Answer]:
    subject = proposal.column, proposal.claim.name
    own = [one for one in excuses if (one.column, one.claim) == subject]
    if own := [one for one in own if one.cause in (None, proposal.cause)]:
        batch = doubted.batch.take(proposal.rows)
        yield from (one.answer(batch) for one in own)
    for column, rows, because, claim in confirmations:
        if column == proposal.column and claim == proposal.claim:
            yield Answer(np.isin(doubted.positions[proposal.rows], rows), because, SETTLING)
    for explanation in EXPLANATIONS:
        yield from explanation.answer(proposal, doubted)


def _weighed(proposal: Proposal, answers: list[Answer]) -> Iterator[Proposal]:
    """The weightiest answer counts. Explanations overlap too much for their weights to multiply."""
    is_left = np.ones(len(proposal.rows), bool)
    for answer in sorted(answers, key=lambda one: -one.weight):
        if (is_own := is_left & answer.holds).any():
            is_left &= ~is_own
            if not np.any(proposal.odds):  # a note that is explained has nothing left to say
                continue
            own = proposal.only(is_own)
            own = replace(own, odds=own.odds / answer.weight)
            yield own.only(own.is_likely)
            yield replace(own, because=answer.because).only(~own.is_likely)
    yield proposal.only(is_left)
