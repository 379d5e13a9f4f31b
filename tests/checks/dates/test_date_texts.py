import pandas as pd

from tests.checks.tables import beside_noise, flagged


def days():
    return list(pd.date_range("2020-01-01", periods=600).strftime("%b %d, %Y"))


def test_a_range_of_days_is_a_convention():
    assert flagged(beside_noise(["soon", "May 23-24, 2020", *days()])) == [0]


def test_many_unreadable_dates_are_all_flagged():
    spoilt = [
        f"{one[: row % 12]}{'#%~^'[row % 4]}{one[row % 12 :]}" for row, one in enumerate(days())
    ]
    assert flagged(beside_noise(spoilt[:60] + days())) == list(range(60))
