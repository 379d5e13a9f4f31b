"""The container of a model: a zip of one JSON manifest and some .npy arrays. Never a pickle."""

import hashlib
import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oddrows.runtime.arrays import in_batches
from oddrows.runtime.messages import InputError
from oddrows.runtime.remote import Location, Remote

FORMAT, VERSION = "oddrows-model", 3
_MANIFEST = "model.json"
# oddrows does not compress, so this leaves room only for a file that someone has zipped again.
_MOST_GROWTH, _FREE_BYTES = 10, 16 << 20
_DAMAGE = (OSError, ValueError, LookupError, TypeError, EOFError, RuntimeError, MemoryError)


class Archive(NamedTuple):
    version: int
    content: dict[str, Any]
    arrays: dict[str, NDArray[Any]]


def write_archive(stored: Archive, sink: BinaryIO) -> None:
    manifest = {"format": FORMAT, "version": stored.version, "sha256": _digest(stored)}
    with zipfile.ZipFile(sink, "w") as archive:
        archive.writestr(
            zipfile.ZipInfo(_MANIFEST), json.dumps(manifest | {"model": stored.content})
        )
        for name, array in stored.arrays.items():
            with archive.open(f"arrays/{name}.npy", "w", force_zip64=True) as member:
                header = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
                np.lib.format.write_array_header_1_0(member, header)
                for _, rows in in_batches(array, _batch_rows(array)):
                    member.write(rows.tobytes())


def read_archive(path: Location) -> Archive:
    if not path.is_file():
        raise InputError(f"no such file: {path}")
    # Fetched first, so that a server that stops is not taken for damage.
    fetched = io.BytesIO(path.read_bytes()) if isinstance(path, Remote) else path
    try:
        size = fetched.stat().st_size if isinstance(fetched, Path) else len(fetched.getvalue())
        with zipfile.ZipFile(fetched) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            if unpacked > max(_MOST_GROWTH * size, _FREE_BYTES):
                raise InputError(
                    f"{path} would unpack to {unpacked / 1e6:,.0f} MB, past the limit of "
                    f"{_MOST_GROWTH} times a model's own size"
                )
            with archive.open(_MANIFEST) as member:
                manifest = json.loads(member.read(unpacked))
            if manifest["format"] != FORMAT or manifest["version"] < 1:
                raise ValueError(manifest["format"])
            if manifest["version"] > VERSION:
                raise InputError(
                    f"{path} is a version {manifest['version']} model from a newer oddrows, and "
                    f"this one reads up to version {VERSION}; upgrade oddrows"
                )
            arrays = {
                Path(name).stem: np.lib.format.read_array(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
                if name.startswith("arrays/") and name.endswith(".npy")
            }
        stored = Archive(manifest["version"], manifest["model"], arrays)
        if manifest["sha256"] != _digest(stored):
            raise ValueError("checksum")
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged, or is not an oddrows model") from error
    return stored


def _digest(stored: Archive) -> str:
    digest = hashlib.sha256(json.dumps(stored.content, sort_keys=True).encode())
    for name, array in sorted(stored.arrays.items()):
        digest.update(f"{name}{array.dtype.str}{array.shape}".encode())
        for _, rows in in_batches(array, _batch_rows(array)):
            digest.update(rows.tobytes())
    return digest.hexdigest()


def _batch_rows(array: NDArray[Any]) -> int:
    return (1 << 21) * len(array) // max(array.size, 1) + 1
