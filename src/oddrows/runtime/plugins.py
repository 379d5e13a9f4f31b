"""What other packages add, by a call or through an entry point."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from oddrows.runtime.messages import InputError, notify


class MissingPlugin(InputError):
    """A model needs something that is not installed."""


class Plugins:
    """The additions of one sort, by their `name`. Entry points are loaded on first use."""

    def __init__(self, group: str) -> None:
        self.group = group
        self.registered: dict[str, Any] = {}

    def __iter__(self) -> Iterator[Any]:
        installed = _installed(self.group)  # loading a module may register more
        return iter((installed | self.registered).values())


OUTSIDE_CHECKS = Plugins("oddrows.checks")
OUTSIDE_FORMATS = Plugins("oddrows.formats")


@cache
def _entry_points() -> Any:
    """Of all groups, since to list any reads the records of every package."""
    from importlib.metadata import entry_points

    return entry_points()


@cache
def _installed(group: str) -> dict[str, Any]:
    found = {}
    for entry in sorted(_entry_points().select(group=group), key=lambda entry: entry.name):
        try:
            plugin = entry.load()
            found[plugin.name] = plugin
        except Exception as error:  # one broken package must not stop every run
            notify(f"the plug-in {entry.value} is left out, as it failed to load: {error}")
    return found
