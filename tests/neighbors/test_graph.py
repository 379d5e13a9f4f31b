import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from oddrows import InputError
from oddrows.neighbors.graph import whole_graph
from oddrows.neighbors.index import Index
from oddrows.neighbors.ranks import reverse_ranks
from tests.generate import awkward_tables, clusters
from tests.reference.distances import distances


def edges_of(graph, query):
    return slice(graph.lists.start[query], graph.lists.stop[query])


@given(awkward_tables(most_rows=600))
def test_locations_are_the_distinct_rows(rows):
    index = Index(rows)
    assert (index.points[index.of_row] == rows).all()
    assert len(index.points) == len(np.unique(rows, axis=0))
    assert (index.weights == np.bincount(index.of_row)).all()


@given(awkward_tables(most_rows=400), st.integers(1, 25))
def test_lists_hold_the_k_nearest_locations_and_all_ties(search_path, rows, k):
    index = Index(rows)
    graph = whole_graph(index, k)
    for query, to_all in enumerate(distances(index.points, index.points)):
        others = np.lexsort([*index.points.T[::-1], to_all])[1:]
        expected = others[to_all[others] <= to_all[others[:k]].max(initial=0)]
        assert graph.lists.neighbor[edges_of(graph, query)].tolist() == expected.tolist()
        assert (graph.lists.distance[edges_of(graph, query)] == to_all[expected]).all()


def test_a_large_table_agrees_with_scipy(search_path):
    rows = clusters(40_000, 3)
    graph, ranks = reverse_ranks(whole_graph(Index(rows), 10), 10)
    peer = KDTree(rows)
    distance, neighbor = peer.query(rows, 11)
    last = graph.lists.stop[graph.of_row] - 1
    np.testing.assert_allclose(graph.lists.distance[last], distance[:, 10], rtol=1e-12)
    inside = peer.query_ball_point(
        rows[neighbor[:, 10]], distance[:, 10] * (1 - 1e-12), return_length=True
    )
    assert (ranks[last] == inside).all()
    assert inside.max() > 1000


def test_ties_may_outgrow_the_room_set_aside_for_them(search_path):
    graph = whole_graph(Index(np.eye(150)), 2)
    assert all(len(set(graph.lists.neighbor[edges_of(graph, q)])) == 149 for q in range(150))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_a_graph_without_lengths_is_the_same_graph(search_path, metric):
    index = Index(np.random.default_rng(0).normal(size=(900, 3)).round(1), metric)
    full, lean = (whole_graph(index, 7, lengths).within_locations(5) for lengths in (True, False))
    assert not len(lean.lists.distance)
    assert (lean.radii() == full.radii()).all()
    for query in range(len(index.points)):
        ours, theirs = (one.lists.neighbor[edges_of(one, query)].tolist() for one in (lean, full))
        assert ours == theirs


def test_negative_zero_and_vanishing_values_are_zero():
    assert len(Index(np.array([[0.0], [-0.0], [1e-200], [1.0]])).points) == 2


def test_doubling_values_do_not_make_a_deep_tree():
    assert Index(2.0 ** np.arange(-400, 400)[:, None]).tree.depth < 60


@pytest.mark.parametrize("size", [1e200, 1e-200])
def test_values_whose_squares_do_not_fit_are_refused(size):
    with pytest.raises(InputError, match="limit"):
        Index(np.arange(9.0)[:, None] * size)
