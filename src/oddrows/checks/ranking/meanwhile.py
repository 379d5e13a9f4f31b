"""The checks learn in turn, which leaves the other threads free to fit and to score rarity."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

import numpy as np

from oddrows.checks.ranking.rarity import Rarity
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats
from oddrows.runtime.threads import meanwhile

# Learning takes a time that does not grow with the rows, so it matters little in a longer table.
_ROWS, _TASK_VALUES = range(1000, 2_000_000), 1 << 17


class Ranking:
    def __init__(self, sample: Sample, k: int) -> None:
        self.scores: Floats | None = None  # of the whole table, if they were worked out meanwhile
        self._sample, self._lock = sample, threading.Lock()
        self._fit = cache(partial(Rarity.fit, sample.centred(), k))

    def rarity(self) -> Rarity | None:
        if not self._sample.schema.measurements:
            return None
        with self._lock:
            rarity, scores = self._fit()
            is_whole = len(self._sample) == self._sample.table_rows
            if self.scores is None and scores is not None and is_whole:
                self.scores = scores[np.argsort(self._sample.rows)]
        return rarity


@contextmanager
def ranking_meanwhile(sample: Sample, k: int) -> Iterator[Ranking]:
    ranking, table, names = Ranking(sample, k), sample.table, sample.schema.measurements
    if not (names and sample.centres is None and table.is_resident and len(table) in _ROWS):
        yield ranking
        return
    for name in names:
        sample.ordered(name)  # so that no other thread adds to the sample's cache
    scores, step = np.empty(len(table)), _TASK_VALUES // len(names) + 1

    def work(first: int) -> None:
        if (rarity := ranking.rarity()) and ranking.scores is None:
            scores[first : first + step] = rarity.score(table.values_between(first, first + step))

    with meanwhile(work, range(0, len(table), step)):
        yield ranking
    if ranking.scores is None:
        ranking.scores = scores
