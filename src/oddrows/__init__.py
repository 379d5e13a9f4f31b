"""Find the wrong cells in a table, see why, and get a clean or repaired table back.

Start with `detect`. `fix` applies findings that you have edited, and `check` judges later data.
"""

from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, Any

from oddrows.runtime.messages import InputError as InputError
from oddrows.runtime.messages import Notice as Notice

if TYPE_CHECKING:
    from oddrows.api.checking import check as check
    from oddrows.api.clustering import Clusters as Clusters
    from oddrows.api.clustering import cluster as cluster
    from oddrows.api.comparison import Comparison as Comparison
    from oddrows.api.comparison import compare as compare
    from oddrows.api.describing import Description as Description
    from oddrows.api.describing import describe as describe
    from oddrows.api.detection import detect as detect
    from oddrows.api.extending import *  # noqa: F403
    from oddrows.api.fixing import fix as fix
    from oddrows.api.result import Result as Result
    from oddrows.estimators import *  # noqa: F403
    from oddrows.models.loading import load as load
    from oddrows.models.model import Model as Model
    from oddrows.rules.rule import Rule as Rule

# Loaded on first use: scikit-learn alone takes over a second to import.
_NAMES_BY_MODULE = {
    "oddrows.api.checking": ["check"],
    "oddrows.api.clustering": ["Clusters", "cluster"],
    "oddrows.api.comparison": ["Comparison", "compare"],
    "oddrows.api.describing": ["Description", "describe"],
    "oddrows.api.detection": ["detect"],
    "oddrows.api.fixing": ["fix"],
    "oddrows.api.result": ["Result"],
    "oddrows.models.loading": ["load"],
    "oddrows.models.model": ["Model"],
    "oddrows.rules.rule": ["Rule"],
    "oddrows.api.extending": [
        "Action",
        "Batch",
        "Check",
        "Claim",
        "Contrast",
        "Grounds",
        "InputFormat",
        "Proposal",
        "Review",
        "Sample",
        "Schema",
        "State",
        "Store",
        "register_check",
        "register_format",
    ],
    "oddrows.estimators": [
        "COF",
        "AutoDetector",
        "FSNLMOGA",
        "MOODA",
        "NLMOGA",
        "INFLO",
        "KNN",
        "LDOF",
        "LOF",
        "ODMR",
        "ODMRD",
        "RBDA",
        "RDOS",
        "CellRDOS",
        "LoOP",
        "MultiSampling",
        "fit_together",
    ],
}

if not TYPE_CHECKING:
    __all__ = ["InputError", "Notice", *chain.from_iterable(_NAMES_BY_MODULE.values())]

    def __getattr__(name: str) -> Any:
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(module), name)
        raise AttributeError(f"module 'oddrows' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted(__all__)
