"""The `oddrows` command. It imports the engine only once there is work, so `--help` is quick."""

import atexit
import gc
import os
import sys

import click

from oddrows.cli import terminal
from oddrows.cli.check import check
from oddrows.cli.cluster import cluster
from oddrows.cli.compare import compare
from oddrows.cli.compile import compile_
from oddrows.cli.describe import describe
from oddrows.cli.detect import detect
from oddrows.cli.fix import fix
from oddrows.cli.process import exit_status


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrder,
    commands=[detect, fix, check, describe, compare, cluster, compile_],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="oddrows", message="oddrows %(version)s")
def app() -> None:
    """Find the wrong cells in a table, and get a clean or repaired file back."""


def main() -> None:
    # Collecting among the libraries' many objects frees nothing.
    gc.set_threshold(200_000)
    if sys.argv[1:2] != ["compare"]:  # only its baselines use the threads that BLAS would start
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    terminal.may_spare_pandas = True
    status = exit_status(app)
    # Taking the libraries apart would add a twentieth to a small run. Outputs are closed by now.
    atexit._run_exitfuncs()
    sys.stderr.flush()
    os._exit(status)
