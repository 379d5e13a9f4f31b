"""The methods by name. Listing them imports none, so `--help` stays quick."""

import dataclasses
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

from oddrows.runtime.messages import InputError

if TYPE_CHECKING:
    from oddrows.detectors.base import Detector


class Entry(NamedTuple):
    path: str  # of its class, within the package
    summary: str


METHODS = {
    "auto": Entry("checks.detector.Auto", "likely wrong in some cell; rare rows rank next"),
    "cell-rdos": Entry(
        "detectors.cell_rdos.detector.CellRdos",
        "the top rows of rdos, found through a grid of cells",
    ),
    "rdos": Entry("detectors.neighbor.rdos.Rdos", "far from neighbours that have many closer rows"),
    "lof": Entry("detectors.neighbor.lof.Lof", "in a thinner region than its neighbours are"),
    "cof": Entry("detectors.neighbor.cof.Cof", "off the line or curve that its neighbours form"),
    "inflo": Entry("detectors.neighbor.inflo.Inflo", "like lof, counting reverse neighbours too"),
    "rbda": Entry("detectors.neighbor.rbda.Rbda", "low in its neighbours' own lists of neighbours"),
    "odmr": Entry(
        "detectors.neighbor.odmr.Odmr", "like rbda, with each cluster counted as one row"
    ),
    "odmrd": Entry("detectors.neighbor.odmrd.Odmrd", "like odmr, weighted by distance"),
    "knn": Entry("detectors.neighbor.knn.Knn", "far from its nearest rows"),
    "ldof": Entry("detectors.neighbor.ldof.Ldof", "outside the cloud of its neighbours"),
    "loop": Entry("detectors.neighbor.loop.Loop", "like lof, on a scale from 0 to 1"),
    "multi-sampling": Entry(
        "detectors.neighbor.multi_sampling.MultiSamplingDetector",
        "far from the bulk, alone or in a group",
    ),
    "mooda": Entry("detectors.mooda.detector.Mooda", "odd in only a few of many columns"),
}
DEFAULT_METHOD = "auto"
COMPARED_METHODS = "auto,knn,lof,rdos,multi-sampling"


def detector_class(name: str) -> "type[Detector]":
    if name not in METHODS:
        raise InputError(f"no method {name!r}; choose from {', '.join(METHODS)}")
    module, _, class_name = METHODS[name].path.rpartition(".")
    found: type[Detector] = getattr(import_module(f"oddrows.{module}"), class_name)
    return found


def parameter_names(name: str) -> list[str]:
    return [field.name for field in dataclasses.fields(detector_class(name))]


def make_detector(name: str, parameters: Mapping[str, Any], **options: Any) -> "Detector":
    """An option that is None was not given. A method that draws nothing ignores the seed."""
    known = parameter_names(name)
    if "random_state" not in known:
        options.pop("random_state", None)
    given = {**parameters, **{key: value for key, value in options.items() if value is not None}}
    for parameter in given:
        if parameter not in known:
            raise InputError(f"{name} has no parameter {parameter!r}; it has {', '.join(known)}")
    return detector_class(name)(**given)
