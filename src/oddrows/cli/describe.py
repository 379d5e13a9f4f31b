"""`oddrows describe`."""

from typing import Any

import click

from oddrows.cli import options
from oddrows.cli.display import as_json_text
from oddrows.cli.terminal import running


@click.command(short_help="Say what a table or a model holds.", epilog=options.FILE_HELP)
@click.argument("files", metavar="FILE...|MODEL", nargs=-1, required=True)
@options.roles
@options.column_list("--by", "Learn the rules within each group.")
@options.option("--time", "COL|none", "The column that orders the rows.  [default: a guess]")
@options.rules
@options.as_json
@options.resources
@options.reading
@options.config
def describe(files: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Print each column's role, blanks, range and commonest values, and the rules, in Markdown.

    A model is described as it was saved, so only --json applies to it.
    """
    keywords = options.keywords(given)
    with running(keywords, as_json) as show:
        from oddrows.api import describing

        found = describing.describe(list(files), **keywords)
        show(as_json_text(found.to_dict()) if as_json else str(found))
