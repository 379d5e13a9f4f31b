"""A run in words, for the terminal, the notebook and the report."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from oddrows.detectors.cutoff import top_positions
from oddrows.detectors.findings import Finding
from oddrows.engine.findings import Findings
from oddrows.engine.loop import Gate, Run
from oddrows.runtime.arrays import Ints
from oddrows.runtime.messages import counted

_LOOKED_AT, _MOST_OF_A_CAUSE = 20_000, 3


class Line(NamedTuple):
    row: int  # from 1
    score: float
    is_flagged: bool
    why: str


def verdict(run: Run, findings: Findings, method: str) -> str:
    if run.gate:
        return _gate_verdict(run, run.gate, findings.flagged_count, method)
    flagged, rows = findings.flagged_count, counted(len(run.scores), "row")
    is_clear = not (flagged or run.unseen or run.is_cut_by_hand or run.general)
    is_clear = is_clear and not len(findings.rows_with_proposals())
    found = "Nothing stands out: none of" if is_clear else f"{flagged:,} of"
    missed = f" It misses {counted(run.unseen, 'row')} with a far value." if run.unseen else ""
    return f"{found} {rows} flagged by {method} (threshold {run.threshold:.4g}).{missed}"


def _gate_verdict(run: Run, gate: Gate, flagged: int, method: str) -> str:
    rows = counted(len(run.scores), "row")
    if gate.is_broken:
        held = f", so none of its {rows} is clean" if len(run.scores) > 1 else ""
        also = f" {counted(flagged, 'row')} flagged by {method} as well." if flagged else ""
        return f"Failed: the load is broken{held}.{also}"
    text = f"{flagged:,} of" if run.suspects else "none of"
    text += f" {rows} flagged by {method} (threshold {run.threshold:.4g})"
    if doubted := run.suspects - flagged:
        text += f", and {doubted:,} more that it could not judge"
    if run.suspects and gate.tolerance:
        side = "within" if run.passed else "over"
        text += f", which is {side} the {100 * gate.tolerance:.3g}% that is tolerated"
    if run.passed and run.warnings:
        return f"Passed, with {counted(len(run.warnings), 'warning')}: {text}."
    return f"{'Passed' if run.passed else 'Failed'}: {text}."


def summary_lines(run: Run, findings: Findings, count: int) -> list[Line]:
    return _lines(run, findings, top_positions(run.scores, count)[0].tolist())


def examples(run: Run, findings: Findings, flagged: int, unusual: int) -> list[Line]:
    """The oddest flagged rows and the oddest others, with few rows of any one cause."""
    rows = top_positions(run.scores, min(findings.flagged_count, _LOOKED_AT))[0]
    chosen = _varied(findings, rows, flagged)
    others = top_positions(run.scores, _LOOKED_AT, run.flags)[0]
    others = others[run.scores[others] >= run.detector.least_unusual]
    chosen += _varied(findings, others, unusual)
    # Where there is no number to rank by, the other rows are no odder than any.
    return [one for one in _lines(run, findings, chosen) if one.is_flagged or one.why]


def _varied(findings: Findings, rows: Ints, count: int) -> list[int]:
    """Every cause gets a row before any gets a second. The order stays."""
    if len(rows) <= count:
        return list(rows.tolist())
    seen, turns = Counter[int](), []
    for cause in findings.main_causes(rows).tolist():
        turns.append(seen[cause] if cause >= 0 else 0)
        seen[cause] += 1
    kept = np.argsort(turns, kind="stable")[:count]
    return list(rows[np.sort(kept[np.array(turns)[kept] < _MOST_OF_A_CAUSE])].tolist())


def _lines(run: Run, findings: Findings, rows: list[int]) -> list[Line]:
    return [
        Line(row + 1, float(run.scores[row]), bool(run.flags[row]), in_words(run, own))
        for row, own in findings.of_rows(rows).items()
    ]


def in_words(run: Run, findings: list[Finding]) -> str:
    kind = f"{findings[0].kind}: " if findings and run.detector.names_evidence else ""
    return kind + "; ".join(dict.fromkeys(one.why for one in findings))
