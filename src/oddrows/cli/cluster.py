"""`oddrows cluster`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from oddrows.cli import options
from oddrows.cli.display import as_json_text, clusters_text
from oddrows.cli.terminal import running


def cluster(
    files: options.Files,
    clusters: Annotated[int, Option(metavar="K", help="How many clusters.")],
    select_columns: Annotated[
        bool, Option("--select-columns", help="Also choose the columns to cluster in.")
    ] = False,
    seed: options.Seed = None,
    param: options.Parameters = None,
    columns: options.Columns = None,
    ignore: options.Ignore = None,
    id: options.Id = None,
    labels: Annotated[Path | None, Option(metavar="PATH", help="Write each row's cluster.")] = None,
    report: options.Report = None,
    as_json: options.Json = False,
    jobs: options.Jobs = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    header: options.Header = None,
    skip_rows: options.SkipRows = 0,
    sheet: options.Sheet = None,
    sql: options.Sql = None,
    config: options.Config = None,
) -> None:
    """Cluster the rows by NLMOGA, or by FS-NLMOGA with --select-columns."""
    keywords = options.keywords(locals())
    with running(keywords, as_json) as show:
        from oddrows import api

        found = api.cluster(files, **keywords).to_dict()
        show(as_json_text(found) if as_json else clusters_text(found))
