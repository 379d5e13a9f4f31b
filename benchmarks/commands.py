"""Whole commands beside the scripts that they replace: python -m benchmarks.commands DATA"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean

import oddrows
from benchmarks.measure import print_header, print_row

ISOLATION_FOREST = """
import sys, pandas
from sklearn.ensemble import IsolationForest
rows = pandas.read_csv(sys.argv[1]).select_dtypes("number")
rows = rows.fillna(rows.median())
print(IsolationForest(n_jobs=2).fit(rows).score_samples(rows).argsort()[:10])
"""
LOCAL_OUTLIER_FACTOR = """
import sys, pandas
from sklearn.neighbors import LocalOutlierFactor
rows = pandas.read_csv(sys.argv[1], header=None, usecols=[1, 2, 3])
print(LocalOutlierFactor(10, n_jobs=2).fit(rows).negative_outlier_factor_.argsort()[:10])
"""
RUNS = 8
PAIRS = {
    "tables/flights.csv.gz": ([], ISOLATION_FOREST),
    "tables/diamonds.csv": ([], ISOLATION_FOREST),
    "tables/weather.csv": ([], ISOLATION_FOREST),
    "accelerometer/1.csv": (["--columns", "2,3,4", "--method", "rdos"], LOCAL_OUTLIER_FACTOR),
}


def seconds(*arguments: str, **environment: str) -> float:
    start, command = time.perf_counter(), [sys.executable, *arguments]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - start


def real_tables(folder: Path) -> tuple[float, float]:
    """The mean seconds of each side on every fifth table, if the script can read it."""
    times = []
    for path in map(str, sorted(folder.iterdir())[::5]):
        try:
            theirs = min(seconds("-c", ISOLATION_FOREST, path) for _ in range(2))
        except subprocess.CalledProcessError:
            continue
        times.append((min(seconds("-m", "oddrows", "detect", path) for _ in range(2)), theirs))
    ours, theirs = map(mean, zip(*times, strict=True))
    return ours, theirs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    data = parser.parse_args().data
    compileall.compile_dir(Path(oddrows.__file__).parent, quiet=1)  # as installing a wheel does
    print_header("oddrows detect", "Ours: s", "Script: s", "Times as fast", "First: s", "Second: s")
    for name, (options, script) in PAIRS.items():
        command = "-m", "oddrows", "detect", str(data / name), *options
        # They take turns, so that a slow spell of the machine falls on both.
        turns = [(seconds(*command), seconds("-c", script, str(data / name))) for _ in range(RUNS)]
        ours, theirs = map(min, zip(*turns, strict=True))
        with tempfile.TemporaryDirectory() as empty:
            # With a new cache, a table of middling size compiles in its second run.
            early = [seconds(*command, NUMBA_CACHE_DIR=empty) for _ in range(2)]
        figures = (f"{figure:.2f}" for figure in (ours, theirs, theirs / ours, *early))
        print_row([" ".join([name, *options]), *figures])
    ours, theirs = real_tables(data / "wild" / "tables")
    print_row(["wild/", *(f"{figure:.2f}" for figure in (ours, theirs, theirs / ours)), "", ""])


if __name__ == "__main__":
    main()
