"""Run a graph method on every partition.

A method is written as if it had the whole graph. Where it needs values from other partitions, each
task saves its own and stops; in the next round it runs again and finds them all there.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from oddrows.neighbors.graph import Graph
from oddrows.neighbors.partitioned.borders import PartGraph, Reach, part_graph, search
from oddrows.neighbors.partitioned.partitions import Partitions
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.workers import Workers

Numbers = dict[str, Any]
# Gives the scores of a graph for some k, and the numbers that were learned on the way.
Method = Callable[[Graph, int], tuple[Floats, Numbers]]


class _Waiting(Exception):
    """The other partitions have yet to reach this point."""


@dataclass
class _Exchange:
    partitions: Partitions
    partition: int
    guests: Ints
    completed: int  # exchanges that every partition has been through
    made: int = 0

    def offer(self, values: Floats) -> str:
        """The key under which all partitions have saved their values for this exchange."""
        key, self.made = f"exchange{self.made}", self.made + 1
        if self.made > self.completed:
            self.partitions.scratch.save(self.partitions.name(self.partition), **{key: values})
            raise _Waiting
        return key

    def load(self, partition: int, key: str) -> Floats:
        return self.partitions.scratch.load(self.partitions.name(partition), key)


@dataclass(frozen=True)
class _ExchangingGraph(PartGraph):
    exchange: _Exchange

    def shared(self, values: Floats) -> Floats:
        exchange, starts = self.exchange, self.exchange.partitions.starts
        key, parts = exchange.offer(values), [values]
        for owner, guests in enumerate(
            np.split(exchange.guests, np.searchsorted(exchange.guests, starts[1:-1]))
        ):
            if len(guests):
                parts.append(exchange.load(owner, key)[guests - starts[owner]])
        return np.concatenate(parts)

    def returned(self, amounts: Floats) -> Floats:
        exchange, own = self.exchange, amounts[: len(self.queries)].copy()
        key = exchange.offer(amounts[len(own) :])
        for other in range(len(exchange.partitions)):
            places = exchange.load(other, "guests") - exchange.partitions.starts[exchange.partition]
            ours = (places >= 0) & (places < len(own))
            own[places[ours].astype(np.int64)] += exchange.load(other, key)[ours]
        return own

    def pooled(self, figures: Floats) -> Floats:
        key = self.exchange.offer(figures)
        return np.array(
            [self.exchange.load(one, key) for one in range(len(self.exchange.partitions))]
        )


def saved_scores(partitions: Partitions, partition: int) -> Floats:
    return partitions.scratch.load(partitions.name(partition), "scores")


def score_partitions(
    method: Method, k: int, partitions: Partitions, workers: Workers
) -> tuple[int, Numbers]:
    """Leave scores for `saved_scores`. Return the guests that crossed, and what was learned."""
    for completed in count():
        task = partial(_score, method, k, partitions, completed)
        done = list(filter(None, workers.map("Scoring partitions", task, range(len(partitions)))))
        if len(done) == len(partitions):
            break
    return sum(guests for guests, _ in done), done[0][1]


def _score(
    method: Method, k: int, partitions: Partitions, completed: int, partition: int
) -> tuple[int, Numbers] | None:
    scratch, name = partitions.scratch, partitions.name(partition)
    reach = (
        Reach._make(scratch.load(name, key) for key in Reach._fields)
        if completed
        else search(partitions, partition, k)
    )
    exchange = _Exchange(partitions, partition, reach.guests, completed)
    graph = _ExchangingGraph(**vars(part_graph(partitions, partition, reach, k)), exchange=exchange)
    try:
        scores, numbers = method(graph, k)
    except _Waiting:
        if not completed:
            scratch.save(name, **reach._asdict())
        return None
    scratch.save(name, scores=scores)
    return len(reach.guests), numbers
