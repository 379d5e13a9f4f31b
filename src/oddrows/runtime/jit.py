"""Mark the functions that are compiled. Numba is imported only when one of them needs it.

Importing Numba and loading kernels takes longer than a small table's work, and compiling takes
seconds. So the default detector's kernels also run as they are written, on NumPy.
"""

import time
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

_LOADING_SECONDS, _COMPILING_SECONDS = 0.15, 2.5
_SECONDS_PER_CELL = 1.6e-6  # uncompiled

HELPERS: set[Callable[..., Any]] = set()
_compiled: dict["Kernel", Callable[..., Any]] = {}


class _Tier:
    """Dual kernels run uncompiled until that has cost as much as their compiled code would."""

    def __init__(self) -> None:
        self.is_compiled, self.spent = False, 0.0

    def expect(self, seconds: float) -> None:
        # What was spent counts for less, or a table's last blocks would pay for loading.
        if not self.is_compiled and seconds + self.spent / 3 > _LOADING_SECONDS:
            from oddrows.runtime.compiler import is_cache_new

            # A new cache may go with its container, so only a later run pays to fill it.
            if seconds + self.spent > _COMPILING_SECONDS or not is_cache_new():
                self.is_compiled = True


_tier = _Tier()


class Kernel:
    def __init__(self, function: Callable[..., Any], is_dual: bool) -> None:
        update_wrapper(self, function)
        self.function, self._is_dual = function, is_dual

    @property
    def compiled(self) -> Callable[..., Any]:
        if self not in _compiled:  # with no lock, which a forked child could inherit
            from oddrows.runtime.compiler import compile_kernel

            _compiled.setdefault(self, compile_kernel(self.function))
        return _compiled[self]

    def __call__(self, *arguments: Any) -> Any:
        if _tier.is_compiled or not self._is_dual:
            return self.compiled(*arguments)
        start = time.thread_time()
        with np.errstate(all="ignore"):
            outcome = self.function(*arguments)
        _tier.spent += time.thread_time() - start
        _tier.expect(0)
        return outcome


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL."""
    return cast(Function, Kernel(function, is_dual=False))


def dual_kernel(function: Function) -> Function:
    """A kernel that runs uncompiled while there is little work, with the very same results.

    It may use only `simd`'s operations, and its long loops must be `abreast`.
    """
    return cast(Function, Kernel(function, is_dual=True))


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it."""
    HELPERS.add(function)
    return function


def expect_seconds(uncompiled: float) -> None:
    """Say how long some work would take uncompiled, so that none is lost if that is too long."""
    _tier.expect(uncompiled)


def expect_cells(count: int) -> None:
    _tier.expect(count * _SECONDS_PER_CELL)
