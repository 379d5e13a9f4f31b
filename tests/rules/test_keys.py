"""The tests of a dependency and of a unique key, against pandas."""

import numpy as np
import pandas as pd
import pytest

from oddrows.rules.dependencies import find_breaches
from oddrows.rules.repeats import repeated_keys
from oddrows.rules.rule import Rule
from oddrows.tables import exchange
from oddrows.tables.store import Piece, Store

RULE = Rule(key=("c1", "c2"), decides="c3")


def rows():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(6, size=(900, 2)), columns=["c1", "c2"], dtype=float)
    frame["c3"] = 10 * frame.c1 + frame.c2 + (random.random(900) < 0.1)
    return frame.mask(random.random(frame.shape) < 0.05)


def stored(frame, step):
    parts = [(at, Store.of_matrix(frame[at : at + step].to_numpy())) for at in range(0, 900, step)]
    pieces = [Piece(part.pieces[0].batch, at, at + step) for at, part in parts]
    table = Store(parts[0][1].schema, pieces)
    table.context.task_rows = step
    return table


@pytest.fixture(params=[900, 100])
def table(request, monkeypatch):
    monkeypatch.setattr(exchange, "_FEWEST_ROWS", 1)
    return stored(rows(), request.param)


def test_breaches_are_the_minorities_of_each_key(table):
    frame = rows().dropna()
    usual = frame.groupby(["c1", "c2"]).c3.transform(lambda own: own.mode()[0])
    found = find_breaches(table, RULE)
    assert dict(zip(found.rows, found.expected, strict=True)) == usual[usual != frame.c3].to_dict()


def test_repeats_are_the_later_rows_of_each_key(table):
    frame = rows().dropna(subset=["c1", "c2"])
    later = frame.index[frame.duplicated(["c1", "c2"])]
    assert repeated_keys(table, RULE.key).rows.tolist() == later.tolist()


def test_rows_out_of_scope_break_nothing(table):
    def nowhere(batch):
        return np.zeros(len(batch), bool)

    assert find_breaches(table, RULE, nowhere).expected == []
    assert repeated_keys(table, RULE.key, nowhere) is None
