"""Many small groups in one fit, against a run on each: python -m benchmarks.groups"""

import time
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

import oddrows
from benchmarks.measure import THREADS, print_header, print_row, seconds
from benchmarks.published import published, with_slips
from benchmarks.slips import Case, tally
from benchmarks.tables import mixture, orders

BY, FEWEST_ROWS = "its group", 10


def cases() -> Iterator[Case]:
    """Tables with a column of text that makes 21 to 200 groups, most of 10 to 99 rows."""
    for seed, (name, table) in enumerate(published("A-Z")):
        for column in table.select_dtypes(exclude="number"):
            sizes = table[column].value_counts(dropna=False)
            if 20 < len(sizes) <= 200 and sizes.between(FEWEST_ROWS, 99).mean() > 0.8:
                rest, groups = table.drop(columns=column), {BY: table[column].map(repr)}
                spoilt, planted = with_slips(rest, seed)
                yield Case(name, rest.assign(**groups), spoilt.assign(**groups), planted)
                break


def together(table: pd.DataFrame) -> np.ndarray:
    return oddrows.detect(table, by=BY).is_outlier


def apart(table: pd.DataFrame) -> np.ndarray:
    """Twenty at a time, which is too few to pool."""
    flags, codes = np.zeros(len(table), bool), pd.factorize(table[BY])[0]
    for batch in range(codes.max() // 20 + 1):
        own = codes // 20 == batch
        if np.bincount(codes[own]).max() >= FEWEST_ROWS:
            flags[own] = together(table[own])
    return flags


def main() -> None:
    warnings.simplefilter("ignore")
    print_header("200 groups", "Milliseconds more for each than with none")
    for rows in 50, 150:
        numbers = pd.DataFrame(mixture(200 * rows, 4, seed=7)).add_suffix("_")
        for name, table in ("numbers", numbers), ("orders", orders(200 * rows, seed=7)):
            grouped = table.assign(group=np.arange(len(table)) % 200)
            more = seconds(lambda own=grouped: oddrows.detect(own, by="group", jobs=THREADS))
            more -= seconds(lambda own=table: oddrows.detect(own, jobs=THREADS))
            print_row([f"{rows} rows of {name}", f"{more / 200 * 1000:.2f}"])
    own = list(cases())
    print_header(f"{len(own)} tables", "F1", "Found", "False flags", "Seconds")
    for flag in together, apart:
        start, one = time.perf_counter(), tally(own, flag, as_they_are=0)
        found, taken = one.found.total() / one.planted.total(), time.perf_counter() - start
        print_row([flag.__name__, f"{one.f1:.2f}", f"{found:.0%}", one.false, f"{taken:.0f}"])


if __name__ == "__main__":
    main()
