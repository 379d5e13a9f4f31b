import datetime
import os
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from dask.dataframe import from_pandas
from pyarrow import parquet

import oddrows
from oddrows.io.opening import open_input
from oddrows.io.parquet import reader as parquet_format
from oddrows.io.parquet.writer import write_parquet
from oddrows.tables.source import ReadOptions

FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["x", "y"])
FRAME.loc[7, "x"] = 90
END, FINE = datetime.datetime(9999, 12, 31), pd.Timestamp("1960-01-01 00:00:00.123456789")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path):
    return pa.concat_tables(open_input(path, ReadOptions()).batches())


def put(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    parquet.write_table(pa.table(columns), path)


def put_int96(path, **columns):
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    parquet.write_table(pa.table(columns), path, compression="none", **options)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(5000, 5060, name="order"),
        pd.RangeIndex(60, name="x"),
        pd.RangeIndex(300, 0, -5),
        pd.Index(FRAME.y.to_numpy() * 3),
        pd.date_range("2020", periods=60, tz="Asia/Tokyo", name="day"),
        pd.MultiIndex.from_product([list("abc"), range(20)], names=["site", None]),
    ],
)
@pytest.mark.parametrize("given", ["file", "frame", "arrow"])
def test_an_index_comes_back_and_is_not_scored(index, given):
    frame = FRAME.set_axis(index)
    frame.to_parquet("in.parquet", row_group_size=25)
    data = {"file": "in.parquet", "frame": frame, "arrow": pa.Table.from_pandas(frame)}[given]
    result = oddrows.detect(data, top=1, clean="clean.parquet")
    assert [use.name for use in result.columns if use.used] == ["x", "y"]
    handed = result.clean() if given == "frame" else result.clean().to_pandas()
    for back in pd.read_parquet("clean.parquet"), handed:
        pd.testing.assert_frame_equal(back, frame[frame.x < 90], check_freq=False)


def test_each_part_of_a_file_knows_its_labels(monkeypatch):
    monkeypatch.setattr(parquet_format, "_ROWS_PER_PART", 20)
    FRAME.set_axis(pd.RangeIndex(9, 129, 2, name="n")).to_parquet("in", row_group_size=20)
    parts = open_input("in", ReadOptions()).sources[0].parts()
    assert [next(part.batches())["n"][0].as_py() for part in parts] == [9, 49, 89]


def test_a_default_or_stale_range_adds_no_column():
    FRAME.to_parquet("default")
    labelled = pa.Table.from_pandas(FRAME.set_axis(pd.RangeIndex(1, 61, name="n")))
    parquet.write_table(pa.concat_tables([labelled[:1], labelled]), "stale")
    assert read("default").column_names == read("stale").column_names == ["x", "y"]
    assert read("stale")[1:].to_pandas().index.name is None


def test_int96_keeps_far_dates_and_nanoseconds():
    far, fine = [END, datetime.datetime.min, None], pa.array([FINE] * 3, pa.timestamp("ns"))
    put_int96("in", far=far, fine=fine, nested=[[{"at": END}]] * 3)
    table = read("in").to_pydict()
    assert table == {"far": far, "fine": [FINE] * 3, "nested": [[{"at": END}]] * 3}


def test_int96_with_both_becomes_text(tmp_path):
    (tmp_path / "in").mkdir()
    put_int96("in/1", at=[END])
    put_int96("in/2", at=pa.array([FINE], pa.timestamp("ns")))
    assert read("in")["at"].to_pylist() == ["9999-12-31 00:00:00.000000000", str(FINE)]


@pytest.mark.parametrize("codec", ["none", "gzip", "zstd", "brotli", "lz4"])
def test_the_codec_is_kept(codec):
    parquet.write_table(pa.table(FRAME), "in.parquet", compression=codec)
    oddrows.detect("in.parquet", top=1, clean="clean.parquet")
    before, after = (parquet.read_metadata(one) for one in ("in.parquet", "clean.parquet"))
    assert after.row_group(0).column(0).compression == before.row_group(0).column(0).compression


def written(array):
    table = pa.table({"a": array})
    with pa.OSFile("out", "wb") as sink:
        write_parquet(table.schema, iter([table]), sink, None)
    return parquet.read_table("out")["a"].to_pylist()


@pytest.mark.parametrize(
    "array",
    [
        pa.array(["a", None], pa.string_view()),
        pa.array([[1], None], pa.list_view(pa.int8())),
        pa.array([[1, 2], None], pa.list_(pa.int8(), 2)),
        pa.array([{"a": "b"}, None], pa.struct({"a": pa.string_view()})),
        pa.array([1, None], pa.duration("ns")),
        pa.RunEndEncodedArray.from_arrays([2], [5]),
        pa.DictionaryArray.from_arrays([0, 0], pa.array([[1]])),
        pa.DictionaryArray.from_arrays([0, 0], pa.array(["a"], pa.string_view())),
    ],
    ids=lambda array: str(array.type),
)
def test_awkward_types_are_written_whole(array):
    assert written(array) == array.to_pylist()


@pytest.mark.parametrize(
    ("array", "text"),
    [
        (pa.array([{}], pa.struct([])), "{}"),
        (pa.array([(1, 2, 345)], pa.month_day_nano_interval()), "345"),
        (pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([67])]), "67"),
    ],
)
def test_types_that_parquet_lacks_are_written_as_text(array, text):
    assert text in written(array)[0]


def test_a_spark_folder(tmp_path):
    for name in "month=10/k=a%2Fb", "month=9/k=007", "month=__HIVE_DEFAULT_PARTITION__/k=c":
        put(tmp_path / "in" / name / "part-0.parquet", x=[1.5])
    for name in "_temporary/0/part-0.parquet", "_metadata", ".part-0.crc":
        put(tmp_path / "in" / name, x=[9.0])
    for name in "_SUCCESS", "month=9/000001_0":
        (tmp_path / "in" / name).touch()
    expected = {"x": [1.5] * 3, "month": [9, 10, None], "k": ["007", "a/b", "c"]}
    assert read("in").to_pydict() == expected


