"""`oddrows compare`."""

from typing import Annotated

from typer import Option

from oddrows.cli import options
from oddrows.cli.display import as_json_text, comparison_text
from oddrows.cli.terminal import running
from oddrows.detectors.registry import COMPARED_METHODS


def compare(
    files: options.Files,
    methods: Annotated[
        str, Option(metavar="NAMES", help="Methods of detect, isolation-forest or one-class-svm.")
    ] = COMPARED_METHODS,
    label: Annotated[
        str | None, Option(metavar="COL", help="The column that marks the true outliers.")
    ] = None,
    top: Annotated[int, Option(metavar="N", help="The length of the lists to compare.")] = 20,
    k: options.Neighbors = None,
    seed: options.Seed = None,
    columns: options.Columns = None,
    ignore: options.Ignore = None,
    id: options.Id = None,
    scale: options.Scale = "robust",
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
    """Run several methods side by side, and show where they agree."""
    keywords = options.keywords(locals())
    with running(keywords, as_json) as show:
        from oddrows import api

        found = api.compare(files, **keywords).to_dict()
        show(as_json_text(found) if as_json else comparison_text(found))
