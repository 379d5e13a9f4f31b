"""Long work says how far it is; whoever shows progress listens."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)
compile_watchers: list[Callable[[bool], object]] = []


def phase(label: str | None, total: int | None = None) -> AbstractContextManager[Advance]:
    """Open a phase of `total` steps. The function it yields may be called from any thread."""
    display = _display.get()
    if display is None or label is None:
        return nullcontext(lambda steps: None)
    return display(label, total)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    """Send this thread's phases to `display`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def on_compiling(tell: Callable[[bool], object]) -> Iterator[None]:
    """Tell whether any thread is compiling, whenever that may have changed."""
    compile_watchers.append(tell)
    try:
        yield
    finally:
        compile_watchers.remove(tell)
