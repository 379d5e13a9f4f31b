"""Made-up tables and logs, and the mishaps that befall them."""

import numpy as np
import pandas as pd

from tests.properties import columns
from tests.properties.columns import pick

ROW_COUNTS = [1, 2, 3, 9, 12, 35, 60, 120, 250, 250, 600]
ODD_NUMBERS = [0, -1, -999, 9999, 1e-300, 1e308, -1e308, np.inf, -np.inf]
ODD_TEXTS = [
    *("", " ", "NULL", "#REF!", "<0.5", "12 kg", "1,5", "Germnay", "germany ", "KÃ¶ln", "=1+1"),
    *("1900-01-01", "9999-12-31", "0001-01-01", "2024-02-30", "3 March 1991", "25:61", "-999"),
]


def mixed_table(random, count):
    table = {}
    for place in range(random.integers(1, 7)):
        maker = pick(random, columns.MAKERS)
        ending = pick(random, ["", "", "", "", "_id", "_year", "_zip"])
        table[f"{maker.__name__}{place}{ending}"] = maker(random, count)
    return pd.DataFrame(table)


def orders(random, count):
    """Its columns obey a dependency, a product, a sum, an order and a duration."""
    item, qty = random.integers(8, size=count), random.integers(1, 9, count)
    price, postage = 4.49 + 7 * item, random.choice([0, 4.5], count)
    placed = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(99, size=count), "D")
    days = random.integers(7, size=count)
    table = {"order_id": np.arange(count), "item": [f"P-{one}" for one in item], "qty": qty}
    table |= {"price": price, "net": (qty * price).round(2), "postage": postage}
    table |= {"total": (qty * price + postage).round(2), "days": days}
    table["placed"] = columns.written(random, placed)
    table["sent"] = columns.written(random, placed + pd.to_timedelta(days, "D"))
    return pd.DataFrame(table)


def log(random, count):
    stations = pick(random, [1, 1, 2, 5])
    moments = pd.date_range("2024-03-25", periods=count, freq=pick(random, ["s", "h", "D"]))
    per_station = -(-count // stations)
    table = {"at": columns.written(random, moments[np.arange(count) % per_station])}
    table["station"] = [f"S{row // per_station}" for row in range(count)]
    for place in range(random.integers(1, 4)):
        table[f"reading{place}"] = pick(random, columns.READINGS)(random, count)
    if random.random() < 0.5:
        # A series is followed only into a flood of three or more rows that are few among all.
        first = pick(random, [0, 1, 2, max(per_station - 4, 0), max(count - 6, 0)])
        table["level"] = columns.wave(random, count)
        table["level"][first : first + 4] *= 1000
    return pd.DataFrame(table)


def some_rows(random, count):
    """Whether each row is among them: a run at or near an end, a run anywhere, or a scatter."""
    if random.random() < 0.4:
        return random.random(count) < pick(random, [0.01, 0.05, 0.5, 0.9, 1])
    length = pick(random, [1, 3, 8, 30])
    first = pick(random, [0, 2, count - length - 2, count - length, random.integers(count)])
    return (np.arange(count) >= first) & (np.arange(count) < first + length)


def blanked(random, cells, rows):
    return cells.mask(rows)


def stuck(random, cells, rows):
    return cells.mask(rows, cells.iloc[rows.argmax()])


def with_odd_text(random, cells, rows):
    return cells.astype(pick(random, [object, "string"])).mask(rows, pick(random, ODD_TEXTS))


def with_odd_number(random, cells, rows):
    if cells.dtype.kind not in "iuf":
        return with_odd_text(random, cells, rows)
    return cells.astype(float).mask(rows, pick(random, ODD_NUMBERS))


def flooded(random, cells, rows):
    if cells.dtype.kind not in "iuf":
        return cells
    gradual = 1 + 50 * np.sin(np.linspace(0.1, 3, rows.sum()))
    factors = np.ones(len(cells))
    factors[rows] = pick(random, [1000, -1, 2, 1.03, gradual])
    with np.errstate(over="ignore"):
        return cells.astype(float) * factors


def spoilt(random, table):
    table = table.copy()
    for _ in range(pick(random, [0, 1, 2, 3, 4, 8])):
        name = pick(random, table.columns)
        mishap = pick(random, [blanked, stuck, with_odd_text, with_odd_number, flooded, flooded])
        table[name] = mishap(random, table[name], some_rows(random, len(table)))
    if random.random() < 0.2:
        table = pd.concat([table, table[some_rows(random, len(table))]], ignore_index=True)
    if random.random() < 0.2:
        table = table.iloc[random.permutation(len(table))].reset_index(drop=True)
    return table


def changed(random, table):
    """As a later load may be: with a column lost, added or of another type, or with few rows."""
    name, other = pick(random, table.columns), pick(random, columns.MAKERS)(random, len(table))
    choices = [
        table.drop(columns=name),
        table.assign(**{pick(random, [name, name, "extra"]): other}),
        table[table.columns[::-1]].rename(columns=str.upper),
        table[: random.integers(4)],
    ]
    return pick(random, choices) if random.random() < 0.4 else table


def two_loads(random):
    """A table, and a later load from the same source."""
    first, second = pick(random, ROW_COUNTS), pick(random, ROW_COUNTS)
    groups = pick(random, [1, 3, 12]) if random.random() < 0.25 else 0
    if random.random() < 0.04:  # so many small groups are pooled
        first, groups = 2200, 210
    table = pick(random, [mixed_table, mixed_table, orders, log, log])(random, first + second)
    if groups:
        table["group"] = np.arange(len(table)) % groups
    later = table[first:].reset_index(drop=True)
    return spoilt(random, table[:first]), changed(random, spoilt(random, later))
