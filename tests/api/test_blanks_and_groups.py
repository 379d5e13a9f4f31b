import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows.detectors.registry import METHODS
from oddrows.neighbors.donors import fill_blanks

pytestmark = pytest.mark.slow


def related_columns(count):
    random = np.random.default_rng(0)
    size = random.choice([0, 10], count) + random.normal(size=count)
    return size[:, None] * [1, 2, -1, 3] + random.normal(0, 0.3, (count, 4))


@pytest.mark.parametrize("method", METHODS)
def test_being_incomplete_does_not_make_a_row_odd(method):
    rows = related_columns(3000)
    rows[np.arange(150), np.arange(150) % 4] = np.nan
    rows[150:200] = np.nan
    rows[200] = [np.nan, 90, 5, 0]
    result = oddrows.detect(rows, method, top=100)
    assert np.isfinite(result.scores).all()
    assert result.is_outlier[200]
    assert result.is_outlier[:200].sum() <= 12  # chance would give 7


def test_a_table_with_no_complete_row():
    rows = related_columns(2000)
    truth = rows.copy()
    rows[np.arange(2000), np.arange(2000) % 4] = np.nan
    assert np.quantile(np.abs(fill_blanks(rows, rows) - truth)[np.isnan(rows)], 0.9) < 3


def test_the_donor_is_the_most_central_of_the_five_nearest():
    random = np.random.default_rng(0)
    donors, rows = random.random((900, 3)), random.random((70, 3))
    rows[np.arange(70), np.arange(70) % 3] = np.nan
    for row, filled in zip(rows, fill_blanks(rows, donors), strict=True):
        nearest = donors[np.nansum((donors - row) ** 2, axis=1).argsort()[:5]]
        assert (filled == np.where(np.isnan(row), np.median(nearest, axis=0), row)).all()


def test_row_order_changes_no_score_of_a_table_with_blanks():
    random = np.random.default_rng(1)
    rows, order = related_columns(2000).round(), random.permutation(2000)
    rows[random.random(rows.shape) < 0.2] = np.nan
    assert (oddrows.detect(rows[order]).scores == oddrows.detect(rows).scores[order]).all()


def test_blanks_in_diamonds(public_data):
    frame, random = pd.read_csv(public_data / "tables" / "diamonds.csv"), np.random.default_rng(0)
    blanked = random.choice(len(frame), 200, replace=False)
    frame["price"] = frame.price.astype(float)
    for row in blanked:
        frame.loc[row, random.choice(frame.select_dtypes("number").columns)] = np.nan
    assert oddrows.detect(frame, top=200).is_outlier[blanked].sum() <= 5


@pytest.mark.parametrize("method", ["knn", "lof", "cell-rdos"])
def test_each_row_is_judged_within_its_group(method):
    random = np.random.default_rng(0)
    animal = np.repeat(["mouse", "horse", "yeti"], [900, 100, 3])
    size = np.where(animal == "mouse", 0.02, 500)[:, None] * random.normal(1, 0.05, (1003, 2))
    size[7], size[950] = 0.04, 0.02
    frame = pd.DataFrame({"animal": animal, "mass": size[:, 0], "food": size[:, 1]})
    result = oddrows.detect(frame, method, by="animal", top=2)
    assert np.flatnonzero(result.is_outlier).tolist() == [7, 950]
    assert np.isnan(result.scores[1000:]).all()
    assert len(result.clean()) == 1001
    assert result.notices[-1].endswith("kept: yeti")
    assert result.reasons()[950][0].expected == pytest.approx(500, rel=0.2)


@pytest.mark.parametrize("memory", [None, "50KB"])
@pytest.mark.parametrize("method", ["auto", "rdos"])
@pytest.mark.parametrize(("factor", "is_flagged"), [(1, False), (1.1, True)])
def test_a_row_of_totals_is_not_odd(tmp_path, method, memory, factor, is_flagged):
    rows = related_columns(500)
    table = np.vstack([rows, factor * rows.sum(axis=0), rows.mean(axis=0)]).round(2)
    np.savetxt(tmp_path / "a.csv", table, "%.2f", ",")
    result = oddrows.detect([tmp_path / "a.csv"] * 2, method, memory=memory)
    assert result.is_outlier[[500, 1002]].tolist() == [is_flagged] * 2
    assert any("totals" in notice for notice in result.notices) != is_flagged


def test_a_donor_does_not_depend_on_the_other_rows_of_its_batch():
    random = np.random.default_rng(0)
    donors, rows = random.integers(-3, 4, (2, 600, 4)).astype(float)
    rows[:, 0] = np.nan
    alone = [fill_blanks(row[None], donors)[0] for row in rows]
    assert (fill_blanks(rows, donors) == alone).all()


def test_check_calls_an_unknown_blank_group_blank(tmp_path):
    table = pd.DataFrame({"shop": ["a", "b"] * 50, "x": np.random.default_rng(0).normal(size=100)})
    oddrows.detect(table, by="shop", save_model=tmp_path / "model")
    table.loc[3, "shop"] = None
    whys = oddrows.check(tmp_path / "model", table).findings()["why"].tolist()
    assert "1 row could not be judged, since the model knows no blank shop" in whys
