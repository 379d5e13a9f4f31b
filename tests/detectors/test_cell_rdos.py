from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oddrows import RDOS, CellRDOS, detect
from oddrows.detectors.cell_rdos import refinement
from oddrows.detectors.cell_rdos.detector import CellRdos
from oddrows.detectors.cell_rdos.grid import (
    count_cells,
    occupied_cells,
    tally_cells,
)
from oddrows.detectors.cell_rdos.keys import cell_keys, cell_runs, grid_over
from oddrows.detectors.cell_rdos.suspects import Screen, screened_scores
from oddrows.neighbors.index import Index
from oddrows.neighbors.near_rows import rows_near
from oddrows.neighbors.reached import graph_at
from tests.generate import assert_close, awkward_tables, clusters
from tests.reference import ranks

pytestmark = pytest.mark.slow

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


def test_a_table_that_the_cells_would_not_speed_up_gets_exact_rdos():
    random = np.random.default_rng(0)
    even, tailed = random.random((60_000, 2)), random.standard_t(2, (60_000, 2))
    assert CellRDOS(n_outliers=50, **SMALL_GRID).fit(tailed).n_cells_
    for rows, count in ((even, 50), (tailed[:15_000], 50), (tailed, 5000)):
        model = CellRDOS(n_outliers=count, **SMALL_GRID).fit(rows)
        assert model.n_cells_ is None
        assert (model.outlier_scores_ == RDOS().fit(rows).outlier_scores_).all()


@given(awkward_tables(most_rows=900), st.sampled_from([1, 2, 5, 40, 10**6]))
def test_cells_are_counted_from_the_tree_as_from_its_points(rows, intervals):
    tree = (index := Index(rows)).tree
    grid = grid_over(tree.boxes[0], intervals)
    keys, cells = cell_keys(grid, tree.points), tally_cells(grid, index)[0]
    occupied = occupied_cells(cell_runs(grid, tree, keys_only=True)[0], 1000)
    assert count_cells([occupied], 1000) == len(cells.keys)
    np.testing.assert_array_equal(cells.keys, np.unique(keys))
    assert cells.rows.sum() == len(rows)


@pytest.mark.parametrize("stray", [None, [1e12, 0], [1e15, 1e15], [-1e30, 1e30]])
@pytest.mark.parametrize("count", [100, 400])
@pytest.mark.usefixtures("always_a_grid")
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
@pytest.mark.parametrize(("shape", "count"), [("pile", 3), ("clump", 3), ("line", 100)])
@pytest.mark.usefixtures("always_a_grid")
def test_rows_beside_a_dense_node_are_in_the_top_100(monkeypatch, shape, count, memory):
    """Beyond the cut they are sought without a proof, which misses one row beside this line."""
    monkeypatch.setattr(refinement, "_LOCATIONS_TO_PROVE", 0)
    monkeypatch.setattr(refinement, "_SHARE_TO_PROVE", 0)
    monkeypatch.setattr(refinement, "_FIRST_LOCATIONS", 1200)
    exact = detect(crowded(shape), "rdos").scores
    found = detect(crowded(shape), "cell-rdos", top=count, param=SMALL_GRID, memory=memory).scores
    assert (np.sort(found)[-100:] == np.sort(exact)[-100:]).all()


@pytest.mark.usefixtures("always_a_grid")
def test_a_stray_pushes_the_intervals_past_1e12():
    rows = clusters(20_000, 2)
    rows[0] = 1e13
    model = CellRDOS(**SMALL_GRID).fit(rows)
    assert model.n_intervals_ > 1e12
    assert 1900 <= model.n_cells_ <= 2000


@pytest.mark.usefixtures("always_a_grid")
def test_row_order_and_threads_change_no_score():
    rows = clusters(30_000, 3).round(1)
    order = np.random.default_rng(1).permutation(len(rows))
    scores = CellRDOS(n_jobs=1, **SMALL_GRID).fit(rows).outlier_scores_
    shuffled = CellRDOS(n_jobs=3, **SMALL_GRID).fit(rows[order]).outlier_scores_
    assert (shuffled == scores[order]).all()


