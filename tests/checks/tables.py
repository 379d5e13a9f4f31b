"""Seeded tables, and short ways to ask `auto` about them."""

import numpy as np
import pandas as pd

import oddrows


def flagged(table, **options):
    return np.flatnonzero(oddrows.detect(table, **options).is_outlier).tolist()


def findings(table, kind=None, **options):
    """Indexed by the row from 0."""
    found = pd.concat(
        one.to_pandas() for one in oddrows.detect(table, **options).findings_batches()
    )
    found = found.set_index(found.row.astype("Int64") - 1)
    return found if kind is None else found[found.kind == kind]


def beside_noise(values):
    return pd.DataFrame({"x": values, "noise": np.random.default_rng(99).normal(size=len(values))})


def sales(count=4000):
    random = np.random.default_rng(0)
    kind = random.choice(["pen", "lamp", "desk"], count)
    price = pd.Series(kind).map({"pen": 10, "lamp": 40, "desk": 90}) * random.normal(1, 0.04, count)
    quantity = random.uniform(1, 20, count)
    weight = random.lognormal(0, 1.5, count)
    columns = {"kind": kind, "price": price, "quantity": quantity, "weight": weight}
    return pd.DataFrame(columns | {"total": price * quantity})


def animals(count=900):
    random = np.random.default_rng(3)
    weights = {"goat": 60, "pony": 350, "ox": 700}
    kind = pd.Series(random.choice(list(weights), count))
    kg = kind.map(weights) * random.normal(1, 0.05, count)
    return pd.DataFrame({"kind": kind, "kg": kg, "age": random.uniform(2, 15, count)})


def spoilt(count=3000):
    """Rows 0 to 29 hold errors that take every numeric check. The next eight form a group."""
    random = np.random.default_rng(1)
    frame = animals(count)
    frame["height"] = random.uniform(50, 150, count).round(1)
    frame["girth"] = (1.3 * frame.height + random.normal(0, 1, count)).round(1)
    frame["volts"] = 230.0
    frame["feed"] = random.normal(9, 1, count).round(2)
    frame["water"] = random.normal(30, 3, count).round(2).astype(str).astype(object)
    frame.loc[0:4, "water"] = "#REF!"
    frame.loc[5:14, "age"] = -999
    frame.loc[15:18, "volts"] = 221.5, 236.1, 228.0, 233.3
    frame.loc[19:24, "feed"] *= [10, 20, 100, 300, 1000, 5000]
    frame.loc[25:29, "height"] = 55, 60, 70, 80, 90
    frame.loc[25:29, "girth"] = 1.3 * frame.height[25:30] + [55, 65, 58, 62, 56]
    frame.loc[30:37, "kind"] = "whale"
    frame.loc[30:37, "kg"] = random.normal(40_000, 2000, 8)
    return frame


def repairs(table, **options):
    """The replacement of each cell that has one, whether it is sure or only suggested."""
    return _replacements(findings(table, **options))


def suggestions(table, **options):
    """The replacements that are written only on request."""
    return _replacements(findings(table, **options).query("action == 'review'"))


def _replacements(found):
    found = found[found.replacement.notna()]
    return dict(zip(zip(found.index, found.column, strict=True), found.replacement, strict=True))


def rules(table):
    return oddrows.detect(table).run.groups[0].judged.fit.scorer.rules()


def export(count=6000):
    """Orders in a shop, with no error."""
    random = np.random.default_rng(2)
    buyer, item = random.integers(400, size=count), random.integers(30, size=count)
    lands = random.choice(["Portugal", "Germany", "Denmark", "New Zealand"], 400)
    placed = np.datetime64("2025-03-01") + np.sort(random.integers(150, size=count))
    units = random.geometric(0.5, count)
    price = (random.integers(4, 120, 30) + 0.49)[item]
    columns = {
        "order_id": 50_000 + np.arange(count),
        "placed": placed.astype(str),
        "sent": (placed + random.integers(1, 7, count)).astype(str),
        "buyer": [f"B{one:04d}" for one in buyer],
        "land": lands[buyer],
        "item": [f"P-{one:03d}" for one in item],
        "units": units,
        "price": price,
        "amount": (units * price).round(2),
        "mail": [f"buyer{one}@example.org" for one in buyer],
        "zip": np.char.zfill(random.integers(500, 99_999, 400).astype(str), 5)[buyer],
    }
    return pd.DataFrame(columns).astype(object)
