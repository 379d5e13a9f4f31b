"""The operations that kernels are written in, as they run on NumPy. `intrinsics` compiles them.

Uncompiled, an `abreast` loop takes all its steps at once. Its counter is then an array, as is
each number that depends on it, and a vector is an array with a row for each lane.
Arrays are contiguous, and are addressed by flat offset.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

LANES = 16

# Vectors exist only inside kernels, where a type checker cannot follow.
Lanes = Any

_EACH_LANE = np.arange(LANES)[:, None]
_quote_or_line_end = re.compile(b'["\n\r]').search


class _Copies(NamedTuple):
    values: Any  # offset, step


def abreast(start: int, stop: int, step: int = 1) -> Iterator[Any]:
    """`range`, for steps that do not depend on each other. They branch only by `select`."""
    if start < stop:
        yield np.arange(start, stop, step)


def abreast_within(start: int, stop: int, step: int) -> Iterator[Any]:
    """The same, inside another such loop."""
    yield np.arange(start, stop, step)[:, None, None]


def private(room: Any, counter: Any) -> Any:
    """Working room for each step of an `abreast` loop. Compiled, they take turns with one."""
    return _Copies(np.empty((len(room), len(counter)), room.dtype))


def at(array: Any, offset: Any) -> Any:
    """One element, without the test for a negative index that `array[offset]` makes."""
    if type(array) is _Copies:
        return array.values[offset]
    return (array if array.ndim == 1 else array.ravel())[offset]


def put(array: Any, offset: Any, value: Any) -> None:
    """Set one element, as `at` reads one."""
    (array.values if type(array) is _Copies else array.ravel())[offset] = value


def load(array: Any, offset: Any) -> Lanes:
    """The LANES elements from `offset` on."""
    if type(array) is _Copies:
        return array.values[offset : offset + LANES]
    return at(array, offset + _EACH_LANE)


def store(array: Any, offset: Any, lanes: Lanes) -> None:
    """Write the LANES elements from `offset` on."""
    is_private = type(array) is _Copies
    put(array, slice(offset, offset + LANES) if is_private else offset + _EACH_LANE, lanes)


def splat(value: Any) -> Lanes:
    """One number in every lane. Integers other than int32 become float64."""
    return value


def select(mask: Any, chosen: Any, other: Any) -> Any:
    """`chosen` where `mask` holds, and else `other`, for vectors or for numbers."""
    return np.where(mask, chosen, other)


def lesser(left: Any, right: Any) -> Any:
    """The smaller of two vectors or numbers. A NaN on the left gives the right."""
    return np.fmin(left, right)


def greater(left: Any, right: Any) -> Any:
    """The larger, in the same way."""
    return np.fmax(left, right)


def magnitude(lanes: Lanes) -> Lanes:
    return np.abs(lanes)


def root(lanes: Lanes) -> Lanes:
    return np.sqrt(lanes)


def longest(count: Any) -> Any:
    """The most turns that a loop needs in any step of the `abreast` loop around it."""
    return count.max()


def take_least(values: Any, least: Any, places: Any) -> None:
    """Fill `least` and `places`, in ascending order. Of equal values, the first come first."""
    k = len(least)
    low = np.flatnonzero(values <= np.partition(values, k - 1)[k - 1])
    places[:] = low[values[low].argsort(kind="stable")[:k]]
    least[:] = values[places]


def next_quote_or_line_end(text: Any, start: int) -> int:
    """Its position among some bytes, or else their length."""
    return found.start() if (found := _quote_or_line_end(text, start)) else len(text)
