"""Look at a load as a whole, before any of its rows is scored."""

from dataclasses import dataclass
from functools import cached_property

from oddrows.detectors.findings import Finding
from oddrows.engine.loop import Run
from oddrows.engine.relearning import fit_again
from oddrows.gate.drift import Drift, Moves, find_moves
from oddrows.gate.expectations import expected_ranges
from oddrows.gate.faults import CONSTANT, IsKept, find_faults, no_rows
from oddrows.gate.forecast import FEWEST_LOADS
from oddrows.gate.incidents import find_incidents
from oddrows.gate.labels import labels_of_loads
from oddrows.gate.metrics import chosen_pairs, drawn_rows, measure_load
from oddrows.gate.misses import Comparison
from oddrows.gate.structure import structural_changes
from oddrows.gate.tally import LoadTally, tally_all
from oddrows.models.history import Load
from oddrows.models.model import Model
from oddrows.tables.batch import Batch
from oddrows.tables.input import Input
from oddrows.tables.store import Store

_STRAYED_SHARE = 0.2


@dataclass(frozen=True)
class Examination:
    """Each part is worked out when it is first needed."""

    model: Model
    table: Store
    source: Input
    is_kept: IsKept

    @cached_property
    def tally(self) -> LoadTally:
        return tally_all(self.table, self.source)

    @cached_property
    def moves(self) -> Moves:
        return find_moves(self.table, self.model) if len(self.table) else Moves([], [], [], {})

    @cached_property
    def measured(self) -> Load:
        profile, schema = self.model.profile, self.table.schema
        levels = {name: one.levels for name, one in profile.columns.items()} if profile else {}
        pairs = chosen_pairs(schema, self._drawn, self.model.history)
        return measure_load(schema, self.tally, self._drawn, levels, pairs)

    @cached_property
    def comparison(self) -> Comparison | None:
        """None if the model has too short a history."""
        history = self.model.history
        if not history or len(history) < FEWEST_LOADS or not len(self.table):
            return None
        now = self.measured.metrics
        return Comparison(history, expected_ranges(history, now), now, self.tally, self._drawn)

    @cached_property
    def own_fit(self) -> Run | None:
        """What the load's rows teach by themselves."""
        levels = {name: one.levels() for name, one in self.tally.columns.items()}
        return fit_again(self.model, self.table, levels)

    @cached_property
    def findings(self) -> list[Finding]:
        """Those that stand, with the failures first. The owner's rules have the last word."""
        fails = self.model.declared.fails
        standing = (one for one in self._all_findings if not self.is_kept(one))
        found = [one._replace(flagged=fails(one.column, one.kind, one.flagged)) for one in standing]
        return sorted(found, key=lambda one: not one.flagged)

    @property
    def drift(self) -> list[Drift]:
        return self.moves.drift(self.findings)

    @cached_property
    def aside(self) -> list[str]:
        """The columns that the model's checks cannot judge."""
        filled = (one for one in self._all_findings if one.kind == CONSTANT and one.score > 0.5)
        moved = (one for one in self._all_findings if one.kind == "drift" and one.flagged)
        names = {one.column for one in (*filled, *moved)}
        for one in (one for one in self._all_findings if one.kind == "swapped"):
            names |= {one.column, str(one.value)}
        if self.comparison and self.model.profile:
            # The first frosts are beyond all that the model knows before half of a load is.
            columns, outside = self.model.profile.columns, self.moves.outside
            wandering = (name for name in outside if name in columns and columns[name].wanders)
            names |= {name for name in wandering if outside[name].value > _STRAYED_SHARE}
        unusable = [name for name in self.table.schema.measurements if name in names]
        return list(dict.fromkeys(self.moves.names + unusable))

    @property
    def moved_soundly(self) -> list[str]:
        """Those of them that have a level of their own, and against which nothing else is held."""
        if any(one.flagged for one in self.findings):
            return []
        filled = {one.column for one in self._all_findings if one.kind == CONSTANT}
        return [name for name in self.aside if name not in (*self.moves.calendar, *filled)]

    @cached_property
    def _drawn(self) -> Batch:
        return self.table.take(drawn_rows(len(self.table)))

    @cached_property
    def _all_findings(self) -> list[Finding]:
        if not len(self.table):
            return [no_rows()]
        model, schema = self.model, self.table.schema
        found = list(structural_changes(model, self.tally, self.source))
        if not (self.comparison and model.profile):
            files = len(self.source.sources)
            faults = find_faults(self.tally, schema, model, files, self.is_kept)
            return [*self.moves.shifts, *found, *faults]
        if any(one.kind == "resent" and not self.is_kept(one) for one in found):
            return found  # of which all else would follow
        labels = labels_of_loads(self.comparison.history, schema, self._drawn)
        return found + find_incidents(self.comparison, schema, model.profile, labels, self.is_kept)
