"""From disk, the answer is that of memory, whatever the sizes of batches and partitions."""

import errno
import pickle
import shutil
import signal
import stat
import subprocess
import sys
import time
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oddrows
from oddrows import InputError
from oddrows.detectors.cell_rdos import shells
from oddrows.engine.plan import parse_size
from oddrows.runtime import scratch
from oddrows.runtime.scratch import Scratch
from oddrows.tables import order_statistics, survey
from oddrows.tables.scaling import fit_scaling
from oddrows.tables.statistics import scaling_of
from tests.generate import assert_close, awkward_tables, clusters

pytestmark = pytest.mark.slow

EXACT = ["auto", "rdos", "rbda", "knn", "lof", "cof", "ldof"]
GRID = {"min_cells": 1900, "max_cells": 2000}
PAPERS_FORM = {"refine": False, "representative": "corner"}


def both(rows, method, memory, **options):
    options.setdefault("columns", list(range(1, rows.shape[1] + 1)))
    inside, outside = (
        oddrows.detect(rows, method, memory=one, **options) for one in (None, memory)
    )
    assert (inside.details["plan"], outside.details["plan"]) == ("memory", "disk")
    return inside, outside


def assert_same(inside, outside):
    np.testing.assert_array_equal(outside.scores, inside.scores)
    np.testing.assert_array_equal(outside.is_outlier, inside.is_outlier)
    assert outside.threshold == inside.threshold


@pytest.mark.parametrize("method", [*EXACT, "inflo", "loop"])
@settings(max_examples=14)
@given(
    awkward_tables(most_rows=200),
    st.integers(2, 12),
    st.sampled_from([1, 2, 4]),
    st.sampled_from([{}, {"top": 3}, {"contamination": 0.2}]),
    st.sampled_from(["robust", "range", "none"]),
    st.booleans(),
)
def test_any_budget_gives_the_same_answer(method, rows, k, share, cut, scale, blanks):
    if blanks:
        rows[2::3, 0] = np.nan
    inside, outside = both(rows, method, rows.size * 40 * share, k=k, scale=scale, **cut)
    if method in EXACT:
        assert_same(inside, outside)
    else:  # these two add over the whole table, in another order
        assert_close(outside.scores, inside.scores, 1e-12)


@pytest.mark.parametrize("decimals", [1, 9])
@pytest.mark.parametrize(
    "options",
    [{}, {"top": 150}, {"param": GRID | {"prove": False}}],
)
@pytest.mark.usefixtures("always_a_grid")
def test_cell_rdos_gives_the_same_answer(decimals, options):
    rows = clusters(40_000, 3).round(decimals)
    inside, outside = both(rows, "cell-rdos", "8MB", **{"param": GRID} | options)
    assert outside.details["partitions"] > 5
    assert outside.details["cells"] == inside.details["cells"]
    assert_same(inside, outside)


@pytest.mark.parametrize("decimals", [1, 9])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "haversine"])
@pytest.mark.parametrize("form", [{"prove": False}, PAPERS_FORM])
def test_cell_rdos_needs_no_index_where_it_proves_nothing(decimals, metric, form):
    rows = clusters(40_000, 2 if metric == "haversine" else 3)
    rows = (rows * 80 / np.abs(rows).max()).round(decimals)
    inside, outside = both(rows, "cell-rdos", "4MB", top=20, metric=metric, param=GRID | form)
    assert "partitions" not in outside.details
    assert outside.details["cells"] == inside.details["cells"]
    assert_same(inside, outside)
    if "prove" in form:
        exact, flags = oddrows.detect(rows, "rdos", top=20, metric=metric), outside.is_outlier
        np.testing.assert_array_equal(outside.scores[flags], exact.scores[flags])
        assert exact.is_outlier[flags].sum() >= 18
        assert outside.details["top_is_proven"] is False


@pytest.mark.parametrize(
    ("name", "group_rows", "is_copied"),
    [("t.parquet", 1500, False), ("folder", 1500, False), ("t.parquet", 40_000, True)],
)
def test_the_papers_form_copies_no_rows_of_parquet(name, group_rows, is_copied, tmp_path):
    frame, path = pd.DataFrame(clusters(40_000, 3), columns=list("xyz")), tmp_path / name
    if name == "folder":
        path.mkdir()
        for first in 0, 20_000:
            part = frame[first : first + 20_000]
            part.to_parquet(path / f"{first}.parquet", index=False, row_group_size=group_rows)
    else:
        frame.to_parquet(path, row_group_size=group_rows)
    options, written = {"top": 20, "param": GRID | PAPERS_FORM}, []
    inside, remove = oddrows.detect(frame, "cell-rdos", **options), scratch._remove

    def measure(folder):
        written.extend(one.stat().st_size for one in folder.rglob("*") if one.is_file())
        remove(folder)

    with mock.patch.object(scratch, "_remove", measure):
        outside = oddrows.detect(path, "cell-rdos", memory="4MB", **options)
    assert_same(inside, outside)
    assert outside.reasons() == inside.reasons()
    assert (sum(written) > frame.to_numpy().nbytes) == is_copied


