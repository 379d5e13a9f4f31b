import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddrows import RDOS
from tests.generate import assert_close, awkward_tables, clusters
from tests.reference import ranks


@given(awkward_tables(), st.integers(2, 12))
def test_scores_equal_the_reference(rows, k):
    assert_close(RDOS(k).fit(rows).outlier_scores_, ranks.rdos(rows, k))


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_row_order_and_threads_change_no_score(decimals):
    rows = clusters(30_000, 3).round(decimals)
    order = np.random.default_rng(1).permutation(len(rows))
    scores = RDOS(n_jobs=1).fit(rows).outlier_scores_
    assert (RDOS(n_jobs=3).fit(rows[order]).outlier_scores_ == scores[order]).all()


def test_optimal_depth_equals_the_reference():
    found = set()
    for seed in range(8):
        rows = clusters(150, 1 + seed % 4, seed).round(seed % 3 + 1)
        depth = ranks.optimal_depth(rows, 10)
        model = RDOS(depth="optimal").fit(rows)
        assert model.optimal_k_ == RDOS().fit(rows).optimal_k_ == depth
        assert_close(model.outlier_scores_, ranks.rdos(rows, depth))
        found.add(depth)
    assert len(found) > 2


@given(awkward_tables())
def test_optimal_depth_is_always_available(rows):
    model = RDOS().fit(rows)
    assert 2 <= model.optimal_k_ <= model.n_neighbors_
