"""What every public function does with its arguments first."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

import numpy as np

from oddrows.runtime.addresses import is_address
from oddrows.runtime.config import COLUMN_LISTS, overridden, read_config
from oddrows.runtime.messages import InputError
from oddrows.runtime.remote import is_remote

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_DATA = ("data",)
_MAY_HOLD_ADDRESS = *_DATA, "sql", "scheduler"
_MAY_BE_REMOTE = {"model", "rules", "accept", "findings", "output", "update", "report", "labels"}
_MAY_BE_REMOTE |= {"scores", "outliers", "clean", "fixed", "marked", "save_model", "save_rules"}


def plain(value: Any) -> Any:
    """NumPy's numbers as Python's. They overflow, and neither JSON nor hashing takes them."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(plain, value))
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def with_plain_options(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Make the options plain, and take those that were not given from the file `config`."""
    names = list(inspect.signature(function).parameters)

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        keywords.update({name: plain(one) for name, one in keywords.items() if name not in _DATA})
        for name in COLUMN_LISTS:
            if isinstance(columns := keywords.get(name), Iterator):
                keywords[name] = list(columns)  # a second reading would find it empty
        placed = dict(zip(names, arguments, strict=False))
        for name, one in (placed | keywords).items():
            # Taken for a path, it would be shown in an error, password and all.
            if name in _MAY_BE_REMOTE and is_remote(one):
                continue
            if name not in _MAY_HOLD_ADDRESS and is_address(one):
                raise InputError(f"an address can stand only in place of the data, not as {name}")
        if (config := keywords.pop("config", None)) is not None:
            merged = overridden(
                read_config(cast(str, config), function.__name__), placed | keywords
            )
            keywords.update({name: merged[name] for name in names[len(placed) :] if name in merged})
        return function(*arguments, **keywords)

    return call
