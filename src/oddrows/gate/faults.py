"""The plain signs of a broken load, which the counts of one earlier table can show."""

import re
from collections.abc import Callable, Iterator

import numpy as np

from oddrows.detectors.findings import Cell, Finding, shown
from oddrows.gate.drift import is_calendar_part
from oddrows.gate.shares import FEWEST_ROWS, Share, has_grown
from oddrows.gate.tally import KEY_ROLES, WINDOW, ColumnTally, LoadTally, spelled
from oddrows.models.model import Model
from oddrows.models.profile import ColumnProfile, Profile
from oddrows.runtime.messages import counted, listed
from oddrows.tables.schema import Field, Role, Schema

#: Whether a person has accepted a finding.
IsKept = Callable[[Finding], bool]

CONSTANT = "constant"

# The limits for shares that were 0 in the model's table.
_BLANKS, _JUNK, _ONE_VALUE, _NEW_LEVELS, _REPEATS = 0.1, 0.05, 0.5, 0.25, 0.01
_MORE_REPEATS = 0.1
# Where one value filled more than this, a load without the rare others is no news.
NEARLY_CONSTANT = 0.9
# Where chance repeats more values than this, a second copy of the load would not stand out.
_MOST_CHANCE_REPEATS = 0.25
_FEWEST_FOR_EMPTY = 10  # rows; in fewer, a blank column may be chance
_CALENDAR_END = re.compile(r"(?<!\d)(0001|1601|1753|1899|1900|1904|1970|9999)(?!\d{1,3}(\D|$))")


def fault(column: str | None, kind: str, share: float, cause: str, why: str) -> Finding:
    """Its score is the share of the rows that show it."""
    return Finding(None, column, kind, share, why, cause, flagged=True)


def no_rows() -> Finding:
    return fault(None, "no-rows", 1.0, "the load has no rows", "the load has no rows")


def find_faults(
    tally: LoadTally, schema: Schema, model: Model, files: int, is_kept: IsKept
) -> list[Finding]:
    if (profile := model.profile) is None:
        return list(_without_profile(tally, schema, model, is_kept))
    found = list[Finding]()
    for name, then in profile.columns.items():
        if now := tally.columns.get(name):
            found += _of_column(schema[name], now, then, profile.rows, files, is_kept)
    # Rows that lack a column are more alike, and an id's repeats already tell of the rows'.
    is_complete = not any(one.is_missing for one in schema)
    if is_complete and not any(one.kind == "duplicate" and not is_kept(one) for one in found):
        found += _repeated_rows(tally, profile)
    return found


def _of_column(
    field: Field, now: ColumnTally, then: ColumnProfile, rows: int, files: int, is_kept: IsKept
) -> Iterator[Finding]:
    name, total = field.name, now.blank + now.junk + now.filled
    filled = rows - then.blank - then.junk
    for kind, what, count, before, margin in (
        ("blanks", "is blank", now.blank, then.blank, _BLANKS if then.blank else 0.0),
        ("junk", "holds junk", now.junk, then.junk, _JUNK),
    ):
        shares = Share(count, total), Share(before, rows)
        if has_grown(*shares, margin) and filled:
            fails = not _could_be_a_slice(shares[0], then.lacking, before)
            yield _grown(name, kind, what, *shares)._replace(flagged=fails)
    if not filled or field.role == Role.GROUP or is_calendar_part(name):
        return
    for found in _one_value(field, now, Share(then.commonest, filled), then.mixing):
        share = Share(now.commonest[1], now.filled)
        yield found._replace(flagged=not _could_be_a_slice(share, then.alike, then.commonest))
    if then.levels:
        yield from _new_levels(name, now, then.levels, Share(then.singles, filled), is_kept)
    if field.role in KEY_ROLES and not then.levels:
        # Each file may number its own rows.
        copies = files if then.restarts else 1
        repeats, earlier = Share(now.repeats, now.filled), Share(then.repeats, filled)
        if _repeats_more(repeats, earlier, field.role == Role.ID, 1 - 1 / copies):
            yield _grown(name, "duplicate", "repeats an earlier value", repeats, earlier)


def _could_be_a_slice(now: Share, in_a_window: int, in_all: int) -> bool:
    """Whether some run of the model's rows may have had as many."""
    return now.part <= min(in_a_window * (now.whole / WINDOW + 2), in_all)


def _grown(name: str, kind: str, what: str, now: Share, before: Share | None) -> Finding:
    cause = f"{name} {what}"
    why = f"{cause} in {now} of {counted(int(now.whole), 'row')}"
    if before:
        why += f", against {before} before"
    return fault(name, kind, now.value, cause, why)


