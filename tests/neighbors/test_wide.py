import numpy as np
import pytest
from hypothesis import given

from oddrows import RDOS
from oddrows.neighbors.index import Index
from oddrows.neighbors.products import Products
from tests.generate import awkward_tables
from tests.reference.distances import distances


def gaussian(*shape):
    return np.random.default_rng(0).normal(size=shape)


def with_timestamp(rows):
    return np.column_stack([1.7e9 + 60.0 * np.arange(len(rows)), rows])


@given(awkward_tables())
def test_products_bound_the_squared_distances(rows):
    products, squares = Products(rows), distances(rows, rows) ** 2
    ((_, lower),) = products.lower_bounds(products.factors)
    upper = lower + products.slack + products.slack[:, None]
    assert (lower.astype(float) * products.unit <= squares).all()
    assert (squares <= upper.astype(float) * products.unit).all()


@pytest.mark.parametrize(
    "rows",
    [
        gaussian(3000, 24),
        gaussian(400, 2000),
        gaussian(3000, 30) > 1,
        with_timestamp(gaussian(3000, 20)),
        gaussian(4000, 20) + 1e7 * (np.arange(4000) % 2)[:, None],
        np.vstack([gaussian(3000, 20), np.full(20, 1e60)]),
    ],
    ids=["plain", "2,000 columns", "binary", "timestamp", "far clusters", "beyond float32"],
)
def test_both_paths_give_the_same_scores(rows, monkeypatch):
    scores = []
    for answer in (False, True):
        monkeypatch.setattr(Index, "_products_pay", lambda index, answer=answer: answer)
        scores.append(RDOS().fit(rows).outlier_scores_)
    assert (scores[0] == scores[1]).all()


def test_the_engine_picks_products_only_where_the_tree_cannot_prune():
    rows = gaussian(20_000, 32)
    assert Index(rows).products is not None
    assert Index(with_timestamp(rows)).products is None
    assert Index(rows[:, :3]).products is None
