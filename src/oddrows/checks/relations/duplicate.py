"""The repeat of an id that is otherwise unique, or of a row that chance would not repeat."""

import re
from dataclasses import replace
from functools import partial
from itertools import combinations, islice
from math import comb
from typing import Any, NamedTuple, Self

import numpy as np

from oddrows.checks.check import Check, Review
from oddrows.detectors.findings import Action
from oddrows.detectors.proposals import Basis, Claim, Contrast, Grounds, Proposal
from oddrows.detectors.state import State, require, require_columns
from oddrows.rules.counts import lead
from oddrows.rules.dependencies import columns_at
from oddrows.rules.leads import TELLING_CHANCE
from oddrows.rules.repeats import (
    BEYOND_CHANCE,
    Repeats,
    filled_cells,
    held_names,
    key_digests,
    match_rate,
    repeated_cells,
    repeated_keys,
)
from oddrows.rules.rule import Rule, Support
from oddrows.rules.sample import MOST_COMPARED, Sample
from oddrows.runtime.arrays import Flags, Floats, Ints, are_fractions, first_places, quantile
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.digests import cell_digests, row_digests
from oddrows.tables.roles import NAMED_ID, names_a_postcode
from oddrows.tables.sampling import evenly
from oddrows.tables.schema import Field, Role, Schema, Type
from oddrows.tables.store import Store

_KEY_ROLES = Role.ID, Role.CODE, Role.TEXT, Role.MEASUREMENT  # the likeliest first
_MOST_KEYS, _GLANCED_ROWS = 3, 1000
# A column that is meant to be unique is repeated by mistake in at most this share of the rows.
_MOST_MISTAKES = 0.01
# One word with a digit or an @ in it. Two people may share a name, and two films a title.
_IDENTIFIER = re.compile(r"(?=.*[\d@])\S+")


class RealKey(NamedTuple):
    """A column or a pair that is meant to be unique, as an order's number is."""

    key: list[str]
    support: Support


@record
class Repetition(Grounds):
    key: str | None
    is_whole: bool
    earlier: Ints | None

    def sentence(self, number: int) -> str:
        earlier = "an earlier row" if self.earlier is None else f"row {self.earlier[number] + 1:,}"
        if not self.is_whole:
            return f"{self.key} is the same as in {earlier}, though it is otherwise unique"
        reason = f"{self.key} too" if self.key else "which is too much for chance"
        return f"it repeats {earlier} in every column, {reason}"