def filling_value(field: Field, now: ColumnTally) -> Cell:
    """Its commonest. A load may well have one date, but not one at which a calendar ends."""
    common = now.commonest[0]
    if field.role != Role.DATE:
        return common
    date = field.times.spell(float(common)) if field.times and now.filled else spelled(common)
    return date if _CALENDAR_END.search(date) else None


def _one_value(field: Field, now: ColumnTally, before: Share, mixing: float) -> Iterator[Finding]:
    """Where values came in long runs, many rows are only a few draws."""
    share = Share(now.commonest[1], now.filled)
    if before.value > NEARLY_CONSTANT or not has_grown(share.scaled(mixing), before, _ONE_VALUE):
        return
    if (value := filling_value(field, now)) is not None:
        found = _grown(field.name, CONSTANT, f"is {shown(value)}", share, None)
        why = f"{found.why}, and no value filled over {before} before"
        yield found._replace(why=why, value=value)


def new_levels_among(
    name: str, now: ColumnTally, levels: list[str], is_kept: IsKept
) -> tuple[list[str], Share]:
    """Those that nobody has accepted, the commonest first, and their share of the rows."""
    counts, known = now.levels(), set(levels)
    finding = fault(name, "new-categories", 0.0, "", "")
    new = [one for one in counts if one not in known and not is_kept(finding._replace(value=one))]
    share = Share(now.filled - counts.total() + sum(counts[one] for one in new), now.filled)
    return sorted(new, key=lambda one: (-counts[one], one)), share


def _new_levels(
    name: str, now: ColumnTally, levels: list[str], singles: Share, is_kept: IsKept
) -> Iterator[Finding]:
    """The share of values that were seen once foretells that of new ones (Good and Turing)."""
    new, share = new_levels_among(name, now, levels, is_kept)
    if has_grown(share, singles, _NEW_LEVELS):
        found = _grown(name, "new-categories", "has a new value", share, None)
        why = f"{found.why}: {listed([shown(one) for one in new], 5)}"
        if len(new) == 1:
            yield found._replace(why=why, value=new[0])
        else:
            yield found._replace(
                why=why, value=round(share.value, 4), expected=round(singles.value, 4)
            )


def _repeats_more(now: Share, before: Share, is_id: bool, allowed: float = 0.0) -> bool:
    """Chance repeats grow with a table's length. An id that had none is taken to have none."""
    chance = (before.part + (3 if before.part or not is_id else 0)) / before.whole
    chance *= max(now.whole / before.whole, 1.0)
    if chance > _MOST_CHANCE_REPEATS:
        return False
    expected = max(chance, allowed)
    margin = _MORE_REPEATS if before.part >= FEWEST_ROWS else _REPEATS  # they come in bursts
    return has_grown(now, Share(expected * before.whole, before.whole), margin)


def _repeated_rows(tally: LoadTally, profile: Profile) -> Iterator[Finding]:
    now, before = Share(tally.whole_rows.repeats, tally.rows), Share(profile.repeats, profile.rows)
    if _repeats_more(now, before, False):
        cause = "rows are repeated"
        why = (
            f"{now} of {counted(tally.rows, 'row')} repeat an earlier one, against {before} before"
        )
        yield fault(None, "duplicate", now.value, cause, why)


def _without_profile(
    tally: LoadTally, schema: Schema, model: Model, is_kept: IsKept
) -> Iterator[Finding]:
    """A version 1 model counted nothing, but its inliers and levels tell of some columns."""
    rows = np.vstack([one.inliers.scaling.undo(one.inliers.rows) for one in model.groups.values()])
    for name, values in zip(schema.measurements, rows.T, strict=True):
        now = tally.columns[name]
        if tally.rows >= _FEWEST_FOR_EMPTY and now.blank == tally.rows:
            yield _grown(name, "blanks", "is blank", Share(now.blank, tally.rows), None)
        if now.junk > now.filled:
            yield _grown(name, "junk", "holds junk", Share(now.junk, tally.rows), None)
        if not is_calendar_part(name):
            before = Share(np.unique(values, return_counts=True)[1].max(), len(values))
            yield from _one_value(schema[name], now, before, 1.0)
    for field in schema:
        if field.role == Role.CATEGORY and field.levels and not is_calendar_part(field.name):
            now, before = tally.columns[field.name], Share(0, len(rows))
            yield from _new_levels(field.name, now, list(field.levels), before, is_kept)
