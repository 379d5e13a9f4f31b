"""Turn the events of a stretch into proposals, each with its sentence and a piece of its series."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from oddrows.checks.check import Confirmation
from oddrows.checks.series.excursions import gradual
from oddrows.checks.series.newest import find_last_jumps
from oddrows.checks.series.pauses import find_pauses
from oddrows.checks.series.spikes import find_spikes
from oddrows.checks.series.stuck import find_stuck
from oddrows.checks.series.trace import GAP, Events, Reading, Stretch, Trace
from oddrows.checks.series.turns import find_turns
from oddrows.checks.slips import Digits, undo_numbers, with_slips
from oddrows.checks.tails import odds_of
from oddrows.detectors.findings import Excerpt, decimals_in, rounded, shown
from oddrows.detectors.proposals import Claim, Grounds, Proposal
from oddrows.rules.counts import lead
from oddrows.runtime.arrays import Floats, Ints, ranges
from oddrows.runtime.records import record
from oddrows.tables.sampling import evenly
from oddrows.tables.time_spelling import DAY

_UNITS = ("year", 365.25 * DAY), ("day", DAY), ("hour", 3600), ("minute", 60), ("second", 1)
# A whole day's figure can truly leap and fall back, as on a holiday.
_DAILY_PRIOR = 16.0
_DRAWN_EVENTS, _DRAWN_ROWS = 100, 30


@record
class SeriesGrounds(Grounds):
    """They are made at once, since the sorted rows are not kept."""

    sentences: list[str]
    excerpts: list[Excerpt | None]  # the rows of one event share their arrays

    def sentence(self, number: int) -> str:
        return self.sentences[number]

    def excerpt(self, number: int) -> Excerpt | None:
        return self.excerpts[number]


@record
class Marker:
    stretch: Stretch
    own: range  # of its positions; the others are only there as neighbours
    time: str
    has_dates: bool

    def of_trace(self, trace: Trace) -> Iterator[Proposal]:
        if trace.reading.spike_limit:
            yield from self._spikes(trace, trace.reading.spike_limit)
            yield from self._last_jumps(trace, trace.reading.spike_limit)
        if trace.reading.direction:
            yield self._turns(trace)
        if trace.reading.longest_run:
            yield self._stuck(trace, trace.reading.longest_run)

    def of_excursions(self, trace: Trace, found: list[Proposal]) -> Iterator[Confirmation]:
        """A spike is not borne out by the flood that it lies in."""
        rows, _ = self._rows(trace.moments[gradual(trace)], trace.place)
        for proposal in found:
            rows = rows[~np.isin(rows, proposal.rows[proposal.is_likely])]
        if len(rows):
            yield Confirmation(trace.reading.column, rows, "its series gets there by degrees")

    def of_pauses(self, limit: float, drawn: Reading | None) -> Iterator[Proposal]:
        events = find_pauses(self.stretch, limit)
        rows, numbers = self._rows(events.firsts, None)
        if not len(rows):
            return
        trace, grounds = drawn and Trace.of(self.stretch, 0, drawn), SeriesGrounds([], [])
        for number in numbers.tolist():
            wait, usual = (self._spelled(one[number]) for one in (events.sizes, events.usuals))
            why = f"{self.time} moves on by {wait} to reach this row; its usual step is {usual}"
            excerpt, moment = None, events.firsts[number]
            if trace and len(grounds.excerpts) < _DRAWN_EVENTS:
                at = int(np.searchsorted(trace.moments, moment))
                if at < len(trace.values) and trace.series[at] == self.stretch.series[moment]:
                    excerpt = self._drawing(trace, at, at + 1)(at)
            grounds.sentences.append(why)
            grounds.excerpts.append(excerpt)
        yield Proposal("gap", None, rows, 0.0, f"{self.time} has a gap", grounds=grounds)

    def _rows(self, moments: Ints, place: int | None) -> tuple[Ints, Ints]:
        """Its own rows of these moments in ascending order, and which of them each belongs to."""
        positions, owners = self.stretch.positions(moments, place)
        is_own = (positions >= self.own.start) & (positions < self.own.stop)
        rows = self.stretch.rows[positions[is_own]]
        order = np.argsort(rows)
        return rows[order], owners[is_own][order]

    def _spikes(self, trace: Trace, limit: float) -> Iterator[Proposal]:
        events, name = find_spikes(trace, limit), trace.reading.column
        odds = odds_of(events.sizes / limit) / self._prior(trace, events)

        def why(number: int) -> str:
            first, last = events.firsts[number], events.lasts[number]
            before, value, after = trace.values[[first - 1, first, last]].tolist()
            stay = f" for {last - first} rows" if last - first > 1 else ""
            return (
                f"{name} jumps from {shown(before)} to {shown(value)}{stay} and back to "
                f"{shown(after)}; its usual step there is {rounded(events.usuals[number], 0)}"
            )

        found = self._proposal("spike", f"{name} spikes", trace, events, odds, why)
        found = replace(found, claim=Claim.SIZE)
        if not found.is_likely.any():
            yield found
            return
        places, numbers = self._covered(trace, events)[1:]
        expected, slack = np.asarray(found.expected), GAP * events.usuals[numbers]
        ends = expected - slack, expected + slack
        yield from with_slips(
            found, undo_numbers(trace.values[places], *ends, Digits.of(trace.values))
        )

    def _last_jumps(self, trace: Trace, limit: float) -> Iterator[Proposal]:
        """Unless a slip accounts for one, it may well be the start of a new level."""
        events, name = find_last_jumps(trace, limit), trace.reading.column
        if not len(events.firsts):
            return
        befores, values = trace.values[events.firsts - 1], trace.values[events.firsts]
        ends = befores - GAP * events.usuals, befores + GAP * events.usuals
        undoing = undo_numbers(values, *ends, Digits.of(trace.values))
        odds = odds_of(events.sizes / limit) / undoing.sound_odds
        odds /= np.where(undoing.fits, 1, self._prior(trace, events))
        if trace.reading.direction:  # a total may be reset, or catch up with a backlog
            odds = np.where(undoing.fits, odds, np.minimum(odds, 1))

        def why(number: int) -> str:
            return (
                f"{name} jumps from {shown(befores[number])} to {shown(values[number])} in the "
                f"newest row; its steps just before are up to {rounded(events.usuals[number], 0)}"
            )

        found = self._proposal("spike", f"{name} jumps in the newest row", trace, events, odds, why)
        numbers = self._covered(trace, events)[2]
        yield from with_slips(replace(found, claim=Claim.SIZE), undoing.only(numbers))

    def _prior(self, trace: Trace, events: Events) -> Floats:
        is_daily = self.has_dates & (self.stretch.beats[trace.series[events.firsts]] > DAY / 2)
        return np.where(is_daily, _DAILY_PRIOR, 1)

    def _turns(self, trace: Trace) -> Proposal:
        events, name = find_turns(trace), trace.reading.column
        habit = "only rises" if trace.reading.direction > 0 else "only falls"

        def why(number: int) -> str:
            before, value, after = trace.values[events.firsts[number] + np.arange(-1, 2)].tolist()
            return (
                f"{name} is {shown(value)} between {shown(before)} and {shown(after)}, "
                f"though it otherwise {habit}"
            )

        odds = np.full(len(events.firsts), abs(trace.reading.direction))
        found = self._proposal("spike", f"{name} turns back for a row", trace, events, odds, why)
        return replace(found, claim=Claim.RULE)

    def _stuck(self, trace: Trace, longest: int) -> Proposal:
        events, name = find_stuck(trace, longest), trace.reading.column
        habit = f"within {longest} rows" if longest > 1 else "with every row"

        def why(number: int) -> str:
            return (
                f"{name} stays at {shown(trace.values[events.firsts[number]])} for "
                f"{events.sizes[number]:,.0f} rows; it otherwise changes {habit}"
            )

        odds = lead(events.sizes, events.usuals)
        return self._proposal("stuck", f"{name} is stuck", trace, events, odds, why)

    def _proposal(
        self,
        kind: str,
        cause: str,
        trace: Trace,
        events: Events,
        odds: Floats,
        why: Callable[[int], str],
    ) -> Proposal:
        rows, places, numbers = self._covered(trace, events)
        strongest = sorted(set(numbers.tolist()), key=lambda number: -odds[number])
        sentences = {number: why(number) for number in strongest}
        drawings = {
            number: self._drawing(trace, int(events.firsts[number]), int(events.lasts[number]))
            for number in strongest[:_DRAWN_EVENTS]
        }
        grounds = SeriesGrounds(
            [sentences[number] for number in numbers.tolist()],
            [
                drawings[number](place) if number in drawings else None
                for number, place in zip(numbers.tolist(), places.tolist(), strict=True)
            ],
        )
        expected = None
        if kind == "spike" and len(rows):
            expected = _bridged(trace, events.only(numbers), places)
        name = trace.reading.column
        return Proposal(kind, name, rows, odds[numbers], cause, expected, grounds=grounds)

    def _covered(self, trace: Trace, events: Events) -> tuple[Ints, Ints, Ints]:
        """The events' rows, with the place of each in the trace and the first event that has it."""
        numbers = np.repeat(np.arange(len(events.firsts)), events.lasts - events.firsts)
        places, firsts = np.unique(ranges(events.firsts, events.lasts), return_index=True)
        rows, owners = self._rows(trace.moments[places], trace.place)
        return rows, places[owners], numbers[firsts][owners]

    def _drawing(self, trace: Trace, first: int, last: int) -> Callable[[int], Excerpt]:
        """What gives the excerpt for each of an event's places in the trace."""
        within = first + np.unique(np.append(evenly(last - first, _DRAWN_ROWS), last - first - 1))
        reach = np.arange(_DRAWN_ROWS) * max((last - first) // _DRAWN_ROWS, 1)
        places = np.concatenate([first - 1 - reach[::-1], within, last + reach])
        places = places[(places >= 0) & (places < len(trace.values))]
        places = places[trace.series[places] == trace.series[first]]
        title, start, size = self.time, 0.0, 1.0
        if self.has_dates:
            unit, size = _unit(np.ptp(trace.times[places]) / 2)
            title, start = f"{self.time}: {unit}s from this row", trace.times[first]
        times, values = (trace.times[places] - start) / size, trace.values[places]
        marked = np.flatnonzero((places >= first) & (places < last))
        shared = trace.reading.column, title, times, values, marked, self.has_dates
        return lambda place: Excerpt(*shared, (trace.times[place] - start) / size)

    def _spelled(self, wait: float) -> str:
        if not self.has_dates:
            return f"{wait:.6g}"
        unit, size = _unit(wait)
        count = rounded(wait / size, 0)
        return f"{count} {unit}" if count == "1" else f"{count} {unit}s"


def _unit(seconds: float) -> tuple[str, float]:
    return next((one for one in _UNITS if seconds >= one[1]), _UNITS[-1])


def _bridged(trace: Trace, events: Events, places: Ints) -> Floats:
    """The values on the line between each event's neighbours, to the column's decimals."""
    before, times = events.firsts - 1, trace.times
    # The newest value has just one neighbour.
    after = np.minimum(events.lasts, len(times) - 1)
    has_next = (after == events.lasts) & (trace.series[after] == trace.series[before])
    waits = np.where(has_next, times[after] - times[before], np.inf)
    shares = (times[places] - times[before]) / waits
    values = trace.values[before] + shares * (trace.values[after] - trace.values[before])
    if trace.reading.circle:  # the line may lead the long way round
        values = trace.values[before]
    return np.asarray(values.round(decimals_in(trace.values)))
