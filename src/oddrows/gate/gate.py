"""`check`: judge a load as a whole and then row by row, and say whether it passes."""

from dataclasses import replace

import numpy as np

from oddrows.detectors.base import Detector
from oddrows.detectors.cutoff import Cutoff
from oddrows.detectors.findings import Finding
from oddrows.engine.declared import Declared
from oddrows.engine.loop import Gate, Run, score_by
from oddrows.gate.drift import Drift, find_drift, without_columns
from oddrows.gate.faults import CONSTANT, IsKept, fault, find_faults, no_rows
from oddrows.gate.shares import Share, has_grown
from oddrows.gate.tally import tally_all
from oddrows.models.model import Model
from oddrows.runtime.arrays import in_batches
from oddrows.runtime.messages import counted, listed, notify
from oddrows.tables.input import Input
from oddrows.tables.schema import Role
from oddrows.tables.store import Store

# Past this share, rows of unknown groups are no longer a few strays that may be tolerated.
_MOST_UNJUDGED = 0.25


def check_load(
    model: Model, table: Store, source: Input, detector: Detector, cutoff: Cutoff, is_kept: IsKept
) -> tuple[Run, list[Finding], list[Drift]]:
    """The rows' scores, what is wrong with the load, and the columns that have drifted."""
    if not len(table):
        nothing = Run(detector, table, [], np.empty(0), np.empty(0, bool), model.threshold, {})
        return nothing, [one for one in [no_rows()] if not is_kept(one)], []
    drift, moved_on = find_drift(table, model)
    faults = find_faults(
        tally_all(table, source), table.schema, model, len(source.sources), is_kept
    )
    for one in drift:
        notify(f"drift: {one.finding().why}; it is left out")
    if scored := [name for name in moved_on if table.schema[name].is_scored]:
        notify(f"left out, since counters and dates move on: {listed(scored)}")
    # Such a column would make every row look wrong, and its sound neighbours too.
    unusable = {one.column for one in drift} | {
        one.column for one in faults if one.kind == CONSTANT
    }
    names = moved_on + [name for name in table.schema.measurements if name in unusable]
    declared = Declared.tested(model.declared, table)
    run = score_by(model, without_columns(table, names), detector, cutoff, declared)
    drift = [one for one in drift if not is_kept(one.finding())]
    faults = [one.finding() for one in drift] + [one for one in faults if not is_kept(one)]
    return run, faults, drift


def gated(run: Run, model: Model, faults: list[Finding], tolerance: float, is_kept: IsKept) -> Run:
    """With the gate's answer. No row of a broken load is clean, nor one that went unjudged."""
    rows, by = len(run.scores), run.table.schema.named(Role.GROUP)
    groups = {key: _unjudged(by, key, count, rows) for key, count in run.unjudged.items()}
    unjudged = {key: one for key, one in groups.items() if not is_kept(one)}
    share = Share(sum(run.unjudged[key] for key in unjudged), rows)
    warns = model.declared.only_warns
    faults = [one._replace(flagged=not warns(one.column, one.kind)) for one in faults]
    is_broken = any(one.flagged for one in faults)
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
    gate = Gate(is_broken, max(int(share.part) - twice, 0), held, tolerance, model.profile)
    return replace(run, general=faults + doubts, gate=gate, declared=model.declared)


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
