"""NumPy's numbers as Python's. They overflow, and neither JSON nor hashing takes them."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def plain(value: Any) -> Any:
    """Also within lists and dicts."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(plain, value))
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def with_plain_options(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """Make the keywords plain, all but the table."""

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        keywords.update({name: plain(one) for name, one in keywords.items() if name != "data"})
        return function(*arguments, **keywords)

    return call
