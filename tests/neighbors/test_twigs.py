import numpy as np
import pytest

from oddrows import LOF, RDOS
from oddrows.neighbors.index import Index
from tests.generate import assert_close
from tests.reference import ranks


def gaussian(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


TABLES = {
    "plain": gaussian(3000, 6),
    "ties and copies": gaussian(3000, 5).round(),
    "ties that float32 breaks": (3 * gaussian(3000, 4)).round() / 10 + 1000,
    "many scales": gaussian(3000, 4) * 10.0 ** (np.arange(3000) % 30 * 8 - 120)[:, None],
    "tight clumps": gaussian(100, 5).repeat(30, axis=0) + 1e-8 * gaussian(3000, 5, seed=1),
    "beyond float32": np.vstack([gaussian(3000, 5), np.full(5, 1e60), np.full(5, -1e140)]),
    "more columns than lanes": gaussian(2000, 3) @ gaussian(3, 40, seed=1),
}


@pytest.fixture
def sifting(monkeypatch):
    monkeypatch.setattr(Index, "_products_pay", lambda *_: False)
    return lambda answer: monkeypatch.setattr(Index, "_twigs_pay", lambda *_: answer)


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(("method", "k"), [(LOF, 1), (LOF, 40), (RDOS, 10)])
def test_sifting_changes_no_score(name, method, k, sifting):
    rows, scores = TABLES[name], []
    for answer in (False, True):
        sifting(answer)
        model = method(k, novelty=True).fit(rows)
        scores.append(np.append(model.outlier_scores_, model.score_samples(rows[::7, ::-1])))
    assert (scores[0] == scores[1]).all()


def test_sifted_scores_equal_the_reference(sifting):
    sifting(True)
    rows = (2 * gaussian(700, 4)).round()
    assert_close(RDOS().fit(rows).outlier_scores_, ranks.rdos(rows, 10))
