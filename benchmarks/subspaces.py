"""MOODA's accuracy, its ablation and its paper's tables: python -m benchmarks.subspaces DATA"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import f1_score, roc_auc_score, silhouette_score
from sklearn.preprocessing import minmax_scale

import oddrows
from benchmarks.measure import print_header, print_row
from benchmarks.tables import Truth, factors, hidden_outliers
from oddrows.detectors.mooda.nsga import Settings
from oddrows.detectors.mooda.subspaces import SubspaceSearch
from oddrows.detectors.mooda.views import score_in_subspaces

# The file, its class column, the clusters, then the paper's three silhouettes and its outliers.
UCI = {
    "Ionosphere": ("ionosphere.data", -1, 2, 0.14, 0.96, 0.11, 5),
    "Iris": ("iris.data", -1, 3, 0.16, 0.82, 0.08, 5),
    "Wine": ("wine.data", 0, 3, 0.15, 0.86, 0.25, 10),
    "Seeds": ("seeds_dataset.txt", -1, 3, 0.36, 0.74, 0.18, 48),
}


def tables(data: Path) -> Iterator[tuple[str, np.ndarray, Truth]]:
    for file, lines in pd.read_csv(data / "hics" / "truth.csv").groupby("file"):
        truth = [(row, set(map(int, columns.split()))) for _, row, columns in lines.to_numpy()]
        yield f"HiCS {file}", pd.read_csv(data / "hics" / file).to_numpy(), truth
    for shape in ("slabs", "sum", "clusters"):
        yield f"made: {shape}, 1,000 x 60", *hidden_outliers(1000, 60, shape)


def random_search(rows: np.ndarray, evaluations: int) -> np.ndarray:
    """The same judging and archive, fed with random subspaces of two to five columns."""
    rows = minmax_scale(rows)
    search, random = SubspaceSearch(rows, 2, 10, Settings()), np.random.default_rng(0)
    drawn = [
        tuple(sorted(random.choice(rows.shape[1], size, replace=False).tolist()))
        for size in random.integers(2, 6, evaluations)
    ]
    search.deviation.measure(drawn)
    search.archive.add(drawn)
    return score_in_subspaces(rows, search.archive.kept(), 10)[1]


def accuracy(data: Path) -> None:
    rivals = "Start only", "Random search", "LOF"
    print_header("Table", "MOODA", *rivals, "Jaccard", "F1", "Seconds")
    for name, rows, truth in tables(data):
        start = time.perf_counter()
        model = oddrows.MOODA().fit(rows)
        seconds = time.perf_counter() - start
        odd = np.isin(np.arange(len(rows)), [row for row, _ in truth])
        overlap: dict[int, float] = {}
        for row, columns in truth:
            found = set(model.subspaces_[row])
            overlap[row] = max(overlap.get(row, 0), len(found & columns) / len(found | columns))
        scores = [
            model.outlier_scores_,
            oddrows.MOODA(max_generations=0).fit(rows).outlier_scores_,
            random_search(rows, 200 * (model.n_generations_ + 1)),
            oddrows.LOF().fit(rows).outlier_scores_,
        ]
        figures = [*(roc_auc_score(odd, one) for one in scores), np.mean(list(overlap.values()))]
        figures.append(f1_score(odd, oddrows.detect(rows, "mooda").is_outlier))
        print_row([name, *(f"{figure:.3f}" for figure in figures), f"{seconds:.1f}"])


def entangled(data: Path) -> None:
    """In each of 30 rows, one cell moves to the other side of its column's range."""
    print_header("Correlated columns", "ROC-AUC", "Generations", "ROC-AUC after all 100")
    for columns, hidden in ((20, 2), (30, 3), (30, 6), (60, 4)):
        rows, odd = factors(1000, columns, hidden), np.arange(1000) < 30
        cells = np.flatnonzero(odd), np.random.default_rng(1).integers(columns, size=30)
        low, high = np.quantile(rows, [0.1, 0.9], axis=0)[:, cells[1]]
        rows[cells] = np.where(rows[cells] > 0, low, high)
        models = oddrows.MOODA().fit(rows), oddrows.MOODA(patience=100).fit(rows)
        usual, longest = (f"{roc_auc_score(odd, one.outlier_scores_):.3f}" for one in models)
        name = f"1,000 x {columns} from {hidden} factors"
        print_row([name, usual, models[0].n_generations_, longest])


def noise(data: Path) -> None:
    print_header("Uniform noise", "Flagged by the automatic cut")
    for size in ((1000, 10), (1000, 100), (20_000, 20)):
        flags = oddrows.detect(np.random.default_rng(0).random(size), "mooda").is_outlier
        print_row(["{:,} x {}".format(*size), f"{np.mean(flags):.2%}"])


def paper_tables(data: Path) -> None:
    print_header("Ours (paper's)", "k-means", "NLMOGA", "FS-NLMOGA", "MOODA", "MOODA's outliers")
    for name, (file, label, clusters, *theirs) in UCI.items():
        frame = pd.read_csv(data / "uci" / file, header=None, sep=r"[,\s]+", engine="python")
        rows = frame.drop(columns=frame.columns[label]).to_numpy(float)
        scaled = minmax_scale(rows)
        kmeans = silhouette_score(
            scaled, KMeans(clusters, n_init=10, random_state=0).fit_predict(scaled)
        )
        kinds = oddrows.NLMOGA, oddrows.FSNLMOGA, oddrows.MOODA
        models = [kind(n_clusters=clusters).fit(rows) for kind in kinds]
        ours = [*(f"{model.silhouette_:.2f}" for model in models), models[2].is_outlier_.sum()]
        print_row(
            [name, f"{kmeans:.2f}", *(f"{a} ({b})" for a, b in zip(ours, theirs, strict=True))]
        )


def growth(data: Path) -> None:
    print_header("Rows of 20 columns", "Seconds")
    for count in (100_000, 1_000_000):
        rows, _ = hidden_outliers(count, 20, "slabs")
        start = time.perf_counter()
        oddrows.MOODA().fit(rows)
        print_row([f"{count:,}", f"{time.perf_counter() - start:.1f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    data = parser.parse_args().data
    oddrows.MOODA().fit(hidden_outliers(200, 6, "slabs")[0])  # compiles
    for part in (accuracy, entangled, noise, paper_tables, growth):
        part(data)


if __name__ == "__main__":
    main()
