"""Outputs that appear whole or not at all, and never in place of an input."""

import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType
from typing import BinaryIO, Self

from oddrows.runtime.messages import InputError


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any work, what would fail or do harm at the end."""
    inputs = [path for path in inputs if path.exists()]
    seen: set[Path] = set()
    for output in outputs:
        target = output.resolve()
        for source in inputs:
            if output.exists() and output.samefile(source):
                raise InputError(f"{output} is an input; choose another name for the output")
            if source.resolve() in target.parents:
                raise InputError(f"{output} is inside the input folder {source}")
        if target in seen:
            raise InputError(f"{output} is named for two outputs")
        seen.add(target)
        if target.is_dir():
            raise InputError(f"cannot write {output}: it is a folder")
        if not _is_stream(output) and not target.parent.is_dir():
            raise InputError(f"cannot write {output}: no such folder")
        if not os.access(output if output.exists() else target.parent, os.W_OK):
            raise InputError(f"cannot write {output}: permission denied")


def _is_stream(path: Path) -> bool:
    """A pipe or a device, such as /dev/null, which must not be replaced by a file."""
    return path.exists() and not path.is_file()


class Outputs:
    """Files are written beside their targets, and renamed only when all of them are complete."""

    def __init__(self) -> None:
        self._drafts: dict[Path, Path] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            if error is None:
                for draft, target in self._drafts.items():
                    draft.replace(target)
        finally:
            for draft in self._drafts:
                draft.unlink(missing_ok=True)

    @contextmanager
    def open(self, path: Path) -> Iterator[BinaryIO]:
        try:
            if _is_stream(path):
                with path.open("wb") as stream:
                    yield stream
                return
            target = path.resolve()
            draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
            self._drafts[draft] = target
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
                yield file
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror or error}") from error