@pytest.mark.parametrize("pattern", ["part.{}.parquet", "{:08x}.parquet", "k={}/a.parquet"])
def test_files_go_in_their_natural_order(tmp_path, pattern):
    for number in range(18):
        put(tmp_path / "in" / pattern.format(number), n=[number])
    assert read("in")["n"].to_pylist() == list(range(18))


def test_files_of_unlike_schemas(tmp_path):
    put(tmp_path / "in/1", a=[1], b=[2])
    put(tmp_path / "in/2", b=["two"], a=[1.5], c=[True])
    put(tmp_path / "in/3", a=pa.array([], pa.string()))
    assert read("in").to_pydict() == {"a": [1, 1.5], "b": ["2", "two"], "c": [None, True]}


def test_long_ids_among_floats_become_text(tmp_path):
    put(tmp_path / "in/1", a=[2**60 + 1])
    put(tmp_path / "in/2", a=[1.5])
    assert read("in")["a"].to_pylist() == [str(2**60 + 1), "1.5"]


def test_folders_of_polars_dask_and_pandas():
    frame = FRAME.assign(k=np.repeat([9, 10], 30))
    labelled = frame.set_axis(pd.RangeIndex(100, 160, name="n"))
    pl.from_pandas(frame).write_parquet("polars", partition_by="k")
    from_pandas(labelled, 12).to_parquet("dask", write_metadata_file=True)
    labelled.astype({"k": str}).to_parquet("pandas", partition_cols=["k"])
    assert read("polars").to_pandas().equals(frame)
    assert read("dask").to_pandas().equals(labelled)
    assert read("pandas").to_pandas().equals(frame.astype({"k": str}))


@pytest.mark.parametrize(
    ("start", "names"), [(0, ["x", "y"]), (5, ["x", "y", "__index_level_0__"])]
)
def test_the_ranges_of_a_folder_join(tmp_path, start, names):
    (tmp_path / "in").mkdir()
    frame = FRAME.set_axis(pd.RangeIndex(start, start + 60))
    frame[:20].to_parquet("in/1")
    frame[20:].to_parquet("in/2")
    assert read("in").column_names == names
    assert read("in").to_pandas().equals(frame)


def test_partitions_keep_their_order_and_their_spelling(tmp_path):
    put(tmp_path / "in/zip=01234/_k=100%/a%20b=x+y/n=1.parquet", x=[1])
    expected = {"x": [1], "zip": ["01234"], "_k": ["100%"], "a b": ["x+y"]}
    assert list(read("in").to_pydict().items()) == list(expected.items())


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, and names of any bytes")
def test_no_file_of_a_folder_is_passed_over(tmp_path):
    put(tmp_path / "elsewhere/1", a=[1])
    put(tmp_path / "in/2", a=[2])
    (tmp_path / "in/1").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "in/2").rename(tmp_path / "in" / os.fsdecode(b"2\xe9"))
    assert read("in")["a"].to_pylist() == [1, 2]
    (tmp_path / "in/3").symlink_to(tmp_path / "gone")
    with pytest.raises(oddrows.InputError, match=r"No such file.*in/3"):
        read("in")


def test_a_stray_file_is_named(tmp_path):
    put(tmp_path / "in/1", a=[1])
    (tmp_path / "in/notes.txt").write_text("some words of explanation")
    with pytest.raises(oddrows.InputError, match=r"notes\.txt is not Parquet"):
        read("in")


@pytest.mark.parametrize("given", [".", "table", "table/data"])
@pytest.mark.parametrize(
    ("name", "log"),
    [
        ("Delta Lake", "_delta_log/0.json"),
        ("Hudi", ".hoodie/a"),
        ("Iceberg", "metadata/v1.metadata.json"),
    ],
)
def test_tables_with_a_log_are_refused(tmp_path, given, name, log):
    put(tmp_path / "table/data/1", a=[1])
    put(tmp_path / "table" / log, a=[1])
    with pytest.raises(oddrows.InputError, match=f"in {name} format"):
        read(given)


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: put(folder / "3", a=[3]),
        lambda folder: put(folder / "2", a=[2, 2]),
        lambda folder: (folder / "2").unlink(),
    ],
)
def test_a_folder_that_changes_is_an_error(tmp_path, change):
    put(tmp_path / "in/1", a=[1])
    put(tmp_path / "in/2", a=[2])
    source = open_input("in", ReadOptions())
    change(tmp_path / "in")
    with pytest.raises(oddrows.InputError, match="while it was being read"):
        list(source.batches())


def test_cells_are_read_again_only_from_the_row_groups_that_hold_them(monkeypatch):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=500).round(3)})
    frame.loc[[120, 199, 200, 430], "x"] = 900.5, 901.5, 902.5, 903.5
    frame.to_parquet("in.parquet", row_group_size=50)
    result, read = oddrows.detect(["in.parquet", "in.parquet"], top=8), []
    batches = parquet_format.ParquetFile.batches
    monkeypatch.setattr(
        parquet_format.ParquetFile,
        "batches",
        lambda self, as_text: read.append(self.estimated_rows()) or batches(self, as_text),
    )
    found = result.findings().to_pandas().query("column == 'x' and flagged").drop_duplicates("row")
    assert dict(zip(found.row, found.value, strict=True)) == {
        first + row + 1: str(frame.x[row]) for first in (0, 500) for row in (120, 199, 200, 430)
    }
    assert read == [150, 50, 150, 50]
