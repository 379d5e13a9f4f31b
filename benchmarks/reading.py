"""Reading beside PyArrow, and the growth of a whole run: python -m benchmarks.reading"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.measure import THREADS, measure, print_header, print_row
from benchmarks.tables import mixture


def by_arrow(path: Path) -> None:
    csv.read_csv(path)


def by_us(path: Path) -> None:
    from oddrows.io.opening import open_input
    from oddrows.runtime.context import Context
    from oddrows.tables.loading import read_table
    from oddrows.tables.roles import Choices, decide_schema
    from oddrows.tables.source import ReadOptions

    source = open_input(path, ReadOptions())
    read_table(source, Context(), partial(decide_schema, source, Choices(), True))


def whole_run(clean: Path, path: Path) -> None:
    import oddrows

    oddrows.detect(path, clean=clean, jobs=THREADS)


def main() -> None:
    print_header("Rows", "PyArrow: s", "Our reading: s", "Ratio", "detect --clean: s (peak MB)")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for count in (1_000_000, 10_000_000):
            columns = [*mixture(count, 3).round(6).T, np.resize(["north", "south", "east"], count)]
            plain = csv.WriteOptions(quoting_style="none")
            csv.write_csv(pa.table(columns, names=["x", "y", "z", "side"]), path, plain)
            arrow, ours = (measure(work, path).seconds for work in (by_arrow, by_us))
            run = measure(partial(whole_run, Path(folder, "clean.csv")), path)
            cells = (f"{figure:.2f}" for figure in (arrow, ours, ours / arrow))
            print_row([f"{count:,}", *cells, f"{run.seconds:.1f} ({run.megabytes:.0f})"])


if __name__ == "__main__":
    main()
