"""The repeat of an id that is otherwise unique, or of a row that chance would not repeat."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from oddrows.checks.check import NOTED, Check, Review
from oddrows.detectors.findings import Action
from oddrows.detectors.proposals import Basis, Proposal
from oddrows.detectors.state import State, require_columns
from oddrows.rules.repeats import Repeats, filled_cells, held_names, repeated_cells, repeated_keys
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags, Floats, Ints
from oddrows.tables.batch import Batch
from oddrows.tables.digests import cell_digests, is_exact, row_digests
from oddrows.tables.roles import names_a_postcode
from oddrows.tables.schema import Field, Role, Schema
from oddrows.tables.store import Store

_KEY_ROLES = Role.ID, Role.CODE, Role.TEXT, Role.MEASUREMENT  # the likeliest first
_MOST_KEYS, _MOST_SCREENED, _GLANCED_ROWS = 3, 12, 1000
# The share of different rows that may repeat a value of an id, and of any other key.
_ID_REPEATS, _KEY_REPEATS = 0.05, 0.01
_FEWEST_FOR_KEY = 100  # rows; in fewer, any column may be unique by luck
# A count is no accident if it is this many times what chance gives, or this many times less.
_BEYOND_CHANCE = 20
# One word with a digit or an @ in it. Two people may share a name, and two films a title.
_IDENTIFIER = re.compile(r"(?=.*[\d@])\S+")


@dataclass(frozen=True)
class Duplicate(Check):
    """Its findings never raise a score, as that would then depend on the order of the rows."""

    name = "duplicate"

    keys: list[str]
    screen: list[str]  # a few columns that tell nearly all different rows apart
    chance: float  # that two rows are the same by accident
    least_filled: int  # rows of blanks and zeros are alike without being copies
    #: Whether it has seen the whole table, which may show that a key is none.
    is_final: bool = False

    @classmethod
    def fit(cls, sample: Sample) -> Self | None:
        names = held_names(sample.batch)
        wholes = row_digests(sample.batch, names)
        rows = np.argsort(wholes)
        rows = rows[np.append(True, np.diff(wholes[rows]) != 0)]
        if len(wholes := wholes[rows]) < 2:
            return None
        batch, glance = sample.batch.take(rows), sample.batch.take(rows[:_GLANCED_ROWS])
        matches = {name: _match_rate(cell_digests(glance, name)) for name in names}
        fields = [
            one
            for role in _KEY_ROLES
            for one in sample.schema
            if one.role == role and one.name in matches
        ]
        share = len(sample) / sample.table_rows
        keys = [one.name for one in fields if _is_key(one, glance, batch, share)][:_MOST_KEYS]
        screen, chance = _screen(batch, wholes, matches)
        return cls(keys, screen, chance, int(np.median(filled_cells(glance)) + 1) // 2)

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        # Rows may differ in a column that was left out.
        sees_all = all(one.is_held or one.place < 0 for one in table.schema)
        keys, hits, chance = [], list[Proposal](), self.chance
        for name in self.keys:
            repeats = repeated_keys(table, [name])
            if repeats and not self.is_final and _is_shared(table, name, repeats):
                continue
            keys.append(name)
            if repeats:
                is_new = ~np.isin(repeats.rows, np.concatenate([[], *(one.rows for one in hits)]))
                is_copy = repeats.is_whole & repeats.is_exact & sees_all
                basis = Basis.COPY if _is_real_key(table, name, repeats) else Basis.GUESS
                for some, is_whole in (is_copy, True), (~is_copy, False):
                    same = self._hits(table, repeats, is_new & some, name, is_whole)
                    hits.append(replace(same, basis=basis))
        has_key = any(table.schema[name].place >= 0 for name in keys)
        pairs = len(table) * (len(table) - 1) / 2
        may_tell = sees_all and not has_key and _BEYOND_CHANCE * chance * pairs < len(table)
        # A lone value that comes again is no copy of a row.
        may_tell &= sum(one.is_held and one.place >= 0 for one in table.schema) > 1
        may_tell &= all(table.schema[name].place >= 0 for name in self.screen)
        if may_tell and (repeats := repeated_cells(table, self.screen)):
            is_copy = repeats.is_whole & repeats.is_exact & (repeats.filled >= self.least_filled)
            if not self.is_final and _is_habit(repeats.firsts[is_copy], len(table)):
                chance = max(chance, float(is_copy.sum()) / pairs)
            if is_copy.sum() > _BEYOND_CHANCE * chance * pairs:
                hits.append(self._hits(table, repeats, is_copy, None, True))
        return Review(replace(self, keys=keys, chance=chance, is_final=True), hits)

    def explain(self, hits: Proposal, number: int) -> str:
        key, firsts = hits.grounds
        earlier = "an earlier row" if firsts is None else f"row {firsts[number] + 1:,}"
        if hits.column:
            return f"{key} is the same as in {earlier}, though it is otherwise unique"
        grounds = f"{key} too" if key else "which is too much for chance"
        return f"it repeats {earlier} in every column, {grounds}"

    def state(self) -> dict[str, Any]:
        return {
            "keys": self.keys,
            "screen": self.screen,
            "chance": self.chance,
            "least_filled": self.least_filled,
        }

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        keys, screen = state.get("keys", list[str]), state.get("screen", list[str])
        require_columns(schema, keys + screen)
        return cls(keys, screen, state.get("chance", float), state.whole("least_filled", 0), True)

    def _hits(
        self, table: Store, repeats: Repeats, own: Flags, key: str | None, is_copy: bool
    ) -> Proposal:
        # A group does not know where its rows are in the file.
        firsts = None if table.schema.named(Role.GROUP) else repeats.firsts[own]
        return Proposal(
            self.name,
            None if is_copy else key,
            repeats.rows[own],
            NOTED,
            "the row repeats an earlier one" if is_copy else f"{key} is repeated",
            action=Action.DROP if is_copy and key else Action.REVIEW,
            grounds=(key, firsts),
            earlier=repeats.firsts[own],
        )


def _repeat_count(digests: Ints) -> int:
    return int(np.count_nonzero(np.diff(np.sort(digests)) == 0))


def _match_rate(digests: Ints) -> float:
    """The share of pairs that are equal. It is never 0, which no sample could show."""
    counts = np.unique(digests, return_counts=True)[1]
    return float((counts @ (counts - 1) + 1) / (len(digests) * (len(digests) - 1) + 1))


def _most_repeats(field: Field, rows: float) -> float:
    return max(_ID_REPEATS * rows, rows >= 5) if field.role == Role.ID else _KEY_REPEATS * rows


def _is_key(field: Field, glance: Batch, batch: Batch, share: float) -> bool:
    """The batch has no two rows the same, and is this share of the table."""
    name, is_id = field.name, field.role == Role.ID and not names_a_postcode(field.name)
    if not is_id and (len(batch) < _FEWEST_FOR_KEY or not _looks_like_key(glance, name)):
        return False
    digests = cell_digests(batch, name)
    digests = digests[(digests != 0) & is_exact(batch, [name])]
    repeats = _repeat_count(digests)
    # A sample holds both rows of a pair less often than it holds one.
    most = _most_repeats(field, len(digests)) * share + (2 if share < 1 else 0)
    if 2 * len(digests) < len(batch) or repeats > most:
        return False
    if is_id:
        return True
    expected = len(digests) ** 2 / 2 / _possible_values(glance, name)
    if expected > _BEYOND_CHANCE * (repeats + 1):
        return True
    return field.role != Role.MEASUREMENT and _BEYOND_CHANCE * expected < max(repeats, 1)


def _looks_like_key(glance: Batch, name: str) -> bool:
    if glance.holds_numbers(name):
        return not np.any(glance.numbers(name) % 1 > 0)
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


def _is_shared(table: Store, name: str, repeats: Repeats) -> bool:
    different = len(table) - int(repeats.is_whole.sum())
    return bool((~repeats.is_whole).sum() > _most_repeats(table.schema[name], different))


def _is_real_key(table: Store, name: str, repeats: Repeats) -> bool:
    """Whether the column is meant to be unique, as an order's number is and a customer's is not."""
    rows, count = len(table), len(repeats.rows)
    glance = table.take(np.arange(0, rows, rows // _GLANCED_ROWS + 1))
    others = row_digests(glance, (one for one in held_names(glance) if one != name))
    if _BEYOND_CHANCE * _match_rate(others) > 1:  # separate events would look alike
        return False
    if np.count_nonzero(~repeats.is_whole) > max(_KEY_REPEATS * rows, 1):
        return False
    copies = np.unique(repeats.firsts, return_counts=True)[1]
    if copies.min() == copies.max() and count + len(copies) == rows:  # all was loaded again
        return True
    possible = _possible_values(glance, name)
    by_chance = rows + possible * np.expm1(-rows / possible)
    if count < 0.75 * by_chance - 3 * np.sqrt(max(by_chance, 0)):
        return True
    # Among very many possible values, any repeat has a cause. A return would be commoner.
    return bool(_BEYOND_CHANCE * by_chance < count <= max(_KEY_REPEATS * rows, 1))


def _screen(batch: Batch, wholes: Ints, matches: dict[str, float]) -> tuple[list[str], float]:
    """The most telling columns, and the chance that two rows are the same in all columns.

    Columns are seldom independent. Where chance repeats rows, many more differ in just one cell.
    """
    screen, digests = [], np.zeros(len(batch), np.uint64)
    chance, pairs = float(np.prod([*matches.values()])), len(batch) * (len(batch) - 1) / 2
    for name in sorted(matches, key=matches.__getitem__)[:_MOST_SCREENED]:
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
    if len(firsts) <= max(_KEY_REPEATS * rows, 1):
        return False
    rows_with = np.bincount(np.unique(firsts, return_counts=True)[1])
    return bool(rows_with.max() < (1 - _ID_REPEATS) * rows_with.sum())
