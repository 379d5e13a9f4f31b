"""Single comparisons, each on a table of its own: python -m benchmarks.pairs [WORD]"""

import argparse
from functools import partial

import numpy as np

from benchmarks.contenders import faiss_flat_search, ours, pyod_cof, sklearn_lof
from benchmarks.measure import measure, print_header, print_row
from benchmarks.tables import mixture


def gaussian(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).normal(size=shape)


def with_pile(rows: np.ndarray, copies: int) -> np.ndarray:
    rows[:copies] = rows[0]
    return rows


LOF, COF, KNN, RDOS = (partial(ours, name) for name in ("LOF", "COF", "KNN", "RDOS"))

# What is measured: our work and its table, then the other side's, on the same table unless given.
PAIRS = {
    "COF against PyOD, 10,000 x 2": (COF, partial(mixture, 10_000, 2), pyod_cof),
    "COF against our LOF, 800,059 x 2": (COF, partial(mixture, 800_059, 2), LOF),
    "kNN against faiss flat, 50,000 x 32 mixture": (
        KNN,
        partial(mixture, 50_000, 32),
        faiss_flat_search,
    ),
    "kNN against faiss flat, 20,000 x 128 unclustered": (
        KNN,
        partial(gaussian, 20_000, 128),
        faiss_flat_search,
    ),
    "RDOS against scikit-learn LOF, 5,000 x 2,000": (
        RDOS,
        partial(gaussian, 5000, 2000),
        sklearn_lof,
    ),
    "LOF against scikit-learn, 5,000,000 x 3": (LOF, partial(mixture, 5_000_000, 3), sklearn_lof),
    "RDOS with 100,000 repeats against none, 200,000 x 3": (
        RDOS,
        lambda: with_pile(gaussian(200_000, 3), 100_000),
        RDOS,
        partial(gaussian, 200_000, 3),
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="run only the lines that hold it")
    word = parser.parse_args().word
    print_header("Work", "Ours: s (peak MB)", "Other: s (peak MB)", "Times as fast")
    for name, (work, table, peer, *other_table) in PAIRS.items():
        if word in name:
            costs = measure(work, table()), measure(peer, [*other_table, table][0]())
            cells = (f"{cost.seconds:.3g} ({cost.megabytes:.0f})" for cost in costs)
            print_row([name, *cells, f"{costs[1].seconds / costs[0].seconds:.1f}"])


if __name__ == "__main__":
    main()
