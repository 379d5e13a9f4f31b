import numpy as np
from scipy.special import erf

from tests.reference.distances import Table, distances


class Neighborhoods:
    """radius(p), M(p) as a mask of rows, and the other locations in M(p), for each query."""

    def __init__(self, rows, k, new, metric, least_k=1):
        table = Table(rows, new, metric)
        locations = np.unique(rows, axis=0)
        k = min(k, max((len(locations) - 1) // 2, least_k))
        to_locations = distances(table.queries, locations, metric)
        self.queries, self.to_rows = table.queries, table.to_rows
        self.radius = np.array([np.sort(to[to > 0])[:k].max() for to in to_locations])
        self.rows = table.to_rows <= self.radius[:, None]
        inside = (to_locations > 0) & (to_locations <= self.radius[:, None])
        self.locations = [locations[mask] for mask in inside]
        self.spans = [to[mask] for to, mask in zip(to_locations, inside, strict=True)]

    def mean(self, values):
        return np.where(self.rows, values, 0).sum(axis=1) / self.rows.sum(axis=1)


def both(rows, k, new, metric):
    return Neighborhoods(rows, k, None, metric), Neighborhoods(rows, k, new, metric)


def lof(rows, k, new=None, metric="euclidean"):
    fitted, asked = both(rows, k, new, metric)

    def density(around):
        return 1 / around.mean(np.maximum(fitted.radius, around.to_rows))

    return asked.mean(density(fitted)) / density(asked)


def inflo(rows, k, new=None, metric="euclidean"):
    fitted, asked = both(rows, k, new, metric)
    asked.rows |= asked.to_rows <= fitted.radius
    return asked.radius * asked.mean(1 / fitted.radius)


def cof(rows, k, new=None, metric="euclidean"):
    def chain(query, others):
        points = np.vstack([query, others])  # the others are in lexicographic order
        between, r = distances(points, points, metric), len(points)
        inside, total = [0], 0
        for i in range(1, r):
            to_set = between[inside].min(axis=0)
            to_set[inside] = np.inf
            inside.append(to_set.argmin())
            total += to_set.min() * 2 * (r - i) / (r * (r - 1))
        return total

    fitted, asked = both(rows, k, new, metric)
    theirs, own = (np.array(list(map(chain, n.queries, n.locations))) for n in (fitted, asked))
    return own / asked.mean(theirs)


def ldof(rows, k, new=None, metric="euclidean"):
    asked = Neighborhoods(rows, k, new, metric, least_k=2)
    return [
        spans.mean() / distances(others, others, metric)[np.triu_indices(len(others), 1)].mean()
        if len(others) > 1
        else 1
        for spans, others in zip(asked.spans, asked.locations, strict=True)
    ]


def loop(rows, k, new=None, metric="euclidean"):
    fitted, asked = both(rows, k, new, metric)

    def spread(around):
        return np.array([np.sqrt(np.mean(spans**2)) for spans in around.spans])

    def excess(around):
        return np.maximum(0, spread(around) / around.mean(spread(fitted)) - 1)

    typical = np.mean(excess(fitted) ** 2)
    if typical < 1e-28:  # all spreads are equal, but for rounding
        return 1.0 * (excess(asked) > 1e-14)
    return erf(excess(asked) / (2 * np.sqrt(2 * typical)))
