"""`oddrows compile`."""

import click

from oddrows.cli.options import option
from oddrows.cli.terminal import running
from oddrows.detectors.registry import DEFAULT_METHOD, METHODS
from oddrows.runtime.messages import listed


@click.command("compile", short_help="Compile ahead of time.")
@option("--methods", "NAMES", "Methods, with commas between; or all.", default=DEFAULT_METHOD)
def compile_(methods: str) -> None:
    """Compile ahead of time, as when an image is built, so that the first real run is quick."""
    names = list(METHODS) if methods == "all" else [name.strip() for name in methods.split(",")]
    with running({}, False) as show:
        from oddrows.api.compiling import compile_ahead

        compile_ahead(names)
        show(f"Compiled {listed(names, len(names))} for this processor.")
