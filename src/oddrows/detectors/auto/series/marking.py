"""Turn the events of a stretch into hits, each with its sentence and a piece of its series."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from oddrows.detectors.auto.check import LIKELY, NOTED, UNUSUAL, calibrated
from oddrows.detectors.auto.series.excursions import DOUBTS, gradual
from oddrows.detectors.auto.series.pauses import find_pauses
from oddrows.detectors.auto.series.spikes import find_setbacks, find_spikes
from oddrows.detectors.auto.series.stuck import find_stuck
from oddrows.detectors.auto.series.trace import Events, Reading, Stretch, Trace
from oddrows.detectors.findings import Excerpt, Hits, decimals_in, rounded, shown
from oddrows.runtime.arrays import Flags, Floats, Ints, ranges
from oddrows.tables.sampling import evenly
from oddrows.tables.time_spelling import DAY

_UNITS = ("year", 365.25 * DAY), ("day", DAY), ("hour", 3600), ("minute", 60), ("second", 1)
# A whole day's figure can truly leap and fall back, as on a holiday, so it needs more evidence.
_SLOW_BEAT, _SLOW_DOUBT = 0.9 * DAY, 2.0
_DRAWN_EVENTS, _DRAWN_BESIDE, _DRAWN_WITHIN = 100, 30, 20


class Grounds(NamedTuple):
    why: str
    excerpt: Excerpt | None


@dataclass(frozen=True)
class Marker:
    stretch: Stretch
    own: range  # of its positions; the others are only there as neighbours
    time: str
    has_dates: bool

    def of_reading(self, place: int, reading: Reading, doubted: Ints) -> Iterator[Hits]:
        """The doubted moments are those whose values are blank for being far out."""
        trace = Trace.of(self.stretch, place, reading)
        if len(trace.values) < 3:
            return
        taken = np.zeros(len(trace.values), bool)  # a value gets one verdict
        if reading.spike_limit:
            yield from self._spikes(trace, place, taken, reading.spike_limit, doubted)
        if reading.direction:
            yield from self._setbacks(trace, place, taken)
        if reading.run_limit:
            yield from self._stuck(trace, place, taken, reading.run_limit)

    def of_pauses(self, limit: float, drawn: Reading | None) -> Iterator[Hits]:
        events = find_pauses(self.stretch, limit)
        positions, owners = self.stretch.positions(events.firsts, None)
        is_own = self._is_own(positions)
        if not is_own.any():
            return
        trace, grounds = drawn and Trace.of(self.stretch, 0, drawn), list[Grounds]()
        for number in owners[is_own].tolist():
            wait, usual = (self._spelled(one[number]) for one in (events.sizes, events.usuals))
            why = f"{self.time} moves on by {wait} to reach this row; its usual step is {usual}"
            excerpt, moment = None, events.firsts[number]
            if trace and len(grounds) < _DRAWN_EVENTS:
                at = int(np.searchsorted(trace.moments, moment))
                if at < len(trace.values) and trace.series[at] == self.stretch.series[moment]:
                    excerpt = self._excerpt(trace, at, at + 1)
            grounds.append(Grounds(why, excerpt))
        rows, cause = self.stretch.rows[positions[is_own]], f"{self.time} has a gap"
        yield Hits("gap", None, rows, NOTED, cause, grounds=(grounds,), settles=False)

    def of_excursions(self, reading: Reading) -> Hits:
        """The stretch has the column with its doubted cells, and then those alone."""
        trace = Trace.of(self.stretch, 0, reading)
        places = gradual(trace, ~np.isnan(self.stretch.values(1)[trace.moments]))
        positions, _ = self.stretch.positions(trace.moments[places], 1)
        rows = self.stretch.rows[positions[self._is_own(positions)]]
        return Hits("excursion", reading.column, rows, NOTED, "", speaks=False, answers=DOUBTS)

    def _is_own(self, positions: Ints) -> Flags:
        return (positions >= self.own.start) & (positions < self.own.stop)

    def _spikes(
        self, trace: Trace, place: int, taken: Flags, limit: float, doubted: Ints
    ) -> Iterator[Hits]:
        events, name = find_spikes(trace, limit), trace.reading.column
        # Without its top, the foot of an excursion looks like a spike.
        before, after = np.searchsorted(doubted, trace.moments[[events.firsts - 1, events.lasts]])
        events = events.only(before == after)
        is_slow = self.has_dates & (self.stretch.beats[trace.series[events.firsts]] > _SLOW_BEAT)
        scores = np.maximum(calibrated(events.sizes / limit / _SLOW_DOUBT**is_slow), UNUSUAL)

        def why(number: int) -> str:
            first, last = events.firsts[number], events.lasts[number]
            before, value, after = trace.values[[first - 1, first, last]].tolist()
            stay = f" for {last - first} rows" if last - first > 1 else ""
            return (
                f"{name} jumps from {shown(before)} to {shown(value)}{stay} and back to "
                f"{shown(after)}; its usual step there is {rounded(events.usuals[number], 0)}"
            )

        yield from self._hits("spike", f"{name} spikes", trace, place, taken, events, scores, why)

    def _setbacks(self, trace: Trace, place: int, taken: Flags) -> Iterator[Hits]:
        events, name = find_setbacks(trace), trace.reading.column
        habit = "rises" if trace.reading.direction > 0 else "falls"

        def why(number: int) -> str:
            before, value, after = trace.values[events.firsts[number] + np.arange(-1, 2)].tolist()
            return (
                f"{name} is {shown(value)} between {shown(before)} and {shown(after)}, "
                f"though it otherwise only {habit}"
            )

        cause, scores = f"{name} turns back for a row", np.full(len(events.firsts), LIKELY)
        yield from self._hits("spike", cause, trace, place, taken, events, scores, why)

    def _stuck(self, trace: Trace, place: int, taken: Flags, limit: int) -> Iterator[Hits]:
        events, name = find_stuck(trace, limit), trace.reading.column

        def why(number: int) -> str:
            usual = int(events.usuals[number])
            habit = f"within {usual} rows" if usual > 1 else "with every row"
            return (
                f"{name} stays at {shown(trace.values[events.firsts[number]])} for "
                f"{events.sizes[number]:,.0f} rows; around them it mostly changes {habit}"
            )

        # However long it lasts, a stretch should not bury the single cells that are surely wrong.
        scores = calibrated((events.sizes + 1) / limit).clip(max=LIKELY)
        yield from self._hits("stuck", f"{name} is stuck", trace, place, taken, events, scores, why)

    def _hits(
        self,
        kind: str,
        cause: str,
        trace: Trace,
        place: int,
        taken: Flags,
        events: Events,
        scores: Floats,
        why: Callable[[int], str],
    ) -> Iterator[Hits]:
        numbers = np.repeat(np.arange(len(scores)), events.lasts - events.firsts)
        values, firsts = np.unique(ranges(events.firsts, events.lasts), return_index=True)
        values, numbers = values[~taken[values]], numbers[firsts][~taken[values]]
        taken[values] = True
        positions, owners = self.stretch.positions(trace.moments[values], place)
        is_own = self._is_own(positions)
        if not is_own.any():
            return
        values, numbers = values[owners[is_own]], numbers[owners[is_own]]
        grounds = {}
        for rank, number in enumerate(sorted(set(numbers.tolist()), key=lambda one: -scores[one])):
            span = int(events.firsts[number]), int(events.lasts[number])
            excerpt = self._excerpt(trace, *span) if rank < _DRAWN_EVENTS else None
            grounds[number] = Grounds(why(number), excerpt)
        expected = _bridged(trace, events.only(numbers), values) if kind == "spike" else None
        yield Hits(
            kind,
            trace.reading.column,
            self.stretch.rows[positions[is_own]],
            scores[numbers],
            cause,
            expected,
            grounds=([grounds[number] for number in numbers.tolist()],),
        )

    def _excerpt(self, trace: Trace, first: int, last: int) -> Excerpt:
        within = first + np.unique(np.append(evenly(last - first, _DRAWN_WITHIN), last - first - 1))
        reach = np.arange(_DRAWN_BESIDE) * max((last - first) // _DRAWN_BESIDE, 1)
        places = np.concatenate([first - 1 - reach[::-1], within, last + reach])
        places = places[(places >= 0) & (places < len(trace.values))]
        places = places[trace.series[places] == trace.series[first]]
        times, title = trace.times[places], self.time
        if self.has_dates:
            unit, size = _unit(np.ptp(times) / 2)
            times, title = (times - trace.times[first]) / size, f"{self.time}: {unit}s from here"
        marked = np.flatnonzero((places >= first) & (places < last))
        return Excerpt(trace.reading.column, title, times, trace.values[places], marked)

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
    before, after, times = events.firsts - 1, events.lasts, trace.times
    shares = (times[places] - times[before]) / (times[after] - times[before])
    values = trace.values[before] + shares * (trace.values[after] - trace.values[before])
    if trace.reading.circle:  # the line may lead the long way round
        values = trace.values[before]
    return np.asarray(values.round(decimals_in(trace.values)))
