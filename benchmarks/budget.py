"""Peak memory of the whole command under --memory 1GB, on inputs that are hard on a budget.

python -m benchmarks.budget [--folder FOLDER] [word ...] runs the cases with one of the words.
"""

import argparse
import gzip
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import xlsxwriter
from pyarrow import csv, parquet

from benchmarks.measure import THREADS, print_header, print_row

CASES = [
    "notes.csv",
    "notes.csv --clean clean.csv",
    "notes.csv --clean clean.parquet",
    "notes.csv --clean clean.xlsx",
    "- < notes.csv",
    "notes.csv.gz --clean clean.csv",
    "notes.parquet --clean clean.parquet",
    "notes.parquet --clean clean.jsonl",
    "repeated-notes.parquet --clean clean.parquet",
    "repeated-notes.parquet --clean clean.csv",
    "notes.jsonl --clean clean.jsonl",
    "notes.jsonl --clean clean.csv",
    "1000x9000.csv",
    "1000x9000.csv --method knn",
    "1000x9000.csv --method lof",
    "1000x9000.csv --method rdos",
    "100000x3.csv --method knn -k 10000",
    "30000x3.csv --method lof -k 1000",
    "stray.xlsx",
    "keys.jsonl",
    "some-keys.jsonl",
    "nested-keys.jsonl",
]
#: Each is run with nothing compiled. The first table just fits in memory.
FIRST_RUNS = [
    "1170000x3.parquet --method lof",
    "1170000x3.parquet --method rdos",
    "3000000x3.parquet --method lof",
    "3000000x3.parquet --method rdos",
]
_NOTE_ROWS, _NOTE = 300_000, "lorem ipsum " * 333


def notes(kinds: int = _NOTE_ROWS) -> Iterator[dict[str, float | str]]:
    for row, (x, y) in enumerate(np.random.default_rng(0).normal(size=(_NOTE_ROWS, 2)).tolist()):
        yield {"x": x, "y": y, "note": f"{row % kinds} {_NOTE}"}


def make(path: Path) -> None:
    name, kind = path.name.split(".", 1)
    rng = np.random.default_rng(0)
    if name[0].isdigit():
        rows, width = map(int, name.split("x"))
        table = pa.table({f"v{place}": rng.normal(size=rows).round(6) for place in range(width)})
        (csv.write_csv if kind == "csv" else parquet.write_table)(table, path)
    elif kind == "parquet":
        table = pa.Table.from_pylist(list(notes(_NOTE_ROWS if name == "notes" else 20)))
        parquet.write_table(table, path)
    elif kind == "xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for row, cells in enumerate([["x", "y"], *rng.normal(size=(100, 2)).tolist()]):
                sheet.write_row(row, 0, cells)
            sheet.write("Z1048576", 1)
    else:
        with gzip.open(path, "wt", 1) if kind == "csv.gz" else path.open("w") as file:
            file.writelines(f"{line}\n" for line in lines(name, kind))


def lines(name: str, kind: str) -> Iterator[str]:
    if kind != "jsonl":
        yield "x,y,note"
        yield from (",".join(map(str, row.values())) for row in notes())
    elif name == "notes":
        yield from map(json.dumps, notes())
    else:
        keys = {"keys": 9000, "some-keys": 1100, "nested-keys": 25_000}[name]
        for row, (x, y) in enumerate(np.random.default_rng(0).normal(size=(25_000, 2)).round(3)):
            rare = {f"k{row % keys}": row % 97}
            yield json.dumps({"x": x, "y": y} | ({"more": rare} if "nested" in name else rare))


def run(case: str, folder: Path, settings: dict[str, str]) -> tuple[str, str, str]:
    """Peak megabytes, seconds, and how the command ended."""
    words = case.split()
    path = folder / words[2 if words[0] == "-" else 0]
    if not path.exists():
        # Apart, since Linux counts a parent's peak as its child's too.
        maker = multiprocessing.get_context("spawn").Process(target=make, args=(path,))
        maker.start()
        maker.join()
    line = [sys.executable, "-m", "oddrows", "detect", "--memory", "1GB"]
    start = time.perf_counter()
    with path.open("rb") as source, tempfile.TemporaryFile("w+") as messages:
        child = subprocess.Popen(
            line + (["-"] if words[0] == "-" else words),
            stdin=source,
            stdout=subprocess.DEVNULL,
            stderr=messages,
            cwd=folder,
            env=os.environ | {"OMP_NUM_THREADS": str(THREADS)} | settings,
        )
        _, status, usage = os.wait4(child.pid, 0)
        messages.seek(0)
        said = messages.read()
    for output in folder.glob("clean.*"):
        output.unlink()
    place = "from disk" if "working from disk" in said else "in memory"
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    outcome = said.strip().rpartition("\n")[2] if status else place
    return f"{peak:,.0f}", f"{time.perf_counter() - start:.1f}", outcome


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--folder", type=Path, help="keep the inputs here, for another run")
    options = parser.parse_args()
    print_header("Arguments", "Peak MB", "Seconds", "Outcome")
    with tempfile.TemporaryDirectory() as spare:
        for number, case in enumerate(CASES + FIRST_RUNS):
            is_first = case in FIRST_RUNS
            label = f"`{case}`, first run" if is_first else f"`{case}`"
            if any(word in label for word in options.words):
                settings = {"NUMBA_CACHE_DIR": f"{spare}/compiled{number}"} if is_first else {}
                print_row([label, *run(case, options.folder or Path(spare), settings)])


if __name__ == "__main__":
    main()
