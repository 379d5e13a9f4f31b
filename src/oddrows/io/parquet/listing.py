"""Which files of a folder hold its rows, in what order, and what their paths say."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from oddrows.runtime.messages import InputError

_LOGS = {"Delta Lake": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json*"}
_NULL = "__HIVE_DEFAULT_PARTITION__"


def data_files(folder: Path) -> list[Path]:
    for parent in folder.resolve().parents:
        _refuse_log(parent)
    return list(_walk(folder))


def partition_values(relative: Path) -> dict[str, str | None]:
    """What folders such as `year=2013` say of a file's rows."""
    pairs = (part.split("=", 1) for part in relative.parent.parts if "=" in part[1:])
    return {unquote(key): None if value == _NULL else unquote(value) for key, value in pairs}


def _walk(folder: Path) -> Iterator[Path]:
    _refuse_log(folder)
    for path in sorted(folder.iterdir(), key=_natural):
        name = path.name
        is_marker = (name.startswith("_") and "=" not in name) or name.endswith("_$folder$")
        if not (is_marker or name.startswith(".")):
            yield from _walk(path) if path.is_dir() else [path]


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
    return [int(one) if place % 2 else one for place, one in enumerate(pieces)], path.name
