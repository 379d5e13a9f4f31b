import json

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.svm import OneClassSVM

import oddrows
from oddrows.neighbors.index import Index
from oddrows.tables.scaling import fit_scaling
from tests.generate import clusters

FRAME = pd.DataFrame(clusters(800, 3), columns=["x", "y", "z"])
TRUTH = np.arange(800) < 20


def test_methods_share_one_graph_and_score_as_they_do_alone(monkeypatch):
    methods = ["lof", "rdos", "knn", "cof"]
    alone = {method: oddrows.detect(FRAME, method).scores for method in methods}
    searches, nearest = [], Index.nearest
    monkeypatch.setattr(Index, "nearest", lambda *call: searches.append(1) or nearest(*call))
    found = oddrows.compare(FRAME, methods, top=25)
    assert len(searches) == 1
    assert all((found.scores[method] == alone[method]).all() for method in methods)
    tops = {method: set(np.argsort(-scores)[:25] + 1) for method, scores in alone.items()}
    assert found.to_dict()["methods"][0]["overlap"]["knn"] == len(tops["lof"] & tops["knn"])
    assert set(found.to_dict()["agreed"]) == set.intersection(*tops.values())


@pytest.mark.parametrize(
    "label", [TRUTH * 1, TRUTH, np.where(TRUTH, "bad", "good")], ids=lambda one: one.dtype.kind
)
def test_the_label_is_kept_out_of_the_input(run, label):
    FRAME.assign(truth=label).to_csv("in.csv", index=False)
    options = (
        "compare",
        "in.csv",
        "--label",
        "truth",
        "--methods",
        "auto,isolation-forest,one-class-svm",
    )
    found = json.loads(run(*options, "--json").stdout)
    assert not found["columns"][3]["used"]
    assert found["methods"][0]["roc_auc"] == roc_auc_score(TRUTH, oddrows.detect(FRAME).scores)
    scaled = fit_scaling(FRAME.to_numpy(), "robust").apply(FRAME.to_numpy())
    for peer, one in zip(
        [IsolationForest(random_state=0), OneClassSVM()], found["methods"][1:], strict=True
    ):
        theirs = roc_auc_score(TRUTH, -peer.fit(scaled).score_samples(scaled))
        assert one["roc_auc"] == pytest.approx(theirs, abs=1e-3)
    assert "ROC-AUC" in run(*options).stdout


def test_a_label_needs_two_values():
    with pytest.raises(oddrows.InputError, match="two values"):
        oddrows.compare(FRAME, label="z")