def test_the_papers_form_indexes_parquet_that_has_blanks(tmp_path):
    frame = pd.DataFrame(clusters(40_000, 3), columns=list("xyz"))
    frame.loc[::1000, "y"] = np.nan
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=1500)
    options = {"top": 20, "param": GRID | PAPERS_FORM}
    outside = oddrows.detect(tmp_path / "t.parquet", "cell-rdos", memory="4MB", **options)
    assert outside.details["partitions"] > 1
    assert_same(oddrows.detect(frame, "cell-rdos", **options), outside)
    usage = shutil.disk_usage(tmp_path)._replace(free=20 * len(frame))
    with mock.patch.object(shutil, "disk_usage", return_value=usage):
        with pytest.raises(InputError, match="more room"):
            oddrows.detect(tmp_path / "t.parquet", "cell-rdos", memory="4MB", **options)
        oddrows.detect(tmp_path / "t.parquet", "cell-rdos", memory="4MB", ignore="y", **options)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_streamed_scores_are_exact_where_many_balls_cross_a_cell(metric, monkeypatch):
    sizes, sift = [], shells.Shells.sift
    monkeypatch.setattr(
        shells.Shells, "sift", lambda own, *rest: sizes.append(own.sizes) or sift(own, *rest)
    )
    rows, param = clusters(40_000, 3).round(2), GRID | {"prove": False}
    assert_same(*both(rows, "cell-rdos", "8MB", top=190, k=10, metric=metric, param=param))
    assert 0.1 < np.mean(sizes[-1] > shells._MOST_TILES) < 0.9


@pytest.mark.parametrize("stray", [1e3, 1e9, 1e30])
@pytest.mark.parametrize("on_dask", [False, True])
def test_streamed_scores_are_exact_beside_a_pile_and_a_stray(client, on_dask, stray):
    rows = np.vstack([clusters(30_000, 3), np.full((10_000, 3), 7.0), [stray, -stray, 0]])
    rows = rows[np.argsort(rows[:, 0])]
    options = {"top": 20, "columns": [1, 2, 3]}
    place = {"memory": "4MB"} | ({"client": client} if on_dask else {})
    found = oddrows.detect(rows, "cell-rdos", param=GRID | {"prove": False}, **options, **place)
    exact, flags = oddrows.detect(rows, "rdos", **options), found.is_outlier
    np.testing.assert_array_equal(found.scores[flags], exact.scores[flags])
    assert flags[-1]
    assert "partitions" not in found.details


@pytest.mark.parametrize("method", ["auto", "rdos", "lof"])
def test_skew_and_sizes_beyond_every_sample(method):
    """Sorted input, a pile of repeats, a far stray and blanks."""
    rows = np.vstack([clusters(160_000, 3), np.full((200_000, 3), 7.0), [1e6, -1e6, 0]])
    rows = rows[np.argsort(rows[:, 0])]
    rows[::97, 1] = np.nan
    assert_same(*both(rows, method, "60MB"))


def test_roles_from_a_sample_are_those_of_the_whole(monkeypatch):
    monkeypatch.setattr(survey, "_SAMPLE_VALUES", 5000)
    monkeypatch.setattr(survey, "_WIDE_SAMPLE_ROWS", 0)
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(20_000, 2)), columns=["late", "whole"])
    frame.loc[:8000, "late"] = np.nan
    frame["shuffled"], frame["rising"] = random.permutation(20_000), np.arange(20_000) * 5
    frame["drawn"] = random.integers(20_000, size=20_000)
    inside, outside = both(frame, "knn", "3MB", columns=None)
    assert [use.used for use in outside.columns] == [True, True, False, False, True]
    assert outside.columns == inside.columns


@pytest.mark.parametrize("metric", ["manhattan", "haversine"])
def test_other_metrics(metric):
    rows = (clusters(3000, 2) + 10).round(1)
    assert_same(*both(rows, "rdos", "500KB", metric=metric))


