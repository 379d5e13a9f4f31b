"""Withdraw the findings that a person has accepted, and lower the scores that rested on them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from oddrows.detectors.proposals import Proposal, among
from oddrows.engine.findings import Findings
from oddrows.engine.loop import GroupRun, Kept, Run, kept_key
from oddrows.runtime.arrays import Ints, distinct

_ROWS_AT_ONCE = 10_000
_NO_ROWS = np.empty(0, np.int64)


def without_accepted(run: Run, kept_among: Callable[[Ints], Kept]) -> Run:
    """The cut stays where it is, so no other row is flagged in the place of an accepted one."""
    kept = kept_among(Findings(run).rows)
    if not (rows := distinct(np.concatenate([_NO_ROWS, *kept.values()]))).size:
        return run
    groups = [_without_hits(run, group, kept) for group in run.groups]
    # Only now is it known which rows have nothing but their scores against them.
    run = replace(run, groups=groups, kept=kept)
    rows = rows[run.flags[rows] | np.isin(rows, run.far)]
    findings, cleared = Findings(replace(run, kept={})), list[int]()
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        for row, own in findings.of_rows(rows[first : first + _ROWS_AT_ONCE].tolist()).items():
            against = [one for one in own if one.flagged or not run.flags[row]]
            if against and all(map(run.is_accepted, against)):
                cleared.append(row)
    run.scores[cleared] = np.minimum(run.scores[cleared], run.threshold)
    run.flags[cleared] = False
    return replace(run, far=np.setdiff1d(run.far, np.array(cleared, np.int64)))


def _without_hits(run: Run, group: GroupRun, kept: Kept) -> GroupRun:
    """The run's scores and flags are lowered in place."""
    judged, left, changed = group.judged, list[Proposal](), list[Ints]([_NO_ROWS])
    for one in judged.fit.scored.hits:
        is_kept = np.isin(group.positions(one.rows), kept.get(kept_key(one), _NO_ROWS))
        changed.append(one.rows[is_kept])
        if not is_kept.all():
            left.append(one.only(~is_kept))
    if not len(rows := distinct(np.concatenate(changed))):
        return group
    scores = judged.fit.scorer.rescore(group.group.table.take(rows), among(left, rows))
    places = group.positions(rows)
    run.scores[places] = np.minimum((scores - judged.base) / judged.unit, run.scores[places])
    run.flags[places] &= run.scores[places] > run.threshold
    fit = replace(judged.fit, scored=judged.fit.scored._replace(hits=left))
    return GroupRun(group.group, judged._replace(fit=fit), group.is_judged)
