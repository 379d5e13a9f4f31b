"""The one place that turns evidence into scores, flags and actions."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from oddrows.checks.ranking.rarity import CEILING
from oddrows.detectors.findings import OF_WHOLE_ROWS, Action
from oddrows.detectors.proposals import Basis, Claim, Proposal
from oddrows.runtime.arrays import Floats, Ints, in_batches, release

#: The score of even odds. Each doubling of the odds adds 1.
THRESHOLD = 6.0
#: A size that is doubted and not flagged ranks above any row that is only rare.
UNUSUAL = 5.5
#: A change is offered from these odds on.
WORTH_OFFERING = 1 / 16
_LOSSLESS = Basis.SPELLING, Basis.DECODING, Basis.NO_VALUE


def decided(found: list[Proposal]) -> list[Proposal]:
    """With their scores, and with one finding for a cell. They come in the checks' order."""
    return [one for proposal in _one_for_a_cell(found) for one in _scored(proposal)]


def with_declared(found: list[Proposal], declared: list[Proposal]) -> list[Proposal]:
    """Both are decided. A declared rule gives way only to a finding that knows a repair."""
    changes = [
        part for one in found if one.action != Action.REVIEW for part in _marked(one, declared)
    ]
    others = [one for one in found if one.action == Action.REVIEW]
    return list(_one_for_a_cell(changes + declared + others))


def row_scores(rarity: Floats, found: list[Proposal]) -> Floats:
    """Raise the scores of rarity, in place, to that of each row's strongest finding."""
    if not (raising := [one for one in found if np.any(one.scores)]):
        return rarity
    rows = np.concatenate([one.rows for one in raising])
    strengths = np.concatenate([np.broadcast_to(one.scores, len(one.rows)) for one in raising])
    order = np.lexsort((strengths, rows))
    # Rarity orders the rows of one finding among themselves, by too little to flag any.
    tie_break = (THRESHOLD - UNUSUAL) / (CEILING + 1)
    for _, own in in_batches(order[np.diff(rows[order], append=-1) != 0]):
        before = rarity[rows[own]]
        rarity[rows[own]] = np.maximum(
            before, strengths[own] + tie_break * before.clip(max=CEILING)
        )
        release(rarity)
    return rarity


def _marked(change: Proposal, declared: list[Proposal]) -> list[Proposal]:
    """In two parts: the cells that are breaches as well, and the others."""
    theirs = (one for one in declared if one.is_breach and one.column == change.column)
    if not (rows := [one.rows[one.is_likely] for one in theirs]):
        return [change]
    is_breach = np.isin(change.rows, np.concatenate(rows))
    return [replace(change, is_breach=True).only(is_breach), change.only(~is_breach)]


def _one_for_a_cell(found: list[Proposal]) -> Iterator[Proposal]:
    """A cell that is likely wrong also accounts for whatever was judged by it."""
    # That a cell holds no value is the plainest account of it.
    found = sorted(_without_cells_of_wrong_rows(found), key=lambda one: one.action != Action.BLANK)
    likely = [one.only(one.is_likely) for one in found]
    others = [one.only(~one.is_likely) for one in found]
    wrong: dict[str | None, list[Ints]] = defaultdict(list)
    named: dict[str | None, list[Ints]] = defaultdict(list)
    for one in (one for one in likely + others if len(one.rows)):
        taken = named[one.column] + [rows for name in one.relies_on for rows in wrong[name]]
        first, last = one.rows.min(), one.rows.max()
        if taken := [rows for rows in taken if rows[0] <= last and first <= rows[-1]]:
            one = one.only(~np.isin(one.rows, np.concatenate(taken)))
        if not len(one.rows):
            continue
        if one.column is not None:
            named[one.column].append(rows := np.sort(one.rows))
            if one.is_likely[0]:
                wrong[one.column].append(rows)
        yield one


def _without_cells_of_wrong_rows(found: list[Proposal]) -> list[Proposal]:
    """A row that is shifted, or is no record, accounts for all that is odd in it."""
    wrong = [one.rows[one.is_likely] for one in found if one.kind in OF_WHOLE_ROWS]
    if not wrong:
        return found
    rows = np.concatenate(wrong)
    return [
        one if one.kind in OF_WHOLE_ROWS else one.only(~np.isin(one.rows, rows)) for one in found
    ]


def _scored(proposal: Proposal) -> Iterator[Proposal]:
    """All of its rows are likely wrong, or none is."""
    if proposal.is_likely[0]:
        yield replace(proposal, scores=THRESHOLD + np.log2(np.minimum(proposal.odds, 1e300)))
        return
    is_size = proposal.claim == Claim.SIZE
    if proposal.because:
        kind, cause = (
            "group" if is_size else proposal.kind,
            f"{proposal.cause}, but {proposal.because}",
        )
        proposal = replace(proposal, kind=kind, cause=cause, action=Action.REVIEW, expected=None)
    if is_size and (proposal.because or np.any(proposal.odds)):
        proposal = replace(proposal, scores=UNUSUAL)
    if proposal.action != Action.REPLACE or proposal.basis in _LOSSLESS:
        yield proposal
        return
    is_offered = np.broadcast_to(np.greater(proposal.odds, WORTH_OFFERING), len(proposal.rows))
    parts = proposal.only(is_offered), replace(proposal, action=Action.REVIEW).only(~is_offered)
    yield from (one for one in parts if len(one.rows))
