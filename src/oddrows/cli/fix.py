"""`oddrows fix`."""

from typing import Any

import click

from oddrows.cli import options
from oddrows.cli.changes import repairs_text
from oddrows.cli.display import as_json_text
from oddrows.cli.terminal import running


@click.command(epilog=f"{options.FILE_HELP} FINDINGS is made by --findings, and may be edited.")
@options.files
@click.argument("findings")
@options.path("--output", "Write the repaired table; - is standard output.", required=True)
@options.apply
@options.as_json
@options.jobs
@options.option("--memory", "SIZE", "The most to hold of a workbook or of standard input.")
@options.work_dir
@options.reading
@options.config
def fix(files: tuple[str, ...], findings: str, as_json: bool, **given: Any) -> None:
    """Repair a table as a findings file says.

    The actions replace, blank and drop are carried out; keep changes nothing, and neither does
    review unless --apply names its kind. If a line that asks for a change no longer matches its
    cell, nothing is written.
    """
    keywords = options.keywords(given)
    with running(keywords, as_json) as show:
        from oddrows.api import fixing

        repairs = fixing.fix(list(files), findings, **keywords)
        show(as_json_text(repairs.counts()) if as_json else repairs_text(repairs))
