"""Signals, the standard streams and the exit status, which is 1 only for a finding."""

import io
import os
import signal
import sys
from contextlib import suppress
from typing import Any

import click

from oddrows.cli.terminal import CLOSED_PIPE, FAILED, INTERRUPTED
from oddrows.runtime.messages import printable


def exit_status(command: click.Command) -> int:
    """Run a command, however it ends."""
    _prepare_streams()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch files are removed
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, _hang_up)
    try:
        status = _status_of(command)
        if status in (0, 1):
            sys.stdout.flush()
    except BrokenPipeError:
        status = CLOSED_PIPE
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BaseException as error:  # a panic in a Rust library is no Exception
        print(f"error: {printable(_cause(error))}", file=sys.stderr)
        status = FAILED
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again as it exits, and change the status
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    return status


def _status_of(command: click.Command) -> int:
    """Left to itself, Click would also give the status 1 after Ctrl-C or a closed pipe."""
    try:
        return int(command(prog_name="oddrows", standalone_mode=False) or 0)
    except click.UsageError as error:
        error.show()
        return FAILED
    except click.Abort as error:
        raise (error.__cause__ or error) from None
    except SystemExit as stop:
        return CLOSED_PIPE if stop.code else 0


def _cause(error: BaseException) -> str:
    if isinstance(error, OSError):  # from the help or the version; a command reports its own
        return f"cannot write standard output: {error.strerror}"
    return f"unexpected {type(error).__name__}: {error}"


def _hang_up(*_: object) -> None:
    # The terminal and the shell each send one, and the second must not cut the cleaning short.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    raise KeyboardInterrupt


class _Messages(io.FileIO):
    """A message that cannot be shown is no reason to fail."""

    def write(self, data: Any) -> int:
        with suppress(OSError):
            return super().write(data)
        return len(data)


def _prepare_streams() -> None:
    for number in range(3):
        try:
            os.fstat(number)
        except OSError:  # or the next file that is opened would take the stream's place
            os.open(os.devnull, os.O_RDONLY)
    sys.stdin = sys.stdin or os.fdopen(0, closefd=False)
    sys.stdout = sys.stdout or os.fdopen(1, "w", closefd=False)
    # A column's name may not fit the terminal's encoding.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    if os.name == "posix" or not os.isatty(2):  # a Windows console needs Python's own stream
        encoding = getattr(sys.stderr, "encoding", None)
        sys.stderr = io.TextIOWrapper(
            _Messages(2, "w", closefd=False), encoding, "backslashreplace", line_buffering=True
        )
