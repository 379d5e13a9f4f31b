"""How rare a row's categories are together. This ranks rows, and flags none."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple, Self

import numpy as np

from oddrows.checks.ranking.rarity import CEILING
from oddrows.detectors.findings import Finding, shown
from oddrows.detectors.state import State, require, require_columns
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema

_MOST_COLUMNS, _MOST_PAIRS, _SCREENED_ROWS = 40, 20, 2000
# A surprise of this many nats scores 63% of the ceiling. A rare value alone counts for less.
_SCALE, _ALONE = 3.0, 0.3
_RARE_ROWS, _MOST_RARE = 9, 0.002


class Crosstab(NamedTuple):
    first: str
    second: str
    counts: Floats  # by the two levels; the last of each is any other value


@dataclass(frozen=True)
class Combinations:
    """A pair of levels is surprising if it is far rarer than the two would be by chance."""

    levels: dict[str, list[str]]
    counts: dict[str, Floats]
    pairs: list[Crosstab]

    @classmethod
    def fit(cls, sample: Sample) -> Self | None:
        if not (names := sample.categories[:_MOST_COLUMNS]):
            return None
        levels = {name: sample.labels(name)[0] for name in names}

        def table(first: str, second: str, *, rows: int | None = None) -> Floats:
            shape = len(levels[first]) + 1, len(levels[second]) + 1
            cells = sample.labels(first)[1][:rows] * shape[1] + sample.labels(second)[1][:rows]
            return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(float)

        chosen = list(combinations(names, 2))
        if len(chosen) > _MOST_PAIRS:
            chosen.sort(key=lambda pair: -_surprises(table(*pair, rows=_SCREENED_ROWS)).max())
        counts = {
            name: np.bincount(sample.labels(name)[1], minlength=len(levels[name]) + 1).astype(float)
            for name in names
        }
        return cls(levels, counts, [Crosstab(*pair, table(*pair)) for pair in chosen[:_MOST_PAIRS]])

    def score(self, batch: Batch) -> Floats:
        most, total = np.zeros(len(batch)), np.zeros(len(batch))
        for _, surprises in self._measured(self._codes(batch)):
            np.maximum(most, surprises, out=most)
            total += surprises
        parts = len(self.counts) + len(self.pairs)
        return np.asarray(CEILING * -np.expm1(-(most + 0.1 * total / parts) / _SCALE))

    def explain(self, batch: Batch) -> list[Finding]:
        """The greatest surprise of each row."""
        codes, found = self._codes(batch), []
        sources, surprises = zip(*self._measured(codes), strict=True)
        for row, place in enumerate(np.argmax(surprises, axis=0).tolist()):
            name = source if isinstance(source := sources[place], str) else source.second
            value, rows = batch.cell(name, row), self.counts[name].sum()
            why, count = f"{name} is {shown(value)}", self.counts[name][codes[name][row]]
            if isinstance(source, Crosstab):
                own = source.counts[codes[source.first][row]]
                other = shown(batch.cell(source.first, row))
                why += f", as in {own[codes[name][row]]:,.0f} of the {own.sum():,.0f} rows "
                why += f"whose {source.first} is {other}"
                cause = f"{name} is rare for its {source.first}"
            else:
                why, cause = f"{why}, as in {count:,.0f} of {rows:,.0f} rows", f"{name} is rare"
            found.append(Finding(None, name, "isolated", 0.0, why, cause, value))
        return found

    def state(self) -> dict[str, Any]:
        return {"levels": self.levels, "counts": self.counts, "pairs": self.pairs}

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        levels, pairs = state.get("levels", dict[str, list[str]]), []
        require(levels, "levels")
        require_columns(schema, levels)
        counts = {
            name: state.part("counts").array(name, len(own) + 1) for name, own in levels.items()
        }
        for part in state.parts("pairs"):
            names = part.get("first", str), part.get("second", str)
            shape = [len(counts[name]) for name in names]
            pairs.append(Crosstab(*names, part.array("counts", *shape)))
        return cls(levels, counts, pairs)

    def _codes(self, batch: Batch) -> dict[str, Ints]:
        return {name: batch.text(name).coded(own) for name, own in self.levels.items()}

    def _measured(self, codes: dict[str, Ints]) -> Iterator[tuple[str | Crosstab, Floats]]:
        for name, counts in self.counts.items():
            yield name, _surprises_alone(counts)[codes[name]]
        for pair in self.pairs:
            yield pair, _surprises(pair.counts)[codes[pair.first], codes[pair.second]]


def _surprises_alone(counts: Floats) -> Floats:
    """A one-off counts in full in a column that has next to no rare values."""
    usual = (counts @ counts + 1) / (counts.sum() + 1)
    is_closed = counts[counts < _RARE_ROWS].sum() <= _MOST_RARE * counts.sum()
    weights = np.where(is_closed & (counts < _RARE_ROWS / 3), 1.0, _ALONE)
    return np.asarray(weights * np.log1p(usual / (counts + 0.5)))


def _surprises(counts: Floats) -> Floats:
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    return np.asarray(np.log((expected + 0.5) / (counts + 0.5)).clip(0))
