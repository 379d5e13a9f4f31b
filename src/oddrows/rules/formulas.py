"""Propose sums and products that columns may obey, from a few rows.

Forward selection finds the columns that nearly fix each one. A sum shows as whole weights on the
values, and a product as whole weights on their logarithms.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.blas import serial_blas

_ROWS, _FEWEST_ROWS, _MOST_TERMS, _MOST_FACTORS, _WORK = 400, 20, 16, 3, 3e6
_SHORT_ROWS, _SHORT_PARTS, _MOST_NARROW, _MOST_WIDE = 80, 3, 40, 300
# The share of a column's variance that may be left, and how far a weight may be from whole. More
# may be left of a product, which a discount may yet account for.
_MOST_LEFT, _MOST_LEFT_OF_PRODUCT, _MOST_OFF = 0.03, 0.15, 0.2


class Formula(NamedTuple):
    target: int
    operands: list[int]
    weights: list[int]  # signs in a sum, and powers in a product
    is_product: bool


def propose(rows: Floats) -> Iterator[Formula]:
    """Shorter ones come first. A gross error spoils only its own part of the rows."""
    found: list[Formula] = []
    parts = [rows[:_ROWS], rows[_ROWS : 2 * _ROWS]] if len(rows) > 1.5 * _ROWS else [rows]
    if rows.shape[1] > _MOST_WIDE:
        parts = parts[:1]
    if rows.shape[1] <= _MOST_NARROW and len(rows) >= _SHORT_PARTS * _SHORT_ROWS:
        parts += np.split(rows[: _SHORT_PARTS * _SHORT_ROWS], _SHORT_PARTS)
    with np.errstate(all="ignore"), serial_blas():
        for part in parts:
            found += _selected(part, False)
            found += _selected(np.log(np.where(part != 0, np.abs(part), np.nan)), True)
    return iter(sorted(found, key=lambda one: len(one.operands)))


def _usable(rows: Floats) -> tuple[Floats, Ints]:
    """Rows without blanks or far values, and the places of their columns."""
    blank = ~np.isfinite(rows)
    columns = np.flatnonzero(blank.mean(axis=0) < 0.5)
    # Rows with a blank are dropped, so the columns that would cost too many of them go first.
    while len(columns) > 1 and (~blank[:, columns].any(axis=1)).sum() < max(
        len(rows) / 5, _FEWEST_ROWS
    ):
        columns = np.delete(
            columns, np.argsort(-blank[:, columns].sum(axis=0))[: len(columns) // 8 + 1]
        )
    rows = rows[~blank[:, columns].any(axis=1)][:, columns].clip(-1e100, 1e100)
    if len(columns) < 2 or not len(rows):
        return rows[:, :0], columns[:0]
    reach = (np.abs(rows - rows.mean(axis=0)) / (rows.std(axis=0) + 1e-300)).max(axis=1)
    rows = rows[reach <= max(np.quantile(reach, 0.9), 4)]
    varies = rows.std(axis=0) > 1e-12 * np.abs(rows[0])
    return rows[:, varies], columns[varies]


def _selected(rows: Floats, is_product: bool) -> Iterator[Formula]:
    rows, columns = _usable(rows)
    if len(columns) < 2:
        return
    spreads, most_left = rows.std(axis=0), _MOST_LEFT_OF_PRODUCT if is_product else _MOST_LEFT
    rows = (rows - rows.mean(axis=0)) / spreads
    width, gram = len(columns), rows.T @ rows / len(rows)
    steps = min(
        _MOST_FACTORS if is_product else _MOST_TERMS,
        width - 1,
        len(rows) // 6,
        max(int(_WORK / (width**2 + 1)), 2),
    )
    # For each target: the covariances and variances of all columns, given those chosen so far.
    targets, shared, left = np.arange(width), gram.copy(), np.ones((width, width))
    chosen, removed = np.empty((width, 0), int), np.empty((width, 0, width))
    for step in range(steps):
        places = np.arange(len(targets))
        gains = np.where(left > 1e-9, shared**2 / left, 0)
        gains[places, targets] = 0
        best = gains.argmax(axis=1)
        part = gram[best] - np.einsum("tk,tkc->tc", removed[places, :, best], removed)
        part /= np.sqrt(left[places, best].clip(1e-9))[:, None]
        shared -= part * part[places, targets][:, None]
        left -= part**2
        chosen, removed = np.column_stack([chosen, best]), np.hstack([removed, part[:, None]])
        rest = left[places, targets]
        for place in np.flatnonzero(rest < most_left).tolist():
            target, own = targets[place], chosen[place]
            inner = gram[np.ix_(own, own)] + 1e-12 * np.eye(step + 1)
            weights = np.linalg.solve(inner, gram[own, target]) * spreads[target] / spreads[own]
            whole = weights.round().clip(-3, 3).astype(int)
            is_whole = np.abs(weights - whole).max() < _MOST_OFF
            if is_whole and 1 <= np.abs(whole).max() <= 1 + is_product:
                order = np.argsort(own[whole != 0])
                yield Formula(
                    int(columns[target]),
                    columns[own[whole != 0]][order].tolist(),
                    whole[whole != 0][order].tolist(),
                    is_product,
                )
        # A target is done once it is fixed, or once a further column adds next to nothing.
        goes_on = (rest > 1e-9) & (gains[places, best] > 0.03 * rest)
        if step == steps - 1:
            return
        targets, shared, left, chosen, removed = (
            one[goes_on] for one in (targets, shared, left, chosen, removed)
        )
        if not len(targets):
            return
