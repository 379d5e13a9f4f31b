"""Saved state: named keys, whose types and shapes are checked as they are read.

Kernels check no bounds, so nothing from a file may reach them unchecked.
"""

import types
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from oddrows.tables.schema import Schema, Type

Value = TypeVar("Value")

_PLAIN = frozenset({str, int, float, bool, types.NoneType})


class Misfit(ValueError):
    """A part of a model is missing, or of the wrong type or shape."""


def require(condition: object, what: str) -> None:
    if not condition:
        raise Misfit(what)


def require_columns(schema: Schema, names: Iterable[str], *kinds: Type) -> None:
    """That every batch holds these columns, as one of these types if any are given."""
    for name in names:
        require(name in schema and schema[name].is_held, "column")
        require(not kinds or schema[name].type in kinds, "column")


class State:
    """A JSON object of a model file. `{"array": name}` stands for one of its arrays.

    What is missing, or of another type or shape, is reported as a damaged model.

    Methods
    -------
    get(key, kind)
        A value of this type, such as `float` or `list[str]`.
    array(key, *shape, kind=numpy.float64)
        An array of this shape, in which None stands for any size.
    part(key)
        A nested dict, as a `State`.

    Examples
    --------
    >>> import oddrows
    >>> oddrows.State({"columns": ["age"]}, {}).get("columns", list[str])
    ['age']
    """

    def __init__(self, content: Any, arrays: Mapping[str, NDArray[Any]]) -> None:
        require(isinstance(content, dict), "an object")
        self._content: dict[str, Any] = content
        self._arrays = arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._content)

    def get(self, key: str, kind: type[Value]) -> Value:
        """A plain value, a list or dict of them, or a NamedTuple, whose fields are stored keys."""
        require(key in self._content, key)
        return _checked(self._content[key], kind, key)  # type: ignore[no-any-return]

    def whole(self, key: str, least: int, most: float = np.inf) -> int:
        require(least <= (number := self.get(key, int)) <= most, key)
        return number

    def array(self, key: str, *shape: int | None, kind: type = np.float64) -> NDArray[Any]:
        """None in `shape` stands for any size."""
        array = self._arrays.get(self.part(key).get("array", str))
        if array is None or array.dtype != kind or array.ndim != len(shape):
            raise Misfit(key)
        require(all(one in (None, own) for one, own in zip(shape, array.shape, strict=True)), key)
        return np.ascontiguousarray(array)

    def part(self, key: str) -> "State":
        return State(self.get(key, dict), self._arrays)

    def parts(self, key: str) -> list["State"]:
        return [State(one, self._arrays) for one in self.get(key, list)]


def packed(value: Any, arrays: dict[str, NDArray[Any]]) -> Any:
    """The JSON form of some state. Its arrays go into `arrays`, and are named in their place."""
    if isinstance(value, np.ndarray):
        arrays[name := str(len(arrays))] = value
        return {"array": name}
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: packed(item, arrays) for key, item in value.items()}
    if isinstance(value, list | tuple):
        if _PLAIN.issuperset(map(type, value)):
            return list(value)
        return [packed(item, arrays) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _checked(value: Any, kind: Any, key: str) -> Any:
    origin, parts = get_origin(kind) or kind, get_args(kind)
    if origin is types.UnionType:
        plain = [one for one in parts if type(value) is one]
        return value if plain else _checked(value, parts[0], key)
    if hasattr(origin, "_fields"):
        state = State(value, {})
        return origin(
            **{name: state.get(name, one) for name, one in get_type_hints(origin).items()}
        )
    require(type(value) is origin or (origin is float and type(value) is int), key)
    if parts and origin is list:
        if set(map(type, value)) == {parts[0]}:  # a lookup's long lists need no call for each item
            return list(value)
        return [_checked(item, parts[0], key) for item in value]
    if parts and origin is dict:
        return {name: _checked(item, parts[1], key) for name, item in value.items()}
    return float(value) if origin is float else value
