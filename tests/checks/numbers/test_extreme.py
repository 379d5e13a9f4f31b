import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows import AutoDetector
from tests.checks.tables import animals, beside_noise, findings, flagged
from tests.reference.numbers import past_a_gap

SHAPES = {
    "normal": lambda random: random.normal(size=3000),
    "uniform": lambda random: random.uniform(-1, 1, 3000),
    "laplace": lambda random: random.laplace(size=3000),
    "lognormal": lambda random: random.lognormal(size=3000),
    "pareto": lambda random: 1 + random.pareto(1.5, 3000),
}


@pytest.mark.parametrize("wrong", [0, 1, 7])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_tail_is_ordinary_and_what_lies_past_a_gap_is_not(shape, wrong):
    random = np.random.default_rng(1)
    values = SHAPES[shape](random)
    values[:wrong] = values.max() * random.uniform(100, 200, wrong)
    found = findings(beside_noise(values), "extreme").query("flagged")
    assert found.index.tolist() == past_a_gap(values.tolist(), 30) == list(range(wrong))


@pytest.mark.parametrize("shape", ["normal", "uniform", "lognormal"])
@pytest.mark.parametrize("whole_rows", [False, True])
def test_gross_errors_in_3_percent_of_the_rows_are_flagged(shape, whole_rows):
    rows, random = (
        getattr(np.random.default_rng(7), shape)(size=(20_000, 5)),
        np.random.default_rng(1),
    )
    errors = random.choice([-1, 1], (600, 5)) * random.uniform(3, 30, (600, 5)) * np.ptp(rows)
    wrong = whole_rows | (random.integers(5, size=(600, 1)) == np.arange(5))
    rows[:600] = np.where(wrong, errors, rows[:600])
    flags = AutoDetector().fit(rows).is_outlier_
    assert flags[:600].mean() >= 0.9
    assert flags[600:].mean() <= 0.001


def test_the_grounds_are_the_range_of_the_other_rows():
    values = np.random.default_rng(0).normal(50, 5, 300)
    values[0] = 1e308
    (line,) = findings(beside_noise(values)).itertuples()
    least, greatest = values[1:].min(), values[1:].max()
    assert line.why == f"x is 1e+308; in 299 other rows it lies from {least:.4g} to {greatest:.4g}"


@pytest.mark.parametrize("wrong", [-48.5, 0.485, 5e-324])
def test_a_lost_sign_or_a_value_far_too_small(wrong):
    values = np.random.default_rng(0).lognormal(4, 0.4, 1000).round(1)
    values[5] = wrong
    assert flagged(beside_noise(values)) == [5]


@pytest.mark.parametrize("seed", range(5))
def test_a_tail_that_runs_through_zero_is_no_lost_sign(seed):
    values = np.random.default_rng(seed).normal(25, 10, 2000).round(1)
    assert 0 < (values < 0).mean() < 0.01
    assert not flagged(beside_noise(values))


@pytest.mark.parametrize(("value", "is_flagged"), [(5, False), (50, True)])
def test_a_lone_count_among_zeros_ranks_first_and_is_flagged_if_large(value, is_flagged):
    result = oddrows.detect(np.append(np.zeros(1000), value))
    assert result.ranking(1).tolist() == [1000]
    assert np.flatnonzero(result.is_outlier).tolist() == [1000] * is_flagged


@pytest.mark.parametrize("shape", ["normal", "uniform", "lognormal"])
def test_a_clean_table_is_spared(shape):
    assert not flagged(getattr(np.random.default_rng(7), shape)(size=(20_000, 5)))


def test_a_column_of_mostly_zeros_is_judged_by_its_other_values():
    random = np.random.default_rng(2)
    rain = (random.exponential(5, 1500) + 0.1).round(1) * (random.random(1500) < 0.08)
    rain[70] = 900
    assert flagged(beside_noise(rain)) == [70]


@pytest.mark.parametrize("share", [0.003, 0.02, 0.2])
def test_a_rare_yes_in_a_yes_or_no_column_is_ordinary(share):
    assert not flagged(beside_noise(1.0 * (np.random.default_rng(0).random(20_000) < share)))


@pytest.mark.parametrize("seed", range(4))
def test_small_tables_of_counts_are_ordinary(seed):
    rows = np.random.default_rng(seed).poisson([0.3, 2, 0.5], (30, 3))
    assert not AutoDetector().fit(rows).is_outlier_.any()


@pytest.mark.parametrize("count", [20, 50, 200])
def test_a_thousand_columns_of_noise_hold_no_error(count):
    rows = np.random.default_rng(0).normal(size=(count, 1000))
    rows[3, 500] = 90
    assert flagged(rows) == [3]


