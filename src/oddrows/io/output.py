"""Outputs that appear whole or not at all, and never in place of an input."""

import os
import secrets
import stat
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import TracebackType
from typing import BinaryIO, Self

from oddrows.io.access import Access
from oddrows.io.upload import Upload
from oddrows.runtime.messages import InputError
from oddrows.runtime.remote import Location, Remote
from oddrows.runtime.streams import appending, descriptor_of, input_status, is_standard_output
from oddrows.tables.source import Source

_IN_USE = "it may be open in another program"


def check_outputs(outputs: Collection[Location], inputs: Collection[Location]) -> None:
    """Refuse, before any work, what would fail or do harm at the end."""
    _check_local(*([one for one in some if isinstance(one, Path)] for some in (outputs, inputs)))
    remote = [output for output in outputs if isinstance(output, Remote)]
    for output in remote:
        if output in inputs:
            raise InputError(f"{output} is an input; choose another name for the output")
        if remote.count(output) > 1:
            raise InputError(f"{output} is named for two outputs")
        for folder in output.parents:
            if folder in inputs:
                raise InputError(f"{output} is inside the input folder {folder}")
        kind = output.kind("write")
        if kind == "Directory" or not output.name:
            raise InputError(f"cannot write {output}: it is a folder")
        if kind == "NotFound" and _lacks_bucket(output):
            raise InputError(f"cannot write {output}: no such bucket")


def _lacks_bucket(output: Remote) -> bool:
    with suppress(InputError):  # the user may see only a folder of it
        return not output.parents[-1].exists()
    return False


def _check_local(outputs: list[Path], inputs: list[Path]) -> None:
    taken = {_identity(input_status(path)) for path in inputs} - {None}
    seen: set[object] = set()
    for output in outputs:
        with _writing(output):
            number = 1 if is_standard_output(output) else descriptor_of(output)
            status, target = None, Path(os.path.realpath(output))
            with suppress(FileNotFoundError, NotADirectoryError):
                status = output.stat() if number is None else os.fstat(number)
            if _identity(status) in taken:
                raise InputError(f"{_name(output)} is an input; choose another name for the output")
            if seen & (marks := {target if number is None else number, _identity(status)} - {None}):
                raise InputError(f"{_name(output)} is named for two outputs")
            seen |= marks
            if number is None:
                _check_file(output, target, inputs)


def _check_file(output: Path, target: Path, inputs: list[Path]) -> None:
    for source in inputs:
        if Path(os.path.realpath(source)) in target.parents and source.is_dir():
            raise InputError(f"{output} is inside the input folder {source}")
    if target.is_dir():
        raise InputError(f"cannot write {output}: it is a folder")
    if not _is_stream(output) and not target.parent.is_dir():
        raise InputError(f"cannot write {output}: no such folder")
    needed = [output] if output.exists() else []
    if not _is_stream(output):
        needed.append(target.parent)
    if not all(os.access(path, os.W_OK) for path in needed):
        raise InputError(f"cannot write {output}: permission denied")
    if os.name == "nt" and target.is_file():
        with _writing(output, _IN_USE):
            target.open("r+b").close()


def _identity(status: os.stat_result | None) -> tuple[int, int] | None:
    """A terminal has none: it is rightly both read and written."""
    if status and status.st_ino and (stat.S_ISREG(status.st_mode) or stat.S_ISFIFO(status.st_mode)):
        return status.st_dev, status.st_ino
    return None


def _is_stream(path: Path) -> bool:
    """A pipe or a device, such as /dev/null, which must not be replaced by a file."""
    return path.exists() and not path.is_file()


def _name(path: Location) -> str:
    return "standard output" if str(path) == "-" else str(path)


@contextmanager
def _writing(path: Location, if_denied: str = "") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = f"; {if_denied}" if if_denied and isinstance(error, PermissionError) else ""
        raise InputError(f"cannot write {_name(path)}: {error.strerror or error}{hint}") from error


class Outputs:
    """Files are written beside their targets, and renamed only when all of them are complete."""

    def __init__(
        self,
        access: Access,
        sources: Sequence[Source] = (),
        work_dir: str | os.PathLike[str] | None = None,
    ) -> None:
        self._access, self._sources = access, sources
        self._work_dir = None if work_dir is None else Path(work_dir)
        self._uploads: list[Upload] = []
        self._drafts: dict[Path, Path] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        try:
            if error is None:
                for source in self._sources:
                    source.require_unchanged()
                for upload in self._uploads:
                    upload.send()
                self._replace_all()
        finally:
            for draft in self._drafts:
                with suppress(OSError):
                    draft.unlink()
            for upload in self._uploads:
                upload.discard()

    @contextmanager
    def open(self, path: Location) -> Iterator[BinaryIO]:
        with _writing(path):
            if isinstance(path, Remote):
                self._uploads.append(upload := Upload(path, _draft_name(path), self._work_dir))
                yield upload.file
                upload.file.flush()
            elif (number := descriptor_of(path)) is not None:
                with appending(number) as stream:
                    yield stream
            elif _is_stream(path):
                with path.open("wb") as stream:
                    yield stream
            else:
                target = path.resolve()
                draft = target.with_name(_draft_name(target))
                self._drafts[draft] = target
                with self._access.create(draft, target) as file:
                    yield file
                    file.flush()
                    os.fsync(file.fileno())

    def _replace_all(self) -> None:
        """If one target cannot be replaced, the local files before it are put back."""
        spares = []
        with ExitStack() as undo:
            for number, (draft, target) in enumerate(self._drafts.items(), 1):
                with _writing(target, _IN_USE):
                    if not target.exists():
                        undo.callback(target.unlink, missing_ok=True)
                    elif number < len(self._drafts) or self._uploads:
                        spares.append(_set_aside(target, draft.with_suffix(".old")))
                        undo.callback(_put_back, spares[-1], target)
                    draft.replace(target)
            # Those that are still to be sent are the likeliest to fail.
            for upload in sorted(self._uploads, key=lambda one: one.has_draft):
                upload.publish()
            undo.pop_all()
        for spare in spares:
            with suppress(OSError):
                spare.unlink()


def _draft_name(target: Location) -> str:
    return f".{target.name[:50]}.{secrets.token_hex(4)}.part"


def _set_aside(target: Path, spare: Path) -> Path:
    """With a second link, the name is never missing. Windows could not remove one that is open."""
    if os.name == "posix":
        with suppress(OSError):
            spare.hardlink_to(target)
            return spare
    return target.replace(spare)


def _put_back(spare: Path, target: Path) -> None:
    if not (target.exists() and target.samefile(spare)):
        spare.replace(target)
    spare.unlink(missing_ok=True)
