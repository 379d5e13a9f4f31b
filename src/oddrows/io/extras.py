"""The libraries that only an extra installs."""

from importlib import import_module
from typing import Any

from oddrows.runtime.messages import InputError


def import_extra(module: str, extra: str, product: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f"reading {product} needs oddrows with its extra, [{extra}]; "
            f'run pip install ".[{extra}]" in the project\'s folder'
        ) from None
