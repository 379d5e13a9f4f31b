"""The container of a model: a zip of one JSON manifest and some .npy arrays. Never a pickle."""

import hashlib
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from oddrows.pipeline.state import Arrays
from oddrows.runtime.messages import InputError

FORMAT, VERSION = "oddrows-model", 1
_MANIFEST = "model.json"


def write_model(content: dict[str, Any], arrays: Arrays, sink: BinaryIO) -> None:
    manifest = {"format": FORMAT, "version": VERSION, "sha256": _digest(content, arrays)}
    with zipfile.ZipFile(sink, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest | {"model": content}))
        for name, array in arrays.items():
            with archive.open(f"arrays/{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_model(path: Path) -> tuple[dict[str, Any], Arrays]:
    if not path.is_file():
        raise InputError(f"no such file: {path}")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format"] != FORMAT:
                raise ValueError(manifest["format"])
            if manifest["version"] > VERSION:
                raise InputError(
                    f"{path} is a version {manifest['version']} model from a newer oddrows, and "
                    f"this one reads up to version {VERSION}; upgrade oddrows"
                )
            arrays = {
                Path(name).stem: np.load(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
                if name.startswith("arrays/")
            }
        if manifest["sha256"] != _digest(manifest["model"], arrays):
            raise ValueError("checksum")
    except InputError:
        raise
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        EOFError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise InputError(f"{path} is damaged, or is not an oddrows model") from error
    return manifest["model"], arrays


def _digest(content: dict[str, Any], arrays: Arrays) -> str:
    """Kernels trust the arrays' shapes, so a file that was edited must not get as far as them."""
    digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype.str}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
