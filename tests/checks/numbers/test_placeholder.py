import numpy as np
import pytest

from oddrows import AutoDetector
from tests.checks.tables import beside_noise, findings, flagged
from tests.reference.numbers import placeholders


@pytest.mark.parametrize("share", [0.005, 0.23, 0.6])
@pytest.mark.parametrize("code", [-999, 9999, 65535, -4321])
def test_its_share_is_no_defence(code, share):
    random = np.random.default_rng(0)
    values = np.where(random.random(2000) < share, code, random.gamma(3, 5, 2000).round(1))
    found, expected = findings(beside_noise(values)), placeholders(values.tolist())
    assert found.index.tolist() == expected == np.flatnonzero(values == code).tolist()
    verdicts = set(zip(found.kind, found.action, found.flagged, strict=True))
    action = "review" if code == -4321 else "blank"  # only a customary code is blanked unasked
    assert verdicts == {("placeholder", action, True)}


@pytest.mark.parametrize(("count", "wrong"), [(1000, 35), (1000, 90), (100, 8), (12, 1)])
def test_common_ones_do_not_hide_each_other(count, wrong):
    rows = np.random.default_rng(0).normal(50, 5, (count, 3))
    rows[:wrong, 0] = 99_999
    assert np.flatnonzero(AutoDetector().fit(rows).is_outlier_).tolist() == list(range(wrong))


def test_zero_is_one_only_where_nothing_else_comes_near_it():
    random = np.random.default_rng(0)
    pulse, visits = random.normal(85, 16, 2000).round(), random.poisson(4, 2000)
    pulse[100:140] = visits[100:140] = 0
    assert flagged(beside_noise(pulse)) == list(range(100, 140))
    assert findings(beside_noise(visits)).empty


def test_the_zeros_of_a_row_without_values_vouch_for_each_other():
    random = np.random.default_rng(0)
    table = beside_noise(random.normal(85, 16, 2000).round())
    table["grade"] = random.choice([1, 2, 3], 2000, p=[0.002, 0.5, 0.498])
    table["visits"] = random.poisson(4, 2000)
    table.loc[7, ["grade", "visits"]] = 0
    assert findings(table, "placeholder").empty
    table.iloc[7, 0] = 0
    found = findings(table, "placeholder")
    assert sorted(found.column.items()) == sorted([(7, table.columns[0]), (7, "grade")])


def test_minus_one_inside_a_signed_column_is_a_value():
    values = np.random.default_rng(0).normal(5, 8, 2000).round()
    values[:100] = -1
    assert findings(beside_noise(values)).empty
    values[100:] = np.abs(values[100:]) + 5
    assert findings(beside_noise(values), "placeholder").index.tolist() == list(range(100))


@pytest.mark.parametrize("percent", [80, 97])
def test_a_column_that_is_nearly_all_placeholder_is_reported_once(percent):
    values = np.random.default_rng(0).normal(50, 5, 1000).round(1)
    values[: 10 * percent] = -999
    (line,) = findings(beside_noise(values)).itertuples()
    assert (line.column, line.value, line.flagged) == ("x", "-999", False)
    assert f"{percent}% of its rows" in line.why


def test_it_is_blank_for_the_checks_that_follow():
    values = np.random.default_rng(0).normal(50, 5, 1000).round(1)
    values[:300], values[500] = 9999, 500
    found = findings(beside_noise(values))
    assert found.kind.to_dict() == dict.fromkeys(range(300), "placeholder") | {500: "extreme"}


@pytest.mark.parametrize(
    ("prices", "doubted"),
    [
        ([9, 19, 29, 49, 99], None),
        ([199, 299, 499, 999], None),
        ([19, 29, 49, 9999], 9999),
        ([99, 150, 175, 200], None),
        ([1, 2, 3, 4, 5, 99], 99),
    ],
)
def test_nines_that_are_like_the_other_prices_are_a_price(prices, doubted):
    values = np.random.default_rng(0).choice(prices, 300)
    assert flagged(beside_noise(values)) == np.flatnonzero(values == doubted).tolist()
