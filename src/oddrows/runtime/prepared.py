"""Keep what is made from other packages' lists, since to make it takes longer than most tables do.

It goes in NUMBA_CACHE_DIR, or else in __pycache__. Nothing of a user's table is stored.
"""

import os
import pickle
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from importlib.util import cache_from_source, find_spec
from pathlib import Path
from typing import Any, TypeVar, cast
from urllib.parse import quote

Maker = TypeVar("Maker", bound=Callable[..., Any])


def prepared(*modules: str) -> Callable[[Maker], Maker]:
    """As `cache`, across processes, until its own module or one of these is installed anew."""

    def decorate(make: Maker) -> Maker:
        @cache
        @wraps(make)
        def load(*keys: str) -> Any:
            stamps = [_stamp(name) for name in (make.__module__, *modules)]
            # A key may come from a model file, and must not lead out of the folder.
            path = _folder() / quote("-".join(["oddrows", make.__name__, *keys]), safe="")
            # A missing, damaged or unwritable file only costs time.
            with suppress(Exception), path.open("rb") as file:
                if pickle.load(file) == stamps:
                    return pickle.load(file)
            value = make(*keys)
            with suppress(OSError):
                _save(path, stamps, value)
            return value

        return cast(Maker, load)

    return decorate


def _folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or Path(cache_from_source(__file__)).parent)


def _stamp(module: str) -> tuple[int, int] | None:
    if (spec := find_spec(module)) is None or spec.origin is None:
        return None
    facts = Path(spec.origin).stat()
    return facts.st_size, int(facts.st_mtime)


def _save(path: Path, *values: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{secrets.token_hex(8)}")
    try:
        with draft.open("wb") as file:
            for value in values:
                pickle.dump(value, file, protocol=5)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
