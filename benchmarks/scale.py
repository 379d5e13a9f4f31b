"""Tables larger than memory, and Dask: python -m benchmarks.scale FOLDER [WORD]

FOLDER needs 35 GB. The tables that are made there are kept for the next run.
"""

import argparse
import time
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from benchmarks.cell_rdos_paper import PAPER_FORM
from benchmarks.measure import THREADS, measure, print_header, print_row
from benchmarks.tables import mixture

MILLION = 1_000_000
UNPROVEN = {"prove": False}


def table(folder: Path, millions: int) -> Path:
    path = folder / f"mixture-{millions}m.parquet"
    if not path.exists():
        rows = mixture(millions * MILLION, 3)
        parquet.write_table(pa.table(list(np.ascontiguousarray(rows.T)), names=list("xyz")), path)
    return path


def stream(path: Path) -> dict[str, Any]:
    """Decode every batch as our own reader does, and keep none."""
    from oddrows.io.file import File
    from oddrows.io.parquet.reader import ParquetFile
    from oddrows.runtime.threads import using_jobs

    with using_jobs(THREADS):
        for _ in ParquetFile(File(path)).batches():
            pass
    return {}


def detect(method: str, memory: str, path: Path, report: bool = False, **more: Any) -> Any:
    import oddrows

    warnings.simplefilter("ignore", oddrows.Notice)
    page = path.with_name("report.html") if report else None
    options = {"memory": memory, "jobs": THREADS, "work_dir": path.parent, "report": page}
    found = oddrows.detect(path, method, top=100, **options, **more).to_dict()
    facts = {"top": {one["row"] for one in found["outliers"]}} | found["details"]
    return facts | ({"report": page.stat().st_size} if page else {})


def on_dask(workers: int, path: Path) -> float:
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:
        detect("rdos", "1GB", table(path.parent, 1), client=client)  # loads the kernels
        start = time.perf_counter()
        detect("rdos", "1GB", path, client=client)
        return time.perf_counter() - start


def runs(method: str, place: str, *sizes: int, report: bool = False) -> list[tuple[str, Any, int]]:
    work = partial(detect, method, "1GB" if place == "from disk" else "20GB", report=report)
    label = f"{method} {place} with a report" if report else f"{method} {place}"
    return [(label, work, size) for size in sizes]


RUNS = [
    ("PyArrow streaming read", stream, 100),
    *runs("rdos", "from disk", 3, 10, 20, 30, 100),
    *runs("rdos", "in memory", 30),
    *runs("cell-rdos", "from disk", 100, 20, 10),
    ("cell-rdos from disk, unproven", partial(detect, "cell-rdos", "1GB", param=UNPROVEN), 20),
    (
        "cell-rdos from disk, as the paper",
        partial(detect, "cell-rdos", "1GB", param=PAPER_FORM),
        20,
    ),
    *runs("cell-rdos", "from disk", 10, report=True),
    *runs("auto", "from disk", 100, 30, 10),
    *runs("auto", "from disk", 10, report=True),
    *runs("auto", "in memory", 10),
    *runs("auto", "in memory", 10, report=True),
]


def remarks(facts: dict[str, Any], rows: int, exact_top: set[int] | None) -> str:
    said = []
    if "border_rows" in facts:
        said.append(f"{facts['partitions']} partitions borrow {facts['border_rows'] / rows:.1%}")
    if exact_top and "cells" in facts:
        said.append(f"{len(facts['top'] & exact_top)} of rdos's top 100")
    if "report" in facts:
        said.append(f"{facts['report'] / 1e6:.1f} MB of HTML")
    return "; ".join(said)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("word", nargs="?", default="", help="run only the lines that hold it")
    options, exact_tops = parser.parse_args(), {}
    print_header("Work", "Million rows", "Seconds", "Peak MB", "")
    for name, work, millions in RUNS:
        if options.word in name:
            seconds, megabytes, facts = measure(work, table(options.folder, millions), keep=True)
            if name.startswith("rdos"):
                exact_tops[millions] = facts["top"]
            said = remarks(facts, millions * MILLION, exact_tops.get(millions))
            print_row([name, millions, f"{seconds:.1f}", f"{megabytes:.0f}", said])
    for workers, name in enumerate(["rdos on one Dask worker", "rdos on two Dask workers"], 1):
        if options.word in name:
            print_row([name, 10, f"{on_dask(workers, table(options.folder, 10)):.1f}", "", ""])


if __name__ == "__main__":
    main()
