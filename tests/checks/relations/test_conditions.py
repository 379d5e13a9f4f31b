"""Extras, caps and floors are no errors, and errors that resemble them still are."""

import numpy as np
import pandas as pd
import pytest

import oddrows
from tests.checks.tables import findings, flagged, rules


def sales():
    random = np.random.default_rng(1)
    a, b = random.lognormal(3, 0.5, (2, 600)).round(2)
    hours = random.integers(10, 45, 600)
    extra = np.where(random.random(600) < 0.1, random.uniform(1, 90, 600).round(2), np.nan)
    return pd.DataFrame({"a": a, "b": b, "hours": hours, "extra": extra})


BENDS = {
    "hours <= 40": lambda rows: rows.b * (rows.hours + (rows.hours - 40).clip(0) / 2),
    "a <": lambda rows: rows.b * rows.a.clip(upper=40),
    "t > 150": lambda rows: (rows.a * rows.b).clip(150),
    "extra is null": lambda rows: rows.a + rows.b + rows.extra.fillna(0),
}


@pytest.mark.parametrize("condition", BENDS)
def test_a_rule_is_learned_where_it_holds(condition):
    rows = sales().assign(t=lambda rows: BENDS[condition](rows).round(2))
    plain = rows.query("hours < 30 and 20 < a < 30 and b > 15 and extra.isna()").index[0]
    rows.loc[plain, "t"] += 13
    assert [one for one in rules(rows) if f"where {condition}" in one]
    assert findings(rows).query("flagged").index.tolist() == [plain]


@pytest.mark.parametrize("spoil", [lambda one: one * 1000, lambda one: one * 0 + 0.01])
@pytest.mark.parametrize("name", ["a", "t"])
def test_errors_that_all_lie_on_one_side_make_no_bend(name, spoil):
    rows = sales()[["a", "b"]].eval("t = a * b").round(2)
    rows.loc[:29, name] = spoil(rows[name][:30])
    assert not [one for one in rules(rows) if "where" in one]
    assert set(range(30)) <= set(findings(rows).query("flagged").index)


def test_a_bonus_that_most_rows_lack_flags_none():
    random = np.random.default_rng(1)
    base, bonus = random.lognormal(8, 0.3, 300), random.lognormal(6, 0.5, 300)
    rows = pd.DataFrame({"base": base, "tax": base * random.uniform(0.15, 0.3, 300)}).round(2)
    rows["bonus"] = np.where(random.random(300) < 0.1, bonus.round(2), np.nan)
    assert flagged(rows.assign(net=(rows.base - rows.tax + rows.bonus.fillna(0)).round(2))) == []


def test_a_constant_gives_way_to_the_column_that_usually_holds_it():
    rows = sales()[["a"]].assign(postage=lambda rows: np.where(rows.a > 45, 0, 4.99))
    assert "t = a + postage in 600 of 600 rows" in rules(rows.eval("t = a + postage").round(2))


def test_a_price_that_has_not_changed_yet_is_a_column_and_no_constant():
    def load(price):
        return sales()[["a"]].assign(price=price).eval("t = a * price").round({"t": 2})

    assert "t = a * price in 600 of 600 rows" in rules(load(1.459))
    later = oddrows.check(oddrows.detect(load(1.459)).model, load(1.479)).findings()
    assert "rule" not in set(later.kind)
