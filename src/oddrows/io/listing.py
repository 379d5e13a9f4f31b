"""Which files of a folder or a glob hold its rows, in what order, and what their paths say."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from oddrows.runtime.messages import InputError
from oddrows.runtime.remote import Location, Remote
from oddrows.tables.input import reading

DELTA_LOG = "_delta_log"
_LOGS = {"Delta Lake": DELTA_LOG, "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json*"}
_WILDCARD = re.compile(r"[*?[]")
# Hidden files, the markers of Spark and Hadoop, and what Office and Windows leave in a folder.
_NO_DATA = re.compile(r"\..*|_[^=]*|.*_\$folder\$|~\$.*|Thumbs\.db|desktop\.ini", re.DOTALL)
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")


def data_files(folder: Location) -> list[Location]:
    _refuse_logs_above([folder])
    return list(_walk(folder))


def expanded(path: Location) -> list[Location]:
    """What a glob matches. As in a shell, one that matches nothing stands for itself."""
    whole = path.key if isinstance(path, Remote) else path
    if not _WILDCARD.search(str(whole)):
        return [path]
    with reading(str(path)):
        if path.exists():
            return [path]
        found = list(dict.fromkeys(matches(path.parents[-1], _parts_below(path.parents[-1], path))))
        _refuse_logs_above(found)
    return found or [path]


def matches(folder: Location, pattern: Sequence[str]) -> Iterator[Location]:
    """`pattern` has a name for each level, and `**` stands for any number of levels."""
    first, *rest = pattern
    if not _WILDCARD.search(first):
        if rest:
            yield from matches(folder / first, rest)
        elif (folder / first).exists():
            yield folder / first
        return
    if not folder.is_dir():
        return
    if first == "**" and rest:
        yield from matches(folder, rest)
    for name, is_folder in children(folder).items():
        if _NO_DATA.fullmatch(name) and name[0] != first[0]:
            continue
        if first == "**" and is_folder:
            yield from matches(folder / name, pattern)
        elif name == first or fnmatch(name, first):
            if not rest:
                yield folder / name
            elif is_folder:
                yield from matches(folder / name, rest)


def children(folder: Location) -> dict[str, bool]:
    """The names in a folder in natural order, and whether each is a folder."""
    if isinstance(folder, Path):
        # Arrow would pass over a broken link, whose rows would then be lost without a word.
        with os.scandir(folder) as entries:
            found = {entry.name: entry.is_dir() for entry in entries}
    else:
        from pyarrow import fs

        with folder.reached() as (system, path):
            listed = system.get_file_info(fs.FileSelector(path))
        # Some tools mark a folder by an empty object of the same name.
        found = {one.base_name: False for one in listed}
        found |= {one.base_name: True for one in listed if not one.is_file}
    return {name: found[name] for name in sorted(found, key=_natural)}


def partition_values(folder: Location, files: Sequence[Location]) -> list[dict[str, str | None]]:
    """What folders such as `year=2013` say of each file's rows.

    Arrow is told that they are text, as it would take `zip=01234` for the number 1234.
    """
    relative = [PurePath(*_parts_below(folder, file)) for file in files]
    folders = (name for path in relative for name in path.parent.parts if "=" in name[1:])
    keys = dict.fromkeys(unquote(name.partition("=")[0]) for name in folders)
    if not keys:
        return [{} for _ in relative]
    from pyarrow import dataset  # it imports pandas, if that is installed

    hive = dataset.HivePartitioning(pa.schema((key, pa.string()) for key in keys))
    found = (dataset.get_partition_keys(hive.parse(path.as_posix())) for path in relative)
    return [{key: values[key] for key in keys if key in values} for values in found]


def partition_type(texts: set[str | None], is_text: bool = False) -> pa.DataType:
    """Numbers only if they spell the same, which 01234 does not."""
    known = [text for text in texts if text is not None]
    if is_text or not all(map(_WHOLE.fullmatch, known)):
        return pa.string()
    return pa.int32() if all(abs(int(text)) < 2**31 for text in known) else pa.int64()


def _parts_below(folder: Location, path: Location) -> tuple[str, ...]:
    outer, inner = (one.key if isinstance(one, Remote) else one for one in (folder, path))
    return inner.parts[len(outer.parts) :]


def _walk(folder: Location) -> Iterator[Location]:
    """One level at a time, so that a folder such as `_temporary` is never entered."""
    found = children(folder)
    for kind, pattern in _LOGS.items():
        if pattern.partition("/")[0] in found and _has_log(folder, kind):
            raise _refusal(folder, kind)
    for name, is_folder in found.items():
        if not _NO_DATA.fullmatch(name):
            yield from _walk(folder / name) if is_folder else [folder / name]


def _refuse_logs_above(paths: Sequence[Location]) -> None:
    for folder in dict.fromkeys(folder for path in paths for folder in path.resolve().parents):
        for kind in _LOGS:
            if _has_log(folder, kind):
                raise _refusal(folder, kind)


def _has_log(folder: Location, kind: str) -> bool:
    with suppress(PermissionError, InputError):  # the user may see only the folders further down
        return any(matches(folder, _LOGS[kind].split("/")))
    return False


def _refusal(folder: Location, kind: str) -> InputError:
    advice = "give that folder itself" if _LOGS[kind] == DELTA_LOG else "export it as plain Parquet"
    return InputError(
        f"{folder} is a table in {kind} format, whose files also hold deleted and "
        f"outdated rows; {advice}"
    )


def _natural(name: str) -> tuple[list[Any], str]:
    if number := re.fullmatch(r"(.+=)(-?[0-9]+\.[0-9]+|-[0-9]+)", name):
        return [number[1], float(number[2])], name
    if re.fullmatch(r"[0-9a-f]{8}\.parquet", name):  # Polars counts in hexadecimal
        return ["", int(name[:8], 16)], name
    pieces = re.split(r"([0-9]+)", name)
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], name
