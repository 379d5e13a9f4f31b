"""Tables larger than memory, and Dask: python -m benchmarks.scale FOLDER [WORD]

FOLDER needs 25 GB. The tables that are made there are kept for the next run.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from benchmarks.measure import THREADS, measure, print_header, print_row
from benchmarks.tables import mixture

MILLION = 1_000_000


def table(folder: Path, millions: int) -> Path:
    path = folder / f"mixture-{millions}m.parquet"
    if not path.exists():
        rows = mixture(millions * MILLION, 3)
        parquet.write_table(pa.table(list(np.ascontiguousarray(rows.T)), names=list("xyz")), path)
    return path


def stream(path: Path) -> None:
    for _ in parquet.ParquetFile(path).iter_batches():
        pass


def detect(method: str, memory: str, path: Path, **options: object) -> None:
    import warnings

    import oddrows

    warnings.simplefilter("ignore", oddrows.Notice)
    found = oddrows.detect(
        path, method, top=100, memory=memory, jobs=THREADS, work_dir=path.parent, **options
    )
    found.to_dict()


def on_dask(workers: int, path: Path) -> float:
    import time

    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:
        detect("rdos", "1GB", table(path.parent, 1), client=client)  # loads the kernels
        start = time.perf_counter()
        detect("rdos", "1GB", path, client=client)
        return time.perf_counter() - start


RUNS = {
    "PyArrow streaming read, 100 million": (stream, 100),
    "cell-rdos from disk, 10 million": (partial(detect, "cell-rdos", "1GB"), 10),
    "cell-rdos from disk, 100 million": (partial(detect, "cell-rdos", "1GB"), 100),
    "rdos from disk, 3 million": (partial(detect, "rdos", "1GB"), 3),
    "rdos from disk, 30 million": (partial(detect, "rdos", "1GB"), 30),
    "rdos in memory, 30 million": (partial(detect, "rdos", "20GB"), 30),
    "auto from disk, 10 million": (partial(detect, "auto", "1GB"), 10),
    "auto from disk, 30 million": (partial(detect, "auto", "1GB"), 30),
    "auto from disk, 100 million": (partial(detect, "auto", "1GB"), 100),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("word", nargs="?", default="", help="run only the lines that hold it")
    options = parser.parse_args()
    print_header("Work, with 3 columns", "Seconds", "Peak MB")
    for name, (work, millions) in RUNS.items():
        if options.word in name:
            cost = measure(work, table(options.folder, millions))
            print_row([name, f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}"])
    for workers in (1, 2):
        if options.word in (name := f"rdos on Dask, 10 million, workers: {workers}"):
            print_row([name, f"{on_dask(workers, table(options.folder, 10)):.1f}", ""])


if __name__ == "__main__":
    main()
