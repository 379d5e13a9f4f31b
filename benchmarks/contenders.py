"""Each contender's whole job, from a matrix to scores, with k = 10."""

import warnings
from typing import Any

import numpy as np

from benchmarks.measure import THREADS


def ours(estimator: str, rows: np.ndarray, jobs: int = THREADS, **parameters: Any) -> Any:
    import oddrows

    warnings.simplefilter("ignore", oddrows.Notice)
    return getattr(oddrows, estimator)(n_outliers=50, n_jobs=jobs, **parameters).fit(rows)


def sklearn_lof(rows: np.ndarray) -> Any:
    from sklearn.neighbors import LocalOutlierFactor

    warnings.filterwarnings("ignore", "Duplicate values")
    return LocalOutlierFactor(n_neighbors=10, n_jobs=THREADS).fit(rows)


def pykdtree_search(rows: np.ndarray) -> Any:
    from pykdtree.kdtree import KDTree

    return KDTree(rows).query(rows, k=11)


def scipy_search(rows: np.ndarray) -> Any:
    from scipy.spatial import KDTree

    return KDTree(rows).query(rows, k=11, workers=THREADS)


def intelex_lof(rows: np.ndarray) -> Any:
    from sklearnex.neighbors import LocalOutlierFactor

    warnings.filterwarnings("ignore", "Duplicate values")
    return LocalOutlierFactor(n_neighbors=10, n_jobs=THREADS).fit(rows)


def coniferest(rows: np.ndarray) -> Any:
    from coniferest.isoforest import IsolationForest

    return IsolationForest(n_jobs=THREADS, random_seed=0).fit(rows).score_samples(rows)


def detect(table: Any, **options: Any) -> Any:
    import oddrows

    warnings.simplefilter("ignore", oddrows.Notice)
    return oddrows.detect(table, jobs=THREADS, **options).flagged_count


def faiss_flat_search(rows: np.ndarray) -> Any:
    import faiss

    index, singles = faiss.IndexFlatL2(rows.shape[1]), rows.astype(np.float32)
    index.add(singles)
    return index.search(singles, 11)
