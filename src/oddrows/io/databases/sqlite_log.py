"""Open a SQLite file that has a write-ahead log, and leave no file beside it.

Even a read-only connection creates NAME-wal and NAME-shm where they are missing, and they stay.
They are the reader's, so the file's owner can no longer write.
"""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from oddrows.runtime.messages import InputError
from oddrows.runtime.scratch import working_in

WAIT_SECONDS = 5  # for a writer's lock
_VERSION_PLACE, _WITH_LOG = 19, b"\x02"
_SHARED_LOCK = 510, 0x4000_0002  # the length and the start of the bytes that SQLite's readers lock


class ChangedWhileRead(InputError):
    """A writer changed the file under a reader that it could not see."""


def read_only_address(path: Path) -> str:
    return f"{path.absolute().as_uri()}?mode=ro"


def creates_for_owner(path: Path) -> bool:
    """Under root, SQLite gives the files that it creates to the database's owner."""
    return sys.platform == "win32" or os.geteuid() in (0, path.stat().st_uid)


@contextmanager
def traceless_address(path: Path, work_dir: Path | None) -> Iterator[str]:
    real = path.resolve()  # the log lies beside a link's target
    log, index = Path(f"{real}-wal"), Path(f"{real}-shm")
    with real.open("rb") as file:
        has_log = file.read(_VERSION_PLACE + 1)[_VERSION_PLACE:] == _WITH_LOG or log.exists()
        # On Windows, a new file takes the rights of its folder, whoever creates it.
        if not has_log or sys.platform == "win32":
            yield read_only_address(real)
            return
        _lock_as_reader(file, path)
        if not log.exists():  # every row is in the file itself
            with _unchanged(path, real):
                yield f"{read_only_address(real)}&immutable=1"
        elif index.exists():
            yield read_only_address(real)
        else:  # SQLite must build an index to read the log, so it gets a copy of both
            folder = Path(work_dir or tempfile.gettempdir())
            with working_in(folder):
                private = tempfile.TemporaryDirectory(prefix="oddrows-", dir=folder)
            with private:
                with _unchanged(path, real, log):
                    shutil.copyfile(log, Path(private.name, log.name))
                    copy = shutil.copyfile(real, Path(private.name, real.name))
                yield read_only_address(copy)


def _lock_as_reader(file: BinaryIO, path: Path) -> None:
    """A writer that closes then neither moves its log into the file nor removes it."""
    import fcntl

    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        try:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB, *_SHARED_LOCK)
            return
        except (BlockingIOError, PermissionError):
            time.sleep(0.01)
    raise InputError(f"cannot query {path}: database is locked")


@contextmanager
def _unchanged(path: Path, *files: Path) -> Iterator[None]:
    """A change also explains any error."""

    def stamps() -> list[tuple[int, int]]:
        return [(one.st_size, one.st_mtime_ns) for one in map(Path.stat, files)]

    before = stamps()
    try:
        yield
    except Exception:
        if stamps() == before:
            raise
    if stamps() != before:
        raise ChangedWhileRead(f"{path} changed while it was being read")