@record
class Duplicate(Check):
    """Its findings never raise a score, as that would then depend on the order of the rows."""

    name, version = "duplicate", 2

    keys: list[str]  # the columns that different rows seldom share
    real_keys: list[RealKey]
    screen: list[str]  # a few columns that tell nearly all different rows apart
    chance: float  # that two rows are the same by accident
    least_filled: int  # rows of blanks and zeros are alike without being copies
    #: Whether it has seen the whole table, which may show that a key is none.
    is_final: bool = False

    @classmethod
    def fit(cls, sample: Sample) -> Self | None:
        names = held_names(sample.batch)
        batch, wholes = sample.batch, row_digests(sample.batch, names)
        if len(rows := first_places(wholes)[1]) < 2:
            return None
        glance = batch.take(rows[:_GLANCED_ROWS])
        if len(rows) < len(batch):
            batch, wholes = batch.take(rows), wholes[rows]
        matches = {name: match_rate(cell_digests(glance, name)) for name in names}
        keys = (
            one.name
            for role in _KEY_ROLES
            for one in sample.schema
            if one.role == role and one.name in names and _is_unique(one, glance, batch)
            if not sample.declared.replaces(Rule(key=(one.name,)))
        )
        screen, chance = _screen(batch, wholes, matches)
        least_filled = int(quantile(filled_cells(glance).astype(float), 0.5) + 1) // 2
        chosen, pairs = list(islice(keys, _MOST_KEYS)), []
        has_few_copies = len(rows) < len(sample) and _is_rare(len(sample) - len(rows), len(sample))
        if not chosen and has_few_copies and (pair := _pair(sample, batch, matches)):
            pairs = [RealKey(pair, Support(0, 0))]  # until the whole table is counted
        return cls(chosen, pairs, screen, chance, least_filled)

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        # Rows may differ in a column that was left out.
        sees_all = all(one.is_held or one.place < 0 for one in table.schema if one.is_data)
        keys, real_keys, found = [], [], list[Proposal]()
        for name in self.keys:
            repeats = repeated_keys(table, [name]) or Repeats.none()
            clashes = int(np.count_nonzero(~repeats.is_whole))
            different = len(table) - int(np.count_nonzero(repeats.is_whole))
            if not self.is_final and not _is_rare(clashes, different, 1 / BEYOND_CHANCE):
                continue
            keys.append(name)
            is_known = any(one.key == [name] for one in self.real_keys)
            is_real = _is_rare(clashes, len(table)) and (is_known or _is_real(table, name, repeats))
            if is_real:
                real_keys.append(
                    RealKey([name], Support(len(table) - len(repeats.rows), len(table)))
                )
            is_new = ~np.isin(repeats.rows, np.concatenate([[], *(one.rows for one in found)]))
            is_copy = repeats.is_whole & repeats.is_exact & sees_all
            are_sure = is_real and not (is_copy.any() and _may_be_lines(table, repeats))
            for is_own, is_whole in (is_copy, True), (~is_copy, False):
                proposal = self._proposal(table, repeats, name, is_whole).only(is_new & is_own)
                found.append(replace(proposal, basis=Basis.COPY if are_sure else Basis.GUESS))
            if is_real and clashes:
                found[-1:] = _with_skipped_numbers(table, found[-1], repeats)
        learned = replace(self, keys=keys, real_keys=real_keys, is_final=True)
        has_key = any(table.schema[name].place >= 0 for name in keys)
        for pair in (one.key for one in self.real_keys if len(one.key) > 1):
            repeats = repeated_keys(table, pair) or Repeats.none()
            against = int(np.sum(~repeats.is_whole)) if self.is_final else len(repeats.rows)
            if sees_all and _is_rare(against, len(table)):
                support = Support(len(table) - len(repeats.rows), len(table))
                learned = replace(learned, real_keys=[RealKey(pair, support)])
                has_key = all(table.schema[name].place >= 0 for name in pair)
                copies = self._proposal(table, repeats, " and ".join(pair), True)
                copies = replace(copies, basis=Basis.COPY, rule=str(Rule(key=tuple(pair))))
                found.append(copies.only(repeats.is_whole & repeats.is_exact))
        if sees_all and not has_key and (alike := self._without_key(table)):
            if self.is_final or not _is_habit(np.asarray(alike.earlier), len(table)):
                found.append(alike)
            else:
                learned = replace(learned, chance=len(alike.rows) / comb(len(table), 2))
        return Review(self if self.is_final else learned, found)

    def rules(self) -> list[Rule]:
        return [Rule(key=tuple(one.key), support=one.support) for one in self.real_keys]

    def state(self) -> dict[str, Any]:
        return {
            "rules": self.real_keys,
            "keys": self.keys,
            "screen": self.screen,
            "chance": self.chance,
            "least_filled": self.least_filled,
        }

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        keys, screen = state.get("keys", list[str]), state.get("screen", list[str])
        require_columns(schema, keys + screen)
        real_keys = state.get("rules", list[RealKey])
        for key, _ in real_keys:
            require(len(key) == 2 or (len(key) == 1 and key[0] in keys), "key")
            require_columns(schema, key)
        chance, least_filled = state.get("chance", float), state.whole("least_filled", 0)
        return cls(keys, real_keys, screen, chance, least_filled, is_final=True)

    def _without_key(self, table: Store) -> Proposal | None:
        least = BEYOND_CHANCE * self.chance * comb(len(table), 2)
        present = {one.name for one in table.schema if one.is_held and one.place >= 0}
        # A lone value that comes again is no copy of a row.
        if least >= len(table) or len(present) < 2 or not present.issuperset(self.screen):
            return None
        if repeats := repeated_cells(table, self.screen):
            is_copy = repeats.is_whole & repeats.is_exact & (repeats.filled >= self.least_filled)
            if is_copy.sum() > least:
                return self._proposal(table, repeats, None, True).only(is_copy)
        return None

    def _proposal(
        self, table: Store, repeats: Repeats, key: str | None, is_whole: bool
    ) -> Proposal:
        # A group does not know where its rows are in the file.
        shown = None if table.schema.named(Role.GROUP) else repeats.firsts
        return Proposal(
            self.name,
            None if is_whole else key,
            repeats.rows,
            0.0,
            "the row repeats an earlier one" if is_whole else f"{key} is repeated",
            action=Action.DROP if is_whole and key else Action.REVIEW,
            grounds=Repetition(key, is_whole, shown),
            claim=Claim.RULE,
            rule=key and str(Rule(key=(key,))),
            earlier=repeats.firsts,
        )


def _repeat_count(digests: Ints) -> int:
    return int(np.count_nonzero(np.diff(np.sort(digests)) == 0))


def _is_rare(count: float, rows: int, share: float = _MOST_MISTAKES) -> bool:
    return count <= max(share * rows, 1)


