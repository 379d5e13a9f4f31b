import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import oddrows
from oddrows import estimators
from oddrows.estimators.base import OutlierEstimator
from oddrows.neighbors.index import Index
from tests.generate import clusters

pytestmark = pytest.mark.slow

DETECTORS = [
    kind
    for kind in vars(estimators).values()
    if isinstance(kind, type) and issubclass(kind, OutlierEstimator)
]


def make(kind, **parameters):
    if kind is oddrows.MOODA:  # the checks fit it dozens of times
        parameters.update(population=12, max_generations=2)
    if kind is oddrows.AutoDetector:  # the checks want outliers found in clean data
        parameters.update(contamination=0.1)
    return kind(**parameters)


ROWS = clusters(400, 3)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("novelty", [False, True])
@pytest.mark.parametrize("kind", DETECTORS)
def test_the_estimator_checks_of_scikit_learn(kind, novelty):
    outcomes = check_estimator(make(kind, novelty=novelty))
    assert sum(outcome["status"] == "passed" for outcome in outcomes) > 35


@pytest.mark.parametrize("kind", DETECTORS)
def test_a_pipeline_survives_clone_and_pickle(kind, tmp_path):
    pipeline = clone(make_pipeline(StandardScaler(), make(kind, novelty=True))).fit(ROWS)
    expected = pipeline.decision_function(ROWS + 0.1)
    joblib.dump(pipeline, tmp_path / "model")
    for copy in (pickle.loads(pickle.dumps(pipeline)), joblib.load(tmp_path / "model", "r")):
        assert (copy.decision_function(ROWS + 0.1) == expected).all()


def test_feature_names_are_checked():
    frame = pd.DataFrame(ROWS, columns=["a", "b", "c"])
    model = oddrows.COF(novelty=True).fit(frame)
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["b", "a", "c"]])


def test_read_only_float32_is_scored_in_float64():
    rows = ROWS.astype(np.float32)
    rows.flags.writeable = False
    single, double = (oddrows.LOF().fit(X).outlier_scores_ for X in (rows, rows.astype(float)))
    assert (single == double).all()


def test_the_cut_can_be_a_count_or_a_share():
    assert (oddrows.KNN(n_outliers=7).fit_predict(ROWS) == -1).sum() == 7
    assert (oddrows.KNN(contamination=0.05).fit_predict(ROWS) == -1).sum() == 20


def test_several_methods_share_one_graph(monkeypatch):
    detectors = [oddrows.LOF(5), oddrows.RDOS(12), oddrows.COF(), oddrows.KNN(3), oddrows.ODMR()]
    alone = [clone(detector).fit(ROWS.round()).outlier_scores_ for detector in detectors]
    searches, nearest = [], Index.nearest
    monkeypatch.setattr(Index, "nearest", lambda *call: searches.append(1) or nearest(*call))
    oddrows.fit_together(detectors, ROWS.round())
    assert len(searches) == 1
    np.testing.assert_allclose([one.outlier_scores_ for one in detectors], alone, rtol=1e-13)


def test_every_estimator_is_exported():
    assert set(estimators.__all__) <= set(dir(oddrows))
