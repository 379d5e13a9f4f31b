"""Many small groups are judged in one fit, each by its own level."""

import numpy as np
import pandas as pd
import pytest

import oddrows


@pytest.fixture(scope="module")
def shops():
    """300 small shops of very different sizes, one large one, and one too small to judge."""
    random = np.random.default_rng(0)
    shop = np.r_[np.repeat(np.arange(300), 15), np.full(1200, 300), [301] * 3]
    level = random.lognormal(5, 1.5, 302)[shop]
    sales = (level * random.normal(1, 0.05, len(shop))).round(2)
    sales[[7, 2000, 5000]] *= 3  # each is ordinary for some other shop
    frame = pd.DataFrame({"shop": [f"s{one}" for one in shop], "sales": sales})
    return frame.assign(staff=random.normal(9, 1, len(shop)))


def test_a_value_is_wrong_for_its_own_group(shops):
    result = oddrows.detect(shops, by="shop")
    assert np.flatnonzero(result.is_outlier).tolist() == [7, 2000, 5000]
    assert result.details["groups"] == 301
    assert np.flatnonzero(np.isnan(result.scores)).tolist() == [5700, 5701, 5702]
    medians = shops.groupby("shop").sales.transform("median")
    assert result.reasons()[2000][0].expected == medians[2000]
    assert not oddrows.detect(shops, ignore="shop").is_outlier[[7, 2000]].any()


def test_a_rank_is_explained_by_the_group(shops):
    result = oddrows.detect(shops[:4500], by="shop", top=10)
    medians = shops.groupby("shop").transform("median")
    for row, (reason,) in result.reasons().items():
        assert reason.expected == medians[reason.column][row]


def test_order_and_place_do_not_matter(shops):
    scores = oddrows.detect(shops, by="shop").scores
    np.testing.assert_array_equal(oddrows.detect(shops[::-1], by="shop").scores[::-1], scores)
    np.testing.assert_array_equal(oddrows.detect(shops, by="shop", memory="300KB").scores, scores)


def test_a_model_knows_each_group(shops, tmp_path):
    oddrows.detect(shops, by="shop", save_model=tmp_path / "m")
    later = shops[:4500:10].reset_index(drop=True)
    later.loc[30, "sales"] *= 4
    later.loc[31, "shop"] = "new"
    result = oddrows.check(tmp_path / "m", later)
    assert np.flatnonzero(result.is_outlier).tolist() == [30, 200]
    assert np.flatnonzero(np.isnan(result.scores)).tolist() == [31]


def chain(seed, shops=range(40), rows=50):
    """Each shop has its own level, and its own cost of a sale."""
    random, fixed = np.random.default_rng(seed), np.random.default_rng(0)
    shop = np.repeat(shops, rows)
    level, share = fixed.uniform(50, 500, 60)[shop], fixed.uniform(0.2, 0.8, 60)[shop]
    sales = level * random.uniform(0.5, 1.5, len(shop))
    cost = sales * share + level * random.normal(0, 0.001, len(shop))
    return pd.DataFrame({"shop": [f"s{one}" for one in shop], "sales": sales, "cost": cost}).round(
        2
    )


def flagged(frame):
    return np.flatnonzero(oddrows.detect(frame, by="shop").is_outlier).tolist()


@pytest.mark.parametrize(("count", "rows", "fits"), [(20, 50, 20), (21, 99, 1), (21, 100, 21)])
def test_only_many_groups_of_few_rows_share_a_fit(count, rows, fits, tmp_path):
    oddrows.detect(chain(1, range(count), rows), by="shop", save_model=tmp_path / "m")
    assert len(oddrows.load(tmp_path / "m").groups) == fits


def test_a_gap_in_one_group_shows_though_other_groups_have_long_tails():
    frame = chain(1).drop(columns="cost")
    frame.loc[:999, "sales"] = np.random.default_rng(1).lognormal(5, 2, 1000).round(2)
    frame.loc[1500, "sales"] = frame.sales[1500:1550].median() * 10
    assert [row for row in flagged(frame) if row >= 1000] == [1500]


def test_a_sign_or_a_small_size_is_judged_by_all_groups_unless_it_is_a_groups_own():
    frame = chain(1, range(60), 12).drop(columns="cost")
    frame.loc[:11, "sales"] *= -1
    frame.loc[12:23, "sales"] /= 100
    assert flagged(frame) == []
    frame = chain(1, range(60), 12).drop(columns="cost")
    frame.loc[[100, 300], "sales"] *= [-1, 0.001]
    assert flagged(frame) == [100, 300]


