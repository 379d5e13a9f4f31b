"""The memory that a run may give to what cannot be read or written in pieces."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from oddrows.runtime.messages import InputError


@dataclass
class Allowance:
    """In bytes."""

    limit: float = math.inf
    held: float = 0  # until the run ends

    def require(self, size: float, what: str, advice: str) -> None:
        if self.held + size > self.limit:
            raise InputError(
                f"{what} must be in memory whole, and needs more than the "
                f"{max(self.limit - self.held, 0) / 1e6:,.0f} MB that the budget leaves; "
                f"{advice}, or raise --memory"
            )


_current: ContextVar[Allowance] = ContextVar("allowance")


def allowance() -> Allowance:
    """Outside a run there is no limit."""
    return _current.get(Allowance())


@contextmanager
def allowing(limit: float) -> Iterator[Allowance]:
    token = _current.set(Allowance(limit))
    try:
        yield _current.get()
    finally:
        _current.reset(token)
