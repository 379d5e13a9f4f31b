"""Flag rows by scores that are on disk."""

import numpy as np

from oddrows.methods.cutoff import MOST_TYPICAL, Cutoff, score_counts, spaced_scores, top_positions
from oddrows.runtime.arrays import Flags, Floats, in_batches


def cut(scores: Floats, sample_scores: Floats | None, cutoff: Cutoff) -> tuple[Flags, float]:
    """As `Cutoff.apply`, with one batch of the scores in memory at a time."""
    flags, count = np.zeros(len(scores), bool), cutoff.count(len(scores))
    if count is None:
        fixed = sample_scores is not None or cutoff.threshold is not None
        threshold = cutoff.level(
            np.asarray(sample_scores, float).ravel() if fixed else _typical(scores)
        )
        for first, batch in in_batches(scores):
            flags[first + np.flatnonzero(batch > threshold)] = True
        return flags, threshold
    lowest = min((batch.min(), first + batch.argmin()) for first, batch in in_batches(scores))[1]
    rows, values = top_positions(scores, count + 1)
    rows, places = np.unique(np.append(rows, lowest), return_index=True)
    values = np.append(values, scores[lowest])[places]
    flags[rows], threshold = cutoff.apply(values, values, len(scores))
    return flags, threshold


def _typical(scores: Floats) -> Floats:
    if len(scores) <= MOST_TYPICAL:
        return np.array(scores)
    outlines = (score_counts(batch) for _, batch in in_batches(scores))
    values, counts = map(np.concatenate, zip(*outlines, strict=True))
    order = np.argsort(values)
    return spaced_scores(values[order], counts[order])
