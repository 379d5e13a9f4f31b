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
from types import FunctionType
from typing import Any

from numba import njit
from numba.core import event

from oddrows.runtime import intrinsics, simd
from oddrows.runtime.jit import HELPERS, Kernel
from oddrows.runtime.progress import compile_watchers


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

if hasattr(os, "register_at_fork") and (_lock := _private("compiler_lock:global_compiler_lock")):
    # A child forked while another thread compiles would inherit a lock that nobody releases.
    _renew = _private("compiler_lock:global_compiler_lock._lock._at_fork_reinit")
    with suppress(AttributeError):
        os.register_at_fork(
            before=_lock.acquire,
            after_in_parent=_lock.release,
            after_in_child=_renew or _lock.release,
        )


class _Compiling(event.Listener):  # type: ignore[misc]
    depth = 0

    def on_start(self, _: Any) -> None:
        self._deepen(1)

    def on_end(self, _: Any) -> None:
        self._deepen(-1)

    def _deepen(self, step: int) -> None:
        self.depth += step
        for tell in compile_watchers:
            tell(self.depth > 0)


event.register("numba:compile", _Compiling())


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


@cache
def is_cache_new() -> bool:
    """Whether no earlier process has left its mark there. This one does."""
    try:
        mark = Path(njit(cache=True)(_source_digest.__wrapped__).stats.cache_path, "oddrows.used")
        if mark.exists():
            return False
        mark.touch()
    except (RuntimeError, OSError):  # No folder is writable.
        pass
    return True


def compile_kernel(function: Callable[..., Any]) -> Any:
    is_cache_new()
    function = _linked(function)
    # Numba checks only the kernel's own file for changes, but names the cache after the function.
    function.__qualname__ += f"_{_source_digest(function.__module__)}"
    try:
        compiled = njit(cache=True, **_OPTIONS)(function)
    except (RuntimeError, OSError):  # No folder is writable: compile in every process.
        compiled = njit(**_OPTIONS)(function)
    with suppress(AttributeError):
        compiled._cache = _QuickCache(compiled._cache)
    return compiled


def _linked(function: Any) -> FunctionType:
    """A copy that calls the compiled forms of helpers and operations."""
    scope = dict(function.__globals__)
    for name in scope.keys() & function.__code__.co_names:
        if isinstance(scope[name], Kernel):
            scope[name] = scope[name].compiled
        elif isinstance(scope[name], FunctionType):
            scope[name] = _compiled_form(scope[name])
    return FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)


@cache
def _compiled_form(function: FunctionType) -> Any:
    if function.__module__ == simd.__name__:
        function = getattr(intrinsics, function.__name__)
    return njit(**_HELPER_OPTIONS)(_linked(function)) if function in HELPERS else function


@cache
def _source_digest(module: str) -> str:
    """Hash a module with all the compiled code that it imports, directly or not."""
    digest = hashlib.sha256(_source(module))
    for shared in (__name__, simd.__name__, intrinsics.__name__):
        digest.update(_source(shared))
    functions = (one for one in vars(sys.modules[module]).values() if isinstance(one, FunctionType))
    for origin in sorted({one.__module__ for one in functions if one in HELPERS} - {module}):
        digest.update(_source_digest(origin).encode())
    return digest.hexdigest()[:12]


@cache
def _source(module: str) -> bytes:
    return Path(str(sys.modules[module].__file__)).read_bytes()
