import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import minmax_scale
from sklearn.utils.estimator_checks import check_estimator

from oddrows import FSNLMOGA, NLMOGA

pytestmark = pytest.mark.slow


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("kind", [NLMOGA, FSNLMOGA])
def test_the_estimator_checks_of_scikit_learn(kind):
    outcomes = check_estimator(kind(population=16, max_generations=4))
    assert sum(outcome["status"] == "passed" for outcome in outcomes) > 35


def test_silhouettes_match_scikit_learn_and_reach_those_of_k_means():
    rows = load_wine().data
    scaled = minmax_scale(rows)
    whole, chosen = NLMOGA(3).fit(rows), FSNLMOGA(3).fit(rows)
    for model in (whole, chosen):
        expected = silhouette_score(scaled[:, model.columns_], model.labels_)
        assert model.silhouette_ == pytest.approx(expected)
        assert model.silhouette_ == model.pareto_front_[:, 2].max()
    peer = silhouette_score(scaled, KMeans(3, n_init=10, random_state=0).fit_predict(scaled))
    assert chosen.silhouette_ > whole.silhouette_ > peer - 0.02


def test_columns_of_noise_are_left_out():
    centres = [[0, 0], [10, 0], [5, 10]]
    blobs, truth = make_blobs(5000, centers=centres, cluster_std=0.6, random_state=0)
    noise = np.random.default_rng(0).random((5000, 6))
    model = FSNLMOGA(3).fit(np.hstack([noise[:, :3], blobs, noise[:, 3:]]))
    assert model.columns_.tolist() == [3, 4]
    assert adjusted_rand_score(truth, model.labels_) > 0.99
    assert model.n_generations_ < 100


def test_no_member_of_the_front_beats_another_in_both_objectives():
    compactness, separation, _ = NLMOGA(3).fit(load_wine().data).pareto_front_.T
    assert len(compactness) > 1
    assert not ((compactness < compactness[:, None]) & (separation > separation[:, None])).any()
