import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from sklearn.linear_model import LinearRegression

import oddrows
from oddrows import AutoDetector
from oddrows.detectors.auto.evidence.regression import fit_regression, value_terms
from oddrows.detectors.auto.evidence.tails import fit_tail
from oddrows.detectors.registry import METHODS
from tests.generate import awkward_tables

SHAPES = ["normal", "uniform", "lognormal"]


def clean_rows(shape, columns=5):
    return getattr(np.random.default_rng(7), shape)(size=(20_000, columns))


def orders(count=4000):
    random = np.random.default_rng(0)
    kind = random.choice(["pen", "lamp", "desk"], count)
    price = pd.Series(kind).map({"pen": 10, "lamp": 40, "desk": 90}) * random.normal(1, 0.04, count)
    quantity = random.uniform(1, 20, count)
    weight = random.lognormal(0, 1.5, count)
    columns = {"kind": kind, "price": price, "quantity": quantity, "weight": weight}
    return pd.DataFrame(columns | {"total": price * quantity})


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("method", METHODS)
def test_the_automatic_cut_spares_clean_tables(method, shape):
    assert oddrows.detect(clean_rows(shape), method).is_outlier.mean() <= 0.001


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("whole_rows", [False, True])
def test_gross_errors_in_3_percent_of_the_rows_are_flagged(shape, whole_rows):
    rows, random = clean_rows(shape), np.random.default_rng(1)
    errors = random.choice([-1, 1], (600, 5)) * random.uniform(3, 30, (600, 5)) * np.ptp(rows)
    wrong = whole_rows | (random.integers(5, size=(600, 1)) == np.arange(5))
    rows[:600] = np.where(wrong, errors, rows[:600])
    flags = AutoDetector().fit(rows).is_outlier_
    assert flags[:600].mean() >= 0.9
    assert flags[600:].mean() <= 0.001


@pytest.mark.parametrize("method", ["auto", "knn", "rdos"])
def test_one_5_among_zeros_is_flagged(method):
    result = oddrows.detect(np.append(np.zeros(1000), 5), method)
    assert np.flatnonzero(result.is_outlier).tolist() == [1000]


@pytest.mark.parametrize("share", [0.003, 0.02, 0.2])
def test_a_rare_yes_in_a_yes_or_no_column_is_ordinary(share):
    rows = clean_rows("normal")
    rows[:, 0] = np.random.default_rng(0).random(len(rows)) < share
    assert AutoDetector().fit(rows).is_outlier_.mean() <= 0.001


def test_broken_rules_come_before_a_heavy_tail_and_are_explained():
    frame = orders()
    right = frame.copy()
    frame.loc[10, ["price", "quantity", "total", "kind"]] = 40, 10, 700, "lamp"
    frame.loc[20, ["price", "quantity", "total", "kind"]] = 90, 5, 450, "pen"
    result = oddrows.detect(frame)
    assert sorted(result.ranking(2)) == [10, 20]
    total, price = (result.reasons([row])[row][0] for row in (10, 20))
    assert (total.column, total.evidence, price.column) == ("total", "inconsistent", "price")
    assert total.expected == pytest.approx(400, rel=0.1)
    assert price.expected == pytest.approx(10, abs=3)
    assert oddrows.detect(right).is_outlier.sum() <= 2


@pytest.mark.parametrize("count", [3000, 70_000])
def test_order_and_units_do_not_matter(count):
    frame = orders(count)
    first, order = oddrows.detect(frame), np.random.default_rng(1).permutation(count)
    assert (oddrows.detect(frame.iloc[order], jobs=1).scores == first.scores[order]).all()
    for changed in (frame.assign(price=frame.price * 1.8 + 32), frame.iloc[:, ::-1]):
        assert len(np.intersect1d(oddrows.detect(changed).ranking(20), first.ranking(20))) >= 19


@given(awkward_tables())
def test_scores_are_finite_and_belong_to_the_row_alone(rows):
    model = AutoDetector(novelty=True).fit(rows)
    assert np.isfinite(model.outlier_scores_).all()
    assert -model.score_samples(rows[-1:])[0] == model.outlier_scores_[-1]


