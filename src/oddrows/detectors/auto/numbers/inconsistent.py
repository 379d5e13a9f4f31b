"""A number that the rest of its row contradicts.

Sums are linear in the values, and products in their logarithms, so there is a regression on each
scale. A column is judged on the scale that predicts it better, and only if that does so closely.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from oddrows.detectors.auto.check import UNUSUAL, Check, calibrated
from oddrows.detectors.auto.numbers.regression import Regression
from oddrows.detectors.auto.numbers.terms import (
    Category,
    Term,
    category_codes,
    choose_categories,
    choose_columns,
    fit_term,
    standardize,
    unstandardize,
)
from oddrows.detectors.auto.sample import Sample
from oddrows.detectors.findings import Hits, rounded, shown
from oddrows.detectors.state import State, require, require_columns
from oddrows.runtime.arrays import Floats, Ints, distinct
from oddrows.runtime.messages import listed
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema, Type

_MOST_ROWS, _FEWEST_ROWS, _ROWS_PER_TERM = 8000, 30, 8
_BLOCK_VALUES = 1 << 16
_LOOSEST = 0.3  # a residual's usual size, as a share of its column's
# A residual must be this many times its usual size, and this many times that of the worst 1%,
_SIGMAS, _TAILS = 8.0, 4.0
# and the least repair must move a cell by this many of its column's standard deviations.
_LEAST_CHANGE = 0.5
# A repair nearly explains a row if it removes this share of what the best one does.
_NEARLY = 0.8
# A prediction that leans this much on what a row leaves blank says nothing.
_MOST_DOUBT = 1.0
# A line is trusted less, by this share, the further out it predicts.
_BEND = 0.25
# A relation is no rule for rows that break it in one way, if they are alike or very many.
_ALIKE_SHARE, _FEWEST_ALIKE, _ALIKE_SPREAD, _GROUP_SHARE = 0.0003, 5, 0.5, 0.04
# Nor is it for a row that has another value this many standard deviations out.
_FAR = 6.0


class Regime(NamedTuple):
    """The rows of one cause whose predicted value lies in a range."""

    cause: str
    low: float
    high: float


class Relations(NamedTuple):
    terms: list[Term]
    regression: Regression


@dataclass(frozen=True)
class Inconsistent(Check):
    name, compares_sizes = "inconsistent", True

    scales: list[Relations]
    categories: list[Category]
    rows: int  # that it learned from
    least_change: float = _LEAST_CHANGE
    regimes: list[Regime] = field(default_factory=list)

    @classmethod
    def fit(cls, sample: Sample) -> Self | None:
        batch = sample.batch.take(slice(_MOST_ROWS))
        names = choose_columns(sample, len(batch) // _ROWS_PER_TERM)
        categories = choose_categories(
            sample, len(batch), len(batch) // _ROWS_PER_TERM - len(names)
        )
        if len(batch) < _FEWEST_ROWS or not names or len(names) + len(categories) < 2:
            return None
        codes, sizes = category_codes(batch, categories), [len(one.labels) for one in categories]
        fits, errors = [], []
        for wants_logs in (False, True):
            terms = [fit_term(sample, name, wants_logs) for name in names]
            if wants_logs and not any(term.is_log for term in terms):
                break
            rows = standardize(batch, terms)
            regression = Regression.fit(rows, codes, sizes)
            doubts = regression.doubts(np.isnan(rows), codes)
            is_doubtful = doubts > regression.sigmas
            residuals = np.where(is_doubtful, np.nan, regression.residuals(rows, codes))
            fits.append((terms, regression, residuals))
            errors.append(
                [_raw_error(batch, *pair) for pair in zip(terms, residuals.T, strict=True)]
            )
        scales = []
        for number, (terms, regression, residuals) in enumerate(fits):
            for place in np.flatnonzero(np.argmin(errors, axis=0) == number).tolist():
                if _is_judged(sample, regression.sigmas[place], terms[place]):
                    terms[place] = _with_limit(
                        terms[place], residuals[:, place], regression.sigmas[place]
                    )
            if any(term.limit for term in terms):
                scales.append(Relations(terms, regression))
        scales[:0] = _by_categories(sample, batch, scales, codes, sizes)
        return cls(scales, categories, len(batch))._with_regimes(sample) if scales else None

    def score(self, batch: Batch) -> Iterator[Hits]:
        codes, seen = category_codes(batch, self.categories), np.zeros(len(batch), bool)
        for terms, regression in self.scales[::-1]:
            limits = np.array([term.limit or np.inf for term in terms])
            rows = _suspects(batch, terms, regression, codes, limits)
            if not len(rows := rows[~seen[rows]]):
                continue
            values = standardize(batch, terms, rows)
            residuals = regression.residuals(values, codes[rows])
            doubts = regression.doubts(np.isnan(values), codes[rows])
            sizes = np.abs(residuals) - doubts
            sizes[np.isnan(values) | (doubts > _MOST_DOUBT) | [term.is_id for term in terms]] = 0
            sizes -= _BEND * np.maximum(np.abs(values - residuals) - 2, 0)
            sizes = np.where(sizes > 0, sizes, 0.0)
            blamed, change = _blame(sizes, regression.sigmas)
            is_breach = (sizes > limits).any(axis=1) & (change > self.least_change)
            is_breach &= np.array([term.has_size for term in terms])[blamed]
            is_far = (np.abs(values) > _FAR) & (np.arange(len(terms)) != blamed[:, None])
            is_breach &= ~is_far.any(axis=1)
            seen[rows[is_breach]] = True
            for place in np.unique(blamed[is_breach]).tolist():
                for side in (1, -1):
                    own = is_breach & (blamed == place) & (side * residuals[:, place] > 0)
                    predicted = unstandardize(
                        terms[place], values[own, place] - residuals[own, place]
                    )
                    grounds = batch.numbers(terms[place].column)[rows[own]], predicted
                    scores = calibrated(change[own] / self.least_change)
                    yield from self._hits(
                        terms, regression, place, side, rows[own], scores, grounds
                    )

    def explain(self, hits: Hits, number: int) -> str:
        name, predictors, values, predicted = hits.grounds
        value, expected = float(values[number]), float(predicted[number])
        return (
            f"{name} is {shown(value)}, but going by {predictors}, as in {self.rows:,} rows, it "
            f"would be about {rounded(expected, value)}"
        ) + ("; a group of rows shares this" if hits.column is None else "")

    def state(self) -> dict[str, Any]:
        scales = [{"terms": one.terms} | one.regression.state() for one in self.scales]
        return {
            "scales": scales,
            "categories": self.categories,
            "rows": self.rows,
            "least_change": self.least_change,
            "regimes": self.regimes,
        }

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
        return cls(
            scales,
            categories,
            state.get("rows", int),
            state.get("least_change", float),
            state.get("regimes", list[Regime]),
        )

    def _with_regimes(self, sample: Sample) -> Self:
        shared: dict[str, list[Hits]] = {}
        for hits in self.score(sample.batch):
            shared.setdefault(hits.cause, []).append(hits)
        regimes = []
        for cause, own in shared.items():
            values, predicted = (np.concatenate([one.grounds[at] for one in own]) for at in (2, 3))
            if len(values) < max(_ALIKE_SHARE * len(sample), _FEWEST_ALIKE):
                continue
            column = sample.ordered(own[0].grounds[0])
            usual = _ALIKE_SPREAD * np.ptp(np.quantile(column, [0.1, 0.9]))
            low, high = np.quantile(predicted, [0.1, 0.9]).tolist()
            if len(values) > max(_GROUP_SHARE * len(sample), 2 * _FEWEST_ALIKE):
                regimes.append(Regime(cause, -1e308, 1e308))
            elif max(high - low, np.ptp(np.quantile(values, [0.1, 0.9]))) < usual:
                regimes.append(Regime(cause, float(low - usual), float(high + usual)))
        return replace(self, regimes=regimes)

    def _hits(
        self,
        terms: list[Term],
        regression: Regression,
        place: int,
        side: int,
        rows: Ints,
        scores: Floats,
        grounds: tuple[Floats, Floats],
    ) -> Iterator[Hits]:
        term = terms[place]
        names = [one.column for one in terms] + [one.column for one in self.categories]
        pulls = regression.pulls[:, place]
        strong = [names[at] for at in np.argsort(pulls)[::-1][:3] if pulls[at] > 0.25 * max(pulls)]
        cause = f"{term.column} is too {'high' if side > 0 else 'low'} for the rest of its row"
        (values, predicted), is_shared = grounds, np.zeros(len(rows), bool)
        for regime in (one for one in self.regimes if one.cause == cause):
            is_shared |= (predicted >= regime.low) & (predicted <= regime.high)
        own = ~is_shared
        details = term.column, listed(strong), values[own], predicted[own]
        yield Hits(
            self.name, term.column, rows[own], scores[own], cause, predicted[own], grounds=details
        )
        details = term.column, listed(strong), values[is_shared], predicted[is_shared]
        yield Hits("group", None, rows[is_shared], UNUSUAL, cause, grounds=details)


def _suspects(
    batch: Batch, terms: list[Term], regression: Regression, codes: Ints, limits: Floats
) -> Ints:
    """The rows with a residual past its limit. Blocks that fit in the cache are far quicker."""
    judged = np.flatnonzero(np.isfinite(limits))
    own, step = regression.of_targets(judged), _BLOCK_VALUES // len(terms)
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
    is_enough = explained >= _NEARLY * explained.max(axis=1, keepdims=True)
    return explained.argmax(axis=1), np.where(is_enough, sizes, np.inf).min(axis=1)


def _raw_error(batch: Batch, term: Term, residuals: Floats) -> float:
    errors = np.abs(residuals) * term.spread
    if term.is_log:
        errors *= batch.numbers(term.column).clip(max=1e150)
    errors = errors[~np.isnan(errors)]
    return float(np.quantile(errors, 0.9)) if len(errors) else np.inf


def _is_judged(sample: Sample, sigma: float, term: Term) -> bool:
    values = sample.ordered(term.column)
    ends = values[[len(values) // 10, -1 - len(values) // 10]].clip(-1e150, 1e150)
    low, high = np.log(ends) if term.is_log else ends
    is_close = sigma * term.spread <= _LOOSEST * (high - low) / 2.56
    return bool(term.has_size and is_close and not term.is_id)


def _with_limit(term: Term, residuals: Floats, sigma: float) -> Term:
    residuals = residuals[~np.isnan(residuals)]
    if len(residuals) < _FEWEST_ROWS:
        return term
    sizes = np.sort(np.maximum(np.abs(residuals), sigma))
    # Errors past a gap are no part of the tail, however many they are.
    start = int(0.9 * len(sizes))
    gaps = np.flatnonzero(sizes[start + 1 :] > 3 * sizes[start:-1])
    sizes = sizes[: start + gaps[0] + 1] if len(gaps) else sizes
    limit = max(_SIGMAS * sigma, _TAILS * sizes[min(int(0.99 * len(sizes)), len(sizes) - 3)])
    return term._replace(limit=float(limit))
