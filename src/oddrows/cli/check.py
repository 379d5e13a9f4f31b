"""`oddrows check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from oddrows.cli import options
from oddrows.cli.display import as_json_text, result_text
from oddrows.cli.terminal import running


def check(
    model: Annotated[Path, Argument(metavar="MODEL", help="Made by detect --save-model.")],
    files: options.Files,
    top: options.Top = None,
    threshold: options.Threshold = None,
    scores: options.Scores = None,
    outliers: options.Outliers = None,
    clean: options.Clean = None,
    findings: options.Findings = None,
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
) -> None:
    """Judge new rows by a saved model.

    The exit status is 1 if a row is flagged or a column has drifted. A model holds rows of the
    data that it was made from, so guard it as you do the data.
    """
    keywords = options.keywords(locals())
    with running(keywords, as_json) as show:
        from oddrows import api

        result = api.check(data=files, **keywords)
        show(as_json_text(result.to_dict()) if as_json else result_text(result, top))
    raise Exit(int(result.is_outlier.any() or bool(result.drift)))
