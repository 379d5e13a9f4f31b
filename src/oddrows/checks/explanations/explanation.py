"""What an explanation is, and what it has to go on."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from oddrows.checks.excuses import Answer, Excuse
from oddrows.detectors.proposals import Claim, Proposal, Testimony
from oddrows.rules.sample import Sample
from oddrows.runtime.arrays import Flags, Ints
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.schema import Schema

Testify = Callable[[Batch], list[Testimony]]


@record
class Case:
    """All the proposals of a table that make one claim against one column, for one cause."""

    proposal: Proposal  # the first of them
    column: str
    count: int  # of their rows
    batch: Batch  # those rows, or as many of them as the sample could have
    find_sound: Callable[[], Batch]
    sample: Sample  # which lacks such cells too
    is_other: Flags  # which of the sample's rows are not in this case, and have a value

    @cached_property
    def sound(self) -> Batch:
        """Its `batch` without the cells that are likely wrong."""
        return self.find_sound()

    @property
    def claim(self) -> Claim:
        return self.proposal.claim

    @property
    def other_weight(self) -> float:
        """How many rows one of the sample's stands for, as against one of `batch`."""
        return self.sample.table_rows / len(self.sample) * len(self.batch) / self.count


@record
class Doubted:
    """Rows that have proposals, as they are written."""

    batch: Batch
    schema: Schema
    testify: Testify
    positions: Ints  # in the table
    proposals: list[Proposal]  # all in these rows, numbered by their places here

    def is_wrong(self, name: str) -> Flags:
        """Whether each row's cell is likely wrong in itself, for all that is known so far."""
        found = np.zeros(len(self.batch), bool)
        for one in self.proposals:
            if one.column == name and not one.relies_on:
                found[one.rows[one.is_likely]] = True
        return found

    @cached_property
    def testimony(self) -> list[Testimony]:
        return self.testify(self.batch)


class Explanation:
    def learn(self, case: Case) -> Iterable[Excuse]:
        """What the table as a whole shows. A model keeps it, and a later load cannot add to it."""
        return []

    def answer(self, proposal: Proposal, doubted: Doubted) -> Iterable[Answer]:
        """What a row shows by itself. The proposal's rows are places in the doubted batch."""
        return []
