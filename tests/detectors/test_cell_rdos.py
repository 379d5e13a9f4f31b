from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oddrows import RDOS, CellRDOS, detect
from oddrows.detectors.cell_rdos import refinement
from oddrows.detectors.cell_rdos.suspects import find_suspects, screened_scores
from oddrows.neighbors.graph import graph_at
from oddrows.neighbors.index import Index
from tests.generate import assert_close, awkward_tables, clusters
from tests.reference import ranks

SMALL_GRID = {"min_cells": 1900, "max_cells": 2000}


def top(model, count):
    return np.argsort(-model.outlier_scores_, kind="stable")[:count]


@pytest.mark.parametrize("representative", ["corner", "centroid"])
def test_cell_scores_equal_the_reference(representative):
    rows = clusters(2000, 2)
    model = CellRDOS(min_cells=190, max_cells=210, representative=representative, refine=False)
    model.fit(rows)
    expected, cells = ranks.cell_scores(rows, model.n_intervals_, 10, representative)
    assert 190 <= model.n_cells_ == cells <= 210
    assert_close(model.outlier_scores_, expected)


def test_a_value_on_a_mark_stays_on_it():
    rows = np.random.default_rng(0).integers(0, 61, (3000, 2)) / 10
    model = CellRDOS(min_cells=430, max_cells=450, representative="corner", refine=False).fit(rows)
    assert model.n_intervals_ == 20
    assert_close(model.outlier_scores_, ranks.cell_scores(rows, 20, 10, "corner")[0])


def test_a_small_table_gets_exact_rdos():
    rows = clusters(500, 3)
    model = CellRDOS().fit(rows)
    assert model.n_cells_ is None
    assert (model.outlier_scores_ == RDOS().fit(rows).outlier_scores_).all()


@pytest.mark.parametrize("stray", [None, [1e12, 0], [1e15, 1e15], [-1e30, 1e30]])
@pytest.mark.parametrize("count", [100, 400])
def test_the_refined_top_is_that_of_exact_rdos(stray, count):
    rows = clusters(60_000, 2)
    if stray:
        rows[0] = stray
    model, exact = CellRDOS(n_outliers=count, **SMALL_GRID).fit(rows), RDOS().fit(rows)
    best = top(exact, count)
    assert (top(model, count) == best).all()
    assert (model.outlier_scores_[best] == exact.outlier_scores_[best]).all()
    assert model.is_outlier_.sum() == count


def crowded(shape):
    rows = np.random.default_rng(1).normal(size=(60_000, 3))
    if shape == "pile":
        rows[:2000] = 0
    elif shape == "clump":
        rows[:6000] = rows[:6000] / 1000 + 0.4
    else:
        rows[:30_000, 1:] = 0
    return rows


@pytest.mark.parametrize("memory", [None, "12MB"])
@pytest.mark.parametrize("shape", ["pile", "clump", "line"])
def test_rows_beside_a_dense_node_are_found_without_a_proof(monkeypatch, shape, memory):
    monkeypatch.setattr(refinement, "_LOCATIONS_TO_PROVE", 0)
    monkeypatch.setattr(refinement, "_FIRST_LOCATIONS", 1)
    exact = detect(crowded(shape), "rdos", top=100)
    found = detect(crowded(shape), "cell-rdos", top=100, param=SMALL_GRID, memory=memory)
    assert (found.ranking() == exact.ranking()).all()


def test_a_stray_pushes_the_intervals_past_1e12():
    rows = clusters(20_000, 2)
    rows[0] = 1e13
    model = CellRDOS(**SMALL_GRID).fit(rows)
    assert model.n_intervals_ > 1e12
    assert 1900 <= model.n_cells_ <= 2000


def test_row_order_and_threads_change_no_score():
    rows = clusters(30_000, 3).round(1)
    order = np.random.default_rng(1).permutation(len(rows))
    scores = CellRDOS(n_jobs=1, **SMALL_GRID).fit(rows).outlier_scores_
    shuffled = CellRDOS(n_jobs=3, **SMALL_GRID).fit(rows[order]).outlier_scores_
    assert (shuffled == scores[order]).all()


@given(awkward_tables(most_rows=900), st.integers(2, 11), st.sampled_from([0, 0.5, 0.99, 1]))
def test_no_bound_hides_a_score_that_reaches_the_bar(rows, k, quantile):
    model, index = RDOS(k).fit(rows), Index(rows)
    scores, ceilings = np.full((2, len(index.points)), -np.inf)
    scores[index.of_row] = model.outlier_scores_
    bar, depth = np.quantile(scores, quantile, method="lower"), model.n_neighbors_
    for first, last, ceiling in zip(*find_suspects(index, depth, bar), strict=True):
        ceilings[first:last] = ceiling
    screened = screened_scores(partial(graph_at, index), np.arange(len(scores)), depth, bar)
    high = scores >= bar
    assert (ceilings[high] >= scores[high]).all()
    assert (screened[high] == scores[high]).all()
    assert (screened[~high] < bar).all()


def test_table_3_of_the_paper(public_data):
    rows = np.loadtxt(public_data / "accelerometer" / "1.csv", delimiter=",", usecols=(1, 2, 3))
    exact = RDOS().fit(rows)
    paper = CellRDOS(representative="corner", refine=False).fit(rows)
    assert len(np.intersect1d(top(paper, 10), top(exact, 10))) >= 9
    assert (top(CellRDOS(n_outliers=100).fit(rows), 100) == top(exact, 100)).all()
