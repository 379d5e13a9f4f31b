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
from typing import Any, TypeVar, cast

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_modules_with_compiled_code = {__name__}

if hasattr(os, "register_at_fork"):
    # A child forked while another thread compiles would inherit a lock that nobody releases.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock._lock._at_fork_reinit,
    )


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Numba first imports all that it could compile, which takes a second. Kernels need none."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL."""
    # Numba checks only the kernel's own file for changes, but names the cache after the function.
    function.__qualname__ += f"_{_source_digest(function.__module__)}"
    compiled = njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder is writable: compile in every process.
        compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a helper into the kernels that call it."""
    holds_compiled_code(function.__module__)
    return cast(Function, njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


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
