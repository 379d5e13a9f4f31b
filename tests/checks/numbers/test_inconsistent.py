import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import oddrows
from oddrows.checks.numbers.regression import Regression
from oddrows.neighbors.row_products import product, squared_norms
from tests.checks.tables import animals, findings, flagged, sales


@pytest.mark.parametrize("wrong", [0, 50])
def test_each_residual_is_that_of_least_squares_on_the_sound_rows(wrong):
    random = np.random.default_rng(0)
    codes = random.integers(3, size=(3000, 1))
    rows = random.uniform(-0.5, 0.5, (3000, 3)) @ np.triu(np.ones((3, 3))) + 0.3 * codes
    rows[:wrong, 1] += 30
    residuals = Regression.fit(rows, codes, [3]).residuals(rows, codes)
    for column in range(3):
        others = np.hstack([np.delete(rows, column, axis=1), codes == [1, 2]])
        line = LinearRegression().fit(others[wrong:], rows[wrong:, column])
        expected = rows[:, column] - line.predict(others)
        np.testing.assert_allclose(residuals[:, column], expected, atol=1e-3)


@pytest.mark.parametrize("shape", [(1, 1), (17, 3), (100, 21)])
def test_the_kernels_multiply_as_numpy_does(shape):
    random = np.random.default_rng(0)
    rows, triangle = random.normal(size=shape), np.triu(random.normal(size=(shape[1], shape[1])))
    np.testing.assert_allclose(product(rows, triangle), rows @ triangle, atol=1e-12)
    np.testing.assert_allclose(squared_norms(rows, triangle), ((rows @ triangle) ** 2).sum(axis=1))


def test_broken_relations_come_before_a_heavy_tail_and_are_explained():
    frame = sales()
    assert not flagged(frame)
    frame.loc[10, ["price", "quantity", "total", "kind"]] = 40, 10, 700, "lamp"
    frame.loc[20, ["price", "quantity", "total", "kind"]] = 90, 5, 450, "pen"
    result = oddrows.detect(frame)
    assert sorted(result.ranking()) == [10, 20]
    total, price = (result.reasons([row])[row][0] for row in (10, 20))
    assert (total.column, price.column) == ("total", "price")
    assert total.expected == pytest.approx(400, rel=0.1)
    assert price.expected == pytest.approx(10, abs=3)


def test_a_point_off_a_line_is_the_one_flag():
    x = np.arange(1, 121)
    y = np.random.default_rng(4).normal(2 * x, 1).round(1)
    y[30] = 200
    (line,) = findings(pd.DataFrame({"x": x, "y": y})).itertuples()
    assert (line.Index, line.column, line.kind, line.flagged) == (30, "y", "inconsistent", True)
    assert float(line.expected) == pytest.approx(62, abs=1)


def test_an_expected_value_is_one_that_the_column_could_hold():
    random = np.random.default_rng(0)
    hours = random.uniform(0, 40, 2000).round(1)
    wage = random.normal(12 * hours - 10, 3).round().clip(min=0)
    hours[:2], wage[:2] = (0, 20.3), (400, 20)
    rest = random.normal(40 - hours, 0.3).round(1)
    found = findings(pd.DataFrame({"hours": hours, "rest": rest, "wage": wage}), "inconsistent")
    assert found.column.to_dict() == {0: "wage", 1: "wage"}
    assert found.expected[0] == "0"
    assert int(found.expected[1]) == pytest.approx(12 * 20.3 - 10, abs=5)
    assert set(found.action) == {"review"}


def test_a_run_of_rows_that_breaks_a_relation_ranks_first():
    random, is_fast = np.random.default_rng(1), np.tile(np.repeat([False, True], 100), 2)
    speed, power = random.normal(6 + 5 * is_fast, 0.05), random.normal(10 + 20 * is_fast, 0.6)
    power[320:340] -= 20
    frame, run = pd.DataFrame({"speed": speed, "power": power}), set(range(320, 340))
    assert set(oddrows.detect(frame).ranking(20)) == run
    assert run <= set(findings(frame).index)


def test_a_blank_category_predicts_nothing():
    frame = animals()
    frame.loc[200:209, "kind"] = None
    assert not flagged(frame)


def test_a_new_category_is_not_blamed_for_known_weights():
    frame = animals()
    later = frame[frame.kind == "ox"].head(10).assign(kind="bison")
    assert "kg" not in set(oddrows.check(oddrows.detect(frame).model, later).findings().column)


@pytest.mark.parametrize("count", [3, 7, 12, 40])
def test_a_rare_category_may_have_its_own_level(count):
    frame = animals(3000)
    frame.loc[: count - 1, "kind"] = "donkey"
    frame.loc[: count - 1, "kg"] = np.random.default_rng(0).normal(190, 9, count)
    frame.loc[99, ["kind", "kg"]] = "goat", 690
    assert flagged(frame) == [99]


@pytest.mark.parametrize("count", [2000, 5000, 15_000])
def test_the_dearest_product_is_ordinary_without_its_name(count):
    random = np.random.default_rng(0)
    price = random.choice([4.99, 9.99, 19.99, 49.99, 199], count, p=[0.3, 0.3, 0.25, 0.12, 0.03])
    quantity = random.geometric(0.5, count)
    assert not flagged(np.column_stack([quantity, price, quantity * price]))


@pytest.mark.parametrize("seed", range(3))
def test_a_sound_export_loses_nothing(seed):
    random = np.random.default_rng(seed)
    prices, demand = random.lognormal(3.2, 1, 40).round() + 0.99, 1 / np.arange(1, 41)
    item, count = random.choice(40, 20_000, p=demand / demand.sum()), random.geometric(0.45, 20_000)
    frame = pd.DataFrame({"item": np.char.add("P-", item.astype(str)), "count": count})
    frame = frame.assign(price=prices[item], total=(count * prices[item]).round(2))
    assert not flagged(frame)
    assert len(flagged(frame, by="item")) <= 20
