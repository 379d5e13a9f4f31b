"""The default on a mixed export, under a budget: python -m benchmarks.growth FOLDER

FOLDER needs 4 GB. The tables that are made there are kept for the next run.
"""

import argparse
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from benchmarks.contenders import detect
from benchmarks.measure import measure, print_header, print_row
from benchmarks.tables import orders


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder, first = parser.parse_args().folder, None
    print_header("Orders, million rows", "Seconds", "Times as long", "Peak MB", "Flagged")
    for millions in (1, 10):
        if not (path := folder / f"orders-{millions}m.csv").exists():
            table = pa.table(orders(millions * 1_000_000))
            csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))
        cost = measure(partial(detect, memory="1GB", work_dir=folder), path, keep=True)
        first = first or cost.seconds
        figures = f"{cost.seconds:.2f}", f"{cost.seconds / first:.1f}", f"{cost.megabytes:.0f}"
        print_row([millions, *figures, cost.outcome])


if __name__ == "__main__":
    main()
