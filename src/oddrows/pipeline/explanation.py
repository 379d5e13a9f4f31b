"""Reasons for rows of a result, worked out when they are asked for."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from oddrows.evidence.model import KINDS
from oddrows.methods.auto import AutoModel
from oddrows.pipeline.fitting import MOST_ORDINARY, GroupFit
from oddrows.pipeline.preparation import Prepared
from oddrows.pipeline.reasons import Reason, blame, outer_limits
from oddrows.runtime.arrays import Flags, Floats, taken
from oddrows.runtime.threads import run_blocks
from oddrows.tables.roles import MEASUREMENT

# Ordinary rows are thinned so that explaining all the flagged ones compares about this many values.
_COMPARISONS = 1e9
_FEWEST_ORDINARY = 500
_LARGEST = 1.79e308
_FEWEST_REPEATS, _MOST_CAUSES = 3, 6

Blamed = list[tuple[int, float]]  # columns, each with its expected value


def explain(
    table: Prepared, groups: Sequence[GroupFit], flags: Flags, wanted: Sequence[int]
) -> dict[int, list[Reason]]:
    """The reasons for each wanted row, by its position."""
    names = table.named(MEASUREMENT)
    reasons: dict[int, list[Reason]] = {}
    asked = np.unique(np.array(wanted, np.int64))
    budget = _COMPARISONS / (len(names) * max(int(np.count_nonzero(flags)), 1))
    most = int(np.clip(budget, _FEWEST_ORDINARY, MOST_ORDINARY))
    for group in groups:
        rows = places = asked
        if not isinstance(group.rows, slice):
            rows, places, _ = np.intersect1d(group.rows, asked, True, return_indices=True)
        if not len(places):
            continue
        values, codes = taken(table.values, rows), taken(table.codes, rows)
        ordinary = group.ordinary(table, flags, most)
        found = _by_similar_rows(group, values, places.tolist(), ordinary)
        kinds: list[str | None] = [None] * len(rows)
        if isinstance(model := group.fit.model, AutoModel):
            strongest = model.evidence.measure(values, codes).argmax(axis=1)
            kinds = [KINDS[kind] for kind in strongest]
            low, high = group.scaling.undo(np.array([ordinary.min(axis=0), ordinary.max(axis=0)]))
            for number, predicted in model.evidence.inconsistencies(values, codes, strongest):
                found[number] = [
                    (column, _plausible(guess, values[number, column], low[column], high[column]))
                    for column, guess in predicted
                ]
        for row, own, blamed, kind in zip(rows.tolist(), values, found, kinds, strict=True):
            reasons[row] = [
                Reason(names[column], float(own[column]), _tidied(expected), kind)
                for column, expected in blamed
            ]
    return reasons


def repeated_causes(reasons: Iterable[list[Reason]]) -> list[tuple[int, str]]:
    """Counts of the causes that several rows share, commonest first."""
    reasons = [why for why in reasons if why]
    same = Counter((one.column, one.value) for why in reasons for one in why)
    causes = Counter(
        {f"{column} is {value:.15g}": count for (column, value), count in same.items()}
    )
    for why in reasons:
        if all(same[one.column, one.value] < _FEWEST_REPEATS for one in why):
            side = "higher" if why[0].value > why[0].expected else "lower"
            causes[f"{why[0].column} is {side} than expected"] += 1
    common = causes.most_common(_MOST_CAUSES)
    return [(count, cause) for cause, count in common if count >= _FEWEST_REPEATS]


def _tidied(expected: float) -> float:
    """Without the noise of scaling, and finite, as JSON needs."""
    return float(f"{min(max(expected, -_LARGEST), _LARGEST):.14g}")


def _plausible(predicted: float, value: float, low: float, high: float) -> float:
    """A regression can predict a month of 16. Only a row that is itself that far out keeps it."""
    return float(np.clip(predicted, low, high)) if low < value < high else predicted


def _by_similar_rows(
    group: GroupFit, values: Floats, places: list[int], ordinary: Floats
) -> list[Blamed]:
    found: list[Blamed] = [[] for _ in places]
    limits = outer_limits(ordinary)
    subspace_of, scaled = group.fit.subspace_of, group.scaling.apply(values)

    def work(first: int, last: int) -> None:
        for number, place in enumerate(places[first:last], first):
            fitted = place if group.fitted_as is None else int(group.fitted_as[place])
            among = subspace_of(fitted) if subspace_of else None
            for column, similar in blame(scaled[number], ordinary, limits, among):
                expected = np.median(group.scaling.undo(ordinary[similar])[:, column])
                found[number].append((column, float(expected)))

    run_blocks(work, len(places), 16, "Explaining")
    return found
