"""Python objects as a column.

Arrow takes a type from the first values and forces the rest into it, so that 45320 among dates
becomes a moment of 1970. It is therefore given only values of one kind, and any others become text.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa

from oddrows.io.mixed import mixed_text
from oddrows.tables.arrow import readable

_ALWAYS_BLANK = "NoneType", "NAType", "NaTType"  # by name, since pandas may not be installed
_MAY_BE_BLANK = float, np.floating, Decimal, np.datetime64, np.timedelta64
_LISTS = list, tuple, set, np.ndarray
# Each comes before the kind that it is a subclass of.
_FAMILIES: dict[str, Any] = {
    "text": str,
    "truth": bool | np.bool_,
    "numpy span": np.timedelta64,
    "numpy moment": np.datetime64,
    "whole": int | np.integer,
    "float": float | np.floating,
    "decimal": Decimal,
    "bytes": bytes | bytearray,
    "moment": datetime,
    "date": date,
    "time": time,
    "span": timedelta,
    "uuid": UUID,
    "list": _LISTS,
    "record": dict,
}
_NUMBER_MIXES = {"whole", "float"}, {"whole", "decimal"}
_REFUSALS = pa.ArrowException, OverflowError, TypeError, ValueError


def from_objects(values: Sequence[Any], is_output: bool) -> pa.Array:
    """In a column that became text, the numbers and dates are found again later."""
    with suppress(*_REFUSALS):
        if are_alike(values):
            return pa.array(values, from_pandas=True)
    return mixed_text(list(map(_plain, values)), is_output)


def are_alike(values: Sequence[Any]) -> bool:
    """Whether Arrow will either keep every value as it is, or refuse."""
    kinds = {kind for kind in set(map(type, values)) if kind.__name__ not in _ALWAYS_BLANK}
    if kinds <= {str, float} or kinds <= {int, float} or kinds in ({bool}, {date}):
        return True
    present = [value for value in values if not _is_blank(value)]
    kinds = set(map(type, present))
    families = set(map(_family, kinds))
    if len(families) > 1 or families == {"float"}:
        has_narrow_floats = len(kinds) > 1 and bool(kinds & {np.float16, np.float32})
        return families in (*_NUMBER_MIXES, {"float"}) and not has_narrow_floats
    match families.pop() if families else None:
        case "moment":
            has_one_zone = len({str(one.tzinfo) for one in present}) == 1
            return has_one_zone and not any(map(_has_nanoseconds, present))
        case "span":
            return not any(map(_has_nanoseconds, present))
        case "time":
            return all(one.tzinfo is None for one in present)
        case "list":
            return _are_alike_arrays(present) or are_alike(list(chain.from_iterable(present)))
        case "record":
            keys = present[0].keys()
            return all(one.keys() == keys for one in present) and all(
                isinstance(key, str) and are_alike([one[key] for one in present]) for key in keys
            )
        case family:
            return family != "other"


def _family(kind: type) -> str:
    return next((name for name, bases in _FAMILIES.items() if issubclass(kind, bases)), "other")


def _are_alike_arrays(lists: list[Any]) -> bool:
    """Their dtype spares a look at each item."""
    dtypes = {getattr(one, "dtype", np.dtype(object)) for one in lists}
    return len(dtypes) == 1 and not dtypes.pop().hasobject


def _has_nanoseconds(value: Any) -> bool:
    """Arrow would drop those of a pandas Timestamp or Timedelta."""
    return bool(getattr(value, "nanosecond", 0) or getattr(value, "nanoseconds", 0))


def _is_blank(value: Any) -> bool:
    if isinstance(value, _MAY_BE_BLANK):
        return bool(value != value)
    return type(value).__name__ in _ALWAYS_BLANK


def _plain(value: Any) -> Any:
    """As a value that a sheet's cell could hold, or else as text."""
    if type(value) in (str, int, bool):
        return value
    if _is_blank(value):
        return None
    match _family(type(value)):
        case "truth":
            return bool(value)
        case "whole":
            return int(value)
        case "float":
            return float(str(value))  # a float32 of 0.1 gains no digits
        case "bytes":
            return readable(bytes(value))
        case "moment" | "date" | "time":
            return value.isoformat()
        case "span" if not _has_nanoseconds(value):
            return value
        case "list" | "record":
            return json.dumps(_nested(value), ensure_ascii=False, default=str)
    return str(value)


def _nested(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _nested(one) for key, one in value.items()}
    if isinstance(value, np.ndarray) and not value.ndim:
        return _nested(value[()])
    return list(map(_nested, value)) if isinstance(value, _LISTS) else _plain(value)
