"""What a command says while it runs: progress, notices, errors and its summary."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from click.exceptions import Exit

from oddrows.runtime.messages import InputError, collect_notices, printable
from oddrows.runtime.progress import Advance, on_compiling, shown_by
from oddrows.runtime.streams import is_standard_output

FAILED, INTERRUPTED, CLOSED_PIPE = 2, 130, 141
_OUTPUTS = (
    *("scores", "outliers", "clean", "labels", "findings", "report", "save_model"),
    *("fixed", "output", "update", "marked", "save_rules"),
)
_QUIET_SECONDS = 0.3
# Arrow never looks for pandas again, which would harm a program that goes on after the command.
may_spare_pandas = False


@contextmanager
def running(keywords: Mapping[str, Any], as_json: bool) -> Iterator[Callable[[str], None]]:
    """Show progress while a command works, then its notices, and its summary or its error."""
    outputs = [Path(keywords[name]) for name in _OUTPUTS if keywords.get(name)]
    is_taken = any(map(is_standard_output, outputs))
    summary: list[str] = []
    try:
        if is_taken and as_json:
            raise InputError("--json and another output cannot both go to standard output")
        with _showing_notices(), ExitStack() as display:
            if sys.stderr.isatty():
                display.enter_context(_progress_bars())
            if may_spare_pandas and not keywords.get("scheduler"):
                _spare_pandas()
            yield summary.append
        _show(summary, is_taken)
    except (InputError, OSError) as error:
        # As after `| head`. Other outputs would be lost with it, and that must be said.
        others = outputs[1:] if is_taken else outputs
        if isinstance(error.__cause__, BrokenPipeError) and not others:
            raise Exit(CLOSED_PIPE) from None
        print(f"error: {printable(error)}", file=sys.stderr)
        raise Exit(FAILED) from None
    except MemoryError:
        print("error: not enough memory for this table", file=sys.stderr)
        raise Exit(FAILED) from None
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr, flush=True)
        # Drafts are removed by now. A normal exit would unload code that workers may still run.
        os._exit(INTERRUPTED)


class _NoPandas:
    @staticmethod
    def find_spec(name: str, *_: object) -> None:
        if name == "pandas":
            raise ImportError(name)


def _spare_pandas() -> None:
    """Arrow imports pandas on first use, once, only to ask whether a list is a Series."""
    import pyarrow as pa

    sys.meta_path.insert(0, _NoPandas)
    try:
        pa.array([0])
    finally:
        sys.meta_path.remove(_NoPandas)


def _show(lines: list[str], aside: bool) -> None:
    try:
        print(*lines, file=sys.stderr if aside else sys.stdout, flush=True)
    except BrokenPipeError:
        raise Exit(CLOSED_PIPE) from None
    except OSError as error:
        raise InputError(f"cannot write standard output: {error.strerror}") from error


@contextmanager
def _showing_notices() -> Iterator[None]:
    """Also after an error, which one of them may explain."""
    with collect_notices() as notices:
        try:
            yield
        finally:
            for notice in notices:
                print(f"notice: {printable(notice)}", file=sys.stderr)


@contextmanager
def _progress_bars() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import Progress

    bars = Progress(console=Console(stderr=True), transient=True)

    @contextmanager
    def show(label: str, total: int | None) -> Iterator[Advance]:
        task = bars.add_task(label, total=total, visible=False)
        reveal = threading.Timer(_QUIET_SECONDS, lambda: bars.update(task, visible=True))
        reveal.start()
        try:
            yield lambda steps: bars.advance(task, steps)
        finally:
            reveal.cancel()
            reveal.join()
            bars.update(task, visible=False)

    compiling = bars.add_task("Compiling for this machine (once)", total=None, visible=False)
    with bars, shown_by(show), on_compiling(lambda is_on: bars.update(compiling, visible=is_on)):
        yield
