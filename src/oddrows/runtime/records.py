"""Dataclasses that are quick to define and to make."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

Fields = TypeVar("Fields")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def record(cls: type[Fields]) -> type[Fields]:
    """One that is never compared or shown, and is frozen only for the type checker.

    Python compiles each method of a dataclass at every start, and works out a missing docstring.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__
    return dataclass(eq=False, repr=False, match_args=False)(cls)
