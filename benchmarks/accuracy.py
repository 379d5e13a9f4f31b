"""Rare classes, by ROC-AUC and average precision: python -m benchmarks.accuracy DATA"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score, roc_auc_score

import oddrows
from benchmarks.measure import THREADS, print_header, print_row

Labelled = tuple[np.ndarray, np.ndarray]
Scorer = Callable[[np.ndarray], np.ndarray]
FOLDERS, FOLDS = ("labelled", "oddbench"), 5
GRID = 5, 10, 20  # the points that rarity draws in a round


def ours(method: str, rows: np.ndarray, k: int | None = None) -> np.ndarray:
    """Every column is named, so that all contenders see the same ones."""
    return oddrows.detect(rows, method, k=k, columns=list(range(1, rows.shape[1] + 1))).scores


def isolation_forest(rows: np.ndarray) -> np.ndarray:
    return -IsolationForest(random_state=0).fit(rows).score_samples(rows)


def outlier_tree(rows: np.ndarray) -> np.ndarray:
    """It scores only the rows that it flags, and lower is odder. The others tie."""
    from outliertree import OutlierTree

    table = pd.DataFrame(rows).add_prefix("c")
    found = OutlierTree(nthreads=THREADS).fit(table, outliers_print=None, return_outliers=True)
    return -found["outlier_score"].astype(float).fillna(2.0).to_numpy()


SCORERS: dict[str, Scorer] = {
    **{name: partial(ours, name) for name in ("auto", "multi-sampling", "knn", "lof", "rdos")},
    "IsolationForest": isolation_forest,
    "OutlierTree": outlier_tree,
}


def drawn(path: Path, most: int) -> Labelled:
    """The classes keep their shares, and each keeps a row at least."""
    arrays, random = np.load(path), np.random.default_rng(0)
    labels = arrays["y"].ravel()
    odd, others = (random.permutation(np.flatnonzero(labels == one)) for one in (1, 0))
    odd = odd[: max(round(most * len(odd) / len(labels)), 1)]
    rows = random.permutation(np.append(odd, others[: most - len(odd)]))
    return arrays["X"][rows].astype(float), labels[rows]


def measure(scorer: Scorer, sets: list[Labelled]) -> np.ndarray:
    """Each set's ROC-AUC and average precision."""
    scored = ((labels, scorer(rows)) for rows, labels in sets)
    return np.array([(roc_auc_score(*one), average_precision_score(*one)) for one in scored])


def cross_validated(figures: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """From figures by choice, set and measure: each set's under the choice of the other folds."""
    folds = np.random.default_rng(0).permutation(figures.shape[1]) % FOLDS
    chosen = [int(figures[:, folds != fold].mean(axis=(1, 2)).argmax()) for fold in range(FOLDS)]
    return figures[np.array(chosen)[folds], np.arange(len(folds))], chosen


def lead(own: np.ndarray, other: np.ndarray) -> list[str]:
    """With its standard error over the sets."""
    errors = (own - other).std(axis=0, ddof=1) / np.sqrt(len(own))
    pairs = zip((own - other).mean(axis=0), errors, strict=True)
    return [f"{mean:+.3f} \N{PLUS-MINUS SIGN} {error:.3f}" for mean, error in pairs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--rows", type=int, default=5000, help="draw at most this many of each set")
    parser.add_argument("--every", type=int, default=1, help="take only one set in so many")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    paths = [path for name in FOLDERS for path in sorted((options.data / name).glob("*.npz"))]
    sets = [drawn(path, options.rows) for path in paths[:: options.every]]
    print_header(f"Mean of {len(sets)} sets", "ROC-AUC", "Average precision")
    found = {}
    for name, scorer in SCORERS.items():
        found[name] = measure(scorer, sets)
        print_row([name, *(f"{figure:.3f}" for figure in found[name].mean(axis=0))])
    print_row(["auto's lead over IsolationForest", *lead(found["auto"], found["IsolationForest"])])
    held_out, chosen = cross_validated(
        np.array([measure(partial(ours, "auto", k=k), sets) for k in GRID])
    )
    print_row(["The same, cross-validated", *lead(held_out, found["IsolationForest"])])
    choices = (f"k = {GRID[one]}" for one in chosen)
    print(f"\nThe folds chose: {'; '.join(choices)}")


if __name__ == "__main__":
    main()