@pytest.mark.parametrize("scale", ["robust", "range"])
@pytest.mark.parametrize("width", [1, 3, 17])
def test_scaling_from_disk_is_that_in_memory(scale, width, tmp_path):
    rows = np.random.default_rng(width).standard_t(2, (5003, width + 2))
    rows[:, 0], rows[:-9, 1] = np.nan, 4.0
    rows[::3, -1], rows[:, 2] = np.nan, rows[:, 2].round()
    table = oddrows.Store.of_matrix(rows)
    wanted = fit_scaling(rows, scale)
    table.context.scratch = Scratch(tmp_path)
    found = scaling_of(table, scale)
    np.testing.assert_array_equal([found.centre, found.spread], [wanted.centre, wanted.spread])


def test_a_bracket_that_misses_is_widened(monkeypatch):
    brackets = order_statistics._brackets
    monkeypatch.setattr(
        order_statistics, "_brackets", lambda z, sample, at: brackets(z, sample[:99] + 1, at)
    )
    assert_same(*both(clusters(500, 2), "knn", "100KB"))


@pytest.mark.parametrize("name", ["in.csv", "in.parquet"])
def test_files_give_the_same_outputs(run, weather, tmp_path, name):
    frame = pd.read_csv(weather)[:6000].assign(id=range(6000))
    if name == "in.csv":
        frame.astype({"temp": object}).replace({39.02: "#DIV/0!"}).to_csv(name, index=False)
    else:
        frame.to_parquet(name, row_group_size=700)
    said = []
    for place, memory in [("a", "9GB"), ("b", "2MB")]:
        files = [
            "--scores",
            f"{place}.s.csv",
            "--clean",
            f"{place}.c.csv",
            "--save-model",
            f"{place}.m",
        ]
        said.append(run("detect", name, "--top", 20, "--memory", memory, *files))
    assert "Worked in memory" in said[0].stdout
    assert "Worked from disk" in said[1].stdout
    assert set(said[0].stderr.splitlines()) < set(said[1].stderr.splitlines())
    for output in ("s.csv", "c.csv"):
        assert (tmp_path / f"a.{output}").read_bytes() == (tmp_path / f"b.{output}").read_bytes()
    assert (oddrows.check("a.m", name).scores == oddrows.check("b.m", name).scores).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "odmr"}, "odmr cannot: its clusters"),
        ({"method": "rdos", "param": {"depth": "optimal"}}, "rdos cannot"),
        ({"work_dir": "nowhere"}, "cannot work in"),
    ],
)
def test_what_cannot_work_from_disk_is_refused_at_once(options, cause):
    with pytest.raises(InputError, match=cause):
        oddrows.detect(clusters(500, 2), memory="1KB", **options)


def test_too_little_disk_is_foreseen(monkeypatch, tmp_path):
    usage = shutil.disk_usage(tmp_path)._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(InputError, match="GB free"):
        oddrows.detect(clusters(500, 2), memory="1KB", work_dir=tmp_path)


def test_scratch_is_private_and_removed_after_success_and_error(monkeypatch, tmp_path):
    modes = []

    def fill_up(*_, **__):
        modes.extend(stat.S_IMODE(folder.stat().st_mode) for folder in tmp_path.iterdir())
        raise OSError(errno.ENOSPC, "No space left on device")

    result = oddrows.detect(clusters(500, 2), "lof", memory="100KB", work_dir=tmp_path, top=1)
    assert result.reasons()
    monkeypatch.setattr(pickle, "dump", fill_up)
    with pytest.raises(InputError, match="No space left"):
        oddrows.detect(clusters(500, 2), memory="100KB", work_dir=tmp_path)
    assert set(modes) == {0o700}
    assert not list(tmp_path.iterdir())


@pytest.mark.usefixtures("ctrl_c_is_heard")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_scratch_is_removed_after_an_interrupt(tmp_path, stop):
    np.save(tmp_path / "in.npy", clusters(300_000, 3))
    command = [
        sys.executable,
        "-m",
        "oddrows",
        "detect",
        "in.npy",
        "--memory",
        "1MB",
        "--work-dir",
        ".",
    ]
    process = subprocess.Popen(command, cwd=tmp_path)
    while process.poll() is None and not list(tmp_path.glob("oddrows-*/lasting.all")):
        time.sleep(0.01)
    process.send_signal(stop)
    assert process.wait(60) == 130
    assert [path.name for path in tmp_path.iterdir()] == ["in.npy"]


def test_sizes():
    assert [parse_size(size) for size in (5, "2kb", "1.5 GB", "1GiB")] == [5, 2e3, 1.5e9, 2**30]
    with pytest.raises(InputError, match="such as"):
        parse_size("lots")
