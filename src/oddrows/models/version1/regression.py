"""Predict each column from the rest of its row, by trimmed ridge regression."""

from typing import NamedTuple

import numpy as np

from oddrows.models.version1.tails import Tails, joined
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.runtime.jit import kernel
from oddrows.runtime.simd import at, put
from oddrows.runtime.threads import run_blocks

_TRIM_SIGMAS = 4.0
_REPAIRS, _MENDED_SIGMAS = 5, 5.0
# A predictor counts up to here, in robust units, so that a wild value cannot wreck the others.
_REACH = 1.5
# A residual is never judged finer than this share of its column's spread.
_FINEST = 0.02


class TermRegression(NamedTuple):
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
