"""Wrong cells in tables that have a clean copy: python -m benchmarks.cells DATA"""

import argparse
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import oddrows
from benchmarks.measure import print_header, print_row

FOLDERS = "hospital", "flights", "beers", "typos", "numbers", "pima"
_EVENT_MARGIN = 2


def pairs(folder: Path) -> list[Path]:
    return sorted(path.parent for path in folder.rglob("dirty.csv.gz"))


def cells_of(path: Path) -> np.ndarray:
    table = pd.read_csv(path, dtype=str, keep_default_na=False, skip_blank_lines=False)
    return table.fillna("").apply(lambda column: column.str.strip()).to_numpy()


def differ(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """As text and as a number."""
    first, second = (pd.to_numeric(one.ravel(), errors="coerce") for one in (these, those))
    return (these != those) & (first != second).reshape(these.shape)


def claims(path: Path) -> pd.DataFrame:
    """The findings that flag a cell or offer a change, with its `row` and `place` from 0."""
    result = oddrows.detect(path, header=True, delimiter=",")
    found = result.findings().to_pandas().dropna(subset=["row", "column"])
    found = found[found.flagged | (found.action != "review") | found.replacement.notna()]
    places = {name: place for place, name in enumerate(result.source.names)}
    return found.assign(row=found.row.astype(int) - 1, place=found.column.map(places).astype(int))


def count_cells(folder: Path) -> Counter[str]:
    counts = Counter[str]()
    for pair in pairs(folder):
        clean, found = cells_of(pair / "clean.csv.gz"), claims(pair / "dirty.csv.gz")
        wrong, cells = (
            differ(cells_of(pair / "dirty.csv.gz"), clean),
            found.drop_duplicates(["row", "place"]),
        )
        offers = found[found.replacement.notna()]
        repairs = offers.replacement.str.strip().to_numpy(object)
        mends = ~differ(repairs, clean[offers.row, offers.place])
        is_sure = (offers.action == "replace").to_numpy()
        counts.update(
            wrong=wrong.sum(),
            claimed=len(cells),
            right=wrong[cells.row, cells.place].sum(),
            sure=is_sure.sum(),
            sure_right=mends[is_sure].sum(),
            suggested=(~is_sure).sum(),
            suggested_right=mends[~is_sure].sum(),
        )
    return counts


def f1(counts: Counter[str]) -> float:
    return 2 * counts["right"] / (counts["wrong"] + counts["claimed"])


def flagged_when_clean(folder: Path) -> float:
    """The share of the cells of the clean files.

    pandas saves each again, as it did the dirty ones, since one has a stray carriage return.
    """
    flagged = cells = 0
    with tempfile.TemporaryDirectory() as spare:
        for pair in pairs(folder):
            table = pd.read_csv(pair / "clean.csv.gz", dtype=str, keep_default_na=False)
            table.to_csv(path := Path(spare, "clean.csv"), index=False)
            flagged += len(claims(path).query("flagged").drop_duplicates(["row", "place"]))
            cells += table.size
    return flagged / cells


def count_events(folder: Path) -> tuple[float, float]:
    """The share of flagged runs that are near a wrong cell, and of wrong runs that are flagged."""
    true, found = [], []
    for pair in pairs(folder):
        wrong = differ(cells_of(pair / "dirty.csv.gz"), cells_of(pair / "clean.csv.gz"))
        cells, flagged = claims(pair / "dirty.csv.gz").query("flagged"), np.zeros_like(wrong)
        flagged[cells.row, cells.place] = True
        for is_wrong, is_flagged in zip(wrong.T, flagged.T, strict=True):
            is_near = np.convolve(is_wrong, np.ones(2 * _EVENT_MARGIN + 1), "same") > 0
            true += [is_near[run].any() for run in _runs(is_flagged)]
            found += [is_flagged[run].any() for run in _runs(is_wrong)]
    return float(np.mean(true or 0)), float(np.mean(found))


def event_f1(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall or 1)


def _runs(flags: np.ndarray) -> list[slice]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [slice(*run) for run in edges.reshape(-1, 2)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    dirty = parser.parse_args().data / "dirty"
    warnings.simplefilter("ignore")
    of_repairs = "Sure", "Right", "Suggested", "Right"
    print_header("Tables", "Wrong cells", "Precision", "Recall", "F1", *of_repairs)
    for name in FOLDERS:
        one = count_cells(dirty / name)
        figures = one["right"] / max(one["claimed"], 1), one["right"] / one["wrong"], f1(one)
        shares = (f"{figure:.3f}" for figure in figures)
        repairs = (one[key] for key in ("sure", "sure_right", "suggested", "suggested_right"))
        print_row([name, one["wrong"], *shares, *repairs])
    events = count_events(dirty / "rivers")
    shares = (f"{figure:.3f}" for figure in (*events, event_f1(*events)))
    print_row(["rivers, by event", "", *shares, "", "", "", ""])
    print(f"\nFlagged cells in the clean files of typos: {flagged_when_clean(dirty / 'typos'):.3%}")


if __name__ == "__main__":
    main()
