"""What a Delta table's log says: its columns, its present files, and the rows deleted in them."""

import json
import re
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from oddrows.io.extras import import_extra
from oddrows.io.listing import DELTA_LOG, children, matches
from oddrows.runtime.messages import InputError, listed
from oddrows.runtime.remote import Location, Remote

_FEATURES = {"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "v2Checkpoint"}
_FEATURES |= {"vacuumProtocolCheck", "variantType"}
_PHYSICAL_NAME = b"delta.columnMapping.physicalName"


class Entry(NamedTuple):
    path: str
    partition: dict[str, Any]
    #: Whether each row is still there. Those past its end are.
    kept: pa.Array | None


class Snapshot(NamedTuple):
    schema: pa.Schema
    #: Each column's name in the files.
    stored_names: list[str]
    entries: list[Entry]


def read_log(folder: Location, work_dir: Path | None) -> Snapshot:
    deltalake = import_extra("deltalake", "delta", "a table in Delta Lake format")
    with ExitStack() as stack:
        if isinstance(folder, Path):
            local = folder.resolve()
        else:
            # deltalake would look for keys in its own way, and put them in its errors.
            scratch = tempfile.TemporaryDirectory(prefix="oddrows-", dir=work_dir)
            local = Path(stack.enter_context(scratch)).resolve()
            _fetch_log(folder, local)
        try:
            return _snapshot(deltalake.DeltaTable(local), folder, local)
        except (deltalake.exceptions.DeltaError, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise _unreadable(folder, cause) from error


def _snapshot(table: Any, folder: Location, local: Path) -> Snapshot:
    if unknown := set(table.protocol().reader_features or ()) - _FEATURES:
        raise _unreadable(folder, f"oddrows lacks the feature {listed(sorted(unknown))}")
    schema = pa.schema(table.schema().to_arrow())
    mapping = table.metadata().configuration.get("delta.columnMapping.mode", "none")
    if mapping not in ("none", "name"):
        raise _unreadable(folder, f"oddrows lacks column mapping by {mapping}")
    if mapping == "name" and (nested := [one.name for one in schema if _has_struct(one.type)]):
        raise _unreadable(folder, f"oddrows lacks column mapping within {listed(nested)}")
    names = [
        field.metadata[_PHYSICAL_NAME].decode() if mapping == "name" else field.name
        for field in schema
    ]
    adds = pa.table(table.get_add_actions())
    wanted = {"path", "modification_time", "partition", "deletion_vector"}
    files = adds.select([name for name in adds.column_names if name in wanted]).to_pylist()
    vectors = [file["deletion_vector"] for file in files if file.get("deletion_vector")]
    if any(re.match(r"/|\w+:/", file["path"]) for file in files) or any(
        vector["storageType"] == "p" for vector in vectors
    ):
        raise _unreadable(folder, "it is a shallow clone, whose files lie in another table")
    kept = _kept_rows(table, folder, local) if vectors else {}
    entries = []
    for file in sorted(files, key=_order):
        path = unquote(file["path"])
        own = kept[path] if file.get("deletion_vector") else None
        entries.append(Entry(path, file.get("partition") or {}, own))
    return Snapshot(pa.schema(field.remove_metadata() for field in schema), names, entries)


def _order(file: dict[str, Any]) -> tuple[Any, ...]:
    """By partition, and then as they were written. The log's own order changes at a checkpoint."""
    values = (file.get("partition") or {}).values()
    return [(value is None, value) for value in values], file["modification_time"], file["path"]


def _kept_rows(table: Any, folder: Location, local: Path) -> dict[str, pa.Array]:
    if isinstance(folder, Remote):
        for pattern in ["deletion_vector_*.bin"], ["*", "deletion_vector_*.bin"]:
            for path in matches(folder, pattern):
                assert isinstance(path, Remote)
                _fetch(path, local / path.key.relative_to(folder.key))
    vectors, root = pa.table(table.deletion_vectors()), unquote(table.table_uri).rstrip("/") + "/"
    pairs = zip(vectors["filepath"].to_pylist(), vectors["selection_vector"], strict=True)
    return {unquote(uri).removeprefix(root): flags.values for uri, flags in pairs}


def _fetch_log(folder: Remote, local: Path) -> None:
    """From its last checkpoint on."""
    log, first = folder / DELTA_LOG, 0
    names = children(log)
    if "_last_checkpoint" in names:
        first = json.loads((log / "_last_checkpoint").read_bytes())["version"]
    for name in names:
        if name[:20].isdecimal() and int(name[:20]) >= first:
            _fetch(log / name, local / DELTA_LOG / name)
    for name in children(log / "_sidecars") if "_sidecars" in names else ():
        _fetch(log / "_sidecars" / name, local / DELTA_LOG / "_sidecars" / name)


def _fetch(remote: Remote, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.write_bytes(remote.read_bytes())


def _has_struct(kind: pa.DataType) -> bool:
    if pa.types.is_map(kind):
        return _has_struct(kind.key_type) or _has_struct(kind.item_type)
    return bool(pa.types.is_struct(kind) or (kind.num_fields and _has_struct(kind.value_type)))


def _unreadable(folder: Location, cause: str) -> InputError:
    return InputError(f"cannot read {folder}, a table in Delta Lake format: {cause}")
