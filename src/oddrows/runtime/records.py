"""Frozen dataclasses that are quick to define."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

Fields = TypeVar("Fields")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def record(cls: type[Fields]) -> type[Fields]:
    """One that is never compared or shown. Python compiles each of its methods at every start."""
    return dataclass(frozen=True, eq=False, repr=False)(cls)
