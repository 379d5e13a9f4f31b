"""A run in words, for the terminal, the notebook and the report."""

from typing import NamedTuple

from oddrows.detectors.cutoff import top_positions
from oddrows.detectors.findings import Finding
from oddrows.engine.findings import Findings
from oddrows.engine.loop import Run
from oddrows.runtime.messages import counted


class Line(NamedTuple):
    row: int  # from 1
    score: float
    is_flagged: bool
    why: str


def verdict(run: Run, findings: Findings, method: str) -> str:
    flagged, rows = findings.flagged_count, counted(len(run.scores), "row")
    found = f"{flagged:,} of" if flagged else "Nothing stands out: none of"
    return f"{found} {rows} flagged by {method} (threshold {run.threshold:.4g})."


def summary_lines(run: Run, findings: Findings, count: int) -> list[Line]:
    rows, scores = top_positions(run.scores, count)
    pairs = zip(findings.of_rows(rows.tolist()).items(), scores.tolist(), strict=True)
    return [
        Line(row + 1, score, bool(run.flags[row]), in_words(run, own))
        for (row, own), score in pairs
    ]


def in_words(run: Run, findings: list[Finding]) -> str:
    kind = f"{findings[0].kind}: " if findings and run.detector.names_evidence else ""
    return kind + "; ".join(dict.fromkeys(one.why for one in findings))
