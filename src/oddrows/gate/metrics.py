"""Measure one load: counts from all of its rows, and shapes from a fixed draw of them."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from oddrows.gate.tally import KEY_ROLES, ColumnTally, LoadTally
from oddrows.models.history import History, Load, Measure, Metric
from oddrows.runtime.arrays import Floats, Ints
from oddrows.tables.batch import Batch, Text
from oddrows.tables.schema import Field, Role, Schema, Type
from oddrows.tables.time_spelling import DAY

_DRAWN_ROWS, _FEWEST_VALUES, _MOST_DECIMALS, _PARTNERS = 4096, 5, 6, 2
# Sums and squares of metrics stay finite.
_LARGEST = 1e100

Pair = tuple[str, str]
Measured = Iterator[tuple[Measure, float]]


def drawn_rows(count: int) -> Ints:
    """By position, so that every way of running draws the same."""
    if count <= _DRAWN_ROWS:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, _DRAWN_ROWS, replace=False))


def measure_load(
    schema: Schema,
    tally: LoadTally,
    drawn: Batch,
    levels: Mapping[str, Sequence[str]],
    pairs: list[Pair],
) -> Load:
    """`levels` has the values that are known of each category, and only those are named."""
    metrics = {Metric(Measure.ROWS): float(tally.rows)}
    metrics[Metric(Measure.REPEATS)] = tally.whole_rows.repeats / tally.rows
    for name, own in tally.columns.items():
        field, known = schema[name], levels.get(name)
        measured = [*_counts(field, own, tally.rows, bool(known)), *_shape(field, drawn)]
        metrics |= {Metric(measure, name): float(value) for measure, value in measured}
        if known and own.filled:
            metrics |= (shares := level_shares(name, own, known))
            metrics[Metric(Measure.NEW, name)] = round(1 - sum(shares.values()), 12)
    for first, second in pairs:
        values = drawn.numbers(first), drawn.numbers(second)
        above, below = np.sum(values[0] > values[1]), np.sum(values[0] < values[1])
        if above + below >= _FEWEST_VALUES:
            metrics[Metric(Measure.ABOVE, first, second)] = float(above / (above + below))
    return Load(metrics, tally.digest)


def level_shares(name: str, own: ColumnTally, known: Sequence[str]) -> dict[Metric, float]:
    counts = own.levels()
    return {
        Metric(Measure.LEVEL, name, one): counts[one] / own.filled for one in known if counts[one]
    }


def chosen_pairs(schema: Schema, drawn: Batch, history: History | None) -> list[Pair]:
    """Columns of like size, whose swap only their order would show. A history keeps its own."""
    if history:
        known = (one for one in history.metrics if one.measure == Measure.ABOVE)
        pairs = [(str(one.column), one.detail) for one in known]
        return [pair for pair in pairs if all(map(drawn.holds_numbers, pair))]
    columns = ((name, _present(drawn.numbers(name))) for name in schema.measurements)
    middles = {name: np.median(values) for name, values in columns if len(values)}
    names = sorted(middles, key=lambda name: -middles[name])
    return [(one, other) for at, one in enumerate(names) for other in names[at + 1 :][:_PARTNERS]]


def _counts(field: Field, own: ColumnTally, rows: int, has_levels: bool) -> Measured:
    yield Measure.BLANK, own.blank / rows
    yield Measure.JUNK, own.junk / rows
    if own.filled >= _FEWEST_VALUES:
        yield Measure.COMMONEST, own.commonest[1] / own.filled
        if field.role in KEY_ROLES and not has_levels:
            yield Measure.REPEATS, own.repeats / own.filled


def _shape(field: Field, drawn: Batch) -> Measured:
    if not field.is_held:
        return
    if field.type == Type.TEXT:
        yield from _of_text(drawn.text(field.name))
    elif field.type == Type.NUMBER:
        yield from _of_numbers(_present(drawn.numbers(field.name)), field.role)
    elif field.times and field.times.is_dated and not field.times.is_guess:
        yield from _of_dates(_present(drawn.numbers(field.name)))


def _present(values: Floats) -> Floats:
    return np.sort(values[~np.isnan(values)].clip(-_LARGEST, _LARGEST))


def _at(ordered: Floats, share: float) -> float:
    return float(ordered[round(share * (len(ordered) - 1))])


def _of_numbers(values: Floats, role: Role) -> Measured:
    if len(values) < _FEWEST_VALUES:
        return
    yield Measure.ZERO, np.count_nonzero(values == 0) / len(values)
    if role in (Role.ID, Role.CODE):  # which have no size
        return
    yield Measure.MEDIAN, _at(values, 0.5)
    yield Measure.SPREAD, _at(values, 0.9) - _at(values, 0.1)
    if len(sizes := np.sort(np.abs(values[values != 0]))) < _FEWEST_VALUES:
        return
    yield Measure.NEGATIVE, np.count_nonzero(values < 0) / len(sizes)
    small, large = _at(sizes, 0.1), _at(sizes, 0.9)
    yield from ((Measure.SMALL, small), (Measure.LARGE, large))
    # The median of small counts leaps from 1 to 2, and their geometric mean does not.
    yield Measure.SIZE, np.exp(np.log(sizes.clip(small, large)).mean())
    if len(distinct := np.unique(sizes[sizes < 1e9])) >= _FEWEST_VALUES:
        shifted = distinct[:, None] * 10.0 ** np.arange(_MOST_DECIMALS)
        # The slack is that of a float32, whose noise is no decimal.
        is_whole = np.abs(shifted - np.round(shifted)) <= np.minimum(1e-7 * shifted, 0.01)
        yield Measure.DECIMALS, np.cumprod(~is_whole, axis=1).sum(axis=1).mean()


def _of_text(text: Text) -> Measured:
    if (counts := text.counts() * ~text.is_blank).sum() < _FEWEST_VALUES:
        return
    yield Measure.LENGTH, np.average(list(map(len, text.words)), weights=counts)
    has_lower = np.array([one != one.upper() for one in text.words])
    has_upper = np.array([one != one.lower() for one in text.words])
    if (weights := counts * (has_lower | has_upper)).sum() >= _FEWEST_VALUES:
        # All in capitals is 0, all in small letters is 1, and a mixture lies between.
        yield Measure.LOWER, np.average((1.0 + has_lower - has_upper) / 2, weights=weights)


def _of_dates(seconds: Floats) -> Measured:
    if not len(seconds):
        return
    yield Measure.MIDDLE, _at(seconds, 0.5)
    yield Measure.NEWEST, seconds[-1 - min(len(seconds) // 50, _FEWEST_VALUES)]
    yield Measure.SPAN, (_at(seconds, 0.95) - _at(seconds, 0.05)) / DAY
