"""ROC-AUC and average precision on labelled tables: python -m benchmarks.accuracy DATA"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from pyod.models.ecod import ECOD
from pyod.models.knn import KNN
from sklearn import datasets
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import minmax_scale

import oddrows
from benchmarks.measure import print_header, print_row

Labelled = tuple[str, np.ndarray, np.ndarray]


def by_method(method: str, rows: np.ndarray) -> np.ndarray:
    return oddrows.detect(rows, method, columns=list(range(1, rows.shape[1] + 1))).scores


# The peers that measure distance get range-scaled columns, as in ADBench.
SCORERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    **{name: partial(by_method, name) for name in ("auto", "multi-sampling", "knn", "lof", "rdos")},
    "IsolationForest": lambda X: -IsolationForest(random_state=0).fit(X).score_samples(X),
    "scikit-learn LOF": lambda X: (
        -LocalOutlierFactor(n_jobs=-1).fit(minmax_scale(X)).negative_outlier_factor_
    ),
    "PyOD ECOD": lambda X: ECOD().fit(X).decision_scores_,
    "PyOD KNN": lambda X: KNN(n_jobs=-1).fit(minmax_scale(X)).decision_scores_,
}


def adbench(data: Path, most: int) -> Iterator[Labelled]:
    for path in sorted((data / "labelled").glob("*.npz")):
        arrays = np.load(path)
        rows = np.random.default_rng(0).permutation(len(arrays["y"]))[:most]
        yield path.stem, arrays["X"][rows].astype(float), arrays["y"][rows]


def set_aside() -> Iterator[Labelled]:
    """Made from scikit-learn's own tables: one class is ordinary, and 5% come from the others."""
    random = np.random.default_rng(0)
    for load in (datasets.load_breast_cancer, datasets.load_wine, datasets.load_digits):
        rows, labels = load(return_X_y=True)
        for label in np.unique(labels)[:3]:
            own = rows[labels == label]
            odd = random.choice(rows[labels != label], len(own) // 19 + 1, replace=False)
            yield load.__name__, np.vstack([own, odd]), np.repeat([0, 1], [len(own), len(odd)])


def measure(tables: Iterator[Labelled]) -> np.ndarray:
    """By table, scorer and measure."""
    found = []
    for _, rows, labels in tables:
        scores = [scorer(rows) for scorer in SCORERS.values()]
        found.append(
            [(roc_auc_score(labels, s), average_precision_score(labels, s)) for s in scores]
        )
    return np.array(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--rows", type=int, default=50_000, help="draw at most this many of each")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    means = np.hstack(
        [measure(one).mean(axis=0) for one in (adbench(options.data, options.rows), set_aside())]
    )
    print_header("Mean", "ADBench ROC-AUC", "ADBench AP", "Set aside ROC-AUC", "Set aside AP")
    for name, figures in zip(SCORERS, means, strict=True):
        print_row([name, *(f"{figure:.3f}" for figure in figures)])


if __name__ == "__main__":
    main()
