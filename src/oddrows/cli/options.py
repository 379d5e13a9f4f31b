"""The options that commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from oddrows.runtime.messages import InputError

_COLUMN_LIST = "names or 1-based positions, with commas between"

Neighbors = Annotated[int | None, Option("-k", metavar="N", help="Neighbours. [default: 10]")]
Metric = Annotated[
    str | None,
    Option(metavar="NAME", help="euclidean, manhattan, or haversine (latitude, longitude)."),
]
Seed = Annotated[int | None, Option(metavar="N", help="Seed for random draws. [default: 0]")]
Parameters = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="Any other parameter of the method.")
]
Top = Annotated[int | None, Option(metavar="N", help="Flag exactly the N oddest rows.")]
Contamination = Annotated[float | None, Option(metavar="F", help="Flag this share of the rows.")]
Threshold = Annotated[float | None, Option(metavar="T", help="Flag the scores above T.")]
Columns = Annotated[str | None, Option(metavar="COLS", help=f"Use only these: {_COLUMN_LIST}.")]
Ignore = Annotated[str | None, Option(metavar="COLS", help="Leave these columns out.")]
Scale = Annotated[str, Option(metavar="robust|range|none", help="How columns are scaled.")]
Scores = Annotated[
    Path | None, Option(metavar="PATH", help="Write every row's score, as CSV or Parquet.")
]
Outliers = Annotated[Path | None, Option(metavar="PATH", help="Write the flagged rows.")]
Clean = Annotated[Path | None, Option(metavar="PATH", help="Write all the other rows.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Threads. [default: all usable cores]")]


def parse_parameters(pairs: list[str] | None) -> dict[str, Any]:
    """Read NAME=VALUE pairs. A value is a number, true or false, or else text."""
    parameters = {}
    for pair in pairs or []:
        name, equals, text = pair.partition("=")
        if not equals:
            raise InputError(f"--param takes NAME=VALUE, not {pair!r}")
        try:
            value = json.loads(text.lower())
        except ValueError:
            value = text
        parameters[name.strip().replace("-", "_")] = value
    return parameters
