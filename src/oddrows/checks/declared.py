"""What an owner has declared needs no evidence and takes no excuse."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from oddrows.checks.check import CERTAIN
from oddrows.detectors.findings import Action, Cell, shown
from oddrows.detectors.proposals import Basis, Claim, Grounds, Proposal, Testimony
from oddrows.rules.cells import cells_at, without_cells
from oddrows.rules.dependencies import find_breaches
from oddrows.rules.evaluation import Evaluator
from oddrows.rules.expressions import applied, column
from oddrows.rules.repeats import repeated_keys
from oddrows.rules.rule import Rule, Rulebook, columns_of, is_chosen, outcomes_of, tree_of
from oddrows.runtime.arrays import Ints
from oddrows.runtime.context import Held, hold
from oddrows.runtime.messages import listed
from oddrows.runtime.records import record
from oddrows.runtime.scratch import Scratch
from oddrows.tables.batch import Batch
from oddrows.tables.store import Piece, Store


@record
class BrokenRule(Grounds):
    """As in: qty is 9 and price is 2, which breaks the declared rule that qty * price < 10."""

    batch: Batch  # of these columns alone
    names: tuple[str, ...]
    places: Ints
    rest: str

    def sentence(self, number: int) -> str:
        row = int(self.places[number])
        return (
            " and ".join(f"{name} is {self._shown(name, row)}" for name in self.names) + self.rest
        )

    def _shown(self, name: str, row: int) -> str:
        read = shown(self.batch.cell(name, row))
        written = self.batch.written[name].at(row) if name in self.batch.written else ""
        return read if written in ("", read) else shown(written)


@record
class OtherRow(Grounds):
    start: str
    rows: Ints
    rest: str

    def sentence(self, number: int) -> str:
        return f"{self.start} row {self.rows[number] + 1:,}{self.rest}"


def without_codes(book: Rulebook, table: Store) -> Store:
    """The table with its declared codes for "no value" blank."""
    if not book.missing:
        return table
    task = partial(_blanked, replace(book, references={}), table.context.scratch)
    return Store(table.schema, table.map(None, task), table.context)


def declared_breaches(book: Rulebook, table: Store) -> list[Proposal]:
    """Over the whole table, whatever its groups."""
    if not book:
        return []
    parts = table.map(None, partial(_of_batch, table.context.share(book)))
    found = [one for part in parts for one in part]
    if keyed := [one for one in book.in_force if one.key]:
        table = without_codes(book, table)
        found += [one for rule in keyed for one in _of_key(rule, table)]
    return [one for one in found if len(one.rows)]


def declared_testimony(book: Rulebook, batch: Batch) -> Iterator[Testimony]:
    """Most wrong values keep a limit too, so only an equation confirms one."""
    for rule in book.in_force:
        if rule.holds and rule.level == "fail":
            names, outcomes = columns_of(rule), outcomes_of(rule, batch)
            is_equation = tree_of(rule).operation == "=" and len(names) > 1
            decided = names if is_equation else []
            yield Testimony(names, decided, (outcomes == 1) & is_equation, outcomes == 0)
    for name, reference in book.references.items():
        yield Testimony([name], [], np.zeros(len(batch), bool), reference.lacks(batch, name))


def _blanked(book: Rulebook, scratch: Scratch | None, batch: Batch, first: int) -> Piece:
    blanked = without_cells(batch, _codes(book, batch))
    return Piece(hold(scratch, blanked), first, first + len(batch))


def _of_batch(shared: Held[Rulebook], batch: Batch, first: int) -> list[Proposal]:
    book = shared.get()
    found = list(_codes(book, batch))
    batch = without_cells(batch, found)
    found += [_of_condition(rule, batch) for rule in book.in_force if rule.holds]
    for name, reference in book.references.items():
        rows = np.flatnonzero(reference.lacks(batch, name))
        stated = f"no {reference.label}"
        rest = f", which is {stated}" + (", as the model knows it" if reference.is_stored else "")
        grounds = _cells(batch, [name], rows, rest)
        cause = f"{name} is {stated}"
        lacking = Proposal("rule", name, rows, CERTAIN, cause, grounds=grounds, claim=Claim.FACT)
        found.append(replace(lacking, is_breach=True))
    return [replace(one, rows=one.rows + first) for one in found if len(one.rows)]


def _codes(book: Rulebook, batch: Batch) -> Iterator[Proposal]:
    for name, codes in book.missing.items():
        rows = np.flatnonzero(Evaluator(batch).truth(applied("in", column(name), *codes)) == 1)
        yield Proposal(
            "placeholder",
            name,
            rows,
            CERTAIN,
            f"{name} holds a declared code for no value",
            action=Action.BLANK,
            grounds=_cells(batch, [name], rows, ", a declared code for no value"),
            claim=Claim.FACT,
            basis=Basis.NO_VALUE,
        )


def _of_condition(rule: Rule, batch: Batch) -> Proposal:
    """It names the first column, as nothing tells which of them is wrong."""
    rows, names = np.flatnonzero(outcomes_of(rule, batch) == 0), columns_of(rule)
    grounds = _cells(batch, names, rows, f", which breaks {_in_words(rule)}")
    found, tree = _proposal(rule, "rule", names[0], rows, grounds), tree_of(rule)
    is_amount = batch.holds_numbers(names[0]) and names[0] not in batch.times
    if tree.operation == "=" and tree.operands[0] == column(names[0]) and is_amount:
        return replace(found, expected=Evaluator(grounds.batch).numbers(tree.operands[1]).values)
    return found


def _of_key(rule: Rule, table: Store) -> Iterator[Proposal]:
    scope, key = partial(is_chosen, rule), " and ".join(rule.key)
    rest = f", which breaks {_in_words(rule)}"
    if rule.decides:
        rows, pairings, expected = find_breaches(table, rule, scope)
        start = f"for the same {key}, {rule.decides} is not as in"
        found = _proposal(
            rule, "conflict", rule.decides, rows, OtherRow(start, pairings.examples, rest)
        )
        has_majority = pairings.agreeing > pairings.runner_up
        cells: list[Cell] = list(expected)
        suggested = replace(found, expected=cells, action=Action.REPLACE, basis=Basis.RULE)
        yield from (suggested.only(has_majority), found.only(~has_majority))
    elif repeats := repeated_keys(table, rule.key, scope):
        grounds = OtherRow(f"it has the same {key} as", repeats.firsts, rest)
        yield _proposal(rule, "duplicate", rule.key[0], repeats.rows, grounds)


def _proposal(rule: Rule, kind: str, name: str, rows: Ints, grounds: Grounds) -> Proposal:
    return Proposal(
        kind,
        name,
        rows,
        CERTAIN if rule.level == "fail" else 0.0,
        f"{name} breaks {_in_words(rule)}",
        grounds=grounds,
        claim=Claim.FACT,
        rule=str(rule),
        is_breach=True,
    )


def _in_words(rule: Rule) -> str:
    if rule.holds and tree_of(rule).operation == "in":  # the list may be long
        subject, *options = map(str, tree_of(rule).operands)
        rule = replace(rule, holds=f"{subject} is one of {listed(options)}")
    return f"the declared rule that {rule}"


def _cells(batch: Batch, names: list[str], rows: Ints, rest: str) -> BrokenRule:
    return BrokenRule(cells_at(batch, names, rows), tuple(names), np.arange(len(rows)), rest)
