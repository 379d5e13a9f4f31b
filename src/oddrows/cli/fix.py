"""`oddrows fix`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from oddrows.cli import options
from oddrows.cli.display import as_json_text
from oddrows.cli.terminal import running


def fix(
    files: options.Files,
    findings: Annotated[
        Path, Argument(metavar="FINDINGS", help="Made by --findings, and perhaps edited since.")
    ],
    output: Annotated[
        Path, Option(metavar="PATH", help="Write the repaired table; - is standard output.")
    ],
    as_json: options.Json = False,
    jobs: options.Jobs = None,
    memory: Annotated[
        str | None,
        Option(metavar="SIZE", help="The most to hold of a workbook or of standard input."),
    ] = None,
    work_dir: options.WorkDir = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    header: options.Header = None,
    skip_rows: options.SkipRows = 0,
    sheet: options.Sheet = None,
    sql: options.Sql = None,
    config: options.Config = None,
) -> None:
    """Repair a table as a findings file says.

    The actions replace, blank and drop are carried out; review and keep change nothing. If a line
    that asks for a change no longer matches its cell, nothing is written.
    """
    keywords = options.keywords(locals())
    with running({"output": output}, as_json) as show:
        from oddrows import api

        repairs = api.fix(files, keywords.pop("findings"), **keywords)
        show(as_json_text(vars(repairs)) if as_json else str(repairs))
