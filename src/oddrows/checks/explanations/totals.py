"""The row is a total: the sum of the other rows of its group. One that is not is a finding."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, combinations
from typing import NamedTuple, Self

import numpy as np

from oddrows.checks.check import Confirmation, FactsCheck, Review
from oddrows.detectors.findings import decimals_in, shown
from oddrows.detectors.proposals import Claim, Grounds, Proposal
from oddrows.detectors.state import State, require_columns
from oddrows.rules.counts import lead
from oddrows.rules.sample import MOST_COMPARED, Sample
from oddrows.runtime.arrays import LARGEST, Flags, Floats, Ints, distinct
from oddrows.runtime.messages import listed
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch, folded
from oddrows.tables.digests import row_digests
from oddrows.tables.exchange import joined
from oddrows.tables.schema import Schema, Type
from oddrows.tables.store import Store

_MOST_GROUPINGS = 6


class Total(NamedTuple):
    column: str
    label_column: str
    label: str  # that marks the totals there
    by: list[str]
    decimals: int

    def __str__(self) -> str:
        group = f" of the same {listed(self.by)}" if self.by else ""
        return (
            f"where {self.label_column} is {shown(self.label)}, {self.column} is the sum of the "
            f"other rows{group}"
        )


class _Sums(NamedTuple):
    """For each total row that has several other rows in its group."""

    rows: Ints
    values: Floats
    sums: Floats
    add_up: Flags


@record
class _Missed(Grounds):
    total: Total
    values: Floats
    sums: Floats

    def sentence(self, number: int) -> str:
        value, wanted = shown(self.values[number]), shown(self.sums[number])
        return f"{self.total.column} is {value}, but {self.total}; here that is {wanted}"


class Totals(FactsCheck[Total]):
    """Sums take the whole table, so this explanation is a check as well."""

    name, fact = "totals", Total
    column_types = (Type.NUMBER,)

    @classmethod
    def learn(cls, sample: Sample) -> Iterator[Total | None]:
        labels = [one.name for one in sample.fields(Type.TEXT)][:_MOST_GROUPINGS]
        for name in sample.schema.measurements[:MOST_COMPARED] if labels else []:
            values = np.nan_to_num(sample.batch.numbers(name)).clip(0, LARGEST / len(sample))
            top, whole = int(values.argmax()), values.sum()
            for label in labels:
                text = sample.batch.text(label)
                is_total = text.codes == text.codes[top]
                # Totals are a minority of the rows, and have half of the column's sum.
                if (
                    3 * is_total.sum() <= len(sample)
                    and abs(values[is_total].sum() - whole / 2) < whole / 10
                ):
                    decimals = decimals_in(sample.ordered(name))
                    yield _grouped(sample, Total(name, label, text.at(top), [], decimals), is_total)

    def review(self, table: Store, own: list[Proposal], empty: list[Proposal]) -> Review:
        proposals, confirmations = [], []
        for fact in self.facts:
            rows, values, sums, add_up = _sums(table, fact)
            because = "it is the sum of the other rows" + (" of its group" if fact.by else "")
            confirmations.append(Confirmation(fact.column, rows[add_up], because))
            confirmations += [
                Confirmation(fact.label_column, rows, "the row is a total", claim)
                for claim in (Claim.FORM, Claim.VALUE)
            ]
            odds = float(lead(add_up.sum(), (~add_up).sum()))
            missed = Proposal(
                "rule", fact.column, rows, odds, f"{fact.column} is not the sum of its group", sums
            )
            missed = replace(
                missed, grounds=_Missed(fact, values, sums), claim=Claim.RULE, rule=str(fact)
            )
            proposals.append(missed.only(~add_up))
        return Review(self, proposals, confirmations)

    def learned(self) -> list[str]:
        return list(map(str, self.facts))

    @classmethod
    def restore(cls, state: State, schema: Schema) -> Self:
        check = super().restore(state, schema)
        for one in check.facts:
            require_columns(schema, [one.label_column, *one.by])
        return check


def _grouped(sample: Sample, total: Total, is_total: Flags) -> Total | None:
    """With the fewest columns in whose groups most totals add up, if there are any."""
    names = [one for one in sample.labelling if one not in (total.column, total.label_column)]
    totals = sample.batch.take(np.flatnonzero(is_total))
    choices = (combinations(names[:_MOST_GROUPINGS], size) for size in range(3))
    for by in map(list, chain(*choices)):
        if len(distinct(row_digests(totals, by))) == len(totals):
            add_up = _sums(sample.table, total._replace(by=by)).add_up
            if 2 * add_up.sum() > len(add_up):
                return total._replace(by=by)
    return None


def _sums(table: Store, total: Total) -> _Sums:
    parts = table.map(None, partial(_partial_sums, total))
    groups, sums, counts = joined([one[0] for one in parts])
    rows, keys, values = joined([one[1] for one in parts])
    groups, places = np.unique(groups, return_inverse=True)
    sums, counts = np.bincount(places, sums).astype(float), np.bincount(places, counts)
    has_parts = np.isin(keys, groups[counts > 1])
    own = np.searchsorted(groups, keys[has_parts])
    sums, counts = sums[own], counts[own]
    # Whole numbers are exact, and the roundings of fractions partly cancel.
    slack = np.sqrt(counts) * 10.0**-total.decimals if total.decimals else 0
    add_up = np.isclose(values[has_parts], sums, 1e-9, slack)
    return _Sums(rows[has_parts], values[has_parts], sums.round(total.decimals), add_up)


def _partial_sums(
    total: Total, batch: Batch, first: int
) -> tuple[tuple[Ints, Floats, Ints], tuple[Ints, Ints, Floats]]:
    """The groups with their sums and sizes, and the total rows with their groups and values."""
    values, keys = batch.numbers(total.column), row_digests(batch, total.by)
    is_total = batch.text(total.label_column).coded([folded(total.label)]) == 0
    rows, parts = (np.flatnonzero(own & (np.abs(values) < 1e15)) for own in (is_total, ~is_total))
    groups, places, counts = np.unique(keys[parts], return_inverse=True, return_counts=True)
    sums = np.bincount(places, values[parts], len(groups)).astype(float)
    return (groups, sums, counts), (first + rows, keys[rows], values[rows])