def _is_unique(field: Field, glance: Batch, batch: Batch) -> bool:
    """Whether different rows, as the batch has, avoid each other's values. An id is taken to."""
    is_id = field.role == Role.ID and not names_a_postcode(field.name)
    if not is_id and not _looks_like_key(glance, field.name):
        return False
    digests = key_digests(batch, [field.name])
    rows, clashes = np.count_nonzero(digests), _repeat_count(digests[digests != 0])
    if 2 * rows < len(batch) or not _is_rare(clashes, int(rows), 1 / BEYOND_CHANCE):
        return False
    if is_id:
        return bool(lead(rows, 0) > clashes or not clashes)
    if lead(rows, clashes) < BEYOND_CHANCE or not _is_rare(clashes, int(rows)):
        return False
    by_chance = _by_chance(int(rows), _possible_values(glance, field.name))
    is_sparse = field.role != Role.MEASUREMENT and BEYOND_CHANCE * by_chance < max(clashes, 1)
    return is_sparse or by_chance > BEYOND_CHANCE * (clashes + 1)


def _pair(sample: Sample, batch: Batch, matches: dict[str, float]) -> list[str] | None:
    """Two columns that different rows avoid sharing, as a country and a year do in a panel."""
    glance, copies = batch.take(slice(_GLANCED_ROWS)), len(sample) - len(batch)
    parts = [name for name in matches if not glance.holds_numbers(name)]
    parts += [name for name in matches if name not in parts and not sample.has_fractions(name)]
    telling = [name for name in parts if matches[name] < TELLING_CHANCE]
    if not (subjects := {one for one in telling if sample.schema[one].role != Role.MEASUREMENT}):
        return None
    cells = {name: cell_digests(glance, name) for name in matches}
    wholes = row_digests(glance, matches)
    for a, b in combinations(sorted(parts[:MOST_COMPARED]), 2):
        by_chance = matches[a] * matches[b] * comb(len(glance), 2)
        if subjects.isdisjoint((a, b)) or by_chance < BEYOND_CHANCE:
            continue
        # If the pair decides all else, chance makes copies where it would have made clashes.
        if matches[a] * matches[b] * comb(len(batch), 2) < BEYOND_CHANCE * (copies + 1):
            continue
        if not (cells[a].all() and cells[b].all()):
            continue
        if by_chance < BEYOND_CHANCE * (_repeat_count(cells[a] + cells[b]) + 1):
            continue
        # Separate events must not look alike, as two lines for one product in an order would.
        rates = (
            match_rate(wholes - cells[b]) / matches[a],
            match_rate(wholes - cells[a]) / matches[b],
        )
        if BEYOND_CHANCE * max(rates) < 1 and not sample.declared.replaces(Rule(key=(a, b))):
            return [a, b]
    return None


def _may_be_lines(table: Store, repeats: Repeats) -> bool:
    """Whether rows that share a key differ only in what is often the same by chance.

    Beside a receipt for a tea and a bun, one for two teas is no copy.
    """
    if not len(clashes := np.flatnonzero(~repeats.is_whole)[:_GLANCED_ROWS]):
        return False
    later, first = table.take(repeats.rows[clashes]), table.take(repeats.firsts[clashes])
    glance = table.take(evenly(len(table), _GLANCED_ROWS))
    names = held_names(glance)
    varying = [one for one in names if (cell_digests(later, one) != cell_digests(first, one)).any()]
    return BEYOND_CHANCE * match_rate(row_digests(glance, varying)) > 1


def _with_skipped_numbers(table: Store, clashes: Proposal, repeats: Repeats) -> list[Proposal]:
    """Where a counter runs 7, 8, 8, 10, the second 8 is to be 9."""
    name, is_clash = str(clashes.column), ~repeats.is_whole
    if table.schema[name].type != Type.NUMBER or table.schema[name].role == Role.CODE:
        return [clashes]
    rows = np.union1d(repeats.rows[is_clash], repeats.firsts[is_clash])
    rows = rows[(rows > 0) & (rows < len(table) - 1)]
    if not len(rows):
        return [clashes]
    around = np.unique([rows - 1, rows, rows + 1])
    numbers, at = columns_at(table, [name], around).numbers(name), np.searchsorted(around, rows)
    before, own, after = numbers[at - 1], numbers[at], numbers[at + 1]
    wanted = before / 2 + after / 2
    is_skipped = (np.abs(before / 2 - after / 2) == 1) & (own != wanted)
    if is_skipped.any():
        is_skipped &= ~np.any(table.map(None, partial(_holds, name, wanted)), axis=0)
    rest = ", as in another row, and the rows around it skip a number"
    mended = replace(
        clashes,
        rows=rows,
        odds=1.0,
        cause=f"{name} is repeated where a number is skipped",
        expected=wanted,
        action=Action.REPLACE,
        grounds=Contrast(name, own, rest),
        claim=Claim.FACT,
        basis=Basis.GUESS,
        earlier=None,
    )
    return [mended.only(is_skipped), clashes]


