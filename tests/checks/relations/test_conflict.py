import numpy as np
import pandas as pd
import pytest

import oddrows
from tests.checks.tables import findings, flagged, repairs, rules, suggestions

TOWNS = np.array([a + b for a in ("Ash", "Oak", "Elm", "Fir") for b in ("ford", "bury", "wick")])


def places(count=3000):
    codes = np.random.default_rng(0).integers(48, size=count)
    return pd.DataFrame(
        {"zip": [f"0{1000 + 37 * one}" for one in codes], "town": TOWNS[codes % 12]}
    )


def prices(count=3000):
    random = np.random.default_rng(1)
    items = random.integers(12, size=count)
    return pd.DataFrame({"item": TOWNS[items], "price": random.uniform(5, 90, 12).round(2)[items]})


def majority(frame, key, column):
    return frame.groupby(key)[column].transform(lambda own: own.mode()[0])


@pytest.mark.parametrize("wrong", [3, 30, 90, 180])
def test_conflicts_are_the_minorities_of_a_groupby(wrong):
    frame = places()
    frame.loc[: wrong - 1, "town"] = np.random.default_rng(1).choice(TOWNS, wrong)
    usual = majority(frame, "zip", "town")
    found, wanted = findings(frame, "conflict"), usual[usual != frame.town]
    assert found.expected.to_dict() == wanted.to_dict()
    assert flagged(frame) == wanted.index.tolist()
    assert set(found.action) == {"review"}  # it may be the zip that is wrong
    assert rules(frame) == [f"zip decides town in {3000 - len(wanted):,} of 3,000 rows"]


def test_the_keys_value_is_suggested_for_one_that_no_key_has_and_for_a_blank():
    frame = prices()
    frame.loc[:4, "price"] += [1.01, 2.02, 3.03, 4.04, np.nan]
    wanted = {(row, "price"): str(one) for row, one in prices().price[:5].items()}
    assert suggestions(frame) == wanted
    assert flagged(frame) == [0, 1, 2, 3]


@pytest.mark.parametrize("column", ["zip", "town"])
def test_a_third_column_tells_a_wrong_key_from_a_wrong_value(column):
    frame = places()
    frame["depot"] = "D" + frame.zip.str[::-1]
    frame.loc[0, column] = frame[column][frame.town != frame.town[0]].iloc[0]
    assert findings(frame).column.to_dict() == {0: column}
    assert all(places().at[cell] == one for cell, one in repairs(frame).items())


def test_a_region_that_fits_the_town_puts_the_blame_on_the_zip():
    frame = places()
    frame["region"] = frame.town.str[:3]
    frame.loc[0, "zip"] = frame.zip[frame.region != frame.region[0]].iloc[0]
    assert findings(frame)[["column", "action"]].values.tolist() == [["zip", "review"]]


@pytest.mark.parametrize("since", [1500, 2900])
def test_a_price_that_changes_is_no_conflict(since):
    frame = prices()
    frame.loc[(frame.index >= since) & frame.item.isin(TOWNS[:3]), "price"] += 1
    assert findings(frame).empty


def test_a_customer_who_moves_is_no_conflict():
    frame = places()
    frame.loc[frame.index[frame.zip == frame.zip[0]][-4:], "town"] = "Ludlow"
    assert not flagged(frame)


def test_a_model_tells_a_new_price_from_a_slip(tmp_path):
    oddrows.detect(prices(), save_model=tmp_path / "m")
    new = prices()[:300].copy()
    new.loc[new.item == new.item[new.item != new.item[0]].iloc[0], "price"] += 1
    new.loc[0, "price"] += 1
    assert np.flatnonzero(oddrows.check(tmp_path / "m", new).is_outlier).tolist() == [0]


def disagreeing_sources():
    random, things = np.random.default_rng(0), np.repeat(np.arange(60), 20)
    frame = pd.DataFrame({"thing": [f"T{one:02d}" for one in things]})
    for name in "abc":
        told = np.where(random.random(1200) < 0.2, random.integers(60, size=1200), things)
        frame[name] = [f"{name}{one:02d}" for one in told]
    return frame


def test_sources_that_disagree_get_the_majority_as_a_suggestion():
    frame = disagreeing_sources()
    usual = majority(frame, "thing", "a")
    offered = {row: one for (row, name), one in suggestions(frame).items() if name == "a"}
    assert offered.items() <= usual[usual != frame.a].to_dict().items()
    assert len(offered) > 0.7 * (usual != frame.a).sum()


def test_rows_of_many_days_may_disagree():
    frame = disagreeing_sources()
    assert flagged(frame)
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(1200) % 20, "D")
    assert not flagged(frame)


def test_a_date_is_no_key():
    frame = places()
    frame["zip"] = pd.Timestamp("1970-01-01") + pd.to_timedelta(frame.zip.astype(int), "D")
    frame.loc[0, "town"] = "Ludlow"
    assert findings(frame, "conflict").empty


def test_keys_with_few_rows_in_the_sample_are_counted_in_the_whole_table():
    random = np.random.default_rng(0)
    items = random.integers(5000, size=200_000)
    frame = pd.DataFrame({"sku": [f"S{one:04}" for one in items], "kg": random.random(200_000)})
    frame["price"] = random.uniform(5, 90, 5000).round(2)[items]
    frame.loc[:4, "price"] += 1
    assert findings(frame, "conflict").query("flagged").index.tolist() == [0, 1, 2, 3, 4]


def test_cells_that_change_together_are_a_move():
    user = np.arange(900) % 30
    frame = pd.DataFrame({"user": [f"U{one}" for one in user]})
    frame = frame.assign(lat=40.25 + user % 13, long=3.5 + user % 17)
    frame.loc[100, ["lat", "long"]] = 45.75, 9.75
    frame.loc[200, "lat"] = 45.75
    found = oddrows.detect(frame).findings().query("kind == 'conflict' and flagged")
    assert 101 not in found.row.tolist()
    assert 201 in found.row.tolist()
