"""From missed forecasts to findings. The signature of a fault fails, and any other move warns."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from oddrows.detectors.findings import Cell, Finding, shown
from oddrows.gate.faults import CONSTANT, NEARLY_CONSTANT, IsKept, filling_value, new_levels_among
from oddrows.gate.freshness import clocks_of
from oddrows.gate.misses import Comparison, Miss
from oddrows.gate.shares import FEWEST_ROWS, Share
from oddrows.gate.sizes import number_findings, with_swaps
from oddrows.models.history import Measure, Metric
from oddrows.models.profile import Profile
from oddrows.runtime.messages import counted, listed
from oddrows.tables.schema import Field, Role, Schema
from oddrows.tables.time_spelling import DAY, spell_span

# However steady a feed has been, a smaller change than these is no fault.
_VOLUME_FAILS, _VOLUME_WARNS, _LENGTH = 1.5, 1.2, 1.2
_BLANKS, _JUNK, _DEFAULTS, _REPEATS, _NEW_LEVELS, _CASE = 0.1, 0.05, 0.1, 0.1, 0.25, 0.3
_MOSTLY, _SPIKE = 0.75, 3.0


def find_incidents(
    load: Comparison, schema: Schema, profile: Profile, labels: set[str], is_kept: IsKept
) -> list[Finding]:
    """`labels` are the columns that only say when a row is from."""
    found = [*_volume(load), *_freshness(load, schema)]
    for field in (schema[name] for name in load.tally.columns):
        found += _gaps(load, field.name)
        if field.name in labels:
            continue
        known = profile.columns[field.name].levels if field.name in profile.columns else []
        found += _of_values(load, field, known, is_kept)
    if not any(one.kind == "duplicate" for one in found):
        found += _repeats(load, None, False)
    return with_swaps(load, found, labels)


def _of_values(load: Comparison, field: Field, known: list[str], is_kept: IsKept) -> list[Finding]:
    """One fault upsets many metrics. Each kind that fails is named once, or else one that warns."""
    name, filled = field.name, list(_default_value(load, field))
    if filled and filled[0].flagged and not (is_kept(filled[0]) and filled[0].score < 1 / 2):
        return filled[:1]
    kinds: dict[str, Finding] = {}
    for one in chain(
        filled,
        _repeats(load, name, field.role == Role.ID),
        number_findings(load, name),
        _text(load, name),
        _new_levels(load, name, known, is_kept),
        _absent(load, name, known),
    ):
        if one.kind not in kinds or one.flagged > kinds[one.kind].flagged:
            kinds[one.kind] = one
    if "length" in kinds and kinds["length"].flagged:  # of which new values would follow
        kinds.pop("new-categories", None)
    standing = [one for one in kinds.values() if not is_kept(one)]
    accepted = [one for one in kinds.values() if one not in standing]
    return accepted + ([one for one in standing if one.flagged] or standing[: not accepted])


def _percent(share: float) -> str:
    return str(Share(round(share, 4), 1))


def _in_rows(miss: Miss, rows: int) -> str:
    expected = _percent(miss.expected)
    return f" in {_percent(miss.now)} of {counted(rows, 'row')}, where {expected} was expected"


def _volume(load: Comparison) -> Iterator[Finding]:
    if (miss := load.miss(Measure.ROWS)) and miss.factor > _VOLUME_WARNS:
        is_short = miss.ratio < 1
        cause = f"the load has too {'few' if is_short else 'many'} rows"
        why = f": {miss.now:,.0f}, where about {miss.expected:,.0f} were expected"
        # A quiet day may turn out as busy as any other.
        is_unheard_of = is_short or miss.now > _VOLUME_WARNS * load.highest(Measure.ROWS)
        if fails := miss.factor > _VOLUME_FAILS and is_unheard_of and _knows_the_week(load, miss):
            why += "; it may be cut short" if is_short else "; it may hold more than one load"
        yield load.finding(miss, "volume", cause, why, fails)
        return
    for clock in clocks_of(load.history):
        miss = load.miss(Measure.SPAN, clock.metric.column)
        if miss and miss.ratio < 1 / _VOLUME_FAILS:
            spans = spell_span(miss.now * DAY), spell_span(miss.expected * DAY)
            why = ": {}, where {} was expected; the load may be cut short".format(*spans)
            rows = load.of(Measure.ROWS)
            fails = bool(rows and rows.ratio < 1 / _VOLUME_FAILS)
            cause = f"{clock.metric.column} covers too short a time"
            yield load.finding(miss, "volume", cause, why, fails)


def _knows_the_week(load: Comparison, rows: Miss) -> bool:
    """The first weekend may be quiet, though hardly ten times as quiet."""
    is_daily = all(one.step < 2 * DAY for one in clocks_of(load.history))
    return not is_daily or len(load.history) >= 7 or rows.factor > 10


def _freshness(load: Comparison, schema: Schema) -> Iterator[Finding]:
    for clock in clocks_of(load.history):
        name, now = str(clock.metric.column), load.now.get(clock.metric, np.nan)
        if np.isnan(now) or (times := schema[name].times) is None:
            continue
        miss = Miss(clock.metric, now, clock.latest + clock.step, *clock.due)
        date, expected = times.quote(now), times.quote(miss.expected)
        why = f": it is at {date}, where about {expected} was expected"
        if clock.is_stale(now):
            cause, fails = f"{name} is out of date", True
            why += "; this may be an old export"
        elif now > miss.high:
            cause = f"{name} has leapt ahead"
            fails = clock.metric.measure == Measure.MIDDLE and clock.is_impossible(now)
            why += "; the dates may be misread" if fails else "; loads may be missing"
        else:
            continue
        yield load.finding(miss, "freshness", cause, why, fails, date)._replace(expected=expected)


def _gaps(load: Comparison, name: str) -> Iterator[Finding]:
    rows = load.tally.rows
    for measure, kind, what, margin in (
        (Measure.BLANK, "blanks", "is blank", _BLANKS),
        (Measure.JUNK, "junk", "holds junk", _JUNK),
    ):
        is_first = measure == Measure.BLANK and load.never_had(measure, name)
        miss = load.risen(measure, name, rows, 0.0 if is_first else margin)
        if miss and (miss.now > margin or miss.now * rows >= FEWEST_ROWS):
            fails = measure == Measure.JUNK or not _is_more_of_the_same(load, miss)
            # An optional column goes in and out of use.
            fails = fails and miss.now > load.highest(measure, name)
            yield load.finding(miss, kind, f"{name} {what}", _in_rows(miss, rows), fails)


def _is_more_of_the_same(load: Comparison, miss: Miss) -> bool:
    """Whether it is blank with another column, as it has been in most loads.

    A storm cancels more flights, and each lacks the same fields. A broken join spares few rows.
    """
    past = load.history.of(miss.metric)
    if miss.now > _MOSTLY or 2 * np.count_nonzero(past > 0) <= len(past):
        return False
    others = (load.miss(Measure.BLANK, name) for name in load.tally.columns)
    risen = (load.history.of(one.metric) for one in others if one and one.rise > 0 and one != miss)
    return any(
        np.ptp(one) > 0 < np.ptp(past) and np.corrcoef(one, past)[0, 1] > _MOSTLY for one in risen
    )


def _default_value(load: Comparison, field: Field) -> Iterator[Finding]:
    name, own = field.name, load.tally.columns[field.name]
    for measure in Measure.ZERO, Measure.COMMONEST:
        value = 0.0 if measure == Measure.ZERO else filling_value(field, own)
        miss = load.risen(measure, name, own.filled, _DEFAULTS)
        if is_full := value != 0 and _is_newly_full(load, name):
            miss = load.of(measure, name)
        if value is None or not miss or not (is_full or miss.rise > _DEFAULTS / 2):
            continue
        # A value that was common may become more so, as calm days do.
        fails = is_full and load.highest(measure, name) < NEARLY_CONSTANT
        fails = fails or (miss.ratio > _SPIKE and _stands_out(load, name, value))
        why = _in_rows(miss, own.filled) + ("; it may be a default value" if fails else "")
        yield load.finding(miss, CONSTANT, f"{name} is {shown(value)}", why, fails, value)


def _is_newly_full(load: Comparison, name: str) -> bool:
    """Whether one value fills a column that has always had some rows with others."""
    others = (1 - load.highest(Measure.COMMONEST, name)) * load.tally.columns[name].filled
    return load.now.get(Metric(Measure.COMMONEST, name)) == 1 and others >= FEWEST_ROWS


def _stands_out(load: Comparison, name: str, value: Cell) -> bool:
    """In a week of thaw 0 degrees is common, and so are 1 and -1."""
    if not isinstance(value, float) or not load.drawn.holds_numbers(name):
        return True
    values, counts = np.unique(load.drawn.numbers(name), return_counts=True, equal_nan=False)
    at = min(int(np.searchsorted(values, value)), len(values) - 1)
    beside = counts[max(at - 1, 0) : at + 2].sum() - counts[at]
    return bool(counts[at] > 2 * beside)


def _repeats(load: Comparison, name: str | None, is_id: bool) -> Iterator[Finding]:
    rows = load.tally.columns[name].filled if name else load.tally.rows
    is_unique = load.never_had(Measure.REPEATS, name)
    if name and not (is_id and is_unique):  # other values repeat more as a load grows
        return
    if miss := load.risen(Measure.REPEATS, name, rows, _REPEATS / 10 if is_unique else _REPEATS):
        cause = f"{name} repeats an earlier value" if name else "a row repeats an earlier one"
        why = f"{_in_rows(miss, rows)}; rows may have been loaded twice"
        yield load.finding(miss, "duplicate", cause, why)


def _text(load: Comparison, name: str) -> Iterator[Finding]:
    # A column of remarks, which few rows have, may say anything.
    fails = 2 * load.tally.columns[name].filled > load.tally.rows
    if (miss := load.miss(Measure.LENGTH, name)) and miss.factor > _LENGTH:
        is_short = miss.ratio < 1
        why = f": {miss.now:.3g} characters on average, where {miss.expected:.3g} were expected"
        if fails:
            why += "; it may be cut short" if is_short else "; it may be written in another way"
        cause = f"{name} is {'shorter' if is_short else 'longer'} than usual"
        yield load.finding(miss, "length", cause, why, fails)
    if (miss := load.miss(Measure.LOWER, name)) and abs(miss.rise) > _CASE:
        cause = f"{name} has changed its case"
        why = f": it has far more {'small letters' if miss.rise > 0 else 'capitals'} than usual"
        yield load.finding(
            miss, "spelling", cause, why, fails, "lower" if miss.rise > 0 else "upper"
        )


def _new_levels(
    load: Comparison, name: str, known: list[str], is_kept: IsKept
) -> Iterator[Finding]:
    own, metric = load.tally.columns[name], Metric(Measure.NEW, name)
    if metric not in load.now:
        return
    new, share = new_levels_among(name, own, known, is_kept)
    miss = load.risen(Measure.NEW, name, own.filled, _NEW_LEVELS / 5)
    if miss and (miss := miss._replace(now=share.value)).now > miss.high:
        why = f"{_in_rows(miss, own.filled)}: {listed([shown(one) for one in new], 5)}"
        fails, cause = miss.rise > _NEW_LEVELS, f"{name} has a new value"
        yield load.finding(
            miss, "new-categories", cause, why, fails, new[0] if len(new) == 1 else None
        )


def _absent(load: Comparison, name: str, known: list[str]) -> Iterator[Finding]:
    """A source that is missing takes its rows with it. One that was replaced does not."""
    misses = (load.miss(Measure.LEVEL, name, level) for level in known)
    absent = [one for one in misses if one and not one.now and _is_due(load, one)]
    if not absent or not (rows := load.of(Measure.ROWS)):
        return
    lost = sum(one.expected for one in absent)
    is_large = lost > 1 - 1 / _VOLUME_WARNS
    fails = 1 - rows.ratio > lost / 2 and (rows.is_outside or is_large)
    if fails or is_large:
        cause = f"{name} never has {listed([shown(one.metric.detail) for one in absent], 5)}"
        why = f", as {_percent(lost)} of the rows were expected to; a source may be missing"
        first = max(absent, key=lambda one: one.expected)
        yield load.finding(first, "absent", cause, why, fails, first.metric.detail)


def _is_due(load: Comparison, level: Miss) -> bool:
    """A few rows may be absent by chance, unless every load has had just as many."""
    rows = level.expected * load.tally.columns[str(level.metric.column)].filled
    is_fixed = np.ptp(load.history.of(level.metric)) == 0
    return rows >= (1 / 2 if is_fixed else 2 * FEWEST_ROWS)
