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
    "auto": Entry("Auto", "far, isolated, or inconsistent with its own other values"),
    "cell-rdos": Entry("CellRdos", "the top rows of rdos, found through a grid of cells"),
    "rdos": Entry("Rdos", "far from neighbours that have many closer rows"),
    "lof": Entry("Lof", "in a thinner region than its neighbours are"),
    "cof": Entry("Cof", "off the line or curve that its neighbours form"),
    "inflo": Entry("Inflo", "like lof, counting reverse neighbours too"),
    "rbda": Entry("Rbda", "low in its neighbours' own lists of neighbours"),
    "odmr": Entry("Odmr", "like rbda, with each cluster counted as one row"),
    "odmrd": Entry("Odmrd", "like odmr, weighted by distance"),
    "knn": Entry("Knn", "far from its nearest rows"),
    "ldof": Entry("Ldof", "outside the cloud of its neighbours"),
    "loop": Entry("Loop", "like lof, on a scale from 0 to 1"),
    "multi-sampling": Entry("MultiSampling", "far from the bulk, alone or in a group"),
    "mooda": Entry("Mooda", "odd in only a few of many columns"),
}
DEFAULT_METHOD = "auto"
COMPARED_METHODS = "auto,knn,lof,rdos,multi-sampling"


def method_class(name: str) -> "type[Method]":
    if name not in METHODS:
        raise InputError(f"no method {name!r}; choose from {', '.join(METHODS)}")
    module = import_module(f"oddrows.methods.{name.replace('-', '_')}")
    return getattr(module, METHODS[name].class_name)  # type: ignore[no-any-return]


def parameter_names(name: str) -> list[str]:
    return [field.name for field in dataclasses.fields(method_class(name))]


def make_method(name: str, parameters: Mapping[str, Any], **options: Any) -> "Method":
    """An option that is None was not given. A method that draws nothing ignores the seed."""
    known = parameter_names(name)
    if "random_state" not in known:
        options.pop("random_state", None)
    given = {**parameters, **{key: value for key, value in options.items() if value is not None}}
    for parameter in given:
        if parameter not in known:
            raise InputError(f"{name} has no parameter {parameter!r}; it has {', '.join(known)}")
    return method_class(name)(**given)
