"""Who may read the inputs, so that a new output lets in nobody else."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

from oddrows.runtime.remote import Location
from oddrows.runtime.streams import input_status

_READ, _ENTER, _SHARED = 0o044, 0o011, 0o077


class _Barrier(NamedTuple):
    """A file or a folder that keeps out its group, or everybody else, or both."""

    group: int
    denied: int  # as bits of a mode
    folder: Path | None  # it guards an output within it as well


@dataclass(frozen=True)
class Access:
    barriers: frozenset[_Barrier] = frozenset()

    @classmethod
    def of(cls, inputs: Sequence[Location], is_private: bool = False) -> Self:
        """Rows from a database or a bucket are private, since no mode says who may see them."""
        if os.name != "posix":  # a new file takes its folder's access list
            return cls()
        paths = [path for path in inputs if isinstance(path, Path)]
        if is_private or len(paths) < len(inputs):
            return cls(frozenset([_Barrier(os.getegid(), _SHARED, None)]))
        return cls(
            frozenset(barrier for path in paths for barrier in _barriers(path) if barrier.denied)
        )

    def create(self, draft: Path, target: Path) -> BinaryIO:
        """Open a new file that is to become `target`. It is never more readable than that."""
        barriers = [barrier for barrier in self.barriers if barrier.folder not in target.parents]
        old = target.stat() if target.exists() else None
        first_mode = 0o600 if old or barriers else 0o666
        file = open(draft, "xb", opener=partial(os.open, mode=first_mode))  # noqa: SIM115
        with suppress(OSError):  # some file systems have no modes
            if old:
                _share(draft, stat.S_IMODE(old.st_mode), {old.st_gid})
            elif barriers:
                denied = os.umask(_SHARED)  # the mask can be read only by setting it
                os.umask(denied)
                for barrier in barriers:
                    denied |= barrier.denied
                _share(draft, 0o666 & ~denied, {barrier.group for barrier in barriers})
        return file


def _share(path: Path, mode: int, groups: set[int]) -> None:
    """The bits for the group mean the same people only if it is the same group."""
    if os.name == "posix":
        with suppress(OSError):
            os.chown(path, -1, min(groups))
        if groups != {path.stat().st_gid}:
            common = mode & mode >> 3 & 0o7
            mode = mode & ~_SHARED | common << 3 | common
    path.chmod(mode)


def _barriers(path: Path) -> Iterator[_Barrier]:
    status = input_status(path)
    if status is None or not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        return
    real = Path(os.path.realpath("/dev/stdin" if str(path) == "-" else path))
    within = real.rglob("*") if stat.S_ISDIR(status.st_mode) else ()
    for one in filter(None, [status, *map(input_status, within)]):
        yield _barrier(one, _READ | _ENTER if stat.S_ISDIR(one.st_mode) else _READ)
    for folder in real.parents:
        if above := input_status(folder):
            yield _barrier(above, _ENTER, folder)


def _barrier(status: os.stat_result, needed: int, folder: Path | None = None) -> _Barrier:
    missing = needed & ~status.st_mode
    return _Barrier(status.st_gid, sum(bits for bits in (0o070, 0o007) if missing & bits), folder)
