"""Delta tables, as deltalake writes them."""

import json
import struct
import sys
import zlib
from datetime import date
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

import oddrows
from oddrows.io.opening import open_input
from oddrows.io.parquet import reader
from oddrows.tables.source import ReadOptions

TABLE = Path("a table é")


def read(data):
    return pa.concat_tables(open_input(data, ReadOptions()).batches()).to_pydict()


def logged(kind):
    lines = (TABLE / "_delta_log" / f"{0:020}.json").read_text().splitlines()
    return next(action[kind] for action in map(json.loads, lines) if kind in action)


def commit(**actions):
    lines = (json.dumps({kind: action}) for kind, action in actions.items())
    (TABLE / "_delta_log" / f"{1:020}.json").write_text("\n".join(lines))


def test_only_the_present_rows_are_read(placed):
    write_deltalake(TABLE, pa.table({"x": [9]}))
    write_deltalake(TABLE, pa.table({"x": [1, 2, 3]}), mode="overwrite")
    DeltaTable(TABLE).delete("x = 2")
    DeltaTable(TABLE).create_checkpoint()
    write_deltalake(TABLE, pa.table({"y": ["new"], "x": [4]}), mode="append", schema_mode="merge")
    assert read(placed(TABLE)) == {"x": [1, 3, 4], "y": [None, None, "new"]}


@pytest.mark.parametrize("mapping", [{}, {"delta.columnMapping.mode": "name"}])
def test_partitions_and_column_mapping(placed, mapping):
    rows = {"k": ["007", "a b/%20é", None], "x": [1, 2, 3], "day": [date(2024, 1, 2)] * 3}
    write_deltalake(TABLE, pa.table(rows), partition_by=["k", "day"], configuration=mapping)
    assert list(read(placed(TABLE)).items()) == list(rows.items())


def test_a_deletion_vector(placed, monkeypatch):
    """deltalake writes none, so this one follows the protocol: a Roaring bitmap in a file."""
    monkeypatch.setattr(reader, "_VALUES_PER_BATCH", 3)
    rows = pa.table({"x": range(10), "k": ["a %"] * 10})
    settings = {"delta.enableDeletionVectors": "true"}
    write_deltalake(TABLE, rows, partition_by=["k"], configuration=settings)
    bitmap = struct.pack("<IQIIIHHI3H", 1681511377, 1, 0, 12346, 1, 0, 2, 16, 0, 4, 5)
    content = struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    (TABLE / "ab").mkdir()
    (TABLE / "ab/deletion_vector_00000000-0000-0000-0000-000000000000.bin").write_bytes(content)
    vector = {"storageType": "u", "pathOrInlineDv": "ab" + "0" * 20, "offset": 1}
    vector |= {"sizeInBytes": len(bitmap), "cardinality": 3}
    add = logged("add")
    commit(remove={"path": add["path"], "dataChange": True}, add=add | {"deletionVector": vector})
    assert pa.table(DeltaTable(TABLE).scan())["x"].to_pylist() == [1, 2, 3, 6, 7, 8, 9]
    assert read(placed(TABLE))["x"] == [1, 2, 3, 6, 7, 8, 9]


@pytest.mark.parametrize("within", ["/k=1", "/*/*.parquet", "/.."])
def test_its_files_are_never_read_as_plain_parquet(placed, within):
    write_deltalake("lake/table", pa.table({"x": [1], "k": [1]}), partition_by=["k"])
    lake = placed(Path("lake"))
    with pytest.raises(oddrows.InputError, match=r"Delta Lake format.*give that folder"):
        read(lake if within == "/.." else f"{lake}/table{within}")


def test_mapping_within_a_column_is_refused():
    settings = {"delta.columnMapping.mode": "name"}
    write_deltalake(TABLE, pa.table({"point": [{"x": 1}]}), configuration=settings)
    with pytest.raises(oddrows.InputError, match="column mapping within point"):
        read(TABLE)


def test_a_file_of_another_table_is_refused():
    write_deltalake(TABLE, pa.table({"x": [1]}))
    commit(add=logged("add") | {"path": Path("other.parquet").absolute().as_uri()})
    with pytest.raises(oddrows.InputError, match="shallow clone"):
        read(TABLE)


def test_an_emptied_table_has_no_rows():
    write_deltalake(TABLE, pa.table({"x": [1]}))
    DeltaTable(TABLE).delete()
    with pytest.raises(oddrows.InputError, match="too few rows"):
        oddrows.detect(TABLE)


def test_the_extra_is_named(monkeypatch):
    write_deltalake(TABLE, pa.table({"x": [1]}))
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(oddrows.InputError, match=r"extra, \[delta\]"):
        read(TABLE)