def test_each_prediction_is_a_regression_on_the_other_columns():
    rows = np.random.default_rng(0).uniform(-0.2, 0.2, (5000, 3)) @ np.triu(np.ones((3, 3)))
    none, every = np.empty((5000, 0), np.int32), np.ones(5000, bool)
    terms = value_terms(5000, 3)[:3]
    fit = fit_regression(rows, np.isnan(rows), terms, none, np.empty(0, int), every, every[:3])
    for column in range(3):
        others = np.delete(rows, column, axis=1)
        expected = LinearRegression().fit(others, rows[:, column]).predict(others)
        np.testing.assert_allclose(fit.predict(rows, none)[:, column], expected, atol=2e-3)


def test_a_gaussian_tail_is_its_own_scale_even_with_errors_in_it():
    sizes = np.abs(np.random.default_rng(0).normal(size=50_000))
    for values in (sizes, np.append(sizes, np.full(1500, 90))):
        assert fit_tail(values) == pytest.approx((2.576, 1), rel=0.03)


def test_the_wrong_rows_of_the_example(weather):
    result = oddrows.detect(weather)
    assert {1009, 11767} <= set(result.ranking(20))
    assert [why[0].column for why in result.reasons([1009, 11767]).values()] == [
        "wind_speed",
        "temp",
    ]


def test_the_wrong_diamonds(public_data):
    known = pd.read_csv(public_data / "tables" / "known_errors.csv").query("file == 'diamonds.csv'")
    columns = dict(zip(known.row - 1, known["columns"].str.split(";"), strict=True))
    reasons = oddrows.detect(public_data / "tables" / "diamonds.csv", top=50).reasons()
    named = [why[0].column in columns[row] for row, why in reasons.items() if row in columns]
    assert len(named) >= 42
    assert np.mean(named) >= 0.85


def test_a_rare_category_may_live_far_from_the_rest():
    frame, random = orders(), np.random.default_rng(1)
    frame = frame[["kind", "quantity"]].copy()
    frame.loc[:39, "kind"] = "safe"
    frame["height"] = np.where(frame.kind == "safe", 900, 10) * random.normal(1, 0.1, len(frame))
    frame.loc[99, "height"] = 900
    flags = oddrows.detect(frame).is_outlier
    assert flags[99]
    assert not flags[:40].any()


@pytest.mark.parametrize(("count", "wrong"), [(1000, 35), (1000, 90), (100, 8), (12, 1)])
def test_common_sentinels_do_not_hide_each_other(count, wrong):
    rows = np.random.default_rng(0).normal(50, 5, (count, 3))
    rows[:wrong, 0] = 99_999
    assert np.flatnonzero(AutoDetector().fit(rows).is_outlier_).tolist() == list(range(wrong))


@pytest.mark.parametrize("count", [2000, 5000, 15_000])
def test_the_dearest_product_is_ordinary(count):
    random = np.random.default_rng(0)
    price = random.choice([4.99, 9.99, 19.99, 49.99, 199], count, p=[0.3, 0.3, 0.25, 0.12, 0.03])
    quantity = random.geometric(0.5, count)
    rows = np.column_stack([quantity, price, quantity * price])
    flags = AutoDetector().fit(rows).is_outlier_
    assert not flags[quantity <= 2].any()
    assert flags.mean() <= 0.005


@pytest.mark.parametrize("seed", range(4))
def test_small_tables_of_counts_are_ordinary(seed):
    rows = np.random.default_rng(seed).poisson([0.3, 2, 0.5], (30, 3))
    assert not AutoDetector().fit(rows).is_outlier_.any()


def test_the_thin_edge_of_two_columns_is_not_isolated():
    rows = np.random.default_rng(0).normal(size=(30_000, 3))
    rows[:10_000, 2] += 50
    assert oddrows.detect(rows[:, :2]).is_outlier.sum() <= 3
    assert oddrows.detect(rows).is_outlier.sum() <= 6
