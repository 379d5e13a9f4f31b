"""No automatic cut gives a false all-clear, and none eats into a clean table."""

import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows import Notice
from oddrows.detectors.far_rows import far_rows
from oddrows.detectors.registry import METHODS
from oddrows.tables.store import Store

pytestmark = pytest.mark.filterwarnings("ignore:.*k is lowered")

OTHERS = [method for method in METHODS if method != "auto"]
SHAPES = ["normal", "uniform", "lognormal"]


def clean(count, width=3, shape="normal"):
    return getattr(np.random.default_rng(7), shape)(size=(count, width))


def spoiled(rows, count):
    rows[:count] = 1e6 * np.random.default_rng(1).normal(size=(count, rows.shape[1]))
    return rows


def flagged(result):
    assert (result.is_outlier == (result.scores > result.threshold)).all()
    return np.flatnonzero(result.is_outlier).tolist()


def far_in(column):
    return far_rows(Store.of_matrix(np.array(column, float)[:, None]), np.inf).tolist()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("method", OTHERS)
def test_the_automatic_cut_spares_clean_tables(method, shape):
    assert oddrows.detect(clean(20_000, 5, shape), method).is_outlier.mean() <= 0.001


@pytest.mark.parametrize(
    ("count", "width", "shape", "far"),
    [
        (20, 2, "normal", 1),
        (50, 20, "uniform", 2),
        (100, 3, "lognormal", 3),
        (2000, 1, "normal", 1),
    ],
)
@pytest.mark.parametrize("method", OTHERS)
def test_far_rows_are_flagged(method, count, width, shape, far):
    rows = flagged(oddrows.detect(spoiled(clean(count, width, shape), far), method))
    assert rows[:far] == list(range(far))
    assert len(rows) <= 2 * far + count // 1000


@pytest.mark.parametrize("method", OTHERS)
def test_a_far_row_is_flagged_in_its_group_and_the_rest_are_spared(method):
    frame = pd.DataFrame(spoiled(clean(600), 1)).add_prefix("x").assign(shop=["a", "b", "c"] * 200)
    assert flagged(oddrows.detect(frame, method, by=["shop"])) == [0]


@pytest.mark.parametrize("method", ["rbda", "loop", "lof"])
def test_the_cut_is_the_same_from_disk(method, tmp_path):
    rows = spoiled(clean(3000), 5)
    rows[[-1, 1500], 1] = 1e6, np.nan
    pd.DataFrame(rows).add_prefix("x").to_parquet(path := tmp_path / "in.parquet")
    with pytest.warns(Notice, match="blank"):
        inside, outside = (oddrows.detect(path, method, memory=one) for one in (None, "200KB"))
    assert inside.details["plan"] != outside.details["plan"]
    assert outside.run.groups[0].judged.far.tolist() == [0, 1, 2, 3, 4, 2999]
    assert flagged(inside) == flagged(outside) == [0, 1, 2, 3, 4, 2999]


@pytest.mark.parametrize("count", [20, 300])
@pytest.mark.parametrize("method", OTHERS)
def test_a_model_of_clean_rows_flags_a_far_new_row(method, count, tmp_path):
    fitted = oddrows.detect(clean(count), method, save_model=tmp_path / "model")
    result = oddrows.check(tmp_path / "model", np.array([[0.1, 0, 0], [1e6, -1e6, 1e6]]))
    assert flagged(result) == [1]
    assert result.threshold == fitted.threshold


def test_far_rows_that_hide_each_other_are_named_and_there_is_no_all_clear():
    rows = clean(200, 2, "uniform")
    rows[:5] = 1e6
    with pytest.warns(Notice, match="5 rows with a value far .*: 1, 2, 3, 4, 5$"):
        result = oddrows.detect(rows, "knn", k=3, scale="none")
    assert flagged(result) == []
    assert result.verdict.startswith("0 of 200 rows")
    assert result.verdict.endswith("It misses 5 rows with a far value.")


def test_check_names_a_far_value_in_a_column_that_the_model_does_not_use():
    rows = clean(300, 3, "uniform")
    rows[:, 1] = rows[:, 0] + 0.01 * rows[:, 1]
    model = oddrows.detect(rows, "mooda").model
    with pytest.warns(Notice, match="1 row with a value far"):
        assert "Nothing" not in oddrows.check(model, rows[:1] * [1, 1, 1e6]).verdict


def test_a_threshold_that_is_given_is_left_alone():
    result = oddrows.detect(spoiled(clean(100), 1), "rbda", threshold=500)
    assert (result.threshold, flagged(result)) == (500, [])


def test_far_values_lie_past_a_gap_at_either_end():
    bulk = clean(30, 1).ravel()
    assert far_in([1e300, 1e6, -1e3, np.nan, *bulk]) == [0, 1, 2]
    assert far_in([10, *bulk]) == []
    assert far_in([1e6] * 15 + [*bulk]) == []  # a second mode


def test_a_column_that_is_nearly_constant():
    zeros = [0] * 2000
    assert far_in([1e6, *zeros]) == far_in([1e6, 1, 1, *zeros]) == [0]
    assert far_in([1, *zeros]) == far_in([0.01, *range(50, 60), *zeros]) == []


def test_a_place_across_the_date_line_is_not_far():
    places = clean(200, 2, "uniform") + np.array([-17, 179])
    places[0, 1] = -179.99
    assert far_rows(Store.of_matrix(places), np.inf).tolist() == [0]
    assert oddrows.detect(places, "knn", metric="haversine").verdict.startswith("Nothing")
