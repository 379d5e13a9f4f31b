import numpy as np
from scipy.sparse.csgraph import connected_components

from tests.reference.distances import Table


def usable_k(rows, k):
    return min(k, (len(rows) - 1) // 2)


def rank(table, q, distance):
    closer = table.between[q] < distance
    closer[q] = False
    return 1 + closer.sum()


def profiles(table, k):
    """d_i and R_i for i = 1..k, a row for each query."""
    depths = np.sort(table.to_rows, axis=1)[:, :k]
    ranks = [
        [np.mean([rank(table, q, d) for q in np.flatnonzero(to_rows == d)]) for d in row_depths]
        for to_rows, row_depths in zip(table.to_rows, depths, strict=True)
    ]
    return depths, np.array(ranks)


def rdos(rows, k, new=None, metric="euclidean"):
    k = usable_k(rows, k)
    depths, ranks = profiles(Table(rows, new, metric), k)
    i = np.arange(1, k + 1)
    return np.median(((ranks - i) * depths / i)[:, 1:], axis=1)


def optimal_depth(rows, k):
    depths, ranks = profiles(Table(rows), k)
    ratios = np.ma.masked_array(ranks / np.where(depths > 0, depths, 1), depths == 0)[:, 1:]
    overall = np.ma.median(ratios, axis=1).compressed()
    sigma = np.median(abs(overall - np.median(overall))) / 0.6745
    bandwidth = 0.9 * sigma * len(overall) ** (-1 / 5)
    typical = np.ma.median(ratios, axis=0)
    density = np.ma.exp(-0.5 * ((typical[:, None] - overall) / bandwidth) ** 2).sum(axis=1)
    return 2 + int(density.argmax())


def cell_scores(rows, intervals, k, representative):
    """Each row's cell's score, by the paper's Algorithms 1 and 3."""
    corners = np.empty_like(rows)
    for column, values in enumerate(rows.T):
        marks = values.min() + np.arange(intervals + 1) * (np.ptp(values) / intervals)
        corners[:, column] = marks[np.minimum(np.searchsorted(marks, values), intervals)]
    cells, cell_of, counts = np.unique(corners, axis=0, return_inverse=True, return_counts=True)
    if representative == "centroid":
        cells = np.array([rows[cell_of == cell].mean(axis=0) for cell in range(len(cells))])
    return (rdos(cells, k) / counts)[cell_of], len(cells)


def knn(rows, k, new=None, metric="euclidean"):
    return np.sort(Table(rows, new, metric).to_rows, axis=1)[:, : usable_k(rows, k)].mean(axis=1)


def neighborhoods(table, k):
    return table.to_rows <= np.sort(table.to_rows, axis=1)[:, [usable_k(table.rows, k) - 1]]


def rbda(rows, k, new=None, metric="euclidean"):
    table = Table(rows, new, metric)
    return [
        np.mean([rank(table, q, to_rows[q]) for q in np.flatnonzero(near)])
        for to_rows, near in zip(table.to_rows, neighborhoods(table, k), strict=True)
    ]


def odmr(rows, k, new=None, metric="euclidean", by_distance=False):
    fitted, table = Table(rows, None, metric), Table(rows, new, metric)
    near = neighborhoods(fitted, k)
    radius = np.where(near, fitted.to_rows, 0).max(axis=1)
    cluster = connected_components(near & near.T)[1]
    size = np.bincount(cluster)[cluster]
    weight = np.where(size >= 6, 1 / size, 1)
    scores = []
    for to_rows, neighbors in zip(table.to_rows, neighborhoods(table, k), strict=True):
        own = 0
        if new is not None:
            mutual = np.flatnonzero(neighbors & (to_rows <= radius))
            own = min(((to_rows[q], weight[q]) for q in mutual), default=(0, 1))[1]
        ranks = np.array(
            [own + weight[table.between[q] <= to_rows[q]].sum() for q in np.flatnonzero(neighbors)]
        )
        scores.append(np.mean(ranks * to_rows[neighbors] if by_distance else ranks))
    return scores


def odmrd(rows, k, new=None, metric="euclidean"):
    return odmr(rows, k, new, metric, by_distance=True)
