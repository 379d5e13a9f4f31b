import numpy as np
from sklearn.metrics.pairwise import haversine_distances


def distances(a, b, metric="euclidean"):
    """Terms are added in column order, so that ties round the same way everywhere."""
    if metric == "haversine":
        return 6371.0088 * haversine_distances(np.radians(a), np.radians(b))
    total = np.zeros((len(a), len(b)))
    for column in range(a.shape[1]):
        difference = a[:, None, column] - b[None, :, column]
        total += difference**2 if metric == "euclidean" else abs(difference)
    return np.sqrt(total) if metric == "euclidean" else total


class Table:
    """All distances among fitted rows, and from each query to them."""

    def __init__(self, rows, new=None, metric="euclidean"):
        self.rows, self.metric = rows, metric
        self.between = distances(rows, rows, metric)
        self.queries = rows if new is None else new
        self.to_rows = distances(self.queries, rows, metric)
        if new is None:
            np.fill_diagonal(self.to_rows, np.inf)
