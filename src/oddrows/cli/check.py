"""`oddrows check`."""

from typing import Any

import click
from click.exceptions import Exit

from oddrows.cli import options
from oddrows.cli.display import run_text
from oddrows.cli.options import option
from oddrows.cli.terminal import running


@click.command(epilog=f"MODEL is made by detect --save-model. {options.FILE_HELP}")
@click.argument("model")
@options.files
@options.top
@options.threshold
@options.rules
@options.accept
@option(
    "--tolerate",
    "SHARE",
    "Pass while at most this share is flagged.  [default: what is usual in past loads, or 0]",
    float,
)
@options.path("--update", "If the load passes, write the model with it added. PATH may be MODEL.")
@options.outputs
@options.as_json
@options.resources
@options.reading
@options.config
def check(model: str, files: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Check new data against a saved model.

    The exit status is 1 if too many rows are flagged, or if the load is broken: blank, junk,
    constant, shifted, repeated or empty, or, by a model's past loads, short, stale or sent again.
    No row of a broken load is clean. A model of a method other than auto holds rows of its data,
    so guard it as you do the data.
    """
    keywords = options.keywords(given)
    with running(keywords, as_json) as show:
        from oddrows.api import checking

        options.notify_of_idle_apply(keywords)
        result = checking.check(model, list(files), **keywords)
        show(run_text(result, given["top"], as_json, given["fixed"] is not None))
    raise Exit(int(not result.passed))
