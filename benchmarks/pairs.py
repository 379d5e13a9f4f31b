"""Single comparisons, each on a table of its own: python -m benchmarks.pairs [WORD]"""

import argparse
from functools import partial

import numpy as np

from benchmarks.contenders import detect, faiss_flat_search, ours, sklearn_lof
from benchmarks.measure import measure, print_header, print_row
from benchmarks.tables import binary, factors, mixture, with_blanks


def gaussian(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).normal(size=shape)


def uniform(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).random(shape)


def student(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).standard_t(3, shape)


def grouped(rows: int, groups: int) -> np.ndarray:
    """The first column is the group. The first rows already fill some groups."""
    return np.column_stack([np.arange(rows) * groups // rows, gaussian(rows, 4)])


def with_copies(rows: np.ndarray, copies: int) -> np.ndarray:
    rows[:copies] = rows[0]
    return rows


LOF, COF, KNN, RDOS = (partial(ours, name) for name in ("LOF", "COF", "KNN", "RDOS"))
AUTO, CELL_RDOS, MOODA = (partial(ours, name) for name in ("AutoDetector", "CellRDOS", "MOODA"))

# What is measured: our work and its table, then the other side's, on the same table unless given.
PAIRS = {
    "Cell-RDOS against RDOS, 5,000,000 x 3 mixture": (
        CELL_RDOS,
        partial(mixture, 5_000_000, 3),
        RDOS,
    ),
    "Cell-RDOS against RDOS, 2,000,000 x 3 of Student's t": (
        CELL_RDOS,
        partial(student, 2_000_000, 3),
        RDOS,
    ),
    "MOODA on 6 factors against uniform columns, 5,000 x 30": (
        MOODA,
        partial(factors, 5000, 30, 6),
        MOODA,
        partial(uniform, 5000, 30),
    ),
    "MOODA against scikit-learn LOF, 3,000 x 768 from 30 factors": (
        MOODA,
        partial(factors, 3000, 768, 30),
        sklearn_lof,
    ),
    "AutoDetector against scikit-learn LOF, 3,000 x 768 from 30 factors": (
        AUTO,
        partial(factors, 3000, 768, 30),
        sklearn_lof,
    ),
    "RDOS against scikit-learn LOF, 20,000 x 200 binary": (
        RDOS,
        partial(binary, 20_000, 200),
        sklearn_lof,
    ),
    "AutoDetector against scikit-learn LOF, 20,000 x 200 binary": (
        AUTO,
        partial(binary, 20_000, 200),
        sklearn_lof,
    ),
    "AutoDetector with 30% blanks against none, 5,000 x 200": (
        AUTO,
        lambda: with_blanks(gaussian(5000, 200), 0.3),
        AUTO,
        partial(gaussian, 5000, 200),
    ),
    "--by with 10,000 groups against none, 200,000 x 4": (
        partial(detect, by=1),
        partial(grouped, 200_000, 10_000),
        partial(detect, ignore=1),
    ),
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
        lambda: with_copies(gaussian(200_000, 3), 100_000),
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
            print_row([name, *cells, f"{costs[1].seconds / costs[0].seconds:.3g}"])


if __name__ == "__main__":
    main()
