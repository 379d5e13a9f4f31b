"""Options from a TOML file. The functions' own signatures say which there are, and their types."""

import inspect
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from types import UnionType
from typing import Any, Union, get_args, get_origin

from oddrows.runtime.addresses import is_address
from oddrows.runtime.messages import InputError
from oddrows.runtime.remote import Remote, located

#: A run takes one of these, so giving one sets the others aside.
CUTOFFS = "top", "contamination", "threshold"
#: Lists of columns add up, since one that replaced another could let an ignored column through.
COLUMN_LISTS = "columns", "ignore", "by"

_COMMANDS = "detect", "fix", "check", "describe", "compare", "cluster"
_NO_OPTIONS = "data", "model", "client", "config"
_WORDS = {
    bool: "true or false",
    float: "a number",
    int: "a whole number",
    str: "text in quotes",
    list: "a list of names",
    dict: "a table",
}


def read_config(path: str | os.PathLike[str], command: str) -> dict[str, Any]:
    """The keywords for one command. The whole file is checked, whichever command it is."""
    package = import_module("oddrows")  # which imports each function when it is asked for
    known = {name: _options_of(getattr(package, name)) for name in _COMMANDS}
    document = read_toml(path, "--config")
    tables = {name: document.pop(name) for name in known if isinstance(document.get(name), dict)}
    anywhere: dict[str, set[type]] = {}
    for options in known.values():
        for name, kinds in options.items():
            anywhere.setdefault(name, set()).update(kinds)
    shared = _checked(document, anywhere | known[command], str(path))
    own = {name: _checked(one, known[name], f"{path}, [{name}]") for name, one in tables.items()}
    shared = {name: value for name, value in shared.items() if name in known[command]}
    options = overridden(shared, own.get(command, {}))
    if len(cutoffs := [name for name in CUTOFFS if name in options]) > 1:
        raise InputError(f"{path}: give only one of {' and '.join(map(repr, cutoffs))}")
    return options


def overridden(options: Mapping[str, Any], winners: Mapping[str, Any]) -> dict[str, Any]:
    """None overrides nothing, parameters override one by one, and lists of columns add up."""
    given = {name: value for name, value in winners.items() if value is not None}
    beaten = CUTOFFS if given.keys() & CUTOFFS else ()
    merged = {name: value for name, value in options.items() if name not in beaten} | given
    if "param" in options and "param" in given:
        merged["param"] = {**options["param"], **given["param"]}
    for name in COLUMN_LISTS:
        if name in options and name in given:
            merged[name] = _as_list(options[name]) + _as_list(given[name])
    return merged


def _as_list(columns: Any) -> list[Any]:
    """Text stays whole, as only the table can tell whether a comma in it is part of a name."""
    is_many = isinstance(columns, Iterable) and not isinstance(columns, str)
    return list(columns) if is_many else [columns]


def read_toml(path: str | os.PathLike[str] | Remote, option: str) -> dict[str, Any]:
    import tomllib

    if is_address(path):
        raise InputError(f"{option} takes the path of a TOML file, not an address")
    try:
        content = located(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error


def _options_of(function: Callable[..., Any]) -> dict[str, set[type]]:
    parameters = inspect.signature(function, eval_str=True).parameters.values()
    options = {one.name: set(_kinds(one.annotation)) for one in parameters}
    return {name: one for name, one in options.items() if name not in _NO_OPTIONS} | {
        "json": {bool}
    }


def _kinds(annotation: Any) -> Iterator[type]:
    """TOML's types for an annotation. Whatever else a function takes, a file names by its path."""
    origin = get_origin(annotation) or annotation
    if origin in (Union, UnionType):
        for one in get_args(annotation):
            yield from _kinds(one)
    elif origin is not type(None):
        yield origin if origin in _WORDS else {Sequence: list, Mapping: dict}.get(origin, str)


def _checked(table: dict[str, Any], known: dict[str, set[type]], where: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for key, value in table.items():
        if (name := key.replace("-", "_")) not in known:
            raise InputError(f"{where}: there is no option {key!r}{_hint(name, known)}")
        if name in options:
            raise InputError(f"{where}: {key!r} is given twice")
        if not _fits(value, known[name]):
            wanted = " or ".join(words for kind, words in _WORDS.items() if kind in known[name])
            raise InputError(f"{where}: {key!r} must be {wanted}")
        if isinstance(value, dict):
            value = {inner.replace("-", "_"): one for inner, one in value.items()}
        elif isinstance(value, str) and value.startswith("~/"):  # no shell has been over it
            value = str(Path(value).expanduser())
        options[name] = value
    return options


def _fits(value: Any, kinds: set[type]) -> bool:
    if isinstance(value, list):
        return list in kinds and all(type(one) in (str, int) for one in value)
    return type(value) in kinds or (type(value) is int and float in kinds)


def _hint(name: str, known: Mapping[str, object]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(name, [*known, *({*_COMMANDS} - {name})], 1)
    return f"; did you mean {close[0].replace('_', '-')!r}?" if close else ""
