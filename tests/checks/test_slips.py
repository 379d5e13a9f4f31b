import numpy as np
import pandas as pd
import pytest

import oddrows
from tests.checks.tables import beside_noise, findings, flagged


def measured(mean, spread, decimals=0, count=400):
    return np.random.default_rng(0).normal(mean, spread, count).round(decimals)


@pytest.mark.parametrize(
    ("value", "right", "slip"),
    [
        (1720, "172", "172 with a moved decimal point"),
        (1.72, "172", "metres"),
        (-172, "172", "the wrong sign"),
        (1723, "", "an extra digit"),
    ],
)
def test_a_slip_is_named_and_only_suggested(value, right, slip):
    column = measured(172, 7)
    column[3] = value
    (found,) = findings(beside_noise(column)).query("flagged").fillna("").itertuples()
    assert (found.Index, found.action, found.replacement) == (3, "review", right)
    assert slip in found.why


def test_two_swapped_cells_are_named():
    frame = pd.DataFrame({"cm": measured(172, 4), "kg": measured(70, 3)[::-1]})
    frame.loc[5] = 71, 175
    assert "changed places with" in findings(frame).loc[[5]].why.iloc[0]


def fevers():
    celsius = measured(37, 0.4, 1)
    return celsius, np.append((celsius[:60] * 1.8 + 32).round(1), celsius[60:])


def test_many_rows_in_another_unit_are_each_undone():
    celsius, written = fevers()
    found = findings(beside_noise(written)).query("flagged")
    assert found.replacement.astype(float).tolist() == celsius[:60].tolist()
    assert "Fahrenheit" in found.why[0]


def test_a_model_knows_the_wrong_unit():
    frame = beside_noise(fevers()[1])
    assert oddrows.check(oddrows.detect(frame).model, frame).is_outlier.sum() == 60


def test_a_column_of_units_is_an_excuse_and_one_source_of_many_is_not():
    frame, is_odd = beside_noise(fevers()[1]), np.arange(400) < 60
    assert not flagged(frame.assign(unit=np.where(is_odd, "F", "C")))
    wards = np.where(is_odd, "east", np.resize(["north", "south", "west", "annex"], 400))
    assert flagged(frame.assign(ward=wards)) == list(range(60))


def test_a_second_mode_that_no_slip_fits_is_sound_but_not_the_stretch_before_it():
    column = np.concatenate([measured(20, 1, 1), measured(130, 2, 1), [71.3]])
    assert flagged(beside_noise(column)) == [800]


def test_an_angle_on_the_far_side_of_its_circle():
    found = findings(beside_noise(np.append(measured(0, 15) % 360, 185))).query("flagged")
    assert found.index.tolist() == [400]
    assert "far side" in found.why[400]


@pytest.mark.parametrize(("shift", "count"), [(100, 40), (70, 0)])
def test_many_births_a_century_late(shift, count):
    right = pd.date_range("1965-01-01", periods=400, freq="31D")
    born = (right[:40] + pd.DateOffset(years=shift)).append(right[40:])
    found = findings(beside_noise(born.astype(str))).query("flagged")
    assert len(found) == count
    assert all("century" in why for why in found.why)


def test_day_and_month_swapped_in_one_of_two_dates():
    ordered = pd.date_range("2023-01-01", periods=400)
    shipped = ordered + pd.to_timedelta(np.resize([1, 2, 3, 4], 400), "D")
    frame = pd.DataFrame({"ordered": ordered.astype(str), "shipped": shipped.astype(str)})
    frame.loc[36, "shipped"] = "2023-07-02"
    assert findings(frame).query("flagged").replacement.to_dict() == {36: "2023-02-07"}


@pytest.mark.parametrize(("factor", "rows"), [(10.001, [199]), (1.5, []), (0, [])])
def test_the_newest_running_total_needs_a_slip(factor, rows):
    totals = np.cumsum(measured(500, 90, count=200))
    frame = pd.DataFrame({"day": pd.date_range("2023-01-01", periods=200), "total": totals})
    frame = pd.concat([frame.assign(shop="a"), frame.assign(shop="b", total=totals * 30)])
    frame.iloc[199, 1] = round(totals[-1] * factor)
    assert flagged(frame) == rows


def test_a_jump_in_the_newest_reading():
    level = (50 + 20 * np.sin(np.arange(600) / 40) + measured(0, 0.1, 2, 600)).round(1)
    level[-1] -= 30
    frame = pd.DataFrame({"at": pd.date_range("2023-01-01", periods=600, freq="h"), "level": level})
    assert "newest row" in findings(frame).query("flagged").why[599]
