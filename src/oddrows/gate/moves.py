"""To accept one move of a metric accepts about that move, and no larger one."""

from oddrows.detectors.findings import Finding

#: The kinds of finding whose value is a metric, and those of them whose metric is a share.
MOVES = "drift", "volume", "precision", "length", "blanks", "junk", "duplicate"
_SHARES = "blanks", "junk", "duplicate", "new-categories"  # the last, if there are several
_SLACK, _UNSTATED = 1.5, 10.0


def is_move(finding: Finding) -> bool:
    are_numbers = isinstance(finding.value, float) and isinstance(finding.expected, float)
    return finding.kind in (*MOVES, *_SHARES) and are_numbers


def is_same_move(finding: Finding, accepted: float | None) -> bool:
    """A line that states no value accepts any share, and a tenfold move of anything else."""
    now, expected = float(finding.value or 0), float(finding.expected or 0)
    if accepted is None:
        return finding.kind in _SHARES or not now * expected or _is_within(now, expected, _UNSTATED)
    reach = abs(accepted - expected) * (_SLACK - 1)
    if finding.kind in _SHARES:
        return accepted < 1 + 1e-9 and now <= accepted + reach
    is_near = abs(now - accepted) <= reach + 1e-5 * abs(now)
    return is_near and (now * accepted <= 0 or _is_within(now, accepted, _SLACK))


def _is_within(first: float, second: float, factor: float) -> bool:
    return 1 / factor <= abs(first / second) <= factor
