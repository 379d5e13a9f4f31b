"""Every method and feature on tables of many shapes: python -m benchmarks.shapes [WORD]

It lists the worst ratios to a peer: IsolationForest for `auto`, and scikit-learn's LOF for the
other methods. A feature is set against the same run without it. The WORD `feature` runs only
the rules, the gate, the readers and a million findings.
"""

import argparse
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest

import oddrows
from benchmarks.commands import ISOLATION_FOREST
from benchmarks.contenders import ours, sklearn_lof
from benchmarks.features import FEATURES
from benchmarks.measure import THREADS, Line, print_header, print_row, seconds
from benchmarks.tables import binary, factors, mixture, orders, with_blanks

ESTIMATORS = {
    "auto": "AutoDetector",
    "cell-rdos": "CellRDOS",
    "loop": "LoOP",
    "multi-sampling": "MultiSampling",
} | {
    name: name.upper()
    for name in ("rdos", "lof", "cof", "inflo", "rbda", "odmr", "odmrd", "knn", "ldof", "mooda")
}
SHAPES: dict[str, Callable[[int], np.ndarray | pd.DataFrame]] = {
    "tall": lambda size: mixture(100 * size, 4, seed=7),
    "wide": lambda size: np.random.default_rng(7).normal(size=(2 * size, 300)),
    "correlated": lambda size: factors(5 * size, 40, 5, seed=7),
    "binary": lambda size: binary(5 * size, 60, seed=7),
    "skewed": lambda size: np.random.default_rng(7).lognormal(0, 2, (30 * size, 6)),
    "blank": lambda size: with_blanks(factors(5 * size, 20, 5, seed=7), 0.2),
    "text-heavy": lambda size: orders(30 * size, seed=7),
}
SIZES = 100, 1500
PEERS = "IsolationForest", "scikit-learn LOF", "a script"


def command(*arguments: object) -> None:
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=False)
    assert done.returncode in (0, 1), done.stderr


def lines(name: str, table: pd.DataFrame, folder: Path, word: str) -> Iterator[Line]:
    numbers = table.select_dtypes("number")
    rows, path = numbers.fillna(numbers.median()).to_numpy(float), folder / "table.csv"
    forest = IsolationForest(n_jobs=THREADS)
    peers = {
        "IsolationForest": cache(lambda: seconds(lambda: forest.fit(rows).score_samples(rows))),
        "scikit-learn LOF": cache(lambda: seconds(partial(sklearn_lof, rows))),
    }
    detect = partial(oddrows.detect, table, jobs=THREADS)
    for method, estimator in ESTIMATORS.items():
        peer = "IsolationForest" if method == "auto" else "scikit-learn LOF"
        for way, work in (
            ("detect", partial(detect, method)),
            ("estimator", partial(ours, estimator, rows)),
        ):
            if word in (label := f"{method}, {way}, {name}"):
                yield label, peer, seconds(work), peers[peer]()
    run = partial(command, "-m", "oddrows", "detect", path)
    if word not in f"auto, command, {name}":
        return
    table.to_csv(path, index=False)
    plain = seconds(run)
    yield (
        f"auto, command, {name}",
        "a script",
        plain,
        seconds(partial(command, "-c", ISOLATION_FOREST, path)),
    )
    for option in "clean", "findings", "fixed", "report", "save-model":
        work = partial(run, f"--{option}", folder / option)
        yield f"--{option}, {name}", "the command alone", seconds(work), plain
    work = partial(run, "--marked", folder / "marked.xlsx")
    yield f"--marked, {name}", "the command alone", seconds(work), plain
    work = partial(command, "-m", "oddrows", "check", folder / "save-model", path)
    yield f"check, {name}", "detect", seconds(work), plain
    grouped = table.assign(group=np.arange(len(table)) % (len(table) // 50))
    work = partial(oddrows.detect, grouped, by="group", jobs=THREADS)
    yield f"--by in groups of 50, {name}", "no groups", seconds(work), seconds(detect)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="run only the lines that hold it")
    parser.add_argument("--worst", type=int, default=25, help="how many lines to list")
    options, found = parser.parse_args(), []
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        for shape, make in SHAPES.items():
            for size in SIZES:
                table = pd.DataFrame(make(size)).rename(columns=lambda one: f"{one}_")
                name = f"{shape} {len(table):,} x {table.shape[1]}"
                found += lines(name, table, Path(folder), options.word)
        for feature, timed in FEATURES.items():
            if options.word in f"feature, {feature}":
                found += timed(Path(folder))
    print_header("Work", "Against", "Ours: s", "Other: s", "Times as long")
    for work, peer, own, other in sorted(found, key=lambda one: one[3] / one[2])[: options.worst]:
        print_row([work, peer, f"{own:.3g}", f"{other:.3g}", f"{own / other:.2f}"])
    ratios = [own / other for _, peer, own, other in found if peer in PEERS]
    won = sum(one <= 0.5 for one in ratios)
    print(f"\nOf {len(ratios)} races against a peer, {won} took half its time or less.")


if __name__ == "__main__":
    main()
