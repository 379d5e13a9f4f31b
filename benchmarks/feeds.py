"""Real feeds through the gate, in time order: python -m benchmarks.feeds DATA

The loads count as sound. A model starts from the first loads, and each later one is checked and
then added. Every tenth is also spoilt in several ways.
"""

import argparse
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import oddrows
from benchmarks.measure import print_header, print_row

_SPOILT_EVERY = 10
_HEADINGS = (
    *("Loads", "Fail", "Warn", "Flagged rows", "Fail if never updated"),
    *("Spoilt", "Pass", "Slices", "Broken"),
)


def loads_of(path: Path) -> list[pd.DataFrame]:
    feed = pd.read_csv(path, dtype=str, keep_default_na=False)
    return [load.drop(columns="load") for _, load in feed.groupby("load")]


def spoilt(load: pd.DataFrame, before: pd.DataFrame, name: str) -> Iterator[pd.DataFrame]:
    numbers = pd.to_numeric(load[name], errors="coerce")
    yield from (load[: len(load) // 4], before, pd.concat([load, load]))
    for wrong in numbers * 100, numbers / 100, -numbers, numbers.where(load.index % 3 > 0):
        yield load.assign(**{name: wrong})


def replay(path: Path, folder: Path) -> Counter[str]:
    loads, counts = loads_of(path), Counter[str]()
    files = [folder / f"{number}.csv" for number in range(len(loads))]
    for load, file in zip(loads, files, strict=True):
        load.to_csv(file, index=False)
    first = len(loads) * 2 // 5
    start = oddrows.detect(files[:first])
    name = [one.name for one in start.columns if one.role == "measurement"][-1]
    model = start.model
    for number in range(first, len(loads)):
        result = oddrows.check(model, files[number])
        counts.update(Loads=1, Fail=not result.passed, Warn=result.passed and bool(result.warnings))
        counts["Flagged rows"] += result.flagged_count
        counts["Fail if never updated"] += not oddrows.check(start.model, files[number]).passed
        if number % _SPOILT_EVERY == 0:
            for load in spoilt(loads[number], loads[number - 1], name):
                load.to_csv(folder / "spoilt.csv", index=False)
                counts.update(Spoilt=1, Pass=oddrows.check(model, folder / "spoilt.csv").passed)
        if not result.passed:  # its owner finds nothing wrong
            keep = result.findings().to_pandas().assign(action="keep")
            result = oddrows.check(model, files[number], accept=keep, tolerate=1)
        model = result.updated()
    whole = oddrows.detect(files, loads="none").model
    broken = sum(not oddrows.check(whole, file, tolerate=1).passed for file in files)
    return counts + Counter(Slices=len(files), Broken=broken)


def flagged_rows(path: Path) -> int:
    with TemporaryDirectory() as folder:
        return replay(path, Path(folder))["Flagged rows"]


def feeds(data: Path) -> list[Path]:
    return sorted((data / "feeds").glob("*.csv.gz"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    warnings.simplefilter("ignore")
    print_header("Feed", *_HEADINGS)
    total = Counter[str]()
    for path in feeds(parser.parse_args().data):
        with TemporaryDirectory() as folder:
            total += (counts := replay(path, Path(folder)))
        print_row([path.name.removesuffix(".csv.gz"), *(counts[one] for one in _HEADINGS)])
    print_row(["All", *(total[one] for one in _HEADINGS)])


if __name__ == "__main__":
    main()
