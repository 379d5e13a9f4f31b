"""Standard error: progress, notices and errors."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import typer

from oddrows.runtime.messages import InputError, collect_notices
from oddrows.runtime.progress import Advance, shown_by

_BAD_INPUT, _INTERRUPTED = 2, 130
_QUIET_SECONDS = 0.3


def printable(text: object) -> str:
    """Spell out control codes, so that a file's text cannot drive the terminal."""
    return "".join(
        letter if letter.isprintable() else letter.encode("unicode_escape").decode()
        for letter in str(text)
    )


@contextmanager
def running() -> Iterator[None]:
    """Show progress while a command works, then its notices, or its error in one line."""
    try:
        with collect_notices() as notices, ExitStack() as display:
            if sys.stderr.isatty():
                display.enter_context(_progress_bars())
            yield
    except InputError as error:
        print(f"error: {printable(error)}", file=sys.stderr)
        raise typer.Exit(_BAD_INPUT) from None
    except MemoryError:
        print("error: not enough memory for this table", file=sys.stderr)
        raise typer.Exit(_BAD_INPUT) from None
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr, flush=True)
        # Drafts are removed by now. A normal exit would unload code that workers may still run.
        os._exit(_INTERRUPTED)
    for notice in notices:
        print(f"notice: {printable(notice)}", file=sys.stderr)


@contextmanager
def _progress_bars() -> Iterator[None]:
    from numba.core import event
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

    class Compiling(event.Listener):  # type: ignore[misc]
        task = bars.add_task("Compiling for this machine (once)", total=None, visible=False)
        depth = 0

        def on_start(self, _: Any) -> None:
            self.depth += 1
            bars.update(self.task, visible=True)

        def on_end(self, _: Any) -> None:
            self.depth -= 1
            bars.update(self.task, visible=self.depth > 0)

    with bars, shown_by(show), event.install_listener("numba:compile", Compiling()):
        yield
