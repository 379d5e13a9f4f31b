"""Seeded sound tables, and short ways to ask what a run would change in them."""

import numpy as np
import pandas as pd

import oddrows
from oddrows.detectors.findings import Action

PLANTS = {"fern": 6.5, "cactus": 4.25, "orchid": 18.75, "ivy": 7.8, "palm": 31.4, "basil": 2.6}


def nursery(count=600, seed=0):
    """The plant decides the price, and cost is pots x price."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"sale_id": np.arange(count) + 3000 + 10_000 * seed})
    table["plant"] = random.choice(list(PLANTS), count)
    table["pots"] = random.integers(2, 15, count)
    table["price"] = table.plant.map(PLANTS)
    table["height"] = random.normal(40, 4, count).round(1)
    return costed(table)


def costed(table):
    return table.assign(cost=(table.pots * table.price).round(2))


def with_delivery(table):
    """A second rule speaks of the cost."""
    delivery = np.random.default_rng(7).uniform(2, 12, len(table)).round(2)
    return table.assign(delivery=delivery, billed=(table.cost + delivery).round(2))


def beside(**columns):
    """With an id and a measurement that have nothing to do with the columns."""
    table = pd.DataFrame(columns)
    noise = np.random.default_rng(8).normal(20, 2, len(table)).round(2)
    return table.assign(entry_id=np.arange(len(table)) + 100, noise=noise)


def with_cells(table, column, cells):
    """Text makes the whole column text, as it would be in a file."""
    table = table.copy()
    if any(isinstance(one, str) for one in cells.values()):
        table[column] = table[column].astype(str)
    table.loc[list(cells), column] = list(cells.values())
    return table


def with_copy(table, row, **changes):
    return pd.concat([table, table.loc[[row]].assign(**changes)], ignore_index=True)


def offers(result):
    """The sure changes and the suggested ones: by row from 0 and column, the value or action."""
    sure, suggested = {}, {}
    for line in (one for batch in result.findings_batches() for one in batch.to_pylist()):
        cell = line["row"] and line["row"] - 1, line["column"]
        if line["action"] == Action.DROP:
            sure[cell[0], None] = "drop"
        elif line["action"] != Action.REVIEW:
            sure[cell] = line["replacement"] or "blank"
        elif line["replacement"]:
            suggested[cell] = line["replacement"]
        elif line["kind"] == "placeholder":
            suggested[cell] = "blank"
        elif line["kind"] == "duplicate" and line["column"] is None:
            suggested[cell] = "drop"
    return sure, suggested


def offered(table, **options):
    return offers(oddrows.detect(table, **options))


def assert_untouched(table, model=None):
    result = oddrows.check(model, table) if model else oddrows.detect(table)
    assert offers(result)[0] == {}
    pd.testing.assert_frame_equal(result.fixed(), table)
