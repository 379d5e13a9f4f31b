import os
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from dask.dataframe import from_pandas
from distributed import Client

import oddrows
from oddrows.io.frames import snapshots
from oddrows.io.npy import reader as npy
from oddrows.io.opening import open_input
from oddrows.tables.source import ReadOptions


@pytest.fixture
def rows():
    rows = np.asfortranarray(np.random.default_rng(0).normal(size=(60, 2)))
    rows[7, 0] = 90
    return rows


@pytest.fixture
def all_is_large(monkeypatch):
    for module in npy, snapshots:
        monkeypatch.setattr(module, "SMALL", 64)


def arrow_view(rows):
    return pa.table({"x": rows[:, 0], "y": rows[:, 1]})


@pytest.mark.parametrize(
    "view",
    [
        np.asarray,
        np.ma.MaskedArray,
        arrow_view,
        lambda rows: pd.DataFrame(rows, copy=False),
        lambda rows: arrow_view(rows).to_pandas(types_mapper=pd.ArrowDtype),
        lambda rows: pl.DataFrame({"x": rows[:, 0], "y": rows[:, 1]}),
    ],
)
def test_a_result_outlasts_the_memory_behind_a_table(rows, view):
    data, expected = view(rows), np.delete(rows, 7, 0)
    result = oddrows.detect(data, top=1)
    rows[:] = 0
    assert type(result.clean()) is type(data)
    assert np.array_equal(np.asarray(result.clean(), float), expected)


@pytest.mark.parametrize("mode", ["r+", "c"])
def test_a_large_map_is_copied_to_disk(tmp_path, rows, mode, all_is_large):
    np.save(tmp_path / "in.npy", rows)
    mapped = np.load(tmp_path / "in.npy", mode)
    mapped[7, 0] = 99
    result = oddrows.detect(mapped, top=1)
    assert mapped[7, 0] == 99
    mapped[:] = 0
    assert result.outliers()[0, 0] == 99


@pytest.mark.parametrize("as_path", [True, False])
def test_a_large_array_on_disk_stays_out_of_memory(tmp_path, monkeypatch, as_path):
    for module in npy, snapshots:
        monkeypatch.setattr(module, "SMALL", 1 << 20)
    np.save(path := tmp_path / "in.npy", np.zeros((1 << 20, 2)))
    tracemalloc.start()
    open_input(path if as_path else np.load(path, "r"), ReadOptions())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 22


def test_a_small_npy_file_may_change_afterwards(tmp_path, rows):
    np.save(tmp_path / "in.npy", rows)
    result = oddrows.detect(tmp_path / "in.npy", top=1)
    os.truncate(tmp_path / "in.npy", 0)
    assert result.outliers()["c1"].to_pylist() == [90]


@pytest.mark.parametrize("order", "CF")
def test_a_large_npy_file_is_read_until_it_changes(tmp_path, rows, order, all_is_large):
    np.save(tmp_path / "in.npy", rows.astype(">f8", order))
    result = oddrows.detect(tmp_path / "in.npy", top=1)
    assert np.array_equal(np.asarray(result.clean()), np.delete(rows, 7, 0))
    os.truncate(tmp_path / "in.npy", 0)
    with pytest.raises(oddrows.InputError, match="changed"):
        result.clean()


def shuffled(rows):
    frame = pd.DataFrame(rows, columns=["x", "y"]).rename_axis("n")
    return from_pandas(frame, 2).map_partitions(lambda part: part.sample(frac=1), meta=frame)


def test_a_dask_frame_is_computed_once(tmp_path, rows):
    result = oddrows.detect(shuffled(rows), top=1, outliers=tmp_path / "odd.parquet")
    assert pd.read_parquet(tmp_path / "odd.parquet").index.tolist() == [7]
    assert [result.outliers().compute().index.item() for _ in range(3)] == [7] * 3


@pytest.mark.parametrize("is_default", [True, False])
def test_a_dask_frame_is_computed_once_on_a_cluster(rows, is_default):
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(set_as_default=is_default, **options) as client:
        result = oddrows.detect(shuffled(rows), top=1, client=client)
        assert [result.outliers().compute().index.item() for _ in range(3)] == [7] * 3


def test_an_index_follows_the_columns_unless_it_only_counts(rows):
    frame = pd.DataFrame(rows, columns=["x", "y"])
    tables = frame, from_pandas(frame, 3), frame[::2], frame.set_index("x", drop=False)
    extra = [open_input(table, ReadOptions()).names[2:] for table in tables]
    assert extra == [[], [], ["index"], ["x_"]]


def test_a_frame_comes_in_slices_of_one_type():
    frame = pd.DataFrame({"a": np.zeros(600_000), "b": [1] * 599_999 + ["one"]})
    first, second = open_input(frame, ReadOptions()).batches()
    assert first.schema == second.schema
    assert len(first) + len(second) == len(frame)
