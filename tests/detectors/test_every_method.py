"""What must hold for each method, where other libraries go wrong."""

from functools import partial

import numpy as np
import pytest

import oddrows
from oddrows.neighbors.index import Index
from oddrows.neighbors.samples import Samples
from tests.generate import clusters

pytestmark = pytest.mark.slow

NAMES = "RDOS CellRDOS KNN RBDA ODMR ODMRD LOF INFLO COF LDOF LoOP MultiSampling"


@pytest.fixture(params=NAMES.split())
def kind(request):
    return getattr(oddrows, request.param)


@pytest.fixture
def make(kind, monkeypatch, always_a_grid):
    """Cell-RDOS gets few enough cells to need a grid, and each fit must have used one."""
    if kind is not oddrows.CellRDOS:
        return kind
    fit = kind.fit

    def fit_on_a_grid(model, rows):
        assert fit(model, rows).n_cells_
        return model

    monkeypatch.setattr(kind, "fit", fit_on_a_grid)
    return partial(kind, min_cells=100, max_cells=150)


def gaussian(*shape):
    return np.random.default_rng(0).normal(size=shape)


def test_a_pile_of_copies_does_not_outrank_the_far_row(make):
    rows = gaussian(300, 2)
    rows = np.vstack([rows, np.tile(rows[0], (30, 1)), [12, 12]])
    assert make().fit(rows).outlier_scores_.argmax() == 330


def test_a_large_offset_leaves_the_top_as_it_was(kind, make, search_path):
    width = 2 if kind is oddrows.CellRDOS else 20  # a wide table gets no grid
    rows = gaussian(600, width)
    moved = rows + np.eye(width)[1] * 1e9
    before, after = (make(n_outliers=10).fit(table).is_outlier_ for table in (rows, moved))
    assert (before == after).all()


def test_k_above_the_row_count_still_ranks_the_far_row_first(kind):
    rows = np.vstack([gaussian(11, 2), [12, 12]])
    if kind is oddrows.MultiSampling:
        model = kind(sample_size=20).fit(rows)
    else:
        with pytest.warns(oddrows.Notice, match="lowered from 20 to 5"):
            model = kind(20).fit(rows)
    assert model.outlier_scores_.argmax() == 11


def test_a_new_row_scores_the_same_alone_and_in_a_batch(make, search_path):
    rows, new = np.split(clusters(1040, 3).round(), [1000])
    model = make(novelty=True).fit(rows)
    alone = [model.score_samples([row])[0] for row in new]
    assert model.score_samples(new).tolist() == alone


def test_repeats_add_no_search_work(make, monkeypatch):
    def counted(search):
        return lambda *call: queries.append(len(call[1])) or search(*call)

    queries, rows = [], gaussian(1000, 2)
    monkeypatch.setattr(Index, "nearest", counted(Index.nearest))
    monkeypatch.setattr(Samples, "distances", counted(Samples.distances))
    model = make().fit(np.vstack([rows, np.tile(rows[0], (100_000, 1))]))
    # A grid adds its cells, and may search a row once as a candidate and once more with all rows.
    assert 0 < sum(queries) <= (2000 + model.n_cells_ if hasattr(model, "n_cells_") else 1000)
    assert (model.outlier_scores_[1000:] == model.outlier_scores_[0]).all()


@pytest.mark.parametrize("decimals", [0, 9])
def test_row_order_and_threads_change_no_score(make, decimals):
    rows = clusters(28_000, 3).round(decimals)
    order = np.random.default_rng(1).permutation(len(rows))
    scores = make(n_jobs=1).fit(rows).outlier_scores_
    assert (make(n_jobs=3).fit(rows[order]).outlier_scores_ == scores[order]).all()


def test_identical_rows_have_equal_scores_and_no_outliers(kind):
    model = kind(novelty=True).fit(np.ones((30, 2)))
    assert np.ptp(model.outlier_scores_) == 0
    assert not model.is_outlier_.any()
    same, different = model.score_samples([[1, 1], [9, 9]])
    assert different <= same


def test_the_widest_range_of_values_gives_finite_scores(kind, search_path):
    rows = np.vstack([gaussian(60, 9) * 1e-120, np.full(9, 1e149)])
    assert np.isfinite(kind().fit(rows).outlier_scores_).all()


@pytest.mark.parametrize("method", ["knn", "rdos"])
def test_one_5_among_zeros_is_flagged(method):
    result = oddrows.detect(np.append(np.zeros(1000), 5), method)
    assert np.flatnonzero(result.is_outlier).tolist() == [1000]
