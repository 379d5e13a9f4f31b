"""The command, or the call, that repeats a run."""

import inspect
import shlex
from collections.abc import Callable, Collection, Mapping
from typing import Any

from oddrows.io.opening import places_in

# These decide no result.
_OUTPUTS = {"scores", "outliers", "clean", "labels", "findings", "fixed", "report", "save_model"}
_OUTPUTS |= {"save_rules", "update", "marked"}
_RESOURCES = {"jobs", "memory", "work_dir", "scheduler", "client"}

_SELECTIONS = "columns", "ignore", "id", "by"


def command_line(function: Callable[..., Any], arguments: Mapping[str, Any]) -> str:
    """`arguments` are all of the function's, by name. Those at their defaults are left out.

    So are the passwords and keys in addresses.
    """
    parameters = inspect.signature(function).parameters
    defaults = {name: one.default for name, one in parameters.items()}
    given = {
        name: value
        for name, value in arguments.items()
        if name not in {"data", "model", *_OUTPUTS, *_RESOURCES}
        and repr(value) not in (repr(defaults.get(name)), "{}")  # a value may be an array
    }
    for name in _SELECTIONS:  # such as a data frame's `columns`, or an empty list
        if isinstance(chosen := given.get(name), Collection) and not isinstance(chosen, str):
            given[name] = list(chosen)
            if not given[name]:
                del given[name]
    # A table or a model in memory has no name to give.
    for name, stand_in in ("accept", "FINDINGS"), ("rules", "RULES"):
        if name in given:
            named = [*map(str, places_in(given[name]))] or [stand_in]
            given[name] = named if len(named) > 1 else named[0]
    models = [*map(str, places_in(arguments["model"]))] or ["MODEL"] if "model" in arguments else []
    if not (places := places_in(arguments["data"])):
        keywords = "".join(f", {name}={value!r}" for name, value in given.items())
        return f"oddrows.{function.__name__}({'model, ' * len(models)}table{keywords})"
    options = (word for pair in given.items() for word in _option(*pair))
    return shlex.join(["oddrows", function.__name__, *models, *map(str, places), *options])


def _option(name: str, value: Any) -> list[str]:
    option = "-k" if name == "k" else f"--{name.replace('_', '-')}"
    if name == "param":
        return [word for key, one in value.items() for word in (option, f"{key}={one}")]
    if isinstance(value, bool):
        return [option if value else f"--no-{name}"]
    return [option, ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)]
