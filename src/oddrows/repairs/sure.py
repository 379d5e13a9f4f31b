"""The one rule for what may be written unasked.

Checks only propose changes. One is sure if it loses nothing, or if it is proven:

- The same value in its column's own spelling. Garbled text counts if the column confirms it.
- A blank for a cell that holds no information, or for a customary code that lies far outside its
  column and that nothing in the table explains.
- Dropping a row that equals an earlier one exactly, where a real key says that it should not.
- An inferred value on which two independent witnesses agree, when nothing supports the present
  value and the row then keeps every rule.

Any other is a suggestion. An inferred value is not even that if its row confirms the present one,
or if the load is broken.
"""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum

import numpy as np

from oddrows.detectors.findings import Action, Finding
from oddrows.detectors.proposals import Basis, Proposal
from oddrows.engine.loop import GroupRun, Run
from oddrows.repairs.codes import stand_for_nothing
from oddrows.repairs.copies import are_exact
from oddrows.repairs.witnesses import Hearing, column_confirms
from oddrows.runtime.arrays import Flags, Ints, distinct
from oddrows.tables.input import Input

_INFERRED = Basis.LIKENESS, Basis.RULE
_NO_ROWS = np.empty(0, np.int64)


class Standing(IntEnum):
    WITHDRAWN = 0
    SUGGESTED = 1
    SURE = 2


class Decisions:
    """The standing of each change that a run's checks propose."""

    def __init__(self, run: Run, source: Input) -> None:
        blocks = defaultdict(list)
        for group in run.groups:
            for hits, standings in _decided(run, group, source):
                key = hits.column, hits.kind, hits.action
                blocks[key].append((group.positions(hits.rows), standings))
        self._known: dict[tuple[str | None, str, Action], tuple[Ints, Ints]] = {}
        for key, own in blocks.items():
            rows, standings = map(np.concatenate, zip(*own, strict=True))
            order = np.argsort(rows)
            self._known[key] = rows[order], standings[order]

    def of(self, findings: list[Finding]) -> list[Standing]:
        found, asked = [Standing.WITHDRAWN] * len(findings), defaultdict(list)
        for at, one in enumerate(findings):
            if one.action == Action.REVIEW:
                continue
            if one.row is None:  # what fills most of a column is that column's convention
                found[at] = Standing.SUGGESTED
            else:
                asked[one.column, one.kind, one.action].append(at)
        by_value = list(Standing)
        for key, places in asked.items():
            rows, standings = self._known[key]
            own = standings[rows.searchsorted([findings[at].row or 0 for at in places])]
            for at, value in zip(places, own.tolist(), strict=True):
                found[at] = by_value[value]
        return found


def _decided(run: Run, group: GroupRun, source: Input) -> Iterator[tuple[Proposal, Ints]]:
    table, fit = group.group.table, group.judged.fit
    proposed = [one for one in fit.scored.hits if one.action != Action.REVIEW]
    sure = [_loses_nothing(group, one, source) for one in proposed]
    codes = [at for at, one in enumerate(proposed) if one.basis == Basis.CODE]
    answers = stand_for_nothing(table, fit.scorer, [proposed[at] for at in codes], proposed)
    for at, answer in zip(codes, answers, strict=True):
        sure[at][:] = answer

    lossless = [one.only(own) for one, own in zip(proposed, sure, strict=True) if own.any()]
    hearing = Hearing(table, fit.scorer, lossless, is_later_load=run.gate is not None)
    withdrawn = [np.zeros(len(one.rows), bool) for one in proposed]
    inferred = [at for at, one in enumerate(proposed) if one.basis in _INFERRED]
    if run.gate and run.gate.is_broken:
        for at in inferred:
            withdrawn[at][:] = True
    else:
        outcomes = hearing.outcomes([proposed[at] for at in inferred], _doubted(fit.scored.hits))
        for at, (is_proven, is_confirmed) in zip(inferred, outcomes, strict=True):
            sure[at], withdrawn[at] = is_proven, is_confirmed

    disputed = _disputed(fit.scored.hits, proposed, sure)
    for hits, is_sure, is_withdrawn in zip(proposed, sure, withdrawn, strict=True):
        if hits.action != Action.DROP:
            is_sure = is_sure & ~np.isin(hits.rows, disputed)
        standings = np.where(is_sure, Standing.SURE, Standing.SUGGESTED)
        yield hits, np.where(is_withdrawn, Standing.WITHDRAWN, standings).astype(np.int8)


def _loses_nothing(group: GroupRun, hits: Proposal, source: Input) -> Flags:
    if hits.basis == Basis.DECODING:
        return column_confirms(group.group.table, hits)
    if hits.basis == Basis.COPY and hits.earlier is not None:
        return are_exact(source, group.positions(hits.rows), group.positions(hits.earlier))
    return np.full(len(hits.rows), hits.basis in (Basis.SPELLING, Basis.NO_VALUE))


def _doubted(found: list[Proposal]) -> Ints:
    """The rows with a cell that is likely wrong, and for which no repair is known."""
    unmended = (one for one in found if one.action == Action.REVIEW)
    rows = (one.rows[one.is_likely] for one in unmended)
    return np.concatenate([_NO_ROWS, *rows])


def _disputed(found: list[Proposal], proposed: list[Proposal], sure: list[Flags]) -> Ints:
    """Rows that share a real key and differ. To mend one could make it a copy of the other."""
    differing = [one for one in found if one.basis == Basis.COPY and one.action == Action.REVIEW]
    for hits, is_sure in zip(proposed, sure, strict=True):
        if hits.basis == Basis.COPY:
            differing.append(hits.only(~is_sure))
    rows = [part for one in differing for part in (one.rows, one.earlier) if part is not None]
    return distinct(np.concatenate([_NO_ROWS, *rows]))
