import numpy as np
import pandas as pd
import pytest

import oddrows
from tests.checks.tables import beside_noise, findings, flagged
from tests.reference.numbers import exceptions


@pytest.mark.parametrize("count", [6, 60])
def test_scattered_exceptions_are_flagged(count):
    random, values = np.random.default_rng(0), np.full(600, 230.0)
    values[random.choice(600, count, replace=False)] += random.normal(0, 5, count).round(2)
    found, (usual, rows) = findings(beside_noise(values), "exception"), exceptions(values.tolist())
    assert found.index.tolist() == rows == flagged(beside_noise(values))
    assert set(found.expected.astype(float)) == {usual}
    assert f"it is 230 in {600 - count} of 600 rows" in found.why.iloc[0]


def test_exceptions_that_repeat_are_other_levels():
    values = np.random.default_rng(0).choice([4, 5, 6], 600, p=[0.05, 0.9, 0.05])
    assert not flagged(beside_noise(values))


def test_a_ceiling_is_no_constant():
    values = np.random.default_rng(0).normal(110, 8, 600).round(2).clip(max=100)
    assert findings(beside_noise(values)).empty


def test_a_flat_count_may_rise_by_one():
    days = pd.date_range("2021-03-01", periods=60).astype(str)
    assert not flagged(pd.DataFrame({"date": days, "members": np.repeat([412, 413], [57, 3])}))


@pytest.mark.parametrize(("usual", "other"), [(7, 70), (0.001, 0.9)])
def test_one_far_exception_is_flagged_in_any_unit(usual, other):
    assert flagged(beside_noise(np.append(np.full(300, usual), other))) == [300]


def test_a_column_that_was_always_zero_is_still_checked_later():
    model = oddrows.detect(beside_noise(np.zeros(500))).model
    later = beside_noise(np.zeros(100))
    later.loc[[8, 61], "x"] = 5000
    assert np.flatnonzero(oddrows.check(model, later).is_outlier).tolist() == [8, 61]
