"""Work out the profile of a run's table, when a model is asked for."""

from oddrows.engine.groups import Key
from oddrows.gate.drift import count_outside
from oddrows.gate.tally import LEVEL_ROLES, ColumnTally, spelled, tally_all, tally_held
from oddrows.models.model import GroupModel
from oddrows.models.profile import ColumnProfile, Profile
from oddrows.runtime.messages import InputError, notify
from oddrows.tables.input import Input
from oddrows.tables.roles import MOST_CATEGORIES
from oddrows.tables.schema import Field, Role
from oddrows.tables.store import Store

# A counter may restart in each file.
_MOST_FALLS = 0.01


def learn_profile(table: Store, source: Input, groups: dict[Key, GroupModel]) -> Profile:
    try:
        tally = tally_all(table, source)
    except InputError as error:  # a result outlives its file
        notify(f"the model has a profile only of the columns that were scored: {error}")
        tally = tally_held(table)
    outside = count_outside(table, groups)
    columns = {
        name: _column(table.schema[name], own, int(outside[name].part) if name in outside else 0)
        for name, own in tally.columns.items()
    }
    return Profile(tally.rows, tally.whole_rows.repeats, columns)


def _column(field: Field, own: ColumnTally, outside: int) -> ColumnProfile:
    has_levels = field.role in LEVEL_ROLES and len(own.common) <= MOST_CATEGORIES
    levels = own.common if has_levels else {}
    shuffled = own.steps * (1 - sum((count / own.filled) ** 2 for count in own.common.values()))
    return ColumnProfile(
        blank=own.blank,
        junk=own.junk,
        commonest=own.commonest[1],
        repeats=own.repeats,
        levels=sorted(map(spelled, levels)),
        singles=sum(count == 1 for count in levels.values()),
        outside=outside,
        mixing=min(own.changes / shuffled, 1.0) if shuffled > 0 else 1.0,
        rises=field.role == Role.MEASUREMENT and own.falls <= _MOST_FALLS * own.changes,
        restarts=field.role == Role.ID and own.least in (0, 1),
    )
