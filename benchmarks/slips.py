"""Slips planted in published tables, and those tables as they are: python -m benchmarks.slips"""

import argparse
import warnings
from collections import Counter
from collections.abc import Callable
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

import oddrows
from benchmarks.measure import print_header, print_row
from benchmarks.published import KINDS, published, with_slips

Flagger = Callable[[pd.DataFrame], np.ndarray]
# R packages by their initials, and a stretch of their shuffled tables.
SETS = {
    "A to L, which chose the constants": ("A-L", 120, None),
    "A to L, set aside": ("A-L", 0, 120),
    "M to Z, set aside": ("M-Z", 0, 120),
}


class Case(NamedTuple):
    name: str
    table: pd.DataFrame
    spoilt: pd.DataFrame
    planted: dict[int, str]


class Tally(NamedTuple):
    planted: Counter[str]
    found: Counter[str]
    false: int
    losers: list[str]  # of the first 100 tables as they are, those that lose over 1% of their rows

    @property
    def f1(self) -> float:
        return 2 * self.found.total() / (self.found.total() + self.false + self.planted.total())


def ours(table: pd.DataFrame) -> np.ndarray:
    return oddrows.detect(table).is_outlier


def isolation_forest(table: pd.DataFrame) -> np.ndarray:
    """It is told the share of slips, as its own cut flags a tenth of the rows or more."""
    from sklearn.ensemble import IsolationForest

    rows = table.select_dtypes("number").replace([np.inf, -np.inf], np.nan)
    rows = rows.fillna(rows.median()).fillna(0).to_numpy()
    return IsolationForest(contamination=0.01, random_state=0).fit_predict(rows) < 0


def outlier_tree(table: pd.DataFrame) -> np.ndarray:
    from outliertree import OutlierTree

    texts = [name for name in table.select_dtypes(exclude="number") if table[name].nunique() <= 50]
    table = table.select_dtypes("number").astype(float).join(table[texts].astype("category"))
    found = OutlierTree(nthreads=2).fit(table, outliers_print=None, return_outliers=True)
    return found["outlier_score"].notna().to_numpy()


def cases(initials: str, first: int, last: int | None) -> list[Case]:
    tables = islice(enumerate(published(initials)), first, last)
    return [Case(name, table, *with_slips(table, seed)) for seed, (name, table) in tables]


def tally(cases: list[Case], flag: Flagger, as_they_are: int = 100) -> Tally:
    planted, found, false = Counter[str](), Counter[str](), 0
    for case in cases:
        flagged = set(np.flatnonzero(_flags(flag, case.spoilt)).tolist())
        planted.update(case.planted.values())
        found.update(kind for row, kind in case.planted.items() if row in flagged)
        false += len(flagged - case.planted.keys())
    losers = [one.name for one in cases[:as_they_are] if _flags(flag, one.table).mean() > 0.01]
    return Tally(planted, found, false, losers)


def _flags(flag: Flagger, table: pd.DataFrame) -> np.ndarray:
    """A table that is refused has no flags."""
    try:
        return flag(table)
    except ValueError:
        return np.zeros(len(table), bool)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--alone", action="store_true", help="leave the peers out")
    peers = {"IsolationForest": isolation_forest, "OutlierTree": outlier_tree}
    flaggers = {"auto": ours} | ({} if parser.parse_args().alone else peers)
    warnings.simplefilter("ignore")
    print_header("Tables", "Detector", "F1", "False flags", *KINDS, "Of 100, lose over 1%")
    for number, (title, chosen) in enumerate(SETS.items()):
        own = cases(*chosen)
        for name, flag in flaggers.items() if number else [("auto", ours)]:
            one = tally(own, flag)
            shares = (f"{one.found[kind] / one.planted[kind]:.0%}" for kind in KINDS)
            print_row([title, name, f"{one.f1:.3f}", one.false, *shares, len(one.losers)])


if __name__ == "__main__":
    main()
