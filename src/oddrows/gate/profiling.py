"""Work out the profile of a run's table, when a model is asked for."""

from dataclasses import replace

import numpy as np

from oddrows.detectors.summaries import FEWEST_ROWS
from oddrows.engine.groups import Key
from oddrows.gate.drift import count_outside
from oddrows.gate.tally import LEVEL_ROLES, ColumnTally, spelled, tally_all, tally_held
from oddrows.models.model import GroupModel
from oddrows.models.profile import ColumnProfile, Profile
from oddrows.runtime.arrays import Floats
from oddrows.runtime.messages import InputError, notify
from oddrows.tables.input import Input
from oddrows.tables.roles import MOST_CATEGORIES
from oddrows.tables.schema import Field, Role, Schema
from oddrows.tables.store import Store

# A counter may restart in each file.
_MOST_FALLS = 0.01


def learn_profile(
    table: Store, source: Input, groups: dict[Key, GroupModel], keeps_rare: bool
) -> Profile:
    try:
        tally = tally_all(table, source)
    except InputError as error:  # a result outlives its file
        notify(f"the model has a profile only of the columns that were scored: {error}")
        tally = tally_held(table)
    outside = count_outside(table, groups)
    sampled = zip(table.schema.measurements, table.summary.sample.T, strict=True)
    wandering = {name for name, values in sampled if _wanders(values)}
    fewest, columns = 1 if keeps_rare else FEWEST_ROWS, {}
    for name, own in tally.columns.items():
        count = int(outside[name].part) if name in outside else 0
        field = table.schema[name]
        columns[name] = _column(field, own, count, fewest)._replace(
            wanders=name in wandering, stored=stored_type(field, source)
        )
    return Profile(tally.rows, tally.whole_rows.repeats, columns)


def stored_type(field: Field, source: Input) -> str:
    return field.stored.value if field.stored and source.has_types else ""


def without_rare_levels(schema: Schema, profile: Profile) -> Schema:
    """With only the levels that the profile has."""
    fields = []
    for field in schema:
        common = profile.columns[field.name].levels if field.name in profile.columns else []
        levels = tuple(level for level in field.levels if level in common)
        fields.append(replace(field, levels=levels, rare_levels=len(field.levels) - len(levels)))
    return replace(schema, fields=tuple(fields))


def _wanders(values: Floats) -> bool:
    if len(values := values[~np.isnan(values)] / 2) < FEWEST_ROWS:
        return False
    shuffled = np.random.default_rng(0).permutation(values)
    return bool(np.median(np.abs(np.diff(values))) < np.median(np.abs(np.diff(shuffled))) / 2)


def _column(field: Field, own: ColumnTally, outside: int, fewest: int) -> ColumnProfile:
    has_levels = field.role in LEVEL_ROLES and len(own.common) <= MOST_CATEGORIES
    levels = own.common if has_levels else {}
    shuffled = own.steps * (1 - sum((count / own.filled) ** 2 for count in own.common.values()))
    has_stretches = field.role == Role.MEASUREMENT and own.low <= own.high
    return ColumnProfile(
        blank=own.blank,
        junk=own.junk,
        commonest=own.commonest[1],
        repeats=own.repeats,
        levels=sorted(spelled(value) for value, count in levels.items() if count >= fewest),
        singles=sum(count for count in levels.values() if count == 1 or count < fewest),
        outside=outside,
        mixing=min(own.changes / shuffled, 1.0) if shuffled > 0 else 1.0,
        rises=field.role == Role.MEASUREMENT and own.falls <= _MOST_FALLS * own.changes,
        restarts=field.role == Role.ID and own.least in (0, 1),
        lacking=own.lacking,
        alike=own.alike,
        stretches=[own.low, own.high] if has_stretches else [],
        wanders=False,
        stored="",
    )
