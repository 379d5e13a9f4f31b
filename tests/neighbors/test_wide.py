import numpy as np
import pytest
from hypothesis import given

from oddrows import RDOS
from oddrows.neighbors.bit_rows import BitRows
from oddrows.neighbors.index import Index
from oddrows.neighbors.products import Products
from tests.generate import assert_close, awkward_tables
from tests.reference import ranks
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
        monkeypatch.setattr(Index, "_products_pay", lambda *_, answer=answer: answer)
        scores.append(RDOS().fit(rows).outlier_scores_)
    assert (scores[0] == scores[1]).all()


def test_the_engine_picks_products_only_where_the_tree_cannot_prune():
    rows = gaussian(20_000, 32)
    assert Index(rows).products_for(len(rows)) is not None
    assert Index(with_timestamp(rows)).products_for(len(rows)) is None
    assert Index(rows[:, :3]).products_for(len(rows)) is None


@pytest.mark.parametrize(
    ("low", "step", "counts_bits"), [(0, 1, True), (-1, 2, True), (5, 0.25, True), (0, 0.3, False)]
)
def test_two_valued_tables_and_their_new_rows_score_as_defined(low, step, counts_bits, monkeypatch):
    monkeypatch.setattr(Index, "_products_pay", lambda *_: True)
    rows = low + step * (gaussian(340, 70) > 0.8)
    rows[:, 3] = 7
    fitted, alike = rows[:300], rows[290:]
    assert isinstance(Index(fitted).products_for(300), BitRows) == counts_bits
    model = RDOS(novelty=True).fit(fitted)
    assert_close(model.outlier_scores_, ranks.rdos(fitted, 10))
    for new in alike, alike + step * np.eye(50, 70) / 2:
        assert_close(-model.score_samples(new), ranks.rdos(fitted, 10, new))


def test_a_value_between_the_two_rules_out_counting_bits():
    rows = 1.0 * (gaussian(50, 20) > 0)
    rows[7, 7] = 0.5
    assert BitRows.of(rows, np.zeros(20), np.ones(20)) is None
