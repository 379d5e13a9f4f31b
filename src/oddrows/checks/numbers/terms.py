"""Choose the columns of a regression, and put their values on its scale and back."""

from typing import NamedTuple

import numpy as np

from oddrows.detectors.findings import decimals_in
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Role

_MOST_COLUMNS, _MOST_SCREENED, _MOST_LEVELS, _FEWEST_IN_LEVEL = 40, 1000, 150, 8
_FEWEST_VALUES = 10


class Term(NamedTuple):
    """A column, and how it is standardized."""

    column: str
    is_log: bool
    centre: float
    spread: float
    least: float
    greatest: float
    decimals: int
    has_size: bool  # which a column of few values, or of mostly one, has not
    is_id: bool  # which may predict, and is never to blame
    limit: float | None  # for its residual, if it is judged on this scale


class Category(NamedTuple):
    column: str
    labels: list[str]


def choose_columns(sample: Sample, room: int) -> list[str]:
    """Well-filled, varying columns. Of very many, those that go most closely with another."""
    names = [
        name
        for name in sample.quantities[:_MOST_SCREENED]
        if 2 * len(values := sample.ordered(name)) > len(sample) and values[0] < values[-1]
    ]
    if len(names) > (room := min(room, _MOST_COLUMNS)):
        ranks = sample.ranks(names)
        closest = np.abs(ranks.T @ ranks - np.eye(len(names))).max(axis=0).round(9)
        names = [names[at] for at in np.sort(np.argsort(-closest, kind="stable")[:room])]
    return names


def choose_categories(sample: Sample, rows: int, room: int) -> list[Category]:
    found, room = [], min(room, _MOST_LEVELS)
    for name in sorted(sample.categories, key=lambda name: len(sample.labels(name)[0])):
        labels, codes = sample.labels(name)
        is_filled = np.array(list(map(bool, labels)))
        counts = np.bincount(codes[:rows], minlength=len(labels)) * is_filled
        common = np.flatnonzero(counts >= _FEWEST_IN_LEVEL)
        if 2 <= len(common) <= room and counts[common].sum() > 0.7 * rows:
            found.append(Category(name, [labels[at] for at in common]))
            room -= len(common)
    return found


def category_codes(batch: Batch, categories: list[Category]) -> Ints:
    codes = [batch.text(name).coded(labels) for name, labels in categories]
    return np.column_stack(codes) if codes else np.empty((len(batch), 0), np.int32)


def fit_term(sample: Sample, name: str, wants_log: bool) -> Term:
    ordered = sample.ordered(name)
    # A few stray values below zero count as blank there, and do not cost a column its logarithm.
    if is_log := bool(wants_log and ordered[len(ordered) // 100] > 0):
        ordered = ordered[np.searchsorted(ordered, 0, "right") :]
    ordered = np.append(ordered[: -1 : len(ordered) // 4000 + 1], ordered[-1])
    values = np.log(ordered) if is_log else ordered.clip(-1e150, 1e150)
    centre, spread = float(values.mean()), float(values.std()) or 1.0
    is_mostly_one = (ordered[: len(ordered) // 2] == ordered[-(len(ordered) // 2) :]).any()
    has_size = bool(np.count_nonzero(np.diff(ordered)) >= _FEWEST_VALUES and not is_mostly_one)
    return Term(
        name,
        is_log,
        centre,
        spread,
        float(ordered[0]),
        float(ordered[-1]),
        decimals_in(ordered),
        has_size,
        sample.schema[name].role == Role.ID,
        None,
    )


def standardize(batch: Batch, terms: list[Term], rows: Ints | slice = slice(None)) -> Floats:
    values = np.array([batch.numbers(term.column)[rows] for term in terms])
    with np.errstate(all="ignore"):
        for own, term in zip(values, terms, strict=True):
            if term.is_log:
                np.log(own, out=own)
                own[own == -np.inf] = np.nan
        values -= np.array([[term.centre] for term in terms])
        values /= np.array([[term.spread] for term in terms])
    return np.ascontiguousarray(values.clip(-1e6, 1e6, out=values).T)


def unstandardize(term: Term, standardized: Floats) -> Floats:
    """A value that the column could hold."""
    values = standardized * term.spread + term.centre
    values = np.exp(values.clip(max=700)) if term.is_log else values
    values = values.clip(term.least, term.greatest)
    return np.where(np.abs(values) < 1e15, values.clip(-1e15, 1e15).round(term.decimals), values)
