"""Turn fitted objects into JSON and arrays, and back. The type hints say what to build."""

import dataclasses
import types
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

Arrays = dict[str, np.ndarray]


def pack(value: Any, arrays: Arrays) -> Any:
    """The JSON form of a value. Its arrays go into `arrays`, and are named in their place."""
    if isinstance(value, np.ndarray):
        arrays[name := str(len(arrays))] = np.ascontiguousarray(value)
        return {"array": name}
    if names := _stored_fields(type(value)):
        return {name: pack(getattr(value, name), arrays) for name in names}
    if isinstance(value, dict):
        return {key: pack(item, arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [pack(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def unpack(kind: Any, packed: Any, arrays: Arrays) -> Any:
    """Build a value of the type `kind`. No name in the file ever chooses a class."""
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin is types.UnionType:
        return None if packed is None else unpack(parts[0], packed, arrays)
    if names := _stored_fields(origin):
        hints = get_type_hints(origin)
        return origin(**{name: unpack(hints[name], packed[name], arrays) for name in names})
    if origin is dict:
        return {key: unpack(parts[1], item, arrays) for key, item in packed.items()}
    if origin in (list, tuple):
        return origin(unpack(parts[0], item, arrays) for item in packed)
    return arrays[packed["array"]] if isinstance(packed, dict) else packed


def _stored_fields(kind: Any) -> list[str]:
    if dataclasses.is_dataclass(kind):
        return [
            field.name for field in dataclasses.fields(kind) if field.metadata.get("stored", True)
        ]
    return list(getattr(kind, "_fields", ()))
