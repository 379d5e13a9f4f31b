import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, norm
from sklearn.metrics import f1_score, roc_auc_score
from sklearn.preprocessing import minmax_scale

from benchmarks.tables import factors, hidden_outliers
from oddrows import MOODA, detect
from oddrows.detectors.mooda.dependence import Dependence
from oddrows.detectors.mooda.deviation import Deviation
from tests.generate import assert_close, awkward_tables
from tests.reference import ranks

pytestmark = pytest.mark.slow


def ratios(fitted, new=None, k=10):
    return ranks.knn(fitted, k, new) / (np.sqrt(np.mean(ranks.knn(fitted, k) ** 2)) or 1)


@pytest.mark.parametrize("shape", ["slabs", "sum", "clusters"])
def test_hidden_outliers_are_found_with_their_subspaces(shape):
    rows, truth = hidden_outliers(1000, 24, shape, seed=5)
    model = MOODA().fit(rows)
    odd = np.isin(np.arange(1000), [row for row, _ in truth])
    assert roc_auc_score(odd, model.outlier_scores_) > 0.95
    assert np.mean([set(model.subspaces_[row]) <= columns for row, columns in truth]) > 0.85


@pytest.mark.parametrize("shape", ["slabs", "clusters"])
def test_the_automatic_cut_finds_hidden_outliers_that_fill_the_tail(shape):
    rows, truth = hidden_outliers(600, 40, shape, seed=5)
    odd = np.isin(np.arange(600), [row for row, _ in truth])
    assert f1_score(odd, detect(rows, "mooda").is_outlier) >= 0.85


def test_scores_are_the_greatest_ratio_over_the_kept_subspaces():
    rows, _ = hidden_outliers(400, 8, "slabs")
    model = MOODA(novelty=True).fit(rows * 50 + 3)
    scaled, new = minmax_scale(rows), np.random.default_rng(0).random((20, 8))
    each = np.array([ratios(scaled[:, columns]) for columns in model.kept_subspaces_])
    assert_close(model.outlier_scores_, each.max(axis=0))
    assert model.subspaces_ == [model.kept_subspaces_[best] for best in each.argmax(axis=0)]
    assert (model.is_outlier_ == (each.max(axis=0) > 2)).all()
    expected = [ratios(scaled[:, columns], new[:, columns]) for columns in model.kept_subspaces_]
    raw = (new * np.ptp(rows, axis=0) + rows.min(axis=0)) * 50 + 3
    assert_close(-model.score_samples(raw), np.max(expected, axis=0))


def test_a_seed_repeats_in_any_row_order_and_beyond_the_sample():
    rows, _ = hidden_outliers(6000, 10, "slabs")
    order = np.random.default_rng(1).permutation(len(rows))
    scores = MOODA(random_state=3, n_jobs=1).fit(rows).outlier_scores_
    assert (MOODA(random_state=3).fit(rows[order]).outlier_scores_ == scores[order]).all()


def test_independent_uniform_columns_have_few_outliers():
    assert MOODA().fit(np.random.default_rng(0).random((5000, 20))).is_outlier_.mean() < 0.01


def test_a_row_far_out_in_independent_columns_is_found():
    rows = np.random.default_rng(0).normal(size=(8000, 30))
    rows[123, [4, 9]] = 12
    model = MOODA().fit(rows)
    assert model.outlier_scores_.argmax() == 123
    assert {4, 9} & set(model.subspaces_[123])


def test_the_search_ends_soon_among_entangled_columns_and_finds_broken_rows():
    rows = factors(600, 24, 2)
    broken = np.arange(12)
    rows[broken, 2 * broken] = -2 * np.sign(rows[broken, 2 * broken]) * rows.std(axis=0)[::2]
    model = MOODA().fit(rows)
    assert model.n_generations_ < 15
    assert {column for one in model.kept_subspaces_ for column in one} == set(range(24))
    assert roc_auc_score(np.arange(600) < 12, model.outlier_scores_) > 0.95


def test_a_hidden_subspace_is_still_found_beside_entangled_columns():
    hidden, truth = hidden_outliers(1000, 12, "slabs", seed=5)
    model = MOODA().fit(np.hstack([hidden, factors(1000, 20, 3)]))
    assert all(set(model.subspaces_[row]) <= columns for row, columns in truth)


def test_links_agree_with_the_tests_of_all_columns():
    dependence = Dependence(factors(500, 40, 3), np.random.default_rng(0))
    each = [
        dependence.on(rest)[:, one] for one, rest in [(2, (17, 39)), (17, (2, 39)), (39, (2, 17))]
    ]
    assert (dependence.links((2, 17, 39)) == np.transpose(each)).all()


@given(awkward_tables(), st.integers(1, 2))
def test_deviation_in_the_search_equals_the_reference(rows, k):
    deviation = Deviation(rows, k, np.random.default_rng(0))
    assert_close(deviation.ratios([tuple(range(rows.shape[1]))])[0], ratios(rows, k=k))


def test_dependence_agrees_with_the_chi_square_test_of_scipy():
    rows = np.random.default_rng(0).normal(size=(600, 2)) @ [[1, 0.25], [0, 1]]
    table = np.histogram2d(*(rows.argsort(axis=0).argsort(axis=0) // 100).T, bins=6)[0]
    normal, effect = Dependence(rows, np.random.default_rng(0)).on((0,))[:, 1]
    peer = chi2_contingency(table)
    assert effect == pytest.approx((peer.statistic - 25) / 600)
    assert normal == pytest.approx(norm.isf(peer.pvalue), abs=0.1)


@pytest.mark.parametrize("offset", [0, 4e15])
def test_a_sweep_along_the_principal_axis_skips_no_neighbour(offset):
    """Far from 0, places on the axis are rounded by as much as the rows are apart."""
    random = np.random.default_rng(0)
    rows = (
        random.normal(size=(701, 1)) * [30, -20, 10, 0] + random.normal(0, 0.5, (701, 4)) + offset
    )
    subspaces = [(0, 1), (0, 1, 2, 3), (1, 2), (3,), (0, 2, 3)]
    found = Deviation(rows, 5, random).ratios(subspaces)
    for subspace, own in zip(subspaces, found, strict=True):
        distances = np.linalg.norm(rows[:, None, subspace] - rows[None, :, subspace], axis=2)
        sums = np.sort(distances, axis=1)[:, :6].sum(axis=1)
        assert_close(own, sums / np.sqrt(np.mean(sums**2)))
