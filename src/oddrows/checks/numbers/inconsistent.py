"""A number that the rest of its row contradicts.

Sums are linear in the values, and products in their logarithms, so there is a regression on each
scale. A column is judged on the scale that predicts it better, and only if that does so closely.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np

from oddrows.checks.check import Check
from oddrows.checks.numbers.regression import Regression
from oddrows.checks.numbers.terms import (
    Category,
    Term,
    category_codes,
    choose_categories,
    choose_columns,
    fit_term,
    standardize,
    unstandardize,
)
from oddrows.checks.slips import Digits, undo_numbers, with_slips
from oddrows.checks.tails import SOUND_ODDS, odds_of
from oddrows.detectors.centres import Centres
from oddrows.detectors.findings import decimals_in, rounded, shown
from oddrows.detectors.proposals import Claim, Grounds, Proposal
from oddrows.detectors.state import State, require, require_columns
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import CACHED_VALUES, Floats, Ints, distinct, quantile
from oddrows.runtime.messages import listed
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type

_MOST_ROWS, _ROWS_PER_TERM = 8000, 8

_LOOSEST = 0.3  # a residual's usual size, as a share of its column's
# A residual must be this many times its usual size, and half as many times that of the worst 1%,
_SIGMAS = 8.0
# and the least repair must move a cell by this many of its column's standard deviations.
_LEAST_CHANGE = 0.5
# A line is trusted less, by this share, the further out it predicts.
_BEND = 0.25


@record
class _Prediction(Grounds):
    column: str
    predictors: str
    values: Floats
    predicted: Floats

    def sentence(self, number: int) -> str:
        value, expected = float(self.values[number]), float(self.predicted[number])
        return (
            f"{self.column} is {shown(value)}, but going by {self.predictors}, it would be about "
            f"{rounded(expected, value)}"
        )


class Relations(NamedTuple):
    terms: list[Term]
    regression: Regression


@record
class Inconsistent(Check):
    name, compares_sizes = "inconsistent", True

    scales: list[Relations]
    categories: list[Category]
    sound_odds: float = SOUND_ODDS

    @classmethod
    def fit(cls, sample: Sample) -> Self | None:
        batch = sample.batch.take(slice(_MOST_ROWS))
        names = choose_columns(sample, len(batch) // _ROWS_PER_TERM)
        categories = choose_categories(
            sample, len(batch), len(batch) // _ROWS_PER_TERM - len(names)
        )
        if not names or len(names) + len(categories) < 2:
            return None
        codes, sizes = category_codes(batch, categories), [len(one.labels) for one in categories]
        fits, errors = [], []
        for wants_logs in (False, True):
            terms = [fit_term(sample, name, wants_logs) for name in names]
            if wants_logs and not any(term.is_log for term in terms):
                break
            if not wants_logs and not any(term.has_size and not term.is_id for term in terms):
                return None
            rows = standardize(batch, terms)
            regression = Regression.fit(rows, codes, sizes)
            residuals, is_blank = regression.residuals(rows, codes), np.isnan(rows)
            if is_blank.any() or (codes < 0).any():
                residuals[regression.doubts(is_blank, codes) > regression.sigmas] = np.nan
            fits.append((terms, regression, residuals))
            errors.append(
                [_raw_error(batch, *pair) for pair in zip(terms, residuals.T, strict=True)]
            )
        # Logarithms magnify the errors of small values, so they must predict clearly better.
        best, scales = np.array(errors[0]) > 1.25 * np.array(errors[-1]), []
        for number, (terms, regression, residuals) in enumerate(fits):
            for place in np.flatnonzero(best == number).tolist():
                if _is_judged(sample, regression.sigmas[place], terms[place]):
                    terms[place] = _with_limit(
                        terms[place], residuals[:, place], regression.sigmas[place]
                    )
            if any(term.limit for term in terms):
                scales.append(Relations(terms, regression))
        scales[:0] = _by_categories(sample, batch, scales, codes, sizes)
        return cls(scales, categories) if scales else None

    def propose(self, batch: Batch) -> Iterator[Proposal]:
        return self.misfits(batch, batch, None)

    def misfits(
        self, batch: Batch, as_written: Batch, groups: Centres | None
    ) -> Iterator[Proposal]:
        """With `groups`, the measurements of `batch` are the distances from their centres."""
        codes, seen = category_codes(batch, self.categories), np.zeros(len(batch), bool)
        for terms, regression in self.scales[::-1]:
            limits = np.array([term.limit or np.inf for term in terms])
            rows = _suspects(batch, terms, regression, codes, limits)
            if not len(rows := rows[~seen[rows]]):
                continue
            values = standardize(batch, terms, rows)
            residuals = regression.residuals(values, codes[rows])
            doubts = regression.doubts(np.isnan(values), codes[rows])
            sizes = (
                np.abs(residuals) - doubts - _BEND * np.maximum(np.abs(values - residuals) - 2, 0)
            )
            # A prediction that leans on what a row leaves blank says nothing.
            is_judged = (sizes > 0) & (doubts <= 1) & ~np.isnan(values)
            sizes = np.where(is_judged & [not term.is_id for term in terms], sizes, 0.0)
            blamed, change = _blame(sizes, regression.sigmas)
            is_breach = (sizes > limits).any(axis=1) & (change > _LEAST_CHANGE)
            is_breach &= np.array([term.has_size for term in terms])[blamed]
            # Nor does one from a value that is itself far out.
            is_far = (np.abs(values) > 0.75 * _SIGMAS) & (np.arange(len(terms)) != blamed[:, None])
            is_breach &= ~is_far.any(axis=1)
            seen[rows[is_breach]] = True
            multiples = np.minimum(change / _LEAST_CHANGE, (sizes / limits).max(axis=1))
            odds = odds_of(multiples)
            for place in np.unique(blamed[is_breach]).tolist():
                name, is_own = terms[place].column, is_breach & (blamed == place)
                predictors = self._predictors(terms, regression, place)
                centres, slack = (values - residuals)[is_own, place], limits[place] / 4
                estimates = unstandardize(terms[place], centres + np.c_[[0, -slack, slack]])
                written, decimals = as_written.numbers(name)[rows[is_own]], terms[place].decimals
                if groups and name in batch.places:
                    decimals = decimals_in(groups.medians[:, batch.places[name]])
                    estimates = groups.undone(as_written.take(rows[is_own]), name, estimates)
                    estimates = estimates.round(decimals)
                predicted, low, high = estimates
                grounds = _Prediction(name, listed(predictors), written, predicted)
                undoing = undo_numbers(written, low, high, Digits(decimals))
                own_odds = odds[is_own] / (undoing.sound_odds * self.sound_odds / SOUND_ODDS)
                misfits = Proposal(self.name, name, rows[is_own], own_odds, "", predicted)
                # A column that accounts for little may still move the prediction.
                is_used = np.abs(regression.weights[:, place]) > regression.sigmas[place]
                used = {*predictors, *(term.column for term in compress(terms, is_used))} - {name}
                misfits = replace(
                    misfits, grounds=grounds, claim=Claim.SIZE, relies_on=tuple(sorted(used))
                )
                is_high = residuals[is_own, place] > 0
                for side, own in ("high", is_high), ("low", ~is_high):
                    sided = replace(misfits, cause=f"{name} is too {side} for the rest of its row")
                    yield from with_slips(sided.only(own), undoing.only(own))

    def state(self) -> dict[str, Any]:
        scales = [{"terms": one.terms} | one.regression.state() for one in self.scales]
        return {"scales": scales, "categories": self.categories, "sound_odds": self.sound_odds}

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        categories, scales = state.get("categories", list[Category]), []
        require_columns(schema, (one.column for one in categories))
        for part in state.parts("scales"):
            terms = part.get("terms", list[Term])
            require_columns(schema, (one.column for one in terms), Type.NUMBER)
            require(all(one.spread > 0 for one in terms), "spread")
            sizes = [len(one.labels) for one in categories]
            scales.append(Relations(terms, Regression.restore(part, len(terms), sizes)))
        require((sound_odds := state.get("sound_odds", float)) > 0, "sound_odds")
        return cls(scales, categories, sound_odds)

    def _predictors(self, terms: list[Term], regression: Regression, place: int) -> list[str]:
        """The few that account for most of a column."""
        names = [one.column for one in terms] + [one.column for one in self.categories]
        pulls = regression.pulls[:, place]
        return [names[at] for at in np.argsort(pulls)[::-1][:3] if pulls[at] > max(pulls) / 4]


def _suspects(
    batch: Batch, terms: list[Term], regression: Regression, codes: Ints, limits: Floats
) -> Ints:
    """The rows with a residual past its limit. Blocks that fit in the cache are far quicker."""
    judged = np.flatnonzero(np.isfinite(limits))
    own, step = regression.of_targets(judged), CACHED_VALUES // len(terms)
    found: list[Ints] = [judged[:0]]
    for first in range(0, len(batch), step):
        rows = slice(first, first + step)
        sizes = np.abs(own.residuals(standardize(batch, terms, rows), codes[rows]))
        found.append(first + distinct(np.flatnonzero(sizes > limits[judged]) // len(judged)))
    return np.concatenate(found)


def _by_categories(
    sample: Sample, batch: Batch, scales: list[Relations], codes: Ints, sizes: list[int]
) -> Iterator[Relations]:
    """A total that was worked out from a wrong price agrees with it. Its category does not."""
    for terms, regression in scales if sizes else []:
        for place, term in enumerate(terms):
            pulls = regression.pulls[:, place]
            if not term.limit or 2 * pulls[len(terms) :].sum() > pulls.sum():
                continue
            rows = standardize(batch, [term])
            if min(_spread_within(rows[:, 0], own) for own in codes.T) <= _LOOSEST:
                alone = Regression.fit(rows, codes, sizes)
                is_known = (codes >= 0).all(axis=1) & ~np.isnan(rows[:, 0])
                residuals = alone.residuals(rows[is_known], codes[is_known])[:, 0]
                if _is_judged(sample, alone.sigmas[0], term):
                    term = _with_limit(term._replace(limit=None), residuals, alone.sigmas[0])
                    yield Relations([term], alone)


def _spread_within(values: Floats, codes: Ints) -> float:
    """The standard deviation about the means of a category's levels."""
    values, codes = np.nan_to_num(values), codes + 1
    means = np.bincount(codes, values) / np.bincount(codes).clip(min=1)
    return float(np.std(values - means[codes]))


