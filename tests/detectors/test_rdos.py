from hypothesis import given

from oddrows import RDOS
from tests.generate import assert_close, awkward_tables, clusters
from tests.reference import ranks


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
