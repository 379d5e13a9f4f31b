"""The `oddrows` command. It imports the engine only once there is work, so `--help` is quick."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from oddrows.cli import terminal
from oddrows.cli.check import check
from oddrows.cli.cluster import cluster
from oddrows.cli.compare import compare
from oddrows.cli.compile import compile_
from oddrows.cli.detect import METHOD_LIST, detect
from oddrows.cli.fix import fix
from oddrows.cli.process import exit_status

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(epilog=METHOD_LIST)(detect)
app.command()(fix)
app.command()(check)
app.command()(compare)
app.command()(cluster)
app.command("compile")(compile_)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"oddrows {version('oddrows')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Find the wrong cells in a table, and get a clean or repaired file back."""


def main() -> None:
    # Collecting among the libraries' many objects frees nothing.
    gc.set_threshold(200_000)
    if sys.argv[1:2] != ["compare"]:  # only its baselines use the threads that BLAS would start
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    terminal.may_spare_pandas = True
    status = exit_status(lambda: app(prog_name="oddrows"))
    # Taking the libraries apart would add a twentieth to a small run. Outputs are closed by now.
    atexit._run_exitfuncs()
    sys.stderr.flush()
    os._exit(status)
