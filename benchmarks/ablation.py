"""What auto loses without each check and explanation: python -m benchmarks.ablation DATA"""

import argparse
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from unittest.mock import patch

from benchmarks import cells, feeds, slips, wild
from benchmarks.measure import print_header, print_row
from oddrows.checks import registry
from oddrows.checks.explanations import hearing

_FOLDERS = "hospital", "flights", "typos", "numbers"


def omissions() -> Iterator[tuple[str, AbstractContextManager[object]]]:
    yield "nothing", nullcontext()
    for check in registry.CHECKS:
        others = [one for one in registry.CHECKS if one is not check]
        yield check.name, patch.object(registry, "CHECKS", others)
    for explanation in hearing.EXPLANATIONS:
        others = [one for one in hearing.EXPLANATIONS if one is not explanation]
        yield type(explanation).__name__, patch.object(hearing, "EXPLANATIONS", others)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--only", nargs="*", help="what to leave out; by default, each in turn")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    dirty, planted = options.data / "dirty", slips.cases(*slips.SETS["M to Z, set aside"])
    of_wild = "Right groups", "Wrong groups", "Recall"
    print_header("Without", *of_wild, "Flags in feeds", "Slips", *_FOLDERS, "rivers")
    for name, omission in omissions():
        if options.only is not None and name not in ("nothing", *options.only):
            continue
        with omission:
            real = wild.figures(options.data / "wild", wild.tables(options.data / "wild"))
            flags = sum(feeds.flagged_rows(path) for path in feeds.feeds(options.data))
            f1s = [slips.tally(planted, slips.ours, as_they_are=0).f1]
            f1s += [cells.f1(cells.count_cells(dirty / one)) for one in _FOLDERS]
            f1s.append(cells.event_f1(*cells.count_events(dirty / "rivers")))
        shares = (f"{figure:.3f}" for figure in f1s)
        print_row([name, real.right, real.wrong, f"{real.recall:.3f}", flags, *shares])


if __name__ == "__main__":
    main()
