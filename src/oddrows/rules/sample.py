"""The rows that checks learn from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from oddrows.detectors.centres import Centres
from oddrows.detectors.proposals import Proposal
from oddrows.rules.cells import without_cells
from oddrows.rules.levels import Levels
from oddrows.rules.rule import Rule, Rulebook
from oddrows.runtime.arrays import Floats, Ints, are_fractions
from oddrows.tables.batch import Batch
from oddrows.tables.sampling import row_keys
from oddrows.tables.scaling import Scaling, ordered
from oddrows.tables.schema import Field, Role, Schema, Type
from oddrows.tables.statistics import draw_positions
from oddrows.tables.store import Store

# A sample of fixed size keeps the cost of learning the same for a table of any length.
MOST_ROWS, _MOST_CELLS, _FEWEST_ROWS = 40_000, 1 << 21, 300
#: Pairs of columns are compared in this many rows, among this many columns.
RANKED_ROWS, MOST_COMPARED = 1000, 200


@dataclass(frozen=True)
class Sample:
    """The rows that a check learns from, in a random order that depends on their values alone.

    Attributes
    ----------
    batch : Batch
        Its rows, without the cells that earlier checks found likely wrong.
    table : Store
        The whole table.
    schema : Schema
        The table's columns.
    quantities, categories : list of str
        The columns in which size has a meaning, and those with a few recurring values.

    Examples
    --------
    >>> import numpy as np, oddrows
    >>> table = oddrows.Store.of_matrix(np.array([[1.0, 2.0], [3.0, 4.0]]))
    >>> oddrows.Sample.draw(table, seed=0).quantities
    ['c1', 'c2']
    """

    batch: Batch
    table: Store  # the whole of it, for the counts that decide
    seed: int
    rows: Ints  # where its rows are in the table
    #: Of its groups, if it pools many small ones.
    centres: Centres | None = None
    declared: Rulebook = field(default_factory=Rulebook)
    learned: tuple[Rule, ...] = ()  # so far
    _levels: dict[str, tuple[Levels, Ints]] = field(default_factory=dict)
    _ordered: dict[str, Floats] = field(default_factory=dict)
    _labels: dict[str, tuple[list[str], Ints]] = field(default_factory=dict)
    _ranks: dict[str, Floats] = field(default_factory=dict)

    @classmethod
    def draw(cls, table: Store, seed: int) -> Self:
        width = sum(one.is_read for one in table.schema)
        size = min(MOST_ROWS, max(_MOST_CELLS // width, _FEWEST_ROWS))
        low, high = table.summary.ends[:2]
        spread = high / 2 - low / 2
        # On this scale, a change of unit draws the same rows.
        scaling = Scaling(np.where(low <= high, low, 0), np.where(spread > 0, spread, 1.0))
        rows = draw_positions(table, partial(_keyed, scaling, seed), size)
        # Rows with the same numbers are drawn side by side, and checks take the first ones.
        rows = rows[np.random.default_rng(seed).permutation(len(rows))]
        batch = table.take(rows)
        # Checks read a column at a time.
        return cls(replace(batch, values=np.asfortranarray(batch.values)), table, seed, rows)

    def __len__(self) -> int:
        return len(self.batch)

    @property
    def schema(self) -> Schema:
        return self.table.schema

    @property
    def table_rows(self) -> int:
        return len(self.table)

    def fields(self, kind: Type) -> list[Field]:
        """The columns of a type that the detector reads."""
        return [one for one in self.schema if one.is_read and one.type == kind]

    @cached_property
    def quantities(self) -> list[str]:
        """The numeric columns in which size has a meaning: all but codes and scattered ids."""
        return [
            one.name
            for one in self.fields(Type.NUMBER)
            if one.role != Role.CODE and (one.role != Role.ID or self._counts(one.name))
        ]

    @cached_property
    def categories(self) -> list[str]:
        return self.schema.named(Role.CATEGORY)

    @cached_property
    def labelling(self) -> list[str]:
        """The columns whose values repeat."""
        names = [one.name for one in self.schema if one.is_read]
        return [name for name in names if self._repeats(name)][:MOST_COMPARED]

    def levels(self, name: str) -> tuple[Levels, Ints]:
        if name not in self._levels:
            self._levels[name] = Levels.of(self.batch, name)
        return self._levels[name]

    def ordered(self, name: str) -> Floats:
        """A column's numbers in ascending order."""
        if name not in self._ordered:
            self._ordered[name] = ordered(self.batch.numbers(name))
        return self._ordered[name]

    def labels(self, name: str) -> tuple[list[str], Ints]:
        if name not in self._labels:
            self._labels[name] = self.batch.text(name).labels()
        return self._labels[name]

    def ranks(self, names: Sequence[str]) -> Floats:
        """A unit vector of each column's first rows. Their products are rank correlations."""
        for name in set(names) - self._ranks.keys():
            ordered, values = self.ordered(name), self.batch.numbers(name)[:RANKED_ROWS]
            order, ranks = np.argsort(values), np.empty(len(values))  # a search in order is quicker
            ranks[order] = _rank_sums(ordered, values[order])
            centred = np.where(np.isnan(values), 0.0, ranks - len(ordered))
            self._ranks[name] = centred / (np.linalg.norm(centred) or 1)
        return np.column_stack([self._ranks[name] for name in names])

    def centred(self) -> "Sample":
        """With its measurements set against their own groups, if it pools any."""
        if self.centres is None:
            return self
        return Sample(self.centres.applied(self.batch), self.table, self.seed, self.rows)

    def after(self, doubted: Sequence[Proposal], rules: Iterable[Rule]) -> "Sample":
        """Without the cells that would mislead the next check, and with these rules known."""
        changed = {one.column for one in doubted if len(one.rows)}
        caches: dict[str, Any] = {
            cache: {name: one for name, one in getattr(self, cache).items() if name not in changed}
            for cache in ("_levels", "_ordered", "_labels", "_ranks")
        }
        batch = without_cells(self.batch, doubted)
        later = replace(self, batch=batch, learned=(*self.learned, *rules), **caches)
        # A few cells less do not change what sort a column is of.
        vars(later).update(quantities=self.quantities, labelling=self.labelling)
        return later

    def has_fractions(self, name: str) -> bool:
        return bool(are_fractions(self.batch.numbers(name)[:RANKED_ROWS]).any())

    def _repeats(self, name: str) -> bool:
        if self.batch.holds_numbers(name):
            values = self.ordered(name)
            return bool(np.count_nonzero(values[1:] != values[:-1]) < 0.7 * len(values))
        return len(self.batch.text(name).distinct) < 0.8 * len(self)

    def _counts(self, name: str) -> bool:
        if len(values := self.ordered(name)) < 10:
            return False
        steps = np.diff(values[len(values) // 4 : -len(values) // 4] / 2)
        return bool(steps.max() < 20 * steps.mean())


def _rank_sums(ordered: Floats, values: Floats) -> Ints:
    """Where each of some of the `ordered` values starts among them, plus where it ends."""
    starts = np.searchsorted(ordered, values)
    if (ordered[1:] > ordered[:-1]).all():
        return 2 * starts + 1
    return starts + np.searchsorted(ordered, values, "right")


def _keyed(scaling: Scaling, seed: int, batch: Batch, first: int) -> tuple[Ints, Ints]:
    keys = row_keys(scaling.apply(batch.values), batch.digests(), seed)
    return keys, first + np.arange(len(batch))
