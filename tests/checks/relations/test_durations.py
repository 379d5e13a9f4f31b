import numpy as np
import pandas as pd
import pytest

import oddrows
from tests.checks.tables import findings, flagged, rules


def stays(unit, count=800):
    random = np.random.default_rng(0)
    start = pd.Timestamp("1960-01-01") + pd.to_timedelta(random.integers(0, 9000, count), "D")
    steps = {"days": ("D", 1, 20), "minutes": ("s", 60, 7200), "years": ("D", 6000, 16000)}[unit]
    end = start + pd.to_timedelta(random.integers(*steps[1:], count), steps[0])
    return pd.DataFrame({"end": end, "start": start})


def age(row):
    is_before_birthday = (row.end.month, row.end.day) < (row.start.month, row.start.day)
    return row.end.year - row.start.year - is_before_birthday


@pytest.mark.parametrize(
    ("unit", "measure", "slip"),
    [
        ("days", lambda row: (row.end - row.start).days, 1),
        ("days", lambda row: (row.end - row.start).days + 1, -1),
        ("minutes", lambda row: round((row.end - row.start).total_seconds() / 60), 2),
        ("years", age, -2),
    ],
    ids=["nights", "both ends", "rounded", "age"],
)
def test_a_number_that_is_not_the_time_between_its_dates_is_flagged(unit, measure, slip, tmp_path):
    table = stays(unit)
    table["n"] = right = table.apply(measure, axis=1)
    assert flagged(table, save_model=tmp_path / "model") == []
    table.loc[[5, 50], "n"] += slip
    table.loc[7, "end"] = pd.NaT
    found = findings(table, "rule").sort_index()
    assert flagged(table) == found.index.tolist() == [5, 50]
    assert found.expected.astype(float).tolist() == right[[5, 50]].tolist()
    [rule] = [one for one in rules(table) if one.startswith("n = ")]
    assert "end - start" in rule
    assert rule.endswith("in 797 of 799 rows")
    assert np.flatnonzero(oddrows.check(tmp_path / "model", table).is_outlier).tolist() == [5, 50]


@pytest.mark.parametrize(
    "measure",
    [
        lambda days, random: days + random.normal(0, 0.7, len(days)).round(),
        lambda days, random: np.where(random.random(len(days)) < 0.9, days, days - 2),
        lambda days, random: random.choice([0, 1, 3], len(days), p=[0.5, 0.49, 0.01]),
    ],
    ids=["an estimate", "working days", "a flag beside spans of under a year"],
)
def test_a_number_that_only_resembles_it_is_no_rule(measure):
    table = stays("days")
    table["n"] = measure((table.end - table.start).dt.days, np.random.default_rng(1))
    assert not findings(table, "rule").flagged.any()
