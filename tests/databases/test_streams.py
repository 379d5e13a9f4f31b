import gc
import os

import duckdb
import numpy as np
import psutil
import pyarrow as pa
import pytest

import oddrows
from oddrows import InputError
from oddrows.io.opening import open_input
from oddrows.tables.source import ReadOptions


@pytest.fixture
def table(orders):
    columns = [pa.array(one) for one in zip(*orders, strict=True)]
    shops = pa.array(["north", "south"] * 150).dictionary_encode()
    return pa.table([*columns, shops], ["order_id", "price", "weight", "shop"])


class OnlyAStream:
    def __init__(self, table):
        self._table, self.calls = table, 0

    def __arrow_c_stream__(self, requested_schema=None):
        self.calls += 1
        return self._table.__arrow_c_stream__(requested_schema)


def held_in(folder):
    """Files that have no name show only among a process's descriptors."""
    if not os.path.isdir("/proc/self/fd"):  # noqa: PTH112
        pytest.skip("this needs Linux")
    links = (os.path.realpath(f"/proc/self/fd/{n}") for n in range(psutil.Process().num_fds() + 99))
    return [link for link in links if link.startswith(str(folder))]


@pytest.mark.parametrize("wrap", [OnlyAStream, lambda one: one.to_reader(7), duckdb.from_arrow])
@pytest.mark.parametrize("memory", [None, "20KB"])
def test_a_stream_scores_as_its_table_does(table, wrap, memory):
    result, expected = oddrows.detect(wrap(table), memory=memory), oddrows.detect(table)
    assert result.details["plan"] == ("disk" if memory else "memory")
    assert result.scores == pytest.approx(expected.scores)
    assert result.clean().to_pylist() == expected.clean().to_pylist()
    assert result.outliers()["order_id"].to_pylist() == [41]


def test_a_stream_is_asked_for_once(table, tmp_path):
    source = OnlyAStream(table)
    oddrows.detect(source, clean=tmp_path / "clean.csv", findings=tmp_path / "findings.csv").clean()
    assert source.calls == 1


def test_a_cluster_can_score_a_stream(table, tmp_path):
    from distributed import Client

    settings = {"processes": False, "protocol": "inproc://", "dashboard_address": None}
    with Client(n_workers=1, threads_per_worker=1, **settings) as client:
        result = oddrows.detect(table.to_reader(), client=client, work_dir=tmp_path)
    assert result.outliers()["order_id"].to_pylist() == [41]


def test_a_reader_that_was_used_up_is_named_as_such(table):
    oddrows.detect(reader := table.to_reader())
    with pytest.raises(InputError, match="has been read already"):
        oddrows.detect(reader)


def test_repeated_names_are_told_apart(table):
    twice = table.rename_columns(["a", "b", "b", ""])
    assert oddrows.detect(twice.to_reader()).clean().column_names == ["a", "b", "b.3", "c4"]


def test_a_stream_of_no_table_is_refused():
    with pytest.raises(InputError, match="cannot read the stream"):
        oddrows.detect(OnlyAStream(pa.chunked_array([[1.0, 2.0]])))


def test_the_copy_has_no_name_and_goes_with_the_result(table, tmp_path):
    result = oddrows.detect(table.to_reader(), work_dir=tmp_path)
    assert (len(held_in(tmp_path)), list(tmp_path.iterdir())) == (1, [])
    del result
    gc.collect()
    assert held_in(tmp_path) == []


def test_a_stream_that_breaks_leaves_nothing(table, tmp_path):
    def batches():
        yield from table.to_batches()
        raise OSError("the line dropped")

    reader = pa.RecordBatchReader.from_batches(table.schema, batches())
    with pytest.raises(InputError, match=r"cannot read the stream.*the line dropped") as kept:
        oddrows.detect(reader, work_dir=tmp_path)
    assert kept.traceback
    assert held_in(tmp_path) == []


def test_a_long_stream_is_never_in_memory_whole():
    before, held = pa.total_allocated_bytes(), []

    def batches():
        for _ in range(60):
            held.append(pa.total_allocated_bytes() - before)
            yield pa.record_batch({"x": pa.array(np.arange(125_000)).cast(pa.float64())})

    reader = pa.RecordBatchReader.from_batches(pa.schema({"x": pa.float64()}), batches())
    sizes = [len(batch) for batch in open_input(reader, ReadOptions()).batches()]
    assert sum(sizes) == 7_500_000
    assert max(held) < 20e6
    assert max(sizes) < 1_000_000


def test_a_stream_with_no_rows_fails_the_check(table, tmp_path):
    model, scores = oddrows.detect(table, ignore="order_id").model, tmp_path / "scores.csv"
    result = oddrows.check(model, table[:0].to_reader(), scores=scores)
    assert not result.passed
    assert result.clean().equals(table[:0])
    assert scores.read_text().splitlines() == ["row,score,is_outlier"]
