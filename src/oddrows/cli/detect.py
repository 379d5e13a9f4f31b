"""`oddrows detect`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from oddrows.cli import options
from oddrows.cli.display import run_text
from oddrows.cli.terminal import running
from oddrows.detectors.registry import DEFAULT_METHOD, METHODS

# Click does not rewrap a paragraph that starts with a backspace.
METHOD_LIST = "\b\nMethods, and the kind of row that each finds:\n" + "\n".join(
    f"  {name:<16}{entry.summary}" for name, entry in METHODS.items()
)


def detect(
    files: options.Files,
    method: Annotated[str, Option(metavar="NAME", help="See the list below.")] = DEFAULT_METHOD,
    k: options.Neighbors = None,
    metric: options.Metric = None,
    seed: options.Seed = None,
    param: options.Parameters = None,
    top: options.Top = None,
    contamination: options.Contamination = None,
    threshold: options.Threshold = None,
    columns: options.Columns = None,
    ignore: options.Ignore = None,
    id: options.Id = None,
    by: options.By = None,
    time: options.Time = None,
    scale: options.Scale = "robust",
    accept: options.Accept = None,
    scores: options.Scores = None,
    outliers: options.Outliers = None,
    clean: options.Clean = None,
    findings: options.Findings = None,
    fixed: options.Fixed = None,
    report: options.Report = None,
    save_model: Annotated[
        Path | None,
        Option(metavar="PATH", help="Write a model for `check`. It holds rows of the data."),
    ] = None,
    as_json: options.Json = False,
    jobs: options.Jobs = None,
    memory: options.Memory = None,
    work_dir: options.WorkDir = None,
    scheduler: options.Scheduler = None,
    delimiter: options.Delimiter = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    header: options.Header = None,
    skip_rows: options.SkipRows = 0,
    sheet: options.Sheet = None,
    sql: options.Sql = None,
    config: options.Config = None,
) -> None:
    """Find the wrong cells in a table, say why, and write the outputs that you ask for.

    With none of --top, --contamination and --threshold the cut-off is automatic, and may flag
    nothing.
    """
    keywords = options.keywords(locals())
    with running(keywords, as_json) as show:
        from oddrows import api

        result = api.detect(files, **keywords)
        show(run_text(result, top, as_json, fixed is not None))
