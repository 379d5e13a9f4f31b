"""The methods by name. Listing them imports none, so `--help` stays quick."""

import dataclasses
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from oddrows.runtime.messages import InputError

if TYPE_CHECKING:
    from oddrows.methods.base import Method


class Entry(NamedTuple):
    class_name: str  # in the module that is named after the method
    summary: str


METHODS = {
    "cell-rdos": Entry("CellRdos", "RDOS over a grid of cells, then exactly for the top rows"),
    "rdos": Entry("Rdos", "far from neighbours that have many closer rows"),
}
DEFAULT_METHOD = "cell-rdos"


def method_class(name: str) -> "type[Method]":
    if name not in METHODS:
        raise InputError(f"no method {name!r}; choose from {', '.join(METHODS)}")
    module = import_module(f"oddrows.methods.{name.replace('-', '_')}")
    return getattr(module, METHODS[name].class_name)  # type: ignore[no-any-return]


def parameter_names(name: str) -> list[str]:
    return [field.name for field in dataclasses.fields(method_class(name))]


def make_method(name: str, parameters: Mapping[str, Any]) -> "Method":
    known = parameter_names(name)
    for parameter in parameters:
        if parameter not in known:
            raise InputError(f"{name} has no parameter {parameter!r}; it has {', '.join(known)}")
    return method_class(name)(**parameters)
