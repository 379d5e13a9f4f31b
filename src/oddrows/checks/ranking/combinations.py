"""How rare a row's categories are together. This ranks rows, and flags none."""

from collections.abc import Iterator
from itertools import combinations, compress
from typing import Any, NamedTuple, Self

import numpy as np

from oddrows.checks.ranking.frequencies import MOST_COLUMNS
from oddrows.checks.ranking.rarity import CEILING
from oddrows.detectors.findings import Finding, shown
from oddrows.detectors.state import State, require, require_columns
from oddrows.detectors.summaries import FEWEST_ROWS
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Floats, Ints
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema

_MOST_PAIRS, _SCREENED_ROWS = 20, 2000


class Crosstab(NamedTuple):
    first: str
    second: str
    counts: Floats  # by the two levels; the last of each is any other value


@record
class Combinations:
    """A pair of levels is surprising if it is far rarer than the two would be by chance.

    Rare levels are counted as one, and each rare pair as a single row, so that no row shows.
    """

    levels: dict[str, list[str]]
    counts: dict[str, Floats]
    pairs: list[Crosstab]

    @classmethod
    def fit(cls, sample: Sample) -> Self | None:
        if not (names := sample.categories[:MOST_COLUMNS]):
            return None
        levels, codes, counts = {}, {}, {}
        for name in names:
            labels, places = sample.labels(name)
            is_common = np.bincount(places, minlength=len(labels)) >= FEWEST_ROWS
            levels[name] = list(compress(labels, is_common))
            codes[name] = np.where(is_common, np.cumsum(is_common) - 1, len(levels[name]))[places]
            counts[name] = np.bincount(codes[name], minlength=len(levels[name]) + 1).astype(float)

        def table(first: str, second: str, *, rows: int | None = None) -> Floats:
            shape = len(counts[first]), len(counts[second])
            cells = codes[first][:rows] * shape[1] + codes[second][:rows]
            found = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
            return np.where(found < FEWEST_ROWS, 1.0, found)

        chosen = list(combinations(names, 2))
        if len(chosen) > _MOST_PAIRS:
            chosen.sort(key=lambda pair: -_surprises(table(*pair, rows=_SCREENED_ROWS)).max())
        return cls(levels, counts, [Crosstab(*pair, table(*pair)) for pair in chosen[:_MOST_PAIRS]])

    def score(self, batch: Batch) -> Floats:
        most, total = np.zeros(len(batch)), np.zeros(len(batch))
        for _, surprises in self._measured(self._codes(batch)):
            np.maximum(most, surprises, out=most)
            total += surprises
        parts = len(self.counts) + len(self.pairs)
        return np.asarray(CEILING * -np.expm1(-(most + total / parts) / CEILING))

    def explain(self, batch: Batch) -> list[Finding]:
        """The greatest surprise of each row."""
        codes, found = self._codes(batch), []
        sources, surprises = zip(*self._measured(codes), strict=True)
        for row, place in enumerate(np.argmax(surprises, axis=0).tolist()):
            name = source if isinstance(source := sources[place], str) else source.second
            value, rows = batch.cell(name, row), self.counts[name].sum()
            why, code = f"{name} is {shown(value)}", codes[name][row]
            if isinstance(source, Crosstab):
                theirs = codes[source.first][row]
                counts, rows = source.counts[theirs], self.counts[source.first][theirs]
                other = shown(batch.cell(source.first, row))
                why += f", as in {_rows_at(counts, code)} of the {rows:,.0f} rows "
                why += f"whose {source.first} is {other}"
                cause = f"{name} is rare for its {source.first}"
            else:
                why += f", as in {_rows_at(self.counts[name], code)} of {rows:,.0f} rows"
                cause = f"{name} is rare"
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


def _rows_at(counts: Floats, code: int) -> str:
    is_rare = code < 0 or counts[code] < FEWEST_ROWS
    return f"fewer than {FEWEST_ROWS}" if is_rare else f"{counts[code]:,.0f}"


def _surprises_alone(counts: Floats) -> Floats:
    """A rare value is the more surprising, the fewer rows have one."""
    usual = (counts @ counts + 1) / (counts.sum() + 1)
    surprises: Floats = np.log1p(usual / (counts + 0.5))
    # It counts half as much as a pair, unless the column has next to no rare values.
    return surprises / np.where(counts < FEWEST_ROWS, 1, 2)


def _surprises(counts: Floats) -> Floats:
    """Of any other value, too little is known."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), 1)
    surprises = np.log((expected + 0.5) / (counts + 0.5)).clip(0)
    return np.pad(surprises[:-1, :-1], (0, 1))