@given(
    awkward_tables(most_rows=900),
    st.integers(2, 24),
    st.sampled_from([0, 0.5, 0.99, 1]),
    st.sampled_from(["euclidean", "manhattan"]),
)
def test_no_bound_hides_a_score_that_reaches_the_bar(rows, k, quantile, metric):
    model, index = RDOS(k, metric=metric).fit(rows), Index(rows, metric)
    scores = np.empty(len(index.points))
    scores[index.of_row] = model.outlier_scores_
    bar, depth = np.quantile(scores, quantile, method="lower"), model.n_neighbors_
    screen, high = Screen(index, depth, partial(rows_near, index), None), scores >= bar
    suspects, _ = screen.suspects(bar)  # so few leaves have their rows bounded one by one
    assert np.isin(np.flatnonzero(high), screen.between(suspects, bar, np.inf, bar)).all()
    screened = screened_scores(partial(graph_at, index), np.arange(len(scores)), depth, bar)
    assert (screened[high] == scores[high]).all()
    assert (screened[~high] < bar).all()


@given(awkward_tables(most_rows=400), st.sampled_from([1, 2]), st.sampled_from([0, 0.5, 2]))
def test_the_rows_near_a_box_are_never_undercounted(rows, norm, grain):
    index, others = Index(rows, "manhattan" if norm == 1 else "euclidean"), np.roll(rows, 1, 0)
    lows, highs = np.minimum(rows, others)[:40], np.maximum(rows, others)[:40]
    gaps = np.linalg.norm(rows - rows.clip(lows[:, None], highs[:, None]), norm, axis=2)
    reach = np.sort(gaps)[:, len(rows) // 3] * (1 + 1e-9)
    counts = rows_near(index, lows, highs, reach, grain)
    assert (counts >= (gaps <= reach[:, None]).sum(axis=1)).all()
    assert (counts <= len(rows)).all()


@st.composite
def crowded_tables(draw):
    """A table, and the options of a run on it."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    metric = draw(st.sampled_from(["euclidean", "manhattan", "haversine"]))
    width = 2 if metric == "haversine" else draw(st.sampled_from([1, 2, 3, 3, 5, 10]))
    rows = random.standard_t(draw(st.sampled_from([2, 30])), (12_000, width))
    rows[:, 3:] = rows[:, :1] + rows[:, 3:] / 100  # or a wide table would get no grid
    traits = draw(st.sets(st.sampled_from(["repeats", "pile", "clump", "line", "far"])))
    if "clump" in traits:
        rows[:1500] = rows[:1500] / 1000 + 0.4
    if "line" in traits:
        rows[2000:6000, 1:] = 0
    if "pile" in traits:
        rows[6000:7000] = rows[6000]
    if "repeats" in traits:
        rows = rows.round(3 if width == 1 else 1)
    if "far" in traits:
        rows[-3:] *= 1e6
    return rows.clip(-89, 89) if metric == "haversine" else rows, {
        "metric": metric,
        "k": draw(st.sampled_from([2, 3, 10, 10, 25])),
        "top": draw(st.sampled_from([None, 1, 50, 1000])),
    }


def assert_same_top(rows, options, **place):
    exact = detect(rows, "rdos", **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CellRdos, "pays", lambda *_: True)
        # As in a large table, the early rounds see few rows and leave the rest to the proof.
        patch.setattr(refinement, "_FIRST_LOCATIONS", 16)
        patch.setattr(refinement, "_LOCATIONS_TO_PROVE", 0)
        patch.setattr(refinement, "_WORTH_SCORING_ALL", 1)
        grid = {"min_cells": 500, "max_cells": 600}
        found = detect(rows, "cell-rdos", param=grid, **options, **place)
    # An automatic threshold comes from a sample, so only the rows above it are compared.
    flags = exact.is_outlier if options["top"] else exact.scores > found.threshold
    assert (found.is_outlier == flags).all()
    assert (found.scores[flags] == exact.scores[flags]).all()


@settings(max_examples=30)
@given(crowded_tables(), st.sampled_from([None, "2MB"]))
def test_the_flagged_rows_are_those_of_exact_rdos(case, memory):
    assert_same_top(*case, memory=memory)


@pytest.mark.usefixtures("always_a_grid")
def test_table_3_of_the_paper(public_data):
    rows = np.loadtxt(public_data / "accelerometer" / "1.csv", delimiter=",", usecols=(1, 2, 3))
    exact = RDOS().fit(rows)
    paper = CellRDOS(representative="corner", refine=False).fit(rows)
    assert len(np.intersect1d(top(paper, 10), top(exact, 10))) >= 9
    assert (top(CellRDOS(n_outliers=100).fit(rows), 100) == top(exact, 100)).all()
