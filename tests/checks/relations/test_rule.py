import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from tests.checks.tables import findings, flagged, repairs, rules, suggestions


def amounts(names="ab", count=1500):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.uniform(5, 500, count).round(2) for name in names})
    return frame.assign(n=random.geometric(0.4, count), d=random.choice([0, 0.05, 0.1, 0.2], count))


def with_result(formula, frame=None):
    frame = amounts() if frame is None else frame
    return frame.assign(t=frame.eval(formula).round(2))


def test_the_triples_are_those_that_brute_force_finds():
    frame = amounts("abcefghi").eval("x = a + b\ny = c * n\nz = e - f\nw = g / h").round(3)
    frame = frame.sample(frac=1, axis=1, random_state=0)
    wanted = {
        frozenset((one, two, three))
        for one, two in combinations(frame, 2)
        for three in frame
        for join in (np.add, np.multiply)
        if np.allclose(join(frame[one], frame[two]), frame[three], rtol=0, atol=0.3)
        and three not in (one, two)
        and "d" not in (one, two)
    }
    stated = [re.fullmatch(r"(\w) = (\w) [-+*/] (\w) in .*", one) for one in rules(frame)]
    assert len(wanted) == 4
    assert {frozenset(one.groups()) for one in stated if one} == wanted


@pytest.mark.parametrize(
    "formula",
    [
        "a + b",
        "a * n",
        "100 * a / b",
        "0.19 * a",
        "0.08875 * a",
        "a * n * (1 - d)",
        "a * (1 + d)",
        "a * n + d",
    ],
)
def test_a_rule_is_stated_and_its_breaches_are_flagged(formula):
    frame = with_result(formula)
    right = frame.t.copy()
    frame.loc[:3, "t"] = (right[:4] * 1.07 + 0.5).round(2)
    assert f"t = {formula} in 1,496 of 1,500 rows" in rules(frame)
    assert flagged(frame) == [0, 1, 2, 3]
    assert all(float(one) == right[row] for (row, _), one in repairs(frame).items())


@pytest.mark.parametrize(
    ("parts", "rows", "kind"), [(12, 1500, "f8"), (3, 900, "f4"), (2, 30, "f8")]
)
def test_sums_with_blanks_and_negative_parts(parts, rows, kind):
    frame = amounts(map("p{}".format, range(parts)), rows).drop(columns=["n", "d"]) - 100
    frame = frame.assign(t=frame.sum(axis=1)).round(2).astype(kind)
    frame.loc[5::10, "p1"] = np.nan
    frame.loc[0, "t"] += 3
    assert findings(frame, "rule").action.to_dict() == {0: "review"}  # any part may be wrong


def test_a_sum_among_many_columns():
    frame = with_result("c7 + c150", amounts(map("c{}".format, range(200)), 400))
    assert "t = c7 + c150 in 400 of 400 rows" in rules(frame)


def test_gross_errors_hide_no_rule():
    frame = with_result("a * n")
    wanted = {(row, "t"): one for row, one in frame.t[:25].items()}
    frame.loc[:24, "t"] *= 100
    mended = {cell: float(one) for cell, one in suggestions(frame).items()}
    assert flagged(frame) == list(range(25))
    assert len(mended) > 20
    assert mended.items() <= wanted.items()


@pytest.mark.parametrize("wrong", [np.ones(40, int), np.arange(40) % 5 + 1], ids=["reset", "any"])
def test_a_right_total_is_not_fitted_to_a_wrong_quantity(wrong):
    frame = with_result("a * n")
    wanted = np.flatnonzero(frame.n[:40] != wrong).tolist()
    frame.loc[:39, "n"] = wrong
    assert flagged(frame) == wanted
    assert all(column == "n" for _, column in repairs(frame))


def test_a_second_rule_says_which_cell_is_wrong():
    frame = with_result("a * 0.2").eval("g = a + t").round(2)
    right = frame.a[0]
    frame.loc[0, "a"] += 20
    assert suggestions(frame) == {(0, "a"): str(right)}


def test_half_a_cent_has_no_sure_repair():
    frame = amounts().eval("n = n / 2")
    frame.loc[:1, ["a", "n"]] = [[100.05, 1.5], [100.06, 1.5]]
    frame = with_result("a * n", frame)
    frame.loc[:1, "t"] = 171.13
    assert flagged(frame) == [0, 1]
    assert (0, "t") not in repairs(frame)


def test_a_second_rate_is_noted_and_a_hidden_discount_is_not_undone():
    frame = amounts().assign(rate=np.where(np.arange(1500) < 20, 0.07, 0.19))
    taxed = with_result("a * rate", frame).drop(columns="rate")
    assert set(findings(taxed).index) == set(range(20))
    assert set(findings(taxed, "rule").flagged) == {False}
    sold = with_result("a * n * (0.81 + rate)", frame).drop(columns="rate")
    assert findings(sold, "rule").action.to_dict() == dict.fromkeys(range(20), "review")


def test_a_column_that_excuses_breaches():
    frame = amounts().assign(d=np.where(np.arange(1500) < 20, 3.0, 0))
    frame = with_result("a * n * (1 + d / 7)", frame)
    assert "t = a * n in 1,480 of 1,480 rows where d = 0" in rules(frame)


def test_an_estimate_and_a_copy_are_no_rules():
    frame = with_result("a + b").eval("c = n")
    frame["t"] += np.random.default_rng(1).normal(0, 0.05, 1500).round(2)
    assert not [one for one in rules(frame) if re.match(r"\w = ", one)]


def bills(extra):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"net": random.lognormal(3, 0.6, len(extra)).round(2), "extra": extra})
    table["tip"] = (table.net * random.uniform(0.1, 0.3, len(table))).round(2)
    return table.assign(total=table.sum(axis=1).round(2))


@pytest.mark.parametrize("zeros", [0.002, 0.03, 0.35, 0.96])
def test_zeros_that_obey_a_sum_are_real_and_every_row_is_judged(zeros):
    random = np.random.default_rng(1)
    extra = np.where(random.random(4000) < zeros, 0, random.uniform(5, 7, 4000).round(2))
    table, wrong = bills(extra), sorted([np.argmin(extra), np.argmax(extra)])
    table.loc[wrong, "total"] += 2.5
    found = findings(table).query("flagged and kind in ('rule', 'placeholder')")
    assert sorted(found.index) == wrong
    assert found.flagged.all()
    [rule] = rules(table)
    assert re.fullmatch(r"total = net \+ (extra \+ tip|tip \+ extra) in 3,998 of 4,000 rows", rule)


def test_zeros_that_break_a_sum_are_still_placeholders():
    table = bills(np.random.default_rng(1).uniform(5, 7, 4000).round(2))
    table.loc[:39, "extra"] = 0
    assert findings(table, "placeholder").index.tolist() == list(range(40))
