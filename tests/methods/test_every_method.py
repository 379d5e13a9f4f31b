"""What must hold for each method, where other libraries go wrong."""

import numpy as np
import pytest

import oddrows
from oddrows.neighbors.index import Index
from tests.generate import clusters

NAMES = "RDOS CellRDOS KNN RBDA ODMR ODMRD LOF INFLO COF LDOF LoOP MultiSampling"


@pytest.fixture(params=NAMES.split())
def make(request):
    return getattr(oddrows, request.param)


def gaussian(*shape):
    return np.random.default_rng(0).normal(size=shape)


def test_a_pile_of_copies_does_not_outrank_the_far_row(make):
    rows = gaussian(300, 2)
    rows = np.vstack([rows, np.tile(rows[0], (30, 1)), [12, 12]])
    assert make().fit(rows).outlier_scores_.argmax() == 330


def test_a_large_offset_leaves_the_top_as_it_was(make, search_path):
    rows = gaussian(600, 20)
    moved = rows + np.eye(20)[3] * 1e9
    before, after = (make(n_outliers=10).fit(table).is_outlier_ for table in (rows, moved))
    assert (before == after).all()


def test_k_above_the_row_count_still_ranks_the_far_row_first(make):
    rows = np.vstack([gaussian(11, 2), [12, 12]])
    if make is oddrows.MultiSampling:
        model = make(sample_size=20).fit(rows)
    else:
        with pytest.warns(oddrows.Notice, match="lowered from 20 to 5"):
            model = make(20).fit(rows)
    assert model.outlier_scores_.argmax() == 11


def test_a_new_row_scores_the_same_alone_and_in_a_batch(make, search_path):
    rows, new = np.split(clusters(1040, 3).round(), [1000])
    model = make(novelty=True).fit(rows)
    alone = [model.score_samples([row])[0] for row in new]
    assert model.score_samples(new).tolist() == alone


def test_repeats_add_no_search_work(make, monkeypatch):
    queries, nearest = [], Index.nearest
    monkeypatch.setattr(
        Index, "nearest", lambda *call: queries.append(len(call[1])) or nearest(*call)
    )
    rows = gaussian(1000, 3)
    scores = make().fit(np.vstack([rows, np.tile(rows[0], (100_000, 1))])).outlier_scores_
    assert sum(queries) <= 1000
    assert (scores[1000:] == scores[0]).all()


@pytest.mark.parametrize("decimals", [0, 9])
def test_row_order_and_threads_change_no_score(make, decimals):
    rows = clusters(28_000, 3).round(decimals)
    order = np.random.default_rng(1).permutation(len(rows))
    scores = make(n_jobs=1).fit(rows).outlier_scores_
    assert (make(n_jobs=3).fit(rows[order]).outlier_scores_ == scores[order]).all()


def test_identical_rows_have_equal_scores_and_no_outliers(make):
    model = make(novelty=True).fit(np.ones((30, 2)))
    assert np.ptp(model.outlier_scores_) == 0
    assert not model.is_outlier_.any()
    same, different = model.score_samples([[1, 1], [9, 9]])
    assert different <= same


def test_the_widest_range_of_values_gives_finite_scores(make, search_path):
    rows = np.vstack([gaussian(60, 9) * 1e-120, np.full(9, 1e149)])
    assert np.isfinite(make().fit(rows).outlier_scores_).all()
