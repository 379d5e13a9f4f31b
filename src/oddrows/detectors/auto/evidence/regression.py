"""Predict each column from the rest of its row, by trimmed ridge regression."""

from typing import NamedTuple

import numpy as np

from oddrows.detectors.auto.evidence.tails import Tails, fit_tails, joined
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.blas import serial_blas
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import at, put
from oddrows.runtime.threads import run_blocks

_ROWS_PER_TERM = 10
_MOST_TERMS = 600
_MOST_PRODUCT_COLUMNS = 16
_ROUNDS, _TRIM_SIGMAS = 3, 4.0
_REPAIRS, _MENDED_SIGMAS = 5, 5.0
_SPREAD_BINS, _ROWS_PER_BIN = 10, 200
# A predictor counts up to here, in robust units, so that a wild value cannot wreck the others.
_REACH = 1.5
# A residual is never judged finer than this share of its column's spread.
_FINEST = 0.02


class Regression(NamedTuple):
    """A term is a product of two columns, where column -1 is 1; or else a level of a code."""

    terms: Ints
    level_starts: Ints  # where each code's levels begin among the weights, and the end
    weights: Floats  # a row for each term and then each level, a column for each target
    knots: Floats  # predictions at which the usual size of a residual is known, by column
    spreads: Floats
    tails: Tails
    judged: Flags  # a column that is mostly one value has no usual residual

    def predict(self, rows: Floats, codes: Ints) -> Floats:
        return _predictions(self.terms, self.level_starts, self.weights, rows, codes)

    def sigmas(self, rows: Floats, codes: Ints, blank: Flags) -> Floats:
        """How far each value is from its prediction. A blank is not far at all."""
        predicted = self.predict(rows, codes)
        sizes = _relative(np.abs(rows - predicted), predicted, self.knots, self.spreads)
        sizes[blank | ~self.judged] = 0.0
        return self.tails.sigmas(sizes)

    def least_repair(self, rows: Floats, codes: Ints, blank: Flags) -> tuple[Floats, Ints]:
        """The size of each row's inconsistency, and the column whose repair ends it, or -1.

        One wrong value upsets the predictions of all the columns that it is tied to. So the worst
        few are each put right in turn, and the smallest change that explains the row counts.
        """
        sigmas = self.sigmas(rows, codes, blank)
        sizes, blamed = joined(sigmas), sigmas.argmax(axis=1)
        odd = np.flatnonzero(sizes > _TRIM_SIGMAS)
        rows, codes, blank, sigmas = rows[odd], codes[odd], blank[odd], sigmas[odd]
        predicted, each = self.predict(rows, codes), np.arange(len(odd))
        blamed[odd], cheapest = -1, np.full(len(odd), np.inf)
        for columns in np.argsort(-sigmas, axis=1)[:, :_REPAIRS].T:
            repaired = rows.copy()
            repaired[each, columns] = predicted[each, columns]
            left = self.sigmas(repaired, codes, blank)
            mends = joined(left) <= _MENDED_SIGMAS
            # The change is priced alike in every column, however loosely that one is predicted.
            change = self.tails.sigmas(np.abs(rows - repaired) / (_FINEST / 2))
            left[each, columns] = change[each, columns]
            cost = np.maximum(joined(left), _TRIM_SIGMAS)
            better = mends & (cost < cheapest)
            blamed[odd[better]], cheapest[better] = columns[better], cost[better]
            sizes[odd] = np.minimum(sizes[odd], cost)
        return sizes, blamed


