"""Every method against its plain reference and against published values."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sklearn.neighbors import LocalOutlierFactor

import oddrows
from tests.generate import assert_close, awkward_tables, clusters
from tests.reference import ranks, ratios
from tests.reference.distances import distances

REFERENCES = {
    "RDOS": ranks.rdos,
    "KNN": ranks.knn,
    "RBDA": ranks.rbda,
    "ODMR": ranks.odmr,
    "ODMRD": ranks.odmrd,
    "LOF": ratios.lof,
    "INFLO": ratios.inflo,
    "COF": ratios.cof,
    "LDOF": ratios.ldof,
    "LoOP": ratios.loop,
}


def scores(name, rows, *arguments, **parameters):
    return getattr(oddrows, name)(*arguments, **parameters).fit(rows).outlier_scores_


@pytest.mark.parametrize("name", REFERENCES)
@settings(max_examples=40)
@given(awkward_tables(), st.integers(2, 12), st.sampled_from(["euclidean"] * 3 + ["manhattan"]))
def test_scores_equal_the_reference(search_path, name, rows, k, metric):
    assume(np.ptp(rows, axis=0).any())
    assert_close(scores(name, rows, k, metric=metric), REFERENCES[name](rows, k, metric=metric))


@pytest.mark.parametrize("name", REFERENCES)
@settings(max_examples=20)
@given(awkward_tables(), st.integers(2, 12))
def test_scores_of_new_rows_equal_the_reference(search_path, name, rows, k):
    fitted, new = rows[: max(5, len(rows) * 2 // 3)], rows[len(rows) // 2 :]
    assume(np.ptp(fitted, axis=0).any())
    model = getattr(oddrows, name)(k, novelty=True).fit(fitted)
    assert_close(-model.score_samples(new), REFERENCES[name](fitted, k, new))


@pytest.mark.parametrize("name", REFERENCES)
def test_haversine_equals_the_reference_across_the_date_line(name):
    random = np.random.default_rng(0)
    rows = np.column_stack([random.uniform(-80, 80, 120), random.normal(0, 20, 120) % 360 - 180])
    expected = REFERENCES[name](rows, 6, metric="haversine")
    assert_close(scores(name, rows, 6, metric="haversine"), expected)


@pytest.mark.parametrize(
    ("metric", "decimals"), [("euclidean", 1), ("euclidean", 9), ("manhattan", 1), ("haversine", 9)]
)
@pytest.mark.usefixtures("always_a_grid")
def test_cell_rdos_equals_the_reference_in_its_top_and_new_rows(search_path, metric, decimals):
    rows, new = np.split(clusters(1530, 2).round(decimals), [1500])
    rows[100:130] = rows[100]
    if metric == "haversine":  # across the date line
        for table in (rows, new):
            table[:, 1] = (table[:, 1] - 25) % 360 - 180
    grid = {"min_cells": 100, "max_cells": 150}
    model = oddrows.CellRDOS(6, metric=metric, n_outliers=30, novelty=True, **grid).fit(rows)
    assert model.n_cells_
    expected = ranks.rdos(rows, 6, metric=metric)
    top = np.argsort(-expected)[:30]
    assert set(np.flatnonzero(model.is_outlier_)) == set(top)
    assert_close(model.outlier_scores_[top], expected[top])
    assert_close(-model.score_samples(new), ranks.rdos(rows, 6, new, metric=metric))


def test_one_place_is_one_location_however_it_is_written():
    rows = np.array([[10, 180], [10, -180], [90, 0], [90, 77], [0, 0], [0, 360.0]])
    assert (scores("KNN", rows, 1, metric="haversine") == 0).all()


def test_swapped_coordinates_are_refused():
    with pytest.raises(ValueError, match="116 is no latitude"):
        scores("KNN", np.tile([116.0, 40.0], (6, 1)), metric="haversine")


@given(awkward_tables(), st.sampled_from(["euclidean", "manhattan"]))
def test_multi_sampling_equals_the_reference_for_its_draws(rows, metric):
    model = oddrows.MultiSampling(5, sample_size=7, metric=metric).fit(rows)
    has_no_copy = (distances(rows, rows) == 0).sum(axis=1, keepdims=True) == 1
    rounds = []
    for drawn in model._model.samples.points:
        to_drawn = distances(rows, drawn, metric)
        assert (to_drawn.min(axis=0) == 0).all()
        rounds.append(np.where((to_drawn == 0) & has_no_copy, np.inf, to_drawn).min(axis=1))
    assert_close(model.outlier_scores_, np.mean(rounds, axis=0))


def test_multi_sampling_draws_rows_evenly():
    rows = np.repeat([0.0, 1.0, 2.0], [700, 200, 100])[:, None]
    drawn = oddrows.MultiSampling(500).fit(rows)._model.samples.points.astype(int).ravel()
    np.testing.assert_allclose(np.bincount(drawn) / len(drawn), [0.7, 0.2, 0.1], atol=0.02)


@pytest.mark.parametrize(
    ("name", "k", "expected"),
    [
        ("KNN", 3, [0.3333, 1.0000, 1.6667, 2.0000, 2.6667, 8.3333]),
        ("RDOS", 3, [-0.3333, 0.0417, 0.9167, 1.0000, 5.0000, 16.6667]),
        ("RBDA", 3, [1.0000, 2.5000, 3.0000, 2.6667, 4.3333, 7.0000]),
        ("LOF", 2, [0.9618, 1.1349, 0.9411, 1.1944, 1.1944, 3.0000]),
        ("COF", 2, [0.9600, 0.9600, 1.0937, 1.0667, 1.0667, 3.7500]),
        ("INFLO", 2, [1.2500, 0.5000, 1.1111, 0.6389, 1.1250, 3.3333]),
        ("LDOF", 2, [1.5000, 0.5000, 0.6250, 0.5000, 1.0000, 7.5000]),
        ("LoOP", 2, [0.0277, 0.0000, 0.0693, 0.0000, 0.1324, 0.8386]),
    ],
)
def test_the_worked_table(name, k, expected):
    rows = np.array([[0, 0, 0, 1, 2, 4, 5, 12]]).T
    np.testing.assert_allclose(scores(name, rows, k), expected[:1] * 2 + expected, atol=5.1e-5)


def test_lof_equals_that_of_r_dbscan():
    expected = [1.0679, 1.0679, 1.0134, 0.8730, 1.0134, 1.0679, 1.0679]
    np.testing.assert_allclose(scores("LOF", np.arange(1, 8)[:, None], 3), expected, atol=5e-5)


@pytest.mark.parametrize(
    ("name", "file", "k", "row", "expected"),
    [
        ("LOF", "axis-subspaces-6d", 10, 1293, 1.1945314199),
        ("COF", "axis-subspaces-6d", 10, 1293, 1.2867794690),
        ("INFLO", "3d-3clusters", 30, 945, 1.3285178998),
        ("LoOP", "3d-3clusters", 14, 945, 0.3980545786),
        ("KNN", "3d-3clusters", 4, 945, 0.5960293153),
        ("LDOF", "fire", 24, 1025, 0.8976268846),
    ],
)
def test_the_published_values_of_elki(public_data, name, file, k, row, expected):
    fields = np.genfromtxt(public_data / "elki" / f"outlier-{file}.ascii", dtype=str)
    assert scores(name, fields[:, :-1].astype(float), k)[row - 1] == pytest.approx(expected, 1e-9)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("columns", [3, 40])
def test_lof_equals_that_of_scikit_learn(metric, columns):
    rows, new = np.split(clusters(4000, columns), [3500])
    ours = oddrows.LOF(20, metric=metric, novelty=True).fit(rows)
    peer = LocalOutlierFactor(20, metric=metric, novelty=True).fit(rows)
    assert_close(ours.negative_outlier_factor_, peer.negative_outlier_factor_, 1e-7)
    assert_close(ours.score_samples(new), peer.score_samples(new), 1e-7)
    assert (ours.predict(new) == peer.predict(new)).all()


def test_rbda_offers_the_cut_off_of_its_paper():
    model = oddrows.RBDA(cutoff="paper").fit(clusters(2000, 2))
    values = model.outlier_scores_
    assert (model.is_outlier_ == ((values - values.mean()) / values.std(ddof=1) > 2.5)).all()
    assert model.is_outlier_.any()


@pytest.mark.parametrize("name", ["COF", "LDOF"])
def test_a_row_that_ties_with_a_whole_large_table_is_refused(name):
    with pytest.raises(ValueError, match="limit is 20,000"):
        scores(name, np.vstack([clusters(30_000, 2), [1e30, 0]]))
