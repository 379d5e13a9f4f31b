"""A record that was entered twice, under another id or with slips in its text."""

from collections.abc import Iterator
from functools import partial
from math import comb
from typing import Any, Self

import numpy as np
import pyarrow as pa
from rapidfuzz.distance import Postfix, Prefix

from oddrows.checks.check import Check, Review
from oddrows.detectors.proposals import Claim, Grounds, Proposal
from oddrows.detectors.state import State, require, require_columns
from oddrows.rules.repeats import BEYOND_CHANCE, held_names, match_rate, repeated_digests
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Ints
from oddrows.runtime.hashing import mixed, text_digests
from oddrows.runtime.messages import listed
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.digests import cell_digests, row_digests
from oddrows.tables.numbers import are_missing
from oddrows.tables.schema import Role, Schema, Type
from oddrows.tables.store import Store


@record
class Resemblance(Grounds):
    earlier: Ints | None
    differing: list[list[str]]

    def sentence(self, number: int) -> str:
        earlier = "an earlier row" if self.earlier is None else f"row {self.earlier[number] + 1:,}"
        return (
            f"it looks like {earlier} entered again: they are too alike for chance, and differ "
            f"only in {listed(self.differing[number])}"
        )


@record
class NearDuplicate(Check):
    """Rows are compared only within blocks that share a digest, each with its block's first row.

    As with exact copies, its findings raise no score.
    """

    name = "near-duplicate"

    names: list[str]  # text that tells records apart and may have slips, the most telling first
    name_chances: list[float]  # that two rows agree in each
    exact: list[str]  # the other columns, but for ids
    chance: float  # that two rows agree in all of those

    @classmethod
    def fit(cls, sample: Sample) -> Self | None:
        texts = [one for one in sample.fields(Type.TEXT) if one.role in (Role.TEXT, Role.CODE)]
        if not (names := [one.name for one in texts if one.name not in sample.labelling]):
            return None
        chances = {name: match_rate(cell_digests(sample.batch, name)) for name in names}
        names.sort(key=chances.__getitem__)
        held = [sample.schema[name] for name in held_names(sample.batch)]
        exact = [one.name for one in held if one.role != Role.ID and one.name not in names]
        chance = match_rate(row_digests(sample.batch, exact))
        return cls(names, [chances[name] for name in names], exact, chance)

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        if any(table.schema[name].place < 0 for name in self.names + self.exact):
            return Review(self, [])
        pairs, step = self._pairs(table), table.context.task_rows
        found: dict[int, tuple[int, list[str]]] = {}
        for first in range(0, len(pairs), step):
            for row, earlier, differing in self._confirmed(table, pairs[first : first + step]):
                found.setdefault(row, (earlier, differing))
        rows = np.array(list(found), np.int64)
        # A group does not know where its rows are in the file.
        firsts = (
            None if table.schema.named(Role.GROUP) else np.array([a for a, _ in found.values()])
        )
        grounds = Resemblance(firsts, [differing for _, differing in found.values()])
        cause = "the row is nearly the same as an earlier one"
        again = Proposal(self.name, None, rows, 0.0, cause, grounds=grounds, claim=Claim.RULE)
        return Review(self, [again])

    def state(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        names, exact = state.get("names", list[str]), state.get("exact", list[str])
        require_columns(schema, names, Type.TEXT)
        require_columns(schema, exact)
        chances, chance = state.get("name_chances", list[float]), state.get("chance", float)
        require(len(chances) == len(names) > 0, "name_chances")
        require(all(0 < one <= 1 for one in [*chances, chance]), "chance")
        return cls(names, chances, exact, chance)

    def _pairs(self, table: Store) -> Ints:
        """Each later row of a block, with the first."""
        pairs: list[Ints] = [np.empty((0, 2), np.int64)]
        for name, part in self._blocks(self.chance * len(table)):
            if repeats := repeated_digests(table, partial(_block_digests, self.exact, name, part)):
                pairs.append(np.column_stack([repeats.rows, repeats.firsts])[~repeats.is_whole])
        return np.unique(np.concatenate(pairs), axis=0)

    def _blocks(self, mates: float) -> list[tuple[str | None, slice]]:
        """The parts of names that keep blocks small, if a row has `mates` equal in all else."""
        if BEYOND_CHANCE * mates < 1:
            return [(None, slice(None))]
        if mates < BEYOND_CHANCE:  # a slip spares one end
            return [(self.names[0], slice(3)), (self.names[0], slice(-3, None))]
        return [(name, slice(None)) for name in self.names[:2]]

    def _confirmed(self, table: Store, pairs: Ints) -> Iterator[tuple[int, int, list[str]]]:
        rows, places = np.unique(pairs, return_inverse=True)
        batch, (later, earlier) = table.take(rows), places.reshape(pairs.shape).T
        chances, kept = np.full(len(pairs), self.chance), np.arange(len(pairs))
        for name, chance in zip(self.names, self.name_chances, strict=True):
            text = batch.text(name)
            plain = _plain(text.distinct)
            these, those = (
                plain.take(text.codes[own[kept]]).to_pylist() for own in (later, earlier)
            )
            chances[kept] *= list(map(partial(_chance_of, chance), these, those))
            kept = kept[~np.isnan(chances[kept])]
        # Some name must agree, however rare the rest of the row is.
        kept = kept[chances[kept] < min(self.chance, 1 / BEYOND_CHANCE / comb(len(table), 2))]
        columns = [one.name for one in table.schema if one.name in held_names(batch)]
        digests = np.column_stack([cell_digests(batch, name) for name in columns])
        for at in kept.tolist():
            differing = np.flatnonzero(digests[later[at]] != digests[earlier[at]])
            yield int(pairs[at, 0]), int(pairs[at, 1]), [columns[one] for one in differing]


def _chance_of(chance: float, this: str, that: str) -> float:
    """That two rows are so alike in a column. It is NaN if they have different texts."""
    if not (this and that):
        return 1.0
    if this == that:
        return chance
    here, there = _differing_parts(this, that)
    is_slip = max(len(here), len(there)) == 1 or (len(here) == 2 and here == there[::-1])
    # Part 1 and Part 2 are two things, and so are Hall A and Hall B, or Rocky II and Rocky III.
    is_last = not {this, this[:-1]}.isdisjoint({that, that[:-1]})
    if not is_slip or is_last or any(map(str.isdigit, here + there)):
        return np.nan
    return min(BEYOND_CHANCE * chance, 1.0)  # a text has many near neighbours


def _block_digests(exact: list[str], name: str | None, part: slice, batch: Batch) -> Ints:
    import pyarrow.compute as pc

    digests = row_digests(batch, exact)
    if name is None:
        return digests
    text = batch.text(name)
    parts = pc.utf8_slice_codeunits(_plain(text.distinct), part.start or 0, part.stop)
    names = text_digests(parts)[text.codes]
    return np.where(names == 0, names, mixed(digests) + names)


def _plain(texts: pa.Array) -> pa.Array:
    """Without case, accents, spaces and punctuation."""
    import pyarrow.compute as pc

    texts = pc.utf8_lower(pc.if_else(are_missing(texts), "", texts))
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.utf8_normalize(texts, "NFKD")
    return pc.replace_substring_regex(texts, r"[\s\pZ.,;:'\x{2019}\"()/_\x{300}-\x{36f}-]+", "")


def _differing_parts(this: str, that: str) -> tuple[str, str]:
    """What is left of each without their common start and end."""
    start = Prefix.similarity(this, that)
    end = Postfix.similarity(this[start:], that[start:])
    return this[start : len(this) - end], that[start : len(that) - end]
