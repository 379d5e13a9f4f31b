"""`oddrows check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from oddrows.cli import options
from oddrows.cli.display import run_text
from oddrows.cli.terminal import running


def check(
    model: Annotated[Path, Argument(metavar="MODEL", help="Made by detect --save-model.")],
    files: options.Files,
    top: options.Top = None,
    threshold: options.Threshold = None,
    accept: options.Accept = None,
    tolerate: Annotated[
        float, Option(metavar="SHARE", help="Pass while at most this share of rows is flagged.")
    ] = 0,
    scores: options.Scores = None,
    outliers: options.Outliers = None,
    clean: options.Clean = None,
    findings: options.Findings = None,
    fixed: options.Fixed = None,
    report: options.Report = None,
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
    """Check new data against a saved model.

    The exit status is 1 if a row is flagged or could not be judged, or if the load is broken:
    blank, junk, constant, shifted, repeated or empty. No row of a broken load is clean. A model
    holds rows of the data that it was made from, so guard it as you do the data.
    """
    keywords = options.keywords(locals())
    with running(keywords, as_json) as show:
        from oddrows import api

        result = api.check(data=files, **keywords)
        show(run_text(result, top, as_json, fixed is not None))
    raise Exit(int(not result.passed))
