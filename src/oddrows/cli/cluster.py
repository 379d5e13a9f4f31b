"""`oddrows cluster`."""

from typing import Any

import click

from oddrows.cli import options
from oddrows.cli.display import as_json_text, clusters_text
from oddrows.cli.terminal import running


@click.command(short_help="Cluster the rows.", epilog=options.FILE_HELP)
@options.files
@options.option("--clusters", "K", "How many clusters.", int, required=True)
@click.option("--select-columns", is_flag=True, help="Also choose the columns to cluster in.")
@options.seed
@options.parameters
@options.roles
@options.path("--labels", "Write each row's cluster.")
@options.path("--report", "Write an HTML report.")
@options.as_json
@options.jobs
@options.reading
@options.config
def cluster(files: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Cluster the rows by NLMOGA, or by FS-NLMOGA with --select-columns."""
    keywords = options.keywords(given)
    with running(keywords, as_json) as show:
        from oddrows.api import clustering

        found = clustering.cluster(list(files), **keywords).to_dict()
        show(as_json_text(found) if as_json else clusters_text(found))
