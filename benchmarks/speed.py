"""Time and peak memory on the five benchmark tables: python -m benchmarks.speed DATA"""

import argparse
from functools import partial
from pathlib import Path

from benchmarks import contenders
from benchmarks.measure import geometric_mean, measure, print_header, print_row
from benchmarks.tables import TABLES

WORK = {
    "scikit-learn LOF": contenders.sklearn_lof,
    "intelex LOF": contenders.intelex_lof,
    "coniferest": contenders.coniferest,
    "AutoDetector": partial(contenders.ours, "AutoDetector"),
    "pykdtree search": contenders.pykdtree_search,
    "SciPy search": contenders.scipy_search,
    "LOF": partial(contenders.ours, "LOF"),
    "LOF, one thread": partial(contenders.ours, "LOF", jobs=1),
    "kNN": partial(contenders.ours, "KNN"),
    "RDOS": partial(contenders.ours, "RDOS"),
    "RDOS, one thread": partial(contenders.ours, "RDOS", jobs=1),
    "Cell-RDOS": partial(contenders.ours, "CellRDOS"),
}
# Our work, and the peers whose best time it is set against.
RATIOS = [
    ("AutoDetector", ["coniferest"]),
    ("LOF", ["scikit-learn LOF"]),
    ("LOF", ["intelex LOF"]),
    ("kNN", ["pykdtree search", "SciPy search"]),
    ("RDOS", ["scikit-learn LOF"]),
    ("Cell-RDOS", ["RDOS"]),
    ("LOF", ["LOF, one thread"]),
    ("RDOS", ["RDOS, one thread"]),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    data = parser.parse_args().data

    costs = {}
    print_header("Seconds (peak MB)", *WORK)
    for table, load in TABLES.items():
        rows = load(data)
        row = costs[table] = {name: measure(work, rows) for name, work in WORK.items()}
        print_row([table, *(f"{cost.seconds:.3g} ({cost.megabytes:.0f})" for cost in row.values())])

    print_header("Times as fast", *TABLES, "geometric mean")
    for name, peers in RATIOS:
        ratios = [
            min(row[peer].seconds for peer in peers) / row[name].seconds for row in costs.values()
        ]
        cells = (f"{ratio:.1f}" for ratio in [*ratios, geometric_mean(ratios)])
        print_row([f"{name} against {' or '.join(peers)}", *cells])


if __name__ == "__main__":
    main()
