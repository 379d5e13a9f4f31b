"""Propose sums and products that columns may obey, from a few rows.

Forward selection finds the columns that nearly fix each one. A sum shows as whole weights on the
values, and a product as whole weights on their logarithms.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oddrows.rules.learned import MOST_TRIED
from oddrows.runtime.arrays import Flags, Floats, Ints, quantile
from oddrows.runtime.blas import serial_blas

ROWS = 400
_MOST_TERMS, _TARGETS_AT_ONCE = 16, 256
# The share of a column's variance that may be left. More may be left of a product, which a
# discount may yet account for.
_MOST_LEFT, _MOST_LEFT_OF_PRODUCT = 0.03, 0.15
_STEPS, _EARLY_STEPS, _FEWEST_FITS = 6, 2, 32
_MOST_LEFT_EARLY = 0.2  # noise leaves about twice as much then
_MOST_OFF = 0.2  # how far a weight may be from whole


class Formula(NamedTuple):
    target: int
    operands: list[int]
    weights: list[int]  # signs in a sum, and powers in a product
    is_product: bool


def propose(rows: Floats) -> list[Formula]:
    """Shorter ones come first, but those that only some of the rows suggest come last."""
    plain, robust = list[Formula](), list[Formula]()
    with np.errstate(all="ignore"), serial_blas():
        for is_product in False, True:
            own = rows[:ROWS]
            own = np.log(np.where(own != 0, np.abs(own), np.nan)) if is_product else own
            own, columns = _usable(own)
            for first in range(0, len(columns), _TARGETS_AT_ONCE):
                targets = np.arange(len(columns))[first : first + _TARGETS_AT_ONCE]
                plain += _selected(own, columns, targets, is_product)
            for part, places in _best_fitted(own) if 1 < len(columns) <= MOST_TRIED else []:
                robust += _selected(part, columns[places], np.zeros(1, int), is_product)
    return [
        one for own in (plain, robust) for one in sorted(own, key=lambda one: len(one.operands))
    ]


def _usable(rows: Floats) -> tuple[Floats, Ints]:
    """Rows without blanks or far values, and the places of their columns."""
    blank = ~np.isfinite(rows)
    columns = np.flatnonzero(blank.mean(axis=0) < 0.5)
    # Rows with a blank are dropped, so the columns that would cost too many of them go first.
    while len(columns) > 1 and np.mean(~blank[:, columns].any(axis=1)) < 0.2:
        columns = np.delete(
            columns, np.argsort(-blank[:, columns].sum(axis=0))[: len(columns) // 8 + 1]
        )
    rows = rows[~blank[:, columns].any(axis=1)][:, columns].clip(-1e100, 1e100)
    if len(columns) < 2 or not len(rows):
        return rows[:, :0], columns[:0]
    reach = (np.abs(rows - rows.mean(axis=0)) / (rows.std(axis=0) + 1e-300)).max(axis=1)
    rows = rows[reach <= np.maximum(quantile(reach, 0.9), 4)]
    varies = _varies(rows)
    return rows[:, varies], columns[varies]


def _varies(rows: Floats) -> Flags:
    return np.asarray(rows.std(axis=0) > 1e-12 * np.abs(rows[0]))


def _best_fitted(rows: Floats) -> Iterator[tuple[Floats, Ints]]:
    """For each column that others nearly fix in half of the rows: those rows and columns, it first.

    This is least trimmed squares, which errors in the other half do not mislead.
    """
    rows = rows[: ROWS // 2]
    ranks = rows.argsort(axis=0).argsort(axis=0) - (len(rows) - 1) / 2
    ties = np.abs(ranks.T @ ranks) * (1 + np.eye(rows.shape[1]))
    places = np.argsort(-ties, axis=1)[:, : min(_MOST_TERMS, len(rows) // 12) + 1]
    centred = rows - quantile(rows.T, 0.5)
    scales = np.abs(centred).mean(axis=0) + 1e-300
    columns, half = np.ascontiguousarray((centred / scales).T), len(rows) // 2
    misses, steps = np.abs(columns[places[:, 0]]), _STEPS
    if len(places) > _FEWEST_FITS:
        # As in FAST-LTS, only the fits that a few steps have brought nearest go on.
        misses, steps = _trimmed(columns, places, misses, _EARLY_STEPS)[1], _STEPS - _EARLY_STEPS
        left = _share_left(columns[places[:, 0]], misses)
        goes_on = ~(left > max(np.sort(left)[_FEWEST_FITS - 1], _MOST_LEFT_EARLY))
        places, misses = places[goes_on], misses[goes_on]
    weights, misses = _trimmed(columns, places, misses, steps)
    is_near = _share_left(columns[places[:, 0]], misses) < _MOST_LEFT
    # Many small weights make a mere likeness, though two columns that are alike may share one.
    sizes = np.abs(weights[:, 1:]) * scales[places[:, :1]] / scales[places[:, 1:]]
    for at in np.flatnonzero(is_near & (sizes.max(axis=1, initial=0) > 2 * _MOST_OFF)).tolist():
        part = rows[np.argsort(misses[at])[:half]][:, places[at]]
        if (varies := _varies(part))[0]:
            yield part[:, varies], places[at, varies]


def _share_left(targets: Floats, misses: Floats) -> Floats:
    """Of each target's variance, in the half of the rows that it fits best."""
    best = np.argsort(misses)[:, : misses.shape[1] // 2]
    squares = np.take_along_axis(misses, best, 1) ** 2
    return np.asarray(squares.mean(axis=1) / np.take_along_axis(targets, best, 1).var(axis=1))


def _trimmed(columns: Floats, places: Ints, misses: Floats, steps: int) -> tuple[Floats, Floats]:
    """The weights and the misses of several fits, which each have a row of `places` and `misses`.

    The first place is the target's, and its weight is the intercept.
    """
    half, ridge, fits = columns.shape[1] // 2, 1e-9 * np.eye(places.shape[1]), []
    for at in range(0, len(places), 16):  # so many fit in the cache
        others, own = columns[places[at : at + 16]], misses[at : at + 16, None]
        targets, others[:, 0] = others[:, :1].copy(), 1
        for _ in range(steps):
            kept = others * (own <= np.partition(own, half)[..., half, None]).astype(float)
            weights = np.linalg.solve(kept @ others.mT + ridge, kept @ targets.mT).mT
            own = np.abs(targets - weights @ others)
        fits.append((weights[:, 0], own[:, 0]))
    weights, misses = map(np.concatenate, zip(*fits, strict=True))
    return weights, misses


def _whole(targets: Ints, operands: Ints, weights: Floats, is_product: bool) -> Iterator[Formula]:
    """Those of some fits whose weights are small whole numbers. Each fit has a row."""
    whole = weights.round().clip(-3, 3)
    greatest = np.abs(whole).max(axis=1)
    is_whole = (np.abs(weights - whole).max(axis=1) < _MOST_OFF) & (operands != targets).all(axis=1)
    for at in np.flatnonzero(is_whole & (greatest >= 1) & (greatest <= 1 + is_product)).tolist():
        order = np.argsort(operands[at])
        order = order[whole[at, order] != 0]
        own = operands[at, order].tolist(), whole[at, order].astype(int).tolist()
        yield Formula(int(targets[at, 0]), *own, is_product)


def _selected(rows: Floats, columns: Ints, targets: Ints, is_product: bool) -> Iterator[Formula]:
    if len(columns) < 2:
        return
    spreads, most_left = rows.std(axis=0), _MOST_LEFT_OF_PRODUCT if is_product else _MOST_LEFT
    rows = (rows - rows.mean(axis=0)) / spreads
    width, gram = len(columns), rows.T @ rows / len(rows)
    steps = min(
        _MOST_TERMS,
        width - 1,
        len(rows) // 6,
        max(_MOST_TERMS * ROWS**2 // width**2, 2),
    )
    # For each target: the covariances and variances of all columns, given those chosen so far.
    shared, left = gram[targets], np.ones((len(targets), width))
    chosen, removed = np.empty((len(targets), 0), int), np.empty((len(targets), 0, width))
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
        if (is_fixed := rest < most_left).any():
            fixed, own = targets[is_fixed, None], chosen[is_fixed]
            inner = gram[own[:, :, None], own[:, None]] + 1e-12 * np.eye(step + 1)
            weights = np.linalg.solve(inner, gram[own, fixed][..., None])[..., 0]
            weights = weights * spreads[fixed] / spreads[own]
            yield from _whole(columns[fixed], columns[own], weights, is_product)
        # A target is done once it is fixed, or once a further column adds next to nothing.
        goes_on = (rest > 1e-9) & (gains[places, best] > 0.03 * rest)
        if step == steps - 1:
            return
        targets, shared, left, chosen, removed = (
            one[goes_on] for one in (targets, shared, left, chosen, removed)
        )
        if not len(targets):
            return
