import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import norm, rankdata, spearmanr
from sklearn.covariance import MinCovDet
from sklearn.metrics import roc_auc_score

import oddrows
from oddrows.checks.ranking.rarity import Scales
from tests.checks.tables import flagged


def correlated():
    return np.random.default_rng(0).normal(size=(2000, 4)) @ np.triu(np.ones((4, 4)))


def test_gaussian_rows_rank_as_by_their_robust_mahalanobis_distance():
    rows = correlated()
    distances = MinCovDet(random_state=0).fit(rows).mahalanobis(rows)
    assert spearmanr(oddrows.detect(rows).scores, distances).statistic > 0.85


def test_rows_between_two_clouds_rank_as_their_distance_to_neighbours_says():
    rows = np.random.default_rng(0).normal(size=(1500, 3))
    rows[10:] += np.where(np.arange(1490) % 2, 8, -8)[:, None]
    tenth = np.sort(cdist(rows, rows), axis=1)[:, 10]
    assert roc_auc_score(tenth >= np.sort(tenth)[-10], oddrows.detect(rows).scores) > 0.99


def test_the_third_view_of_a_column_is_its_normal_scores():
    values = np.random.default_rng(0).lognormal(size=(3000, 1))
    views = Scales.fit([np.sort(values[:, 0])], values)[0].views(values)
    wanted = norm.ppf((rankdata(values) - 0.5) / 3000)
    np.testing.assert_allclose(views[:, 2].clip(-3, 3), wanted.clip(-3, 3), atol=0.15)


@pytest.mark.parametrize("count", [10, 100])
def test_a_rare_class_ranks_high_and_is_not_flagged(count):
    rows = np.random.default_rng(0).normal(size=(2000, 8))
    rows[:count] = rows[:count] / 2 + 2.5
    result = oddrows.detect(rows)
    assert roc_auc_score(np.arange(2000) < count, result.scores) > 0.98
    assert not result.is_outlier.any()


def test_the_thin_edge_of_a_cloud_is_not_flagged():
    rows = np.random.default_rng(0).normal(size=(30_000, 3))
    rows[:10_000, 2] += 50
    assert flagged(rows[:, :2]) == flagged(rows) == []


def test_a_blank_beside_a_logarithmic_column_makes_no_row_rare():
    random = np.random.default_rng(0)
    rows = np.exp(random.normal(size=(2000, 1)) + random.normal(0, 0.05, (2000, 3)))
    whole = oddrows.detect(rows).scores
    rows[:100, 0] = np.nan
    assert np.median(np.abs(oddrows.detect(rows).scores - whole)[:100]) < 0.25


def test_k_is_the_number_of_points_drawn_in_a_round():
    (group,) = oddrows.detect(correlated(), k=7).run.groups
    assert group.judged.fit.scorer.state()["rarity"][0]["points"].shape[1] == 7
