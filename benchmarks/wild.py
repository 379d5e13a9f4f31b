"""The default on published tables with model-labelled cells: python -m benchmarks.wild DATA

A claim is a finding that flags its row or offers a change. Claims are grouped by table, column and
kind, and a group is right if most of its labelled cells are errors.
"""

import argparse
import warnings
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import oddrows
from benchmarks.measure import print_header, print_row

_CELL, _ROW = ["table", "row", "column"], ["table", "row"]
# Such an error may fairly be blamed on any cell of its row.
_OF_THE_ROW = ["conflict", "broken-rule", "shifted", "duplicate", "near-duplicate"]


class Figures(NamedTuple):
    right: int  # groups
    wrong: int
    unlabelled: int
    recall: float  # the mean over each table's kinds of error
    harmed: int  # sound cells that --fixed changes

    @property
    def precision(self) -> float:
        """Groups with no label count as wrong beyond a fifth of all."""
        labelled = self.right + self.wrong
        return self.right / max(labelled, 0.8 * (labelled + self.unlabelled))


def claims(path: Path) -> pd.DataFrame | None:
    try:
        found = oddrows.detect(path).findings().to_pandas().dropna(subset="row")
    except oddrows.InputError:
        return None
    found = found.fillna({"column": "", "value": "", "replacement": ""}).astype({"row": int})
    offers = found.replacement != ""
    only_spaces = offers & (found.value.str.split().str.join(" ") == found.replacement)
    found = found[(found.flagged | offers | (found.action != "review")) & ~only_spaces]
    return found.assign(table=_name(path))


def _name(path: Path) -> str:
    return path.name.removesuffix(".csv.gz")


def tables(folder: Path) -> list[Path]:
    return sorted((folder / "tables").iterdir())


def figures(folder: Path, paths: list[Path]) -> Figures:
    labels = pd.read_csv(folder / "labels.csv.gz", dtype=str, keep_default_na=False)
    labels = labels[labels.table.isin(map(_name, paths))].astype({"row": int})
    found = pd.concat(map(claims, paths)).merge(labels, on=_CELL, how="left")
    errors = labels[(labels.truth == "error") & (labels.reason != "spaces")]
    of_rows = errors.reason.isin(_OF_THE_ROW) | (errors.column == "")

    found.loc[found.truth.isna() & _among(found, errors[of_rows], _ROW), "truth"] = "error"
    is_error = found.truth.map({"error": 1.0, "sound": 0.0})
    shares = is_error.groupby([found.table, found.column, found.kind]).mean()
    is_found = _among(errors, found, _CELL) | (of_rows & _among(errors, found, _ROW))
    columns = is_found.groupby([errors.reason, errors.table, errors.column]).mean() >= 0.5
    return Figures(
        int((shares > 0.5).sum()),
        int((shares <= 0.5).sum()),
        int(shares.isna().sum()),
        float(columns.groupby(["reason", "table"]).mean().mean()),
        int(((found.truth == "sound") & (found.action != "review")).sum()),
    )


def _among(these: pd.DataFrame, those: pd.DataFrame, key: list[str]) -> pd.Series:
    is_there = pd.MultiIndex.from_frame(these[key]).isin(pd.MultiIndex.from_frame(those[key]))
    return pd.Series(is_there, these.index)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    folder = parser.parse_args().data / "wild"
    warnings.simplefilter("ignore")
    print_header("Tables", "Right", "Wrong", "No label", "Precision", "Recall", "Harmed cells")
    every = tables(folder)
    aside = every[2::3]
    in_view = [path for path in every if path not in aside]
    for title, paths in ("In view", in_view), ("Set aside", aside), ("All", every):
        one = figures(folder, paths)
        print_row([title, *one[:3], f"{one.precision:.2f}", f"{one.recall:.2f}", one.harmed])


if __name__ == "__main__":
    main()