def _blame(sizes: Floats, sigmas: Floats) -> tuple[Ints, Floats]:
    """The cell whose repair explains most of each row, and the least change that nearly does."""
    explained = (sizes / sigmas) ** 2
    is_enough = explained >= 0.8 * explained.max(axis=1, keepdims=True)
    return explained.argmax(axis=1), np.where(is_enough, sizes, np.inf).min(axis=1)


def _raw_error(batch: Batch, term: Term, residuals: Floats) -> float:
    errors = np.abs(residuals) * term.spread
    if term.is_log:
        errors *= batch.numbers(term.column).clip(max=1e150)
    errors = errors[~np.isnan(errors)]
    return float(quantile(errors, 0.9)) if len(errors) else np.inf


def _is_judged(sample: Sample, sigma: float, term: Term) -> bool:
    values = sample.ordered(term.column)
    ends = values[[len(values) // 10, -1 - len(values) // 10]].clip(-1e150, 1e150)
    low, high = np.log(ends) if term.is_log else ends
    is_close = sigma * term.spread <= _LOOSEST * (high - low) / 2.56
    return bool(term.has_size and is_close and not term.is_id)


def _with_limit(term: Term, residuals: Floats, sigma: float) -> Term:
    residuals = residuals[~np.isnan(residuals)]
    if len(residuals) < 4 * _ROWS_PER_TERM:
        return term
    sizes = np.sort(np.maximum(np.abs(residuals), sigma))
    # Errors past a gap are no part of the tail, however many they are.
    start = int(0.9 * len(sizes))
    gaps = np.flatnonzero(sizes[start + 1 :] > 3 * sizes[start:-1])
    sizes = sizes[: start + gaps[0] + 1] if len(gaps) else sizes
    limit = max(_SIGMAS * sigma, _SIGMAS / 2 * sizes[min(int(0.99 * len(sizes)), len(sizes) - 3)])
    return term._replace(limit=float(limit))
