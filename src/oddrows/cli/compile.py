"""`oddrows compile`."""

from typing import Annotated

from typer import Option

from oddrows.cli.terminal import running
from oddrows.detectors.registry import DEFAULT_METHOD, METHODS
from oddrows.runtime.messages import listed


def compile_(
    methods: Annotated[
        str, Option(metavar="NAMES", help="Methods, with commas between; or all.")
    ] = DEFAULT_METHOD,
) -> None:
    """Compile ahead of time, as when an image is built, so that the first real run is quick."""
    names = list(METHODS) if methods == "all" else [name.strip() for name in methods.split(",")]
    with running({}, False) as show:
        from oddrows.api.compiling import compile_ahead

        compile_ahead(names)
        show(f"Compiled {listed(names, len(names))} for this processor.")
