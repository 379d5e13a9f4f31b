"""What version 2 learned of series. Its ranking needs no change."""

from bisect import bisect_left

import numpy as np

from oddrows.checks.series.learning import bulk_of
from oddrows.detectors.inliers import Inliers
from oddrows.detectors.state import State
from oddrows.models.version2.scorer import OldScorer
from oddrows.rules.counts import lead

_TURN_ODDS = 8.0  # which version 2 gave to every value that turns back


def migrate(old: OldScorer) -> None:
    if "series" not in old.checks:
        return
    names = [one["name"] for one in old.columns if one["role"] == "measurement"]
    inliers = Inliers.restore(State(old.inliers, old.arrays), len(names))
    columns = dict(zip(names, inliers.scaling.undo(inliers.rows).T, strict=True))
    for reading in old.checks["series"]["readings"]:
        # The inliers lack a meter that has the role of an id. Its size is never doubted.
        reading["low"], reading["high"] = bulk_of(columns.get(reading["column"], np.zeros(1)))
        reading["direction"] *= _TURN_ODDS
        limit = reading.pop("run_limit")
        reading["longest_run"] = limit and _longest_run(limit)


def _longest_run(limit: int) -> int:
    """The longest beside which a run of this length is still stuck."""
    too_long = bisect_left(range(limit), True, key=lambda run: bool(lead(limit, run) <= 1))
    return max(too_long - 1, 1)
