"""Every job gives the same answer in memory, from disk and on Dask."""

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import oddrows
from oddrows.detectors.registry import METHODS, make_detector
from tests.generate import assert_close, awkward_tables, clusters

pytestmark = pytest.mark.slow

FROM_DISK = [name for name in METHODS if not make_detector(name, {}).obstacle_to_disk()]
# These add over the whole table, in another order.
SUMMED = {"inflo", "loop", "mooda"}
PARAMETERS = {"mooda": {"max_generations": 1, "population": 8}}
SEEDS = st.integers(0, 2**32)


def few(count):
    """A run takes too long to be shrunk."""
    return settings(max_examples=count, phases=[Phase.generate])


@pytest.fixture
def places(client, tmp_path):
    (folder := tmp_path / "work").mkdir()
    return {
        "disk": {"memory": "250KB", "work_dir": folder},
        "dask": {"memory": "250KB", "work_dir": folder, "client": client},
    }


def readings(seed, **sizes):
    """Shuffled groups with blanks, a pile of rows that are filled alike, and a stray."""
    random = np.random.default_rng(seed)
    site = random.permutation(np.repeat(list(sizes), list(sizes.values())))
    rows = random.normal(size=(len(site), 3)).round(2)
    rows[:, 1] += 2 * rows[:, 0] + 3 * (site == "large")
    rows[random.random(rows.shape) < 0.03] = np.nan
    rows[random.random(len(rows)) < 0.08] = 0.5, np.nan, np.nan
    rows[np.flatnonzero(site == "large")[0]] = 0, 0, 40
    return pd.DataFrame(rows, columns=["x", "y", "z"]).assign(site=site)


def grouped(seed):
    return readings(seed, large=330, a=15, b=20, tiny=4)


def detect(data, method, **options):
    return oddrows.detect(data, method, param=PARAMETERS.get(method), **options)


def assert_agree(here, there, place):
    assert (here.details["plan"], there.details["plan"]) == ("memory", place)
    tolerance = 1e-12 * (here.method in SUMMED)
    for part in ("scores", "threshold"):
        np.testing.assert_allclose(getattr(there, part), getattr(here, part), tolerance, tolerance)
    np.testing.assert_array_equal(there.is_outlier, here.is_outlier)
    assert there.drift == here.drift
    assert [one for one in there.notices if "from disk" not in one] == here.notices
    assert there.reasons() == here.reasons()


@pytest.mark.parametrize("method", FROM_DISK)
def test_detect_and_the_model_that_it_saves(places, tmp_path, method):
    seed = FROM_DISK.index(method)
    rows, new = readings(seed, large=300), readings(seed + 1, large=50)
    here = detect(rows, method, top=4)
    expected = oddrows.check(here.model, new).scores
    for place, options in places.items():
        there = detect(rows, method, top=4, save_model=tmp_path / place, **options)
        assert_agree(here, there, place)
        assert there.details.get("partitions", 2) > 1
        assert_close(oddrows.check(oddrows.load(tmp_path / place), new).scores, expected, 1e-12)


@pytest.mark.parametrize("method", ["multi-sampling", "mooda"])
@few(6)
@given(awkward_tables(most_rows=200), st.sampled_from(["robust", "range", "none"]), st.booleans())
def test_methods_that_draw_rows_on_awkward_tables(method, rows, scale, blanks):
    if blanks:
        rows[2::3, 0] = np.nan
    options = {"columns": list(range(1, rows.shape[1] + 1)), "scale": scale}
    here = detect(rows, method, **options)
    assert_agree(here, detect(rows, method, memory=rows.size * 190, **options), "disk")


@pytest.mark.parametrize(("method", "metric"), [("mooda", None), ("multi-sampling", "haversine")])
def test_more_rows_than_are_drawn(method, metric):
    rows = (clusters(5000, 2) + 10).round(1)
    if not metric:  # two unrelated pairs of columns, which need a subspace each
        rows = np.hstack([rows, clusters(5000, 2, seed=1)])
    here, there = (detect(rows, method, metric=metric, memory=one) for one in (None, "3MB"))
    assert there.details.get("subspaces_kept", 2) > 1
    assert_agree(here, there, "disk")


@pytest.mark.parametrize("method", ["auto", "knn"])
@few(2)
@given(seed=SEEDS, cut=st.sampled_from([{}, {"top": 9}, {"contamination": 0.02}]))
def test_groups_of_every_size(places, method, seed, cut):
    rows = grouped(seed)
    here = detect(rows, method, by="site", **cut)
    assert (np.isnan(here.scores) == (rows.site == "tiny")).all()
    for place, options in places.items():
        there = detect(rows, method, by="site", **cut, **options)
        assert 35 < there.table.context.task_rows < 330
        assert_agree(here, there, place)


@pytest.mark.parametrize(
    ("method", "by"), [("auto", None), ("auto", "site"), ("odmr", "site"), ("mooda", None)]
)
@few(2)
@given(seed=SEEDS, shift=st.sampled_from([50, 0]))
def test_check(places, tmp_path, method, by, seed, shift):
    saving = places["disk"] if by and method in FROM_DISK else {}
    detect(grouped(seed), method, by=by, save_model=tmp_path / "m", **saving)
    new = readings(seed + 1, large=330, a=3, b=30, unseen=20)
    new["x"] += shift
    here = oddrows.check(tmp_path / "m", new)
    assert [one.column for one in here.drift] == (["x"] if shift else [])
    assert np.isnan(here.scores).sum() == (20 if by else 0)
    for place, options in places.items():
        assert_agree(here, oddrows.check(tmp_path / "m", new, **options), place)


@pytest.mark.parametrize(
    ("method", "by"), [("auto", "site"), ("multi-sampling", "site"), ("mooda", None)]
)
def test_a_result_outlives_its_folder_and_its_client(places, client, method, by):
    rows = grouped(0)
    here = detect(rows, method, by=by, top=5)
    with Client(client.scheduler.address, set_as_default=False) as own:
        places["dask"]["client"] = own
        found = {name: detect(rows, method, by=by, top=5, **one) for name, one in places.items()}
    assert not list(places["disk"]["work_dir"].iterdir())
    assert len(here.findings()) >= 5
    for place, there in found.items():
        assert_agree(here, there, place)
        pd.testing.assert_frame_equal(there.findings(), here.findings())
