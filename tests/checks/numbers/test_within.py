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
