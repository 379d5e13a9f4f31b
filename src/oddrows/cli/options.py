"""The options that commands share."""

import json
from collections.abc import Callable
from functools import reduce
from typing import Any

import click

from oddrows.cli.config import as_typed, take_config, take_cutoff
from oddrows.runtime.messages import notify

Decorator = Callable[[Callable[..., None]], Callable[..., None]]

#: The commands' arguments have no help of their own.
FILE_HELP = (
    "FILE is CSV, TSV, text, JSON, Parquet, Arrow, ORC, .npy, Stata, SPSS, SAS or a workbook, "
    "packed or not; - is standard input. "
    "It may be a folder, a glob or a Delta table, and any file may be at an s3:// address. "
    "With --sql or --table, it is a SQLite or DuckDB file or a postgresql:// address."
)


def option(name: str, metavar: str, help: str, kind: type = str, **settings: Any) -> Decorator:
    shown = bool(settings.get("default"))
    return click.option(name, metavar=metavar, help=help, type=kind, show_default=shown, **settings)


def path(name: str, help: str, **settings: Any) -> Decorator:
    """As text, since a Path would cut the // of an address."""
    return option(name, "PATH", help, **settings)


def column_list(name: str, help: str) -> Decorator:
    return option(name, "COLS", f"{help} Repeat it to add more.", multiple=True)


def _together(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda inner, one: one(inner), reversed(options), command)


files = click.argument("files", metavar="FILE...", nargs=-1, required=True)
neighbors = option("-k", "N", "Neighbours.  [default: 10]", int)
seed = option("--seed", "N", "Seed for random draws.  [default: 0]", int)
parameters = option("--param", "NAME=VALUE", "Any other parameter of the method.", multiple=True)
top = option("--top", "N", "Flag exactly the N oddest rows.", int, callback=take_cutoff)
threshold = option("--threshold", "T", "Flag the scores above T.", float, callback=take_cutoff)
roles = _together(
    column_list("--columns", "Use only these: names or 1-based positions, with commas between."),
    column_list("--ignore", "Leave these columns out."),
    option("--id", "COL", "The column that identifies a row."),
)
scale = option("--scale", "robust|range|none", "How columns are scaled.", default="robust")
rules = path("--rules", "A TOML file of declared rules.")
accept = path("--accept", "A findings file whose `keep` lines are right.")
apply = option(
    "--apply",
    "KINDS",
    "Also write the suggestions of these kinds, or of all. Repeat it to add more.",
    multiple=True,
)
outputs = _together(
    path("--scores", "Write every row's score."),
    path("--outliers", "Write the flagged rows."),
    path("--clean", "Write all the other rows; - is standard output."),
    path("--findings", "Write what was found: a line for each cell."),
    path("--fixed", "Write the input with the sure repairs made."),
    path("--marked", "Write a workbook with each suspect cell coloured and explained."),
    apply,
    path("--report", "Write a report: HTML, or Markdown if .md, or JUnit if .xml."),
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
jobs = option("--jobs", "N", "Threads.  [default: all usable cores]", int)
work_dir = path("--work-dir", "Where scratch files go.")
resources = _together(
    jobs,
    option("--memory", "SIZE", "Work from disk past this, such as 2GB.  [default: 60% of all]"),
    work_dir,
    option("--scheduler", "ADDRESS", "Run on this Dask cluster."),
)
reading = _together(
    option("--delimiter", "CHAR", "Between fields; or tab, or space."),
    option("--decimal", ".|,", "The decimal mark."),
    option("--encoding", "NAME", "Of a text file, such as cp1251."),
    click.option(
        "--header/--no-header", default=None, help="Whether the first line names the columns."
    ),
    option("--skip-rows", "N", "Lines to pass over first.", int, default=0),
    option("--sheet", "NAME", "The workbook's sheet, or its number."),
    option("--sql", "QUERY", "Read the rows that this gives, if FILE is a database."),
    option("--table", "NAME", "Read this table, if FILE is a database."),
)
config = option(
    "--config",
    "PATH",
    "Options from a TOML file; the command line wins, but adds to lists of columns.",
    multiple=True,
    is_eager=True,
    callback=take_config,
)


def keywords(given: dict[str, Any]) -> dict[str, Any]:
    """A command's options as keywords for the function that it mirrors."""
    from oddrows.runtime.config import COLUMN_LISTS, overridden

    found = dict(given)
    filed = found.pop("config", None) or {}
    for name in found.keys() & COLUMN_LISTS:
        found[name] = overridden(filed, {name: list(found[name]) or None}).get(name)
    if "apply" in found:
        found["apply"] = list(found["apply"]) or filed.get("apply")
    for name, value in filed.items():
        if isinstance(value, list) and found[name] == as_typed(value):
            found[name] = value  # a name in it may hold a comma
    if "param" in found:
        found["param"] = filed.get("param", {}) | _parameters(found["param"])
    return found


def notify_of_idle_apply(keywords: dict[str, Any]) -> None:
    if keywords["apply"] and keywords["fixed"] is None:
        notify("--apply changes nothing without --fixed PATH, which writes the repaired table")


def _parameters(pairs: tuple[str, ...]) -> dict[str, Any]:
    """Read NAME=VALUE pairs. A value is a number, true or false, or else text."""
    parameters = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"--param takes NAME=VALUE, not {pair!r}")
        try:
            value = json.loads(text.lower())
        except ValueError:
            value = text
        parameters[name.strip().replace("-", "_")] = value
    return parameters
