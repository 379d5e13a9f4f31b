"""Declared rules are tested on the whole table, and their findings then go to its groups."""

from dataclasses import replace
from typing import Self

import numpy as np

from oddrows.checks.declared import declared_breaches
from oddrows.checks.detector import AutoModel
from oddrows.checks.verdict import decided, row_scores, with_declared
from oddrows.detectors.base import Fit, Scored
from oddrows.detectors.proposals import Proposal, among
from oddrows.engine.groups import Group
from oddrows.rules.rule import Rulebook
from oddrows.runtime.arrays import Floats, Ints, distinct, taken
from oddrows.runtime.messages import notify
from oddrows.runtime.records import record
from oddrows.tables.batch import Batch
from oddrows.tables.scaling import fit_scaling
from oddrows.tables.store import Store


@record
class Declared:
    book: Rulebook
    found: list[Proposal]  # by their rows in the table

    @classmethod
    def tested(cls, book: Rulebook, table: Store) -> Self:
        for name in book.columns:
            if name in table.schema.times and table.schema.times[name].is_guess:
                notify(f"no rule can compare {name!r}, since its day and month are in doubt")
        return cls(book, declared_breaches(book, table))

    def added_to(self, fit: Fit, rows: Ints | None) -> Fit:
        """For the group that has these rows. Its scores are raised in place."""
        if not (own := self.found if rows is None else among(self.found, rows)):
            return fit
        own = decided(own)
        scored = Scored(row_scores(fit.scores, own), with_declared(fit.scored.hits, own))
        return replace(fit, scored=scored)

    def left_over(self, table: Store, scores: Floats) -> tuple[Group, Fit] | None:
        """The rows that break a rule in groups that could not be judged. Their scores are set."""
        rows = distinct(np.concatenate([np.empty(0, np.int64), *(one.rows for one in self.found)]))
        if not len(rows := rows[np.isnan(taken(scores, rows))]):
            return None
        batch, hits = table.take(rows), decided(among(self.found, rows))
        scorer = _RulesAlone({}, [], None, None, self.book)
        scores[rows] = scorer.rescore(batch, hits)
        scaling = fit_scaling(batch.values, "robust")
        fit = Fit(Scored(np.empty(0), hits), scorer, scaling=scaling, drawn=np.arange(1))
        return Group((), rows, Store.of(table.schema, batch)), fit


class _RulesAlone(AutoModel):
    def rescore(self, batch: Batch, hits: list[Proposal]) -> Floats:
        """A row that no rule flags stays unjudged."""
        scores = row_scores(np.zeros(len(batch)), hits)
        return np.where(scores > 0, scores, np.nan)
