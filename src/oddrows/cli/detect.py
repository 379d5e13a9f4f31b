"""`oddrows detect`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from oddrows.cli import options
from oddrows.cli.display import print_result
from oddrows.cli.terminal import running
from oddrows.methods.registry import DEFAULT_METHOD, METHODS

# Click does not rewrap a paragraph that starts with a backspace.
METHOD_LIST = "\b\nMethods, and the kind of row that each finds:\n" + "\n".join(
    f"  {name:<16}{entry.summary}" for name, entry in METHODS.items()
)


def detect(
    file: Annotated[Path, Argument(metavar="FILE", help="CSV (gzipped too) or Parquet.")],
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
    scale: options.Scale = "robust",
    scores: options.Scores = None,
    outliers: options.Outliers = None,
    clean: options.Clean = None,
    as_json: options.Json = False,
    jobs: options.Jobs = None,
) -> None:
    """Rank the rows of a table by how odd they are, and write what is asked for.

    With none of --top, --contamination and --threshold the cut-off is automatic, and may flag
    nothing.
    """
    with running():
        from oddrows import pipeline

        result = pipeline.detect(
            file,
            method,
            k=k,
            metric=metric,
            seed=seed,
            param=options.parse_parameters(param),
            top=top,
            contamination=contamination,
            threshold=threshold,
            columns=columns,
            ignore=ignore,
            scale=scale,
            scores=scores,
            outliers=outliers,
            clean=clean,
            jobs=jobs,
        )
    if as_json:
        print(json.dumps(result.to_dict(), allow_nan=False))
    else:
        print_result(result, top)
