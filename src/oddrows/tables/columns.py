"""Which columns are scored, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from oddrows.runtime.arrays import Floats
from oddrows.runtime.messages import InputError

Selection = str | int | Sequence[str | int] | None


@dataclass(frozen=True)
class ColumnUse:
    name: str
    used: bool
    why: str


def find_columns(names: list[str], selection: Selection) -> list[int]:
    """Resolve names or 1-based positions, which one string may join with commas."""
    if selection is None:
        return []
    if isinstance(selection, str | int):
        selection = [selection] if selection in names else str(selection).split(",")
    found = []
    for wanted in (str(item).strip() for item in selection):
        if wanted in names:
            found.append(names.index(wanted))
        elif wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            found.append(int(wanted) - 1)
        else:
            raise InputError(f"no column {wanted!r}; the columns are {', '.join(names)}")
    return found


def choose_columns(
    table: pa.Table, columns: Selection, ignore: Selection
) -> tuple[list[ColumnUse], Floats]:
    """Say what becomes of each column, and gather the used ones. A blank is NaN."""
    chosen, ignored = (find_columns(table.column_names, names) for names in (columns, ignore))
    uses, values = [], []
    for position in dict.fromkeys([*chosen, *range(table.num_columns)]):
        field = table.field(position)
        numeric = any(
            test(field.type)
            for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
        )
        if position in ignored or (chosen and position not in chosen):
            uses.append(ColumnUse(field.name, False, "not chosen"))
        elif numeric:
            uses.append(ColumnUse(field.name, True, "number"))
            values.append(table.column(position).cast(pa.float64(), safe=False).to_numpy())
        elif chosen:
            raise InputError(f"column {field.name!r} is not numeric")
        else:
            uses.append(ColumnUse(field.name, False, "not numeric"))
    if not values:
        raise InputError("no numeric column to score")
    rows = np.column_stack(values)
    rows[np.isinf(rows)] = np.nan
    return uses, rows
