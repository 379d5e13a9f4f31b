"""What auto loses without each of its checks: python -m benchmarks.ablation DATA"""

import argparse
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from unittest.mock import patch

from benchmarks import cells, slips
from benchmarks.measure import print_header, print_row
from oddrows.checks import detector
from oddrows.checks.ranking.rarity import Rarity
from oddrows.checks.registry import CHECKS


def omissions() -> Iterator[tuple[str, AbstractContextManager[object]]]:
    yield "nothing", nullcontext()
    for check in CHECKS:
        yield check.name, patch.object(detector, "CHECKS", [c for c in CHECKS if c is not check])
    yield "rarity", patch.object(Rarity, "fit", return_value=None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--tables", type=int, default=120, help="of each set-aside set of slips")
    parser.add_argument("--folders", nargs="*", default=cells.FOLDERS, help="of wrong cells")
    parser.add_argument("--only", nargs="*", help="the checks to leave out; by default, each")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    dirty = options.data / "dirty"
    aside = {
        title: slips.cases(initials, first, min(last, first + options.tables))
        for title, (initials, first, last) in slips.SETS.items()
        if last is not None
    }
    print_header("F1 without", *(f"Slips, {title}" for title in aside), *options.folders, "rivers")
    for name, omission in omissions():
        if options.only is not None and name not in ("nothing", *options.only):
            continue
        with omission:
            figures = [slips.tally(own, slips.ours, as_they_are=0).f1 for own in aside.values()]
            figures += [cells.f1(cells.count_cells(dirty / one)) for one in options.folders]
            figures.append(cells.event_f1(*cells.count_events(dirty / "rivers")))
        print_row([name, *(f"{figure:.3f}" for figure in figures)])


if __name__ == "__main__":
    main()
