"""More dirt hides no rule, and what only resembles a rule flags nothing."""

import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows.models.archive import read_archive, write_archive
from tests.checks.relations.test_durations import stays
from tests.checks.relations.test_rule import amounts, with_result
from tests.checks.tables import findings, rules

SLIPS = {
    "small": lambda values, random: values + random.uniform(1, 9, len(values)).round(2),
    "hundredfold": lambda values, random: values * 100,
    "shuffled": lambda values, random: np.roll(values, 1),
    "sign": lambda values, random: -values,
}


def broken_rows(frame):
    found = findings(frame, "rule")
    return set(found.index[found.flagged])


@pytest.mark.parametrize("slip", SLIPS)
@pytest.mark.parametrize("name", ["t", "a"])
@pytest.mark.parametrize("formula", ["a * n", "a + b + c", "a * n * (1 - d)", "0.19 * a"])
def test_an_equation_that_a_fifth_of_the_rows_break(formula, name, slip):
    frame = with_result(formula, amounts("abce", 1000))
    frame.loc[:199, name] = SLIPS[slip](frame[name][:200].to_numpy(), np.random.default_rng(1))
    result = oddrows.detect(frame)
    assert [one.support for one in result.rules if " = " in str(one)] == [(800, 1000)]
    assert result.is_outlier[:200].all()
    assert result.is_outlier[200:].sum() < 5


def test_the_odds_fall_smoothly_and_the_breaches_are_one_cause():
    scores = []
    for count in 10, 90, 300:
        frame = with_result("a + b")
        frame.loc[: count - 1, "t"] = SLIPS["small"](frame.t[:count], np.random.default_rng(1))
        result = oddrows.detect(frame)
        assert result.causes()[0] == (count, "t breaks the rule that t = a + b")
        scores.append(np.median(result.scores[:count]))
    assert scores[0] > scores[1] > scores[2] > 6


def test_orders_and_durations_that_a_fifth_of_the_rows_break():
    dates = stays("days")
    nights = (dates.end - dates.start).dt.days
    wrong = nights + (dates.index < 160) * np.random.default_rng(1).integers(2, 30, 800)
    assert broken_rows(dates.assign(n=wrong)) == set(range(160))
    dates.loc[:159, ["start", "end"]] = dates.loc[:159, ["end", "start"]].to_numpy()
    assert broken_rows(dates) == set(range(160))


def test_a_stock_that_is_far_above_its_capacity_in_a_fifth_of_the_rows():
    random = np.random.default_rng(0)
    room = random.uniform(100, 1000, 2000).round()
    stock = (room * random.uniform(0, 1, 2000)).round()
    stock[:400] += 2000
    assert "room >= stock in 1,600 of 2,000 rows" in rules(
        pd.DataFrame({"stock": stock, "room": room})
    )


@pytest.mark.parametrize(
    "formula", ["a + b + 4.95 * some", "a * n * (1 - 0.15 * some)", "a + b + c * some"]
)
def test_a_second_formula_in_a_fifth_of_the_rows_flags_none(formula):
    frame = with_result(formula, amounts("abc").assign(some=np.arange(1500) % 5 == 0))
    frame = frame.assign(c=frame.c * frame.some).drop(columns="some")
    assert not broken_rows(frame)


@pytest.mark.parametrize("mean", [0.7, 1.5, 3])
def test_days_late_that_thin_out_past_zero_are_no_order(mean):
    frame, random = stays("days", 3000), np.random.default_rng(1)
    frame["end"] = frame.start + pd.to_timedelta(random.normal(mean, 1.5, 3000).round(), "D")
    assert not broken_rows(frame)


def test_a_rounded_share_is_the_result_of_its_ratio():
    random = np.random.default_rng(0)
    tries = random.integers(50, 200, 1000)
    hits = random.binomial(tries, random.uniform(0.05, 0.5, 1000))
    frame = pd.DataFrame({"hits": hits, "tries": tries, "share": (hits / tries).round(4)})
    equations = [one for one in rules(frame) if " = " in one]
    assert equations == ["share = hits / tries in 1,000 of 1,000 rows"]


def test_rounded_factors_get_a_tolerance_each(tmp_path):
    random = np.random.default_rng(0)
    a, b = random.uniform(5, 500, (2, 900))
    frame = pd.DataFrame({"a": a, "b": b, "t": a * b}).round(2)
    frame.loc[0, "t"] *= 1.1
    [rule] = oddrows.detect(frame, save_rules=tmp_path / "rules.toml").rules
    assert rule.tolerance == {"t": 0.02, "a": 0.02, "b": 0.02}
    assert oddrows.detect(frame, rules=tmp_path / "rules.toml").ranking().tolist() == [0]


def test_a_term_that_a_spreadsheet_showed_with_an_exponent_keeps_its_sum():
    a, b = np.random.default_rng(0).normal(0, 0.01, (2, 900)).round(9)
    a[:3], b[:3] = [5.5849e-05, 5.5849e-05, 5.2e-05], 0.001
    frame = pd.DataFrame({"a": a, "b": b, "t": (a + b).round(9)})
    frame.loc[:2, "a"] = [5.58e-05, 5.5809e-05, 5.58e-05]
    assert findings(frame, "rule").index.tolist() == [1, 2]


def test_support_is_counted_over_the_whole_table():
    frame = with_result("a + b", amounts(count=60_000))
    frame.loc[:6, "t"] += 3
    assert "t = a + b in 59,993 of 60,000 rows" in rules(frame)
    assert findings(frame, "rule").why.str.contains("59,993 of 60,000").sum() == 7


@pytest.mark.parametrize(
    "damage", [{"holds": "t = a"}, {"parsed": [["=", ["column", "t"]]]}, {"support": [9, 1]}]
)
def test_a_damaged_rule_in_a_model_is_an_input_error(damage, tmp_path):
    oddrows.detect(with_result("a + b"), save_model=tmp_path / "model")
    stored = read_archive(tmp_path / "model")
    [rule] = stored.content["groups"][0]["scorer"]["checks"]["rule"]["rules"]
    assert rule["holds"] == "t = a + b"
    rule |= damage
    with (tmp_path / "new").open("wb") as sink:
        write_archive(stored, sink)
    with pytest.raises(oddrows.InputError, match="damaged"):
        oddrows.load(tmp_path / "new")
