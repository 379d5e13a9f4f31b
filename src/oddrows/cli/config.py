"""`--config`: the files' options become the defaults of the command that is being parsed."""

import sys
from typing import Any

import click
from click.exceptions import Exit

from oddrows.cli.terminal import FAILED
from oddrows.runtime.messages import InputError, printable


def take_config(context: click.Context, _: click.Parameter, paths: tuple[str, ...]) -> Any:
    """Return the options too, since a list or a table says more than a default can."""
    if not paths:
        return None
    from oddrows.runtime.config import COLUMN_LISTS, overridden, read_config

    options: dict[str, Any] = {}
    try:
        for path in paths:
            options = overridden(options, read_config(path, str(context.command.name)))
    except InputError as error:
        print(f"error: {printable(error)}", file=sys.stderr)
        raise Exit(FAILED) from None
    context.default_map = {
        "as_json" if name == "json" else name: as_typed(value)
        for name, value in options.items()
        if name not in ("param", "apply", *COLUMN_LISTS)  # these may be repeated
    }
    return options


def take_cutoff(context: click.Context, _: click.Parameter, value: Any) -> Any:
    """The command line is parsed before defaults are looked up, so its cut-off can drop theirs."""
    if value is not None and context.default_map:
        from oddrows.runtime.config import CUTOFFS

        for name in CUTOFFS:
            context.default_map.pop(name, None)
    return value


def as_typed(value: Any) -> str:
    """A value as it would stand on the command line."""
    return ",".join(map(str, value)) if isinstance(value, list) else str(value)
