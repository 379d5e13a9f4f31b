"""Compile kernels on first use and keep them on disk.

Kernels allocate nothing, so they are built without reference counting, which would otherwise
cost an atomic operation for each array handed to a helper. `fastmath` stays off: it breaks ties.
"""

import hashlib
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def _private(name: str) -> Any:
    """Something of `numba.core`, or None: any release may rename it."""
    try:
        return resolve_name(f"numba.core.{name}")
    except (ImportError, AttributeError):
        return None


def _known(**options: bool) -> dict[str, bool]:
    """Numba refuses an option that it does not know."""
    listed = _private("cpu:CPUTargetOptions")
    return {name: value for name, value in options.items() if hasattr(listed, name)}


_OPTIONS = {"nogil": True, "error_model": "numpy", **_known(_nrt=False, no_cfunc_wrapper=True)}
_HELPER_OPTIONS = _OPTIONS | _known(forceinline=True, no_cpython_wrapper=True)
_modules_with_compiled_code = {__name__}

if hasattr(os, "register_at_fork") and (_lock := _private("compiler_lock:global_compiler_lock")):
    # A child forked while another thread compiles would inherit a lock that nobody releases.
    _renew = _private("compiler_lock:global_compiler_lock._lock._at_fork_reinit")
    with suppress(AttributeError):
        os.register_at_fork(
            before=_lock.acquire,
            after_in_parent=_lock.release,
            after_in_child=_renew or _lock.release,
        )


class _QuickCache:
    """Numba's cache, which only saves time: a full, locked or damaged one is passed over."""

    def __init__(self, inner: Any) -> None:
        self._inner = inner

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def load_overload(self, *key: Any) -> Any:
        # Numba first imports all that it could compile, which takes a second. Kernels need none.
        if "_nrt" in _OPTIONS:
            with suppress(Exception):
                return self._inner._load_overload(*key)
        with suppress(Exception):
            return self._inner.load_overload(*key)
        with suppress(Exception):
            self._inner.flush()  # a damaged index would keep the new code from being saved
        return None

    def save_overload(self, *entry: Any) -> None:
        with suppress(Exception):
            self._inner.save_overload(*entry)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL."""
    # Numba checks only the kernel's own file for changes, but names the cache after the function.
    function.__qualname__ += f"_{_source_digest(function.__module__)}"
    try:
        compiled = njit(cache=True, **_OPTIONS)(function)
    except (RuntimeError, OSError):  # No folder is writable: compile in every process.
        compiled = njit(**_OPTIONS)(function)
    with suppress(AttributeError):
        compiled._cache = _QuickCache(compiled._cache)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it."""
    holds_compiled_code(function.__module__)
    return cast(Function, njit(**_HELPER_OPTIONS)(function))


def holds_compiled_code(module: str) -> None:
    """Note that kernels which import from `module` go stale when it changes."""
    _modules_with_compiled_code.add(module)


@cache
def _source_digest(module: str) -> str:
    """Hash a module with all the compiled code that it imports, directly or not."""
    digest = hashlib.sha256(Path(str(sys.modules[module].__file__)).read_bytes())
    origins = {getattr(value, "__module__", None) for value in vars(sys.modules[module]).values()}
    for origin in sorted(_modules_with_compiled_code.intersection(origins) - {module}):
        digest.update(_source_digest(origin).encode())
    return digest.hexdigest()[:12]
