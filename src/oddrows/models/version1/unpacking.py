"""Version 1 stored the fields of these dataclasses by name, so none may be renamed."""

import dataclasses
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

Arrays = dict[str, np.ndarray]


def unpack(kind: Any, packed: Any, arrays: Arrays) -> Any:
    """Build a value of the type `kind`. No name in the file ever chooses a class."""
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if names := _stored_fields(origin):
        hints = get_type_hints(origin)
        return origin(**{name: unpack(hints[name], packed[name], arrays) for name in names})
    if origin is list:
        return [unpack(parts[0], item, arrays) for item in packed]
    return arrays[packed["array"]] if isinstance(packed, dict) else packed


def _stored_fields(kind: Any) -> list[str]:
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    return list(getattr(kind, "_fields", ()))
