"""Errors and notices meant for the user."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral


class InputError(ValueError):
    """The data or the options cannot be used. The message names the cause in one line.

    Examples
    --------
    >>> import numpy as np, oddrows
    >>> try:
    ...     oddrows.detect(np.eye(9), top=1, threshold=6)
    ... except oddrows.InputError as error:
    ...     print(error)
    give only one of top, contamination and threshold
    """


class Notice(UserWarning):
    """A warning that something was adjusted or left out, and that the work went on.

    Examples
    --------
    To silence notices, and read them from `Result.notices` instead:

    >>> import warnings, oddrows
    >>> warnings.simplefilter("ignore", oddrows.Notice)
    """


_collected: ContextVar[list[str] | None] = ContextVar("notices", default=None)


def notify(message: str) -> None:
    """Hand a notice to whoever collects them, or else raise it as a warning."""
    notices = _collected.get()
    if notices is None:
        warnings.warn(message, Notice, stacklevel=2)
    elif message not in notices:
        notices.append(message)


@contextmanager
def collect_notices() -> Iterator[list[str]]:
    """Gather this thread's notices in a list."""
    notices: list[str] = []
    token = _collected.set(notices)
    try:
        yield notices
    finally:
        _collected.reset(token)


@contextmanager
def noticing() -> Iterator[list[str]]:
    """Gather notices for a result, and pass them on as well, however the work ends."""
    notices: list[str] = []
    try:
        with collect_notices() as notices:
            yield notices
    finally:
        for notice in notices:
            notify(notice)


def counted(count: int, noun: str) -> str:
    """Write "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: list[str], most: int = 10) -> str:
    return ", ".join(names[:most]) + (", ..." if len(names) > most else "")


def printable(text: object) -> str:
    """Spell out control codes, so that a file's text cannot drive the terminal."""
    return "".join(
        letter if letter.isprintable() else letter.encode("unicode_escape").decode()
        for letter in str(text)
    )


def require_whole(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")


def require_choice(name: str, value: object, *choices: object) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")
