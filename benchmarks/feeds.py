"""Real loads in order, each checked by a model of those before: python -m benchmarks.feeds DATA"""

import argparse
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import oddrows
from benchmarks.measure import print_header, print_row

_CHECKED = 8  # loads of each feed, from its second half


def count(path: Path) -> Counter[str]:
    """The loads count as sound, so every flagged row counts against the checks."""
    feed, counts = pd.read_csv(path, dtype=str, keep_default_na=False), Counter[str]()
    numbers = pd.factorize(feed.pop("load"))[0]
    for number in np.linspace(numbers.max() // 2, numbers.max(), _CHECKED).astype(int):
        model = oddrows.detect(feed[numbers < number]).model
        result = oddrows.check(model, feed[numbers == number])
        counts.update(loads=1, with_flags=bool(result.flagged_count))
        counts.update(rows=len(result.scores), flagged=result.flagged_count)
    return counts


def feeds(data: Path) -> list[Path]:
    return sorted((data / "feeds").glob("*.csv.gz"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    warnings.simplefilter("ignore")
    print_header("Feed", "Loads", "With a flagged row", "Rows", "Flagged")
    for path in feeds(parser.parse_args().data):
        print_row([path.name.removesuffix(".csv.gz"), *count(path).values()])


if __name__ == "__main__":
    main()