def test_a_second_cloud_is_kept_and_a_lone_row_is_not():
    random = np.random.default_rng(1)
    clouds = random.normal(50, 5, (1840, 2)), random.normal(5000, 500, (160, 2))
    assert flagged(np.vstack([[[50, 90_000]], *clouds])) == [0]


def test_far_rows_that_agree_are_a_group_that_ranks_first():
    rows = np.random.default_rng(0).normal(50, 5, (2000, 3))
    rows[:12] *= 40
    found = findings(rows)
    assert found.kind.to_dict() == dict.fromkeys(range(12), "group")
    assert not found.flagged.any()
    assert sorted(oddrows.detect(rows).ranking(12)) == list(range(12))


def test_a_category_explains_its_own_far_rows_and_no_others():
    frame = animals(4000)
    frame.loc[:39, "kind"] = "whale"
    frame.loc[:39, "kg"] = np.random.default_rng(0).normal(40_000, 2000, 40)
    frame.loc[99, "kg"] = 40_000
    assert flagged(frame) == [99]
    assert findings(frame, "group").index.tolist() == list(range(40))


def test_a_row_that_is_large_in_two_columns_that_go_together_is_only_large():
    random = np.random.default_rng(0)
    people = random.lognormal(9, 0.5, 500)
    towns = pd.DataFrame({"people": people, "shops": people / 90 * random.lognormal(0, 0.3, 500)})
    towns.loc[0] = 2e6, 2e6 / 90
    towns.loc[1, "people"] = 2e6
    assert flagged(towns) == [1]
    towns.loc[0] *= 1000
    assert flagged(towns) == [0, 1]


def test_a_loose_partner_does_not_outvote_a_close_one():
    random = np.random.default_rng(0)
    sides = random.normal(random.uniform(4, 9, (2000, 1)), [0.03, 0.03, 0.5])
    sides[0] = 7, 70, 12
    found = findings(pd.DataFrame(sides, columns=["x", "y", "z"]), "extreme")
    assert found.column.to_dict() == {0: "y"}


def test_the_expected_value_goes_by_a_related_column_while_that_is_sound():
    random = np.random.default_rng(0)
    rooms = random.uniform(20, 100, 1000).round()
    frame = pd.DataFrame({"rooms": rooms, "beds": random.normal(2 * rooms, 4).round()})
    frame.loc[0], frame.loc[1] = (30, 6013), (np.nan, 7013)
    guided, alone = map(int, findings(frame, "extreme").expected)
    assert guided == pytest.approx(60, abs=5)
    assert alone == pytest.approx(frame.beds.median(), abs=1)


def test_a_cap_just_past_the_limit_is_only_unusual():
    column = np.random.default_rng(0).normal(50, 5, 2000).round(1)
    column[:5], column[5] = 140, 141
    assert flagged(beside_noise(column)) == [5]


@pytest.mark.parametrize(("value", "is_flagged"), [(340, False), (410, True), (900, True)])
def test_a_far_value_is_doubted_sooner_if_a_moved_point_explains_it(value, is_flagged):
    """The limit is near 330. 410 is ten times an ordinary value, and 900 is far enough anyway."""
    column = np.random.default_rng(0).normal(42, 2, 2000).round(1)
    column[:100] = np.linspace(50, 120, 100)
    column[100] = value
    assert findings(beside_noise(column)).flagged.to_dict() == {100: is_flagged}


def test_heights_may_lie_a_little_below_zero():
    heights = np.random.default_rng(0).exponential(300, 5000).round()
    heights[:4] = -3, -11, -20, -6
    assert not flagged(beside_noise(heights))
    heights[:4] = -310, -150, -700, -95
    assert flagged(beside_noise(heights)) == [0, 1, 2, 3]


def test_a_lone_99_is_not_blanked():
    column = np.random.default_rng(0).normal(30, 4, 2000).round()
    column[7] = 99
    assert findings(beside_noise(column)).action.tolist() == ["review"]


@pytest.mark.parametrize("ones", [0.2, 0.49, 0.51, 0.9])
@pytest.mark.parametrize("count", [400, 5000])
def test_strays_among_zeros_and_ones_are_found_whichever_is_the_median(ones, count):
    values = 1 * (np.arange(count) < ones * count)
    values = np.append([2, 5, 11], np.random.default_rng(0).permutation(values))
    assert flagged(beside_noise(values)) == [1, 2]


@pytest.mark.parametrize(
    ("least", "wrong", "usual"),
    [(0, 0.004, "it is 0 or lies from 1 to 59"), (-20, -9000.5, "it lies from -20 to 59")],
)
def test_the_stated_range_does_not_hold_the_odd_value(least, wrong, usual):
    values = np.random.default_rng(0).integers(least, 60, 1000).astype(float)
    values[5] = wrong
    assert usual in findings(beside_noise(values), "extreme").why[5]
