"""Which files of a folder hold its rows, in what order, and what their paths say."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs

from oddrows.runtime.messages import InputError

_LOGS = {"Delta Lake": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json*"}


def data_files(folder: Path) -> list[Path]:
    for parent in folder.resolve().parents:
        _refuse_log(parent)
    return list(_walk(folder))


def partition_values(relative: Sequence[Path]) -> list[dict[str, str | None]]:
    """What folders such as `year=2013` say of each file's rows.

    Arrow is told that they are text, as it would take `zip=01234` for the number 1234.
    """
    folders = (name for path in relative for name in path.parent.parts if "=" in name[1:])
    keys = dict.fromkeys(unquote(name.partition("=")[0]) for name in folders)
    if not keys:
        return [{} for _ in relative]
    from pyarrow import dataset  # it imports pandas, if that is installed

    hive = dataset.HivePartitioning(pa.schema((key, pa.string()) for key in keys))
    found = (dataset.get_partition_keys(hive.parse(path.as_posix())) for path in relative)
    return [{key: values[key] for key in keys if key in values} for values in found]


def _walk(folder: Path) -> Iterator[Path]:
    """One level at a time, so that a folder such as `_temporary` is never entered."""
    _refuse_log(folder)
    listed = fs.LocalFileSystem().get_file_info(fs.FileSelector(os.fsencode(folder.absolute())))
    is_folder = {_name_of(entry): entry.type == fs.FileType.Directory for entry in listed}
    # Arrow passes over a broken link, whose rows would then be lost without a word.
    links = {path.name for path in folder.iterdir() if path.is_symlink()}
    for path in sorted((folder / name for name in links.union(is_folder)), key=_natural):
        name = path.name
        is_marker = (name.startswith("_") and "=" not in name) or name.endswith("_$folder$")
        if not (is_marker or name.startswith(".")):
            yield from _walk(path) if is_folder.get(name) else [path]


def _name_of(entry: fs.FileInfo) -> str:
    try:
        return str(entry.base_name)
    except UnicodeDecodeError as error:
        return os.fsdecode(error.object)


def _refuse_log(folder: Path) -> None:
    for kind, pattern in _LOGS.items():
        if any(folder.glob(pattern)):
            raise InputError(
                f"{folder} is a table in {kind} format, whose files also hold deleted and "
                "outdated rows; export it as plain Parquet"
            )


def _natural(path: Path) -> tuple[list[Any], str]:
    if number := re.fullmatch(r"(.+=)(-?[0-9]+\.[0-9]+|-[0-9]+)", path.name):
        return [number[1], float(number[2])], path.name
    if re.fullmatch(r"[0-9a-f]{8}\.parquet", path.name):  # Polars counts in hexadecimal
        return ["", int(path.stem, 16)], path.name
    pieces = re.split(r"([0-9]+)", path.name)
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], path.name