def value_terms(count: int, width: int) -> Ints:
    """As many of the values, their squares and their products as the rows can support."""
    room, columns = min(count // _ROWS_PER_TERM, _MOST_TERMS), np.arange(width)
    values = np.column_stack([columns, np.full(width, -1)])
    products = np.column_stack(np.triu_indices(min(width, _MOST_PRODUCT_COLUMNS)))
    if width <= _MOST_PRODUCT_COLUMNS and width + len(products) <= room:
        return np.vstack([values, products])
    if 2 * width <= room:
        return np.vstack([values, np.column_stack([columns, columns])])
    return values[: width * (width <= 3 * room)]


def fit_regression(
    rows: Floats,
    blank: Flags,
    terms: Ints,
    codes: Ints,
    code_columns: Ints,
    keep: Flags,
    judged: Flags,
) -> Regression:
    """Fit on the `keep` rows, then again on those that the fit explains.

    `code_columns` names the column that each code was made from, or -1. A code of -1 is no level.
    """
    terms = np.vstack([[-1, -1], terms]).astype(np.int64)
    sizes = codes.max(axis=0, initial=-1) + 1
    starts = len(terms) + np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
    owners = np.vstack([terms, np.repeat(code_columns, sizes)[:, None].repeat(2, axis=1)])
    with serial_blas():
        whole = _moments(terms, starts, rows, codes)
        for _ in range(_ROUNDS):
            moments = whole - _moments(terms, starts, rows[~keep], codes[~keep])
            weights = _solve(moments, owners, len(terms), int(keep.sum()))
            predicted = _predictions(terms, starts, weights, rows, codes)
            errors = np.where(blank | ~judged, np.nan, np.abs(rows - predicted))
            knots, spreads = _usual_errors(errors, predicted)
            errors = _relative(errors, predicted, knots, spreads)
            tails = fit_tails(errors, 2.0)
            worst = np.fmax.reduce(tails.sigmas(errors), axis=1, initial=0)
            keep = worst <= max(_TRIM_SIGMAS, np.quantile(worst, 0.8))
    return Regression(terms, starts, weights, knots, spreads, tails, judged)


def _moments(terms: Ints, starts: Ints, rows: Floats, codes: Ints) -> Floats:
    """The products of the design matrix with itself and with the targets, side by side."""
    count = int(starts[-1])
    total = np.zeros((count, count + rows.shape[1]))
    for first in range(0, len(rows), 4096):
        values, levels = (
            np.clip(rows[first : first + 4096], -_REACH, _REACH),
            codes[first : first + 4096],
        )
        padded = np.column_stack([values, np.ones(len(values))])
        design = np.zeros((len(values), count + rows.shape[1]))
        design[:, : len(terms)] = padded[:, terms[:, 0]] * padded[:, terms[:, 1]]
        row, code = np.nonzero(levels >= 0)
        design[row, starts[code] + levels[row, code]] = 1.0
        design[:, count:] = values
        total += (design.T @ design)[:count]
    return total


def _solve(moments: Floats, owners: Ints, term_count: int, rows: int) -> Floats:
    """One inverse serves every target: the terms made from a target are then constrained to 0."""
    count = len(moments)
    gram, sizes = moments[:, :count], moments.diagonal()
    ridge = sizes * (term_count / rows) ** 2 + 1e-7 * rows
    ridge[0], ridge[term_count:] = 1e-9, 1.0  # a rare level is drawn toward the rest
    inverse = np.linalg.inv(gram + np.diag(ridge))
    weights = inverse @ moments[:, count:]
    for target in range(weights.shape[1]):
        own = np.flatnonzero((owners == target).any(axis=1))
        weights[:, target] -= inverse[:, own] @ np.linalg.solve(
            inverse[np.ix_(own, own)], weights[own, target]
        )
        weights[own, target] = 0.0
    return weights


def _usual_errors(errors: Floats, predicted: Floats) -> tuple[Floats, Floats]:
    """Large values often have large errors, so the usual error is read along the prediction."""
    bins = int(np.clip(len(errors) // _ROWS_PER_BIN, 1, _SPREAD_BINS))
    knots, spreads = np.zeros((2, errors.shape[1], bins))
    for column, (error, guess) in enumerate(zip(errors.T, predicted.T, strict=True)):
        order = np.flatnonzero(~np.isnan(error))
        if len(order) >= bins:
            order = order[np.argsort(guess[order])]
            order = order[
                np.arange(len(order) // bins * bins) * len(order) // (len(order) // bins * bins)
            ]
            knots[column] = np.median(guess[order].reshape(bins, -1), axis=1)
            spreads[column] = np.quantile(error[order].reshape(bins, -1), 0.8, axis=1)
    # Some of the mean is blended in, as a calm bin must not make a small error look large.
    spreads = 0.75 * spreads + 0.25 * spreads.mean(axis=1, keepdims=True)
    return knots, np.maximum(spreads, _FINEST / 2)


def _relative(errors: Floats, predicted: Floats, knots: Floats, spreads: Floats) -> Floats:
    for column in range(errors.shape[1]):
        errors[:, column] /= np.interp(predicted[:, column], knots[column], spreads[column])
    return errors


def _predictions(terms: Ints, starts: Ints, weights: Floats, rows: Floats, codes: Ints) -> Floats:
    """Not a matrix product, whose rounding could depend on a row's place in its batch."""
    rows, codes, out = np.ascontiguousarray(rows), np.ascontiguousarray(codes), np.zeros(rows.shape)
    block = 2**23 // weights[: len(terms)].size
    run_blocks(
        lambda *span: _predict(terms, starts, weights, rows, codes, out, *span), len(rows), block
    )
    return out


@kernel
def _predict(
    terms: Ints,
    starts: Ints,
    weights: Floats,
    rows: Floats,
    codes: Ints,
    out: Floats,
    first: int,
    last: int,
) -> None:
    width = rows.shape[1]
    for row in range(first, last):
        for term in range(len(terms) + codes.shape[1]):
            factor, line = 1.0, term
            if term < len(terms):
                for side in range(2):
                    if terms[term, side] >= 0:
                        factor *= min(max(rows[row, terms[term, side]], -_REACH), _REACH)
            else:
                code = term - len(terms)
                line = starts[code] + codes[row, code]
                if not starts[code] <= line < starts[code + 1]:
                    continue
            for column in range(width):
                place = row * width + column
                put(out, place, at(out, place) + factor * at(weights, line * width + column))
