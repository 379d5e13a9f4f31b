"""What other packages add through entry points."""

from typing import Any

from oddrows.runtime.messages import InputError


class MissingPlugin(InputError):
    """A model needs something that is not installed."""


def plugins(group: str) -> list[Any]:
    from importlib.metadata import entry_points

    return [one.load() for one in sorted(entry_points(group=group), key=lambda one: one.name)]
