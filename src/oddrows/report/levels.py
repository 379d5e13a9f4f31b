"""What a finding about a column or the table means for the load."""

from enum import StrEnum

from oddrows.detectors.findings import Finding
from oddrows.engine.loop import Run


class Level(StrEnum):
    """The gravest comes first."""

    FAILURE = "failure"
    UNJUDGED = "unjudged"  # its rows count against the tolerance
    WARNING = "warning"
    NOTE = "note"  # from `detect`, which passes no verdict on a load


def level_of(run: Run, finding: Finding) -> Level:
    if run.gate is None:
        return Level.NOTE
    if finding.kind in ("unjudged", "unseen"):
        return Level.UNJUDGED
    return Level.FAILURE if finding.flagged and run.gate.is_broken else Level.WARNING