def _holds(name: str, numbers: Floats, batch: Batch, _: int) -> Flags:
    return np.isin(numbers, batch.numbers(name))


def _is_real(table: Store, name: str, repeats: Repeats) -> bool:
    """Whether the repeats of a unique column cannot be the same thing coming back."""
    if table.schema[name].why == NAMED_ID:
        return True
    rows, count = len(table), len(repeats.rows)
    glance = table.take(np.arange(0, rows, rows // _GLANCED_ROWS + 1))
    firsts = first_places(row_digests(glance, held_names(glance)))[1]
    others = row_digests(glance, (one for one in held_names(glance) if one != name))
    if BEYOND_CHANCE * match_rate(others[firsts]) > 1:  # separate events would look alike
        return False
    # Returns would come unevenly, and would leave gaps among the numbers.
    copies = np.unique(repeats.firsts, return_counts=True)[1]
    if len(set(copies.tolist())) <= 1 and (count + len(copies) == rows or _counts_up(glance, name)):
        return True
    by_chance = _by_chance(rows, _possible_values(glance, name))
    # Among very many possible values, any repeat has a cause. A return would be commoner.
    is_sparse = BEYOND_CHANCE * by_chance < max(count, 1) and _is_rare(count, rows)
    return is_sparse or bool(lead(by_chance, count) > 1)


def _counts_up(glance: Batch, name: str) -> bool:
    """Whether it has each whole number of a range."""
    return glance.holds_numbers(name) and bool(
        np.all(np.diff(np.unique(glance.numbers(name))) == 1)
    )


def _by_chance(rows: int, possible: float) -> float:
    """How many rows would repeat a value if each drew one at random."""
    return float(rows + possible * np.expm1(-rows / possible))


def _looks_like_key(glance: Batch, name: str) -> bool:
    if glance.holds_numbers(name):
        return not are_fractions(glance.numbers(name)).any()
    words = [word for word in glance.text(name).distinct[:100].to_pylist() if word]
    return sum(bool(_IDENTIFIER.fullmatch(word)) for word in words) > 0.9 * len(words)


def _possible_values(glance: Batch, name: str) -> float:
    """How many values the column draws on, going by its range or by its characters."""
    if glance.holds_numbers(name):
        numbers = np.sort(glance.numbers(name)[np.abs(glance.numbers(name)) < 1e300])
        return 2.0 * (np.ptp(np.quantile(numbers, [0.25, 0.75])) if len(numbers) else 0) + 1
    words = glance.text(name).distinct[:200].to_pylist()
    places = zip(*(word[-20:].rjust(20) for word in words if word), strict=True)
    return float(np.prod([float(len(set(characters))) for characters in places]))


def _screen(batch: Batch, wholes: Ints, matches: dict[str, float]) -> tuple[list[str], float]:
    """The most telling columns, and the chance that two rows are the same in all columns.

    Columns are seldom independent. Where chance repeats rows, many more differ in just one cell.
    """
    screen, digests = [], np.zeros(len(batch), np.uint64)
    chance, pairs = float(np.prod([*matches.values()])), len(batch) * (len(batch) - 1) / 2
    for name in sorted(matches, key=matches.__getitem__):
        screen.append(name)
        digests += (cells := cell_digests(batch, name))
        if matches[name] < 1:
            near = _repeat_count(wholes - cells)
            chance = max(chance, near * matches[name] / (1 - matches[name]) / pairs)
            if near and batch.holds_numbers(name):
                chance = max(chance, _next_door(wholes - cells, batch.numbers(name)) / 2 / pairs)
        if not _repeat_count(digests):
            break
    return screen, min(chance, 1.0)


def _next_door(others: Ints, numbers: Floats) -> int:
    """The pairs that differ only by the least step of one number. Half as many differ by none."""
    gaps = np.diff(np.sort(numbers / 2))
    order = np.argsort(others)
    is_tied = np.diff(others[order]) == 0
    order = order[np.append(is_tied, False) | np.append(False, is_tied)]
    order = order[np.lexsort((numbers[order], others[order]))]
    is_next = np.diff(numbers[order] / 2) / 1.5 < gaps[gaps > 0].min(initial=np.inf)
    return int(np.count_nonzero(is_next & (np.diff(others[order]) == 0)))


def _is_habit(firsts: Ints, rows: int) -> bool:
    """Rows that were loaded again all have as many copies. Rows that just recur do not."""
    if _is_rare(len(firsts), rows):
        return False
    rows_with = np.bincount(np.unique(firsts, return_counts=True)[1])
    return bool(BEYOND_CHANCE * (rows_with.sum() - rows_with.max()) > rows_with.sum())
