"""`check`: judge a load as a whole and then row by row, and say whether it passes."""

from dataclasses import replace

import numpy as np

from oddrows.detectors.base import Detector
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.findings import Action, Finding
from oddrows.detectors.proposals import Proposal
from oddrows.engine.declared import Declared
from oddrows.engine.loop import Gate, Run, score_by
from oddrows.gate.drift import without_columns
from oddrows.gate.examination import Examination
from oddrows.gate.faults import fault
from oddrows.gate.shares import Share, has_grown
from oddrows.gate.tolerance import usual_tolerance
from oddrows.runtime.arrays import in_batches
from oddrows.runtime.messages import counted, listed, notify
from oddrows.tables.schema import Role

# Past this share, rows of unknown groups are no longer a few strays that may be tolerated.
_MOST_UNJUDGED = 0.25


def score_load(load: Examination, detector: Detector, cutoff: Cutoff) -> Run:
    """A column that has moved would make every row look wrong, and its sound neighbours too."""
    model, table = load.model, load.table
    if not len(table):
        return Run(detector, table, [], np.empty(0), np.empty(0, bool), model.threshold, {})
    declared = Declared.tested(model.declared, table)
    own = load.moved_soundly if detector.relearns else []
    if own:
        notify(f"judged by this load alone, since they have moved: {listed(own)}")
        declared = replace(declared, found=declared.found + _doubts_by_itself(load, own))
    if left := [name for name in load.aside if name not in own and table.schema[name].is_scored]:
        notify(f"left out of the rows' scores, since they have moved: {listed(left)}")
    return score_by(model, without_columns(table, load.aside), detector, cutoff, declared)


def _doubts_by_itself(load: Examination, names: list[str]) -> list[Proposal]:
    """They offer no change, since the model's rules cannot bear one out."""
    likely = (
        (group, one.only(one.is_likely))
        for group in (load.own_fit.groups if load.own_fit else [])
        for one in group.judged.fit.scored.hits
        if one.check and one.column in names
    )
    return [
        replace(one, rows=group.positions(one.rows), action=Action.REVIEW)
        for group, one in likely
        if len(one.rows)
    ]


def gated(run: Run, load: Examination, tolerance: float | None) -> Run:
    """With the gate's answer. No row of a broken load is clean, nor one that went unjudged."""
    rows, by = len(run.scores), run.table.schema.named(Role.GROUP)
    run = replace(run, declared=load.model.declared)
    groups = {key: _unjudged(by, key, count, rows) for key, count in run.unjudged.items()}
    unjudged = {key: one for key, one in groups.items() if not load.is_kept(one)}
    share = Share(sum(run.unjudged[key] for key in unjudged), rows)
    is_broken = any(one.flagged for one in load.findings)
    is_broken = is_broken or has_grown(share, Share(0, 1e9), _MOST_UNJUDGED)
    # These are unjudged and flagged, and count once.
    twice = sum(int(run.flags[one.group.rows].sum()) for one in run.groups if not one.is_judged)
    held = np.full(rows, is_broken)
    held[run.far] = True
    if unjudged:
        for first, scores in in_batches(run.scores):
            held[first : first + len(scores)] |= np.isnan(scores)
    if not is_broken and 0 < len(unjudged) < len(groups):
        _spare_kept_groups(run, held, groups.keys() - unjudged.keys())
    doubts = sorted(unjudged.values(), key=lambda one: -one.score) + _unseen(run)
    if tolerance is None:
        tolerance = usual_tolerance(run, load.comparison) if load.comparison else 0.0
    gate = Gate(
        is_broken,
        max(int(share.part) - twice, 0),
        held,
        tolerance,
        load.comparison.charts if load.comparison else {},
        load.aside,
        load.table,
    )
    return replace(run, general=load.findings + doubts, gate=gate)


def _spare_kept_groups(run: Run, held: np.ndarray, kept: set[tuple[str, ...]]) -> None:
    for piece in run.table.pieces:
        groups = piece.batch.get().groups(run.table.schema.named(Role.GROUP))
        for key in kept & groups.keys():
            held[piece.first + groups[key]] = False


def _unjudged(by: list[str], key: tuple[str, ...], count: int, rows: int) -> Finding:
    names, value = "/".join(by), "/".join(key)
    group = f"{names} {value!r}" if any(key) else f"blank {names}"
    cause = f"the model knows no {group}"
    why = f"{counted(count, 'row')} could not be judged, since {cause}"
    return fault(by[0], "unjudged", count / rows, cause, why)._replace(value=value or None)


def _unseen(run: Run) -> list[Finding]:
    if not run.unseen:
        return []
    cause = "a value lies far from all of the model's"
    rows = listed([str(row + 1) for row in run.far[:11]])
    why = f"{cause} in {counted(run.unseen, 'row')}, which this method's scores do not show: {rows}"
    return [fault(None, "unseen", run.unseen / len(run.scores), cause, why)]
