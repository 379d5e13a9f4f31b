"""`oddrows detect`."""

from typing import Any

import click

from oddrows.cli import options
from oddrows.cli.config import take_cutoff
from oddrows.cli.display import run_text
from oddrows.cli.options import option
from oddrows.cli.terminal import running
from oddrows.detectors.registry import DEFAULT_METHOD, METHODS

# Click does not rewrap a paragraph that starts with a backspace.
_METHOD_LIST = "\b\nMethods, and the kind of row that each finds:\n" + "\n".join(
    f"  {name:<16}{entry.summary}" for name, entry in METHODS.items()
)


@click.command(
    short_help="Find the wrong cells in a table, and say why.",
    epilog=f"{options.FILE_HELP}\n\n{_METHOD_LIST}",
)
@options.files
@option("--method", "NAME", "See the list below.", default=DEFAULT_METHOD)
@options.neighbors
@option("--metric", "NAME", "euclidean, manhattan, or haversine (latitude, longitude).")
@options.seed
@options.parameters
@options.top
@option("--contamination", "F", "Flag this share of the rows.", float, callback=take_cutoff)
@options.threshold
@options.roles
@options.column_list("--by", "Judge each row within its group.")
@option("--time", "COL|none", "The column that orders the rows.  [default: a guess]")
@options.scale
@options.rules
@options.accept
@options.outputs
@options.path("--save-model", "Write a model for `check`. Only that of auto holds no rows.")
@option(
    "--loads",
    "COL[:day|week|month|year]|none",
    "Cut the table into the model's past loads.  [default: each FILE is one]",
)
@options.path("--save-rules", "Write the learned rules, in the form that --rules reads.")
@options.as_json
@options.resources
@options.reading
@options.config
def detect(files: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Find the wrong cells in a table, say why, and write the outputs that you ask for.

    With none of --top, --contamination and --threshold the cut-off is automatic, and may flag
    nothing.
    """
    keywords = options.keywords(given)
    with running(keywords, as_json) as show:
        from oddrows.api import detection

        options.notify_of_idle_apply(keywords)
        result = detection.detect(list(files), **keywords)
        show(run_text(result, given["top"], as_json, given["fixed"] is not None))
