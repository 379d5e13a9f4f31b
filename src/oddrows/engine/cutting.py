"""Flag rows by their scores, with one batch of those in memory at a time."""

from typing import NamedTuple

import numpy as np

from oddrows.detectors.cutoff import (
    MOST_TYPICAL,
    Cutoff,
    score_counts,
    spaced_scores,
    top_positions,
)
from oddrows.detectors.fences import halfway
from oddrows.runtime.arrays import Flags, Floats, Ints, in_batches


class Guard(NamedTuple):
    """What an automatic threshold is checked against, so that it gives no false all-clear."""

    far: Ints  # rows
    ceilings: Floats  # of each group


def cut(
    scores: Floats, scored: int, sample: Floats | None, cutoff: Cutoff, guard: Guard | None = None
) -> tuple[Flags, float]:
    """The flags and the threshold. All but `scored` of the scores are NaN.

    A fence is set by the `sample`, if only some scores are exact.
    """
    count = cutoff.count(scored)
    if count is None:
        is_fenced = sample is None and cutoff.threshold is None
        threshold = cutoff.level(
            _typical(scores, scored) if is_fenced else np.asarray(sample, float)
        )
        if guard:
            threshold = _guarded(scores, threshold, guard)
        return _flags(scores, threshold), threshold
    rows, values = top_positions(scores, count + 1)
    # The lowest of all is needed only to tell whether every score is the same.
    lowest = rows[-1] if len(rows) and values[0] > values[-1] else _lowest_row(scores)
    rows, places = np.unique(np.append(rows, lowest), return_index=True)
    values = np.append(values, scores[lowest])[places]
    flags = np.zeros(len(scores), bool)
    flags[rows], threshold = cutoff.apply(values, values, scored)
    return flags, threshold


def lower_quantile(scores: Floats, share: float) -> float:
    """An outline of the scores brackets it, and a second pass finds it."""
    rank = int(share * (len(scores) - 1))
    if len(scores) <= MOST_TYPICAL:
        return float(np.partition(scores, rank)[rank])
    near = _typical(scores, len(scores))[int(share * MOST_TYPICAL) + np.array([-2, 2])]
    low, high = near + np.abs(near) * [-0.001, 0.001]
    rank -= sum(int((batch < low).sum()) for _, batch in in_batches(scores))
    inside = [batch[(batch >= low) & (batch <= high)] for _, batch in in_batches(scores)]
    return float(np.partition(np.concatenate(inside), rank)[rank])


def _lowest_row(scores: Floats) -> int:
    least, row = np.inf, 0
    for first, batch in in_batches(scores):
        if (own := np.fmin.reduce(batch)) < least:
            least, row = own, first + int((batch == own).argmax())
    return row


def _flags(scores: Floats, threshold: float) -> Flags:
    flags = np.zeros(len(scores), bool)
    for first, batch in in_batches(scores):
        flags[first + np.flatnonzero(batch > threshold)] = True
    return flags


def _guarded(scores: Floats, threshold: float, guard: Guard) -> float:
    """Come down to the far rows, and under the ceilings, as far as the other rows allow."""
    threshold = min(threshold, float(guard.ceilings.max()))
    if len(missed := guard.far[scores[guard.far] <= threshold]):
        rows, values = top_positions(scores, 2 * len(missed) + 1, _flags(scores, threshold))
        # A cut must fall under a far row, split no tie, and flag no more other rows than far ones.
        found = np.cumsum(np.isin(rows, missed))[:-1]
        is_cut = np.isin(values[:-1], scores[missed]) & (values[:-1] > values[1:])
        cuts = np.flatnonzero(is_cut & (2 * found > np.arange(len(found))))
        if len(cuts):
            threshold = halfway(values[cuts[-1] + 1], values[cuts[-1]])
    if guard.ceilings.min() < threshold:
        highest = top_positions(scores, 1, _flags(scores, threshold))[1].max(initial=-np.inf)
        threshold = float(guard.ceilings.min(where=guard.ceilings >= highest, initial=threshold))
    return threshold


def _typical(scores: Floats, scored: int) -> Floats:
    batches = (
        one if scored == len(scores) else one[~np.isnan(one)] for _, one in in_batches(scores)
    )
    if scored <= MOST_TYPICAL:
        return np.concatenate(list(batches))
    outlines = map(score_counts, batches)
    values, counts = map(np.concatenate, zip(*outlines, strict=True))
    order = np.argsort(values)
    return spaced_scores(values[order], counts[order])
