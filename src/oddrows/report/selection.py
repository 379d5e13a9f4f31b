"""Choose the findings that a page holds, so that its size does not grow with the table."""

from collections import Counter
from collections.abc import Hashable

import numpy as np

from oddrows.detectors.findings import Finding
from oddrows.engine.findings import Findings
from oddrows.engine.loop import Run
from oddrows.runtime.arrays import Ints, taken

MOST_FINDINGS = 20_000
_ROWS_AT_ONCE = 2500
_FIRST_OF_A_CAUSE = 100  # rows, which come before the rest of the flagged ones


def held_findings(run: Run, findings: Findings) -> dict[int, list[Finding]]:
    """By row. A row has all of its findings or none."""
    held: dict[int, list[Finding]] = {}
    rows, room = _by_turns(run, findings)[:MOST_FINDINGS], MOST_FINDINGS
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[first : first + _ROWS_AT_ONCE]
        found = findings.listed(np.sort(some))
        for row in some.tolist():
            if (room := room - len(found[row])) < 0:
                return held
            held[row] = found[row]
    return held


def in_turns(held: dict[int, list[Finding]]) -> list[int]:
    """The rows, so that every cause has one before any has a second."""
    seen, turns = Counter[Hashable](), {}
    for row, own in held.items():
        causes = {(one.cause, one.flagged) for one in own}
        turns[row] = min((seen[cause] for cause in causes), default=0)
        seen.update(causes)
    return sorted(held, key=turns.__getitem__)


def _by_turns(run: Run, findings: Findings) -> Ints:
    """A few rows of every cause, then the other flagged rows, and then the rest."""
    rows = findings.rows
    causes, scores, flags = findings.main_causes(rows), taken(run.scores, rows), run.flags[rows]
    causes = 2 * causes + flags
    order = np.lexsort((-scores, causes))
    turns = np.empty(len(rows), np.int64)
    turns[order] = np.arange(len(rows)) - np.searchsorted(causes[order], causes[order])
    waits = ~flags & (turns >= _FIRST_OF_A_CAUSE)
    return np.asarray(rows[np.lexsort((-scores, turns, waits))])
