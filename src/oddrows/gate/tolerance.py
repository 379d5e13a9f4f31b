"""How many flagged rows a load may have, going by the loads before it."""

import numpy as np

from oddrows.engine.loop import Run
from oddrows.gate.misses import Comparison
from oddrows.gate.shares import FEWEST_ROWS, Share, is_beyond_chance
from oddrows.models.history import Measure, Metric
from oddrows.runtime.arrays import Ints, distinct

FLAGGED, BREACHES = Metric(Measure.FLAGGED), Metric(Measure.BREACHES)
# Wrong rows come in bursts, such as the lines of one order, which no test of chance allows for.
_BURST = 0.01


def flag_metrics(run: Run, rows: Ints | None = None) -> dict[Metric, float]:
    """Of some rows, or of all."""
    flags, breaches = run.flags, _declared_breaches(run)
    if rows is not None:
        flags, breaches = flags[rows], np.intersect1d(breaches, rows)
    return {FLAGGED: np.count_nonzero(flags) / len(flags), BREACHES: len(breaches) / len(flags)}


def usual_tolerance(run: Run, load: Comparison) -> float:
    """A share of the rows. It is 0 if a declared rule is broken that past loads kept."""
    history, ranges = load.history, load.ranges
    rows, past = len(run.flags), history.of(Metric(Measure.ROWS))
    is_kept = np.count_nonzero(history.of(BREACHES) > 0) < 2
    if FLAGGED not in ranges or (is_kept and len(_declared_breaches(run))):
        return 0.0
    usual, _, high = ranges[FLAGGED]
    before = Share(usual * past.sum(), past.sum())
    most = max(int(max(high, usual + _BURST) * rows), min(FEWEST_ROWS - 1, rows // 10))
    while most < rows // 2 and not is_beyond_chance(Share(most + 1, rows), before, 1e3):
        most += 1
    return min(most / rows, 1.0)


def _declared_breaches(run: Run) -> Ints:
    own = [
        group.positions(one.rows[one.is_likely])
        for group in run.groups
        for one in group.judged.fit.scored.hits
        if one.is_breach
    ]
    return distinct(np.concatenate([np.empty(0, np.int64), *own]))
