"""`oddrows compare`."""

from typing import Any

import click

from oddrows.cli import options
from oddrows.cli.display import as_json_text, comparison_text
from oddrows.cli.options import option
from oddrows.cli.terminal import running
from oddrows.detectors.registry import COMPARED_METHODS

_METHODS_HELP = "Methods of detect, isolation-forest or one-class-svm."


@click.command(epilog=options.FILE_HELP)
@options.files
@option("--methods", "NAMES", _METHODS_HELP, default=COMPARED_METHODS)
@option("--label", "COL", "The column that marks the true outliers.")
@option("--top", "N", "The length of the lists to compare.", int, default=20)
@options.neighbors
@options.seed
@options.roles
@options.scale
@options.as_json
@options.jobs
@options.reading
@options.config
def compare(files: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Run several methods side by side, and show where they agree."""
    keywords = options.keywords(given)
    with running(keywords, as_json) as show:
        from oddrows.api import comparison

        found = comparison.compare(list(files), **keywords).to_dict()
        show(as_json_text(found) if as_json else comparison_text(found))
