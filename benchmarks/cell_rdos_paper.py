"""Tables 3 and 4 of the Cell-RDOS paper, rerun: python -m benchmarks.cell_rdos_paper DATA"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from pyarrow import parquet

from benchmarks.contenders import ours
from benchmarks.measure import measure, print_header, print_row
from benchmarks.tables import TABLES, gps_traces

PAPER_FORM = {"representative": "corner", "refine": False}


def localization(data: Path) -> np.ndarray:
    return np.asarray(parquet.read_table(data / "localization" / "persons_a_b.parquet"), float)


# Our table: its loader, then the paper's set, its matches, and its minutes for RDOS and Cell-RDOS.
SETS = {
    "accelerometer": (TABLES["accelerometer"], "Activity Recognition", 9, 10, 509.99, 8.33),
    "localization": (localization, "Person Activity", 9, 10, 533.93, 4.46),
    "random walk": (lambda data: gps_traces(176_424), "TDrive", 6, 7, 611.85, 398.55),
    "mixture-6": (TABLES["mixture-6"], "2010_09_10_jam_+40", 10, 10, 12086.84, 8.85),
    "mixture-2": (TABLES["mixture-2"], "Simulation2D1", 100, 100, 9807.62, 12.05),
    "http": (TABLES["http"], None, 0, 10, 0, 0),
}


def shared(scores: np.ndarray, exact: np.ndarray, count: int) -> int:
    tops = (np.argsort(-values, kind="stable")[:count] for values in (scores, exact))
    return len(np.intersect1d(*tops))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    data = parser.parse_args().data
    forms = [
        partial(ours, "RDOS"),
        partial(ours, "CellRDOS", **PAPER_FORM),
        partial(ours, "CellRDOS"),
    ]

    print_header(
        "Our table", "Paper's set", "Paper", "Paper's form", "Default", "Top 100: paper's, default"
    )
    for name, (load, theirs, matches, count, *_) in SETS.items():
        exact, *others = (form(load(data)).outlier_scores_ for form in forms)
        cells = [f"{shared(scores, exact, count)} of {count}" for scores in others]
        hundred = ", ".join(str(shared(scores, exact, 100)) for scores in others)
        print_row([name, theirs or "", f"{matches} of {count}" if theirs else "", *cells, hundred])

    print_header(
        "Our table", "Paper, RDOS", "Paper, Cell-RDOS", "RDOS", "Paper's form", "Default form"
    )
    for name, (load, theirs, _, _, *minutes) in SETS.items():
        if theirs:
            seconds = (f"{measure(form, load(data)).seconds:.2f} s" for form in forms)
            print_row([name, *(f"{value:,} min" for value in minutes), *seconds])


if __name__ == "__main__":
    main()