def test_a_line_may_have_another_slope_in_each_group():
    frame = chain(1)
    assert flagged(frame) == []
    least, greatest = frame.cost[500:550].idxmin(), frame.cost[500:550].idxmax()
    right, frame.loc[least, "cost"] = frame.cost[least], frame.cost[greatest]
    (row, (reason,)), *others = oddrows.detect(frame, by="shop").reasons().items()
    assert (row, others) == (least, [])
    wanted = right if reason.column == "cost" else frame.sales[greatest]
    assert reason.expected == pytest.approx(wanted, rel=0.1)


def test_a_column_that_shifts_in_every_group_fails_the_load(tmp_path):
    oddrows.detect(chain(1), by="shop", save_model=tmp_path / "m")
    later = chain(2, rows=10)
    assert oddrows.check(tmp_path / "m", later).passed
    result = oddrows.check(tmp_path / "m", later.assign(sales=later.sales * 10))
    assert [one.column for one in result.drift] == ["sales"]
    assert not result.is_clean.any()


@pytest.mark.parametrize("rows", [12, 60])
def test_an_update_adds_new_groups_and_keeps_absent_ones(rows, tmp_path):
    oddrows.detect(chain(1), by="shop", save_model=tmp_path / "m")
    load = chain(2, range(10, 41), rows)
    assert oddrows.check(tmp_path / "m", load, tolerate=0.1, update=tmp_path / "m").passed
    with pytest.raises(oddrows.InputError, match="named by its path, not by a bool"):
        oddrows.check(tmp_path / "m", load, update=True)
    later = chain(3, range(41), 5)
    later.loc[[0, 204], "sales"] *= 10
    result = oddrows.check(tmp_path / "m", later)
    assert not np.isnan(result.scores).any()
    assert np.flatnonzero(result.is_outlier).tolist() == [0, 204]


def test_a_group_is_not_judged_in_a_column_that_it_left_blank(tmp_path):
    first = chain(1)
    first.loc[:47, "sales"] = np.nan
    oddrows.detect(first, by="shop", save_model=tmp_path / "m")
    assert not oddrows.check(tmp_path / "m", chain(2)).is_outlier.any()


def test_an_update_keeps_what_it_knew_of_a_column_that_a_group_left_blank(tmp_path):
    first, load, later = chain(1), chain(2), chain(3, rows=5)
    first.loc[::40, "sales"] = load.loc[:49, "sales"] = np.nan
    oddrows.detect(first, by="shop", save_model=tmp_path / "m")
    assert oddrows.check(tmp_path / "m", load, update=tmp_path / "m").passed
    later.loc[2, "sales"] *= 10
    assert np.flatnonzero(oddrows.check(tmp_path / "m", later).is_outlier).tolist() == [2]


@pytest.mark.parametrize("levels", [(999, 999), (48310, 51275)])
def test_a_groups_own_level_is_no_placeholder(levels):
    frame = chain(1).drop(columns="cost")
    frame.loc[:49, "sales"] = np.repeat(levels, [42, 8])
    assert flagged(frame) == []
    frame.loc[[500, 900, 1300], "sales"] = 9999
    assert flagged(frame) == [500, 900, 1300]


def test_huge_values_are_judged_as_any_others():
    frame = chain(1).drop(columns="cost")
    frame.loc[700, "sales"] *= 10
    assert flagged(frame.assign(sales=frame.sales * 1e200)) == flagged(frame) == [700]


def test_each_group_is_a_series():
    random, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=60)
    levels = random.uniform(50, 500, (40, 1)) + random.normal(0, 1, (40, 60)).cumsum(axis=1)
    frame = pd.DataFrame({"shop": np.repeat(range(40), 60), "day": np.tile(days, 40)})
    frame["level"] = (levels + 3 * np.arange(60)).round(2).ravel()
    frame.loc[130, "level"] += 60
    found = oddrows.detect(frame, by="shop").findings()
    assert list(zip(found.row, found.kind, strict=True)) == [(131, "spike")]


def test_a_rule_does_not_hold_against_a_group_that_has_its_own(tmp_path):
    frame = chain(1).assign(total=lambda own: own.sales + own.cost)
    frame.loc[:49, "total"] += frame.cost[:50] / 2
    frame.loc[700, "total"] += 9
    result = oddrows.detect(frame, by="shop", save_model=tmp_path / "m")
    assert np.flatnonzero(result.is_outlier).tolist() == [700]
    assert np.flatnonzero(oddrows.check(tmp_path / "m", frame).is_outlier).tolist() == [700]
