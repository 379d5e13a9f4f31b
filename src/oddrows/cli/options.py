"""The options that commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from oddrows.cli.config import as_typed, take_config, take_cutoff

_COLUMN_LIST = "names or 1-based positions, with commas between"

Files = Annotated[
    list[str],  # a Path would cut the // of an address
    Argument(
        metavar="FILE...",
        help="CSV, TSV, text, Parquet, JSON Lines, xlsx or .npy, gzipped too; - is standard input. "
        "With --sql, a SQLite file or a postgresql:// address.",
    ),
]
Neighbors = Annotated[int | None, Option("-k", metavar="N", help="Neighbours. [default: 10]")]
Metric = Annotated[
    str | None,
    Option(metavar="NAME", help="euclidean, manhattan, or haversine (latitude, longitude)."),
]
Seed = Annotated[int | None, Option(metavar="N", help="Seed for random draws. [default: 0]")]
Parameters = Annotated[
    list[str] | None, Option(metavar="NAME=VALUE", help="Any other parameter of the method.")
]
Top = Annotated[
    int | None, Option(metavar="N", callback=take_cutoff, help="Flag exactly the N oddest rows.")
]
Contamination = Annotated[
    float | None, Option(metavar="F", callback=take_cutoff, help="Flag this share of the rows.")
]
Threshold = Annotated[
    float | None, Option(metavar="T", callback=take_cutoff, help="Flag the scores above T.")
]
Columns = Annotated[str | None, Option(metavar="COLS", help=f"Use only these: {_COLUMN_LIST}.")]
Ignore = Annotated[str | None, Option(metavar="COLS", help="Leave these columns out.")]
Id = Annotated[str | None, Option(metavar="COL", help="The column that identifies a row.")]
By = Annotated[str | None, Option(metavar="COLS", help="Judge each row within its group.")]
Time = Annotated[
    str | None,
    Option(metavar="COL|none", help="The column that orders the rows. [default: a guess]"),
]
Scale = Annotated[str, Option(metavar="robust|range|none", help="How columns are scaled.")]
Scores = Annotated[Path | None, Option(metavar="PATH", help="Write every row's score.")]
Outliers = Annotated[Path | None, Option(metavar="PATH", help="Write the flagged rows.")]
Clean = Annotated[
    Path | None, Option(metavar="PATH", help="Write all the other rows; - is standard output.")
]
Findings = Annotated[
    Path | None, Option(metavar="PATH", help="Write what was found: a line for each cell.")
]
Fixed = Annotated[
    Path | None, Option(metavar="PATH", help="Write the input with the sure repairs made.")
]
Accept = Annotated[
    Path | None, Option(metavar="PATH", help="A findings file whose `keep` lines are right.")
]
Memory = Annotated[
    str | None,
    Option(metavar="SIZE", help="Work from disk past this, such as 2GB. [default: 60% of all]"),
]
WorkDir = Annotated[Path | None, Option(metavar="PATH", help="Where scratch files go.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Report = Annotated[Path | None, Option(metavar="PATH", help="Write an HTML report.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Jobs = Annotated[int | None, Option(metavar="N", help="Threads. [default: all usable cores]")]
Delimiter = Annotated[str | None, Option(metavar="CHAR", help="Between fields; or tab, or space.")]
Decimal = Annotated[str | None, Option(metavar=".|,", help="The decimal mark.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Of a text file, such as cp1251.")]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether the first line names the columns.")
]
SkipRows = Annotated[int, Option(metavar="N", show_default=False, help="Lines to pass over first.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The workbook's sheet, or its number.")]
Sql = Annotated[
    str | None,
    Option(metavar="QUERY", help="Read the rows that this gives, if FILE is a database."),
]
Config = Annotated[
    str | None,
    Option(
        metavar="PATH",
        is_eager=True,
        callback=take_config,
        help="Options from a TOML file; the command line wins.",
    ),
]


def keywords(arguments: dict[str, Any]) -> dict[str, Any]:
    """A command's options as keywords for the function that it mirrors."""
    found = {name: value for name, value in arguments.items() if name not in ("files", "as_json")}
    filed = found.pop("config", None) or {}
    for name, value in filed.items():
        if isinstance(value, list) and found[name] == as_typed(value):
            found[name] = value  # a name in it may hold a comma
    if "param" in found:
        found["param"] = filed.get("param", {}) | _parameters(found["param"])
    return found


def _parameters(pairs: list[str] | None) -> dict[str, Any]:
    """Read NAME=VALUE pairs. A value is a number, true or false, or else text."""
    parameters = {}
    for pair in pairs or []:
        name, equals, text = pair.partition("=")
        if not equals:
            raise BadParameter(f"--param takes NAME=VALUE, not {pair!r}")
        try:
            value = json.loads(text.lower())
        except ValueError:
            value = text
        parameters[name.strip().replace("-", "_")] = value
    return parameters
