"""Other libraries write the inputs, and read the outputs."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import sys
import tarfile
import zipfile
from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
from pyarrow import orc

import oddrows
from oddrows import InputError
from oddrows.io import packing
from oddrows.io.allowance import allowing
from oddrows.io.file import File
from oddrows.io.opening import open_input
from oddrows.io.text import records
from oddrows.tables.source import ReadOptions

DRAW = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "city": DRAW.choice(["Lisbon", "New York", "Oslo"], 200),
        "price": DRAW.normal(50, 5, 200).round(2),
        "qty": DRAW.integers(1, 9, 200),
    }
)
FRAME.loc[7, "price"] = 5000.25
CSV = FRAME.to_csv(index=False).encode()


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def tarred():
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("in.csv"))
    return content.getvalue()


PACKERS = {
    "gz": lambda content: gzip.compress(content, 1),
    "bz2": lambda content: bz2.compress(content, 1),
    "xz": lambda content: lzma.compress(content, preset=0),
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": lambda content: zipped({"d/": "", "d/t": content, "__MACOSX/._t": "x", "README": "x"}),
}
WRITERS = {
    "json": lambda path: FRAME.to_json(path, orient="records", indent=2),
    "feather": FRAME.to_feather,
    "arrows": lambda path: pl.from_pandas(FRAME).write_ipc_stream(path),
    "orc": FRAME.to_orc,
    "dta": lambda path: FRAME.to_stata(path, write_index=False),
    "new dta": lambda path: FRAME.to_stata(path, write_index=False, version=118),
    "sav": lambda path: pyreadstat.write_sav(FRAME, path),
    "zsav": lambda path: pyreadstat.write_sav(FRAME, path, compress=True),
    "xpt": lambda path: pyreadstat.write_xport(FRAME, path),
    "xlsx": lambda path: FRAME.to_excel(path, index=False, engine="openpyxl"),
}


def opened(content=None, name="in"):
    if content is not None:
        Path(name).write_bytes(content)
    return open_input(name, ReadOptions()).sources[0]


def rows_of(source):
    return [row for batch in source.batches() for row in batch.to_pylist()]


@pytest.mark.parametrize("format", WRITERS)
def test_each_format_gives_the_rows_whether_packed_or_not(format):
    WRITERS[format](path := Path("in"))
    assert rows_of(source := opened()) == FRAME.to_dict("records")
    assert source.estimated_rows() == len(FRAME)
    assert rows_of(opened(PACKERS["zip"](path.read_bytes()))) == FRAME.to_dict("records")


@pytest.mark.parametrize("format", ["json", "feather", "arrows", "orc", "dta", "zsav"])
def test_a_file_that_is_cut_short_is_refused(format):
    WRITERS[format](path := Path("in"))
    with pytest.raises(InputError, match=r"cannot read in|cut short"):
        rows_of(opened(path.read_bytes()[:-200]))


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("out.json", pd.read_json),
        ("out.feather", lambda path: pl.read_ipc(path).to_pandas()),
        ("out.arrows", lambda path: pl.read_ipc_stream(path).to_pandas()),
        ("out.orc", pd.read_orc),
        ("out.csv.bz2", pd.read_csv),
        ("out.csv.xz", pd.read_csv),
        ("out.csv.zip", pd.read_csv),
        ("out.csv.zst", lambda path: pl.read_csv(path).to_pandas()),
        ("out.orc.zip", lambda path: pd.read_orc(zipfile.ZipFile(path).extract("out.orc"))),
    ],
)
def test_outputs(name, read):
    oddrows.detect(FRAME.astype({"city": "category"}), clean=name)
    assert read(name).to_dict("records") == FRAME.drop(7).to_dict("records")


def test_a_zip_must_name_the_format_inside():
    with pytest.raises(ValueError, match=r"such as out\.csv\.zip"):
        oddrows.detect(FRAME, clean="out.zip")
    assert not Path("out.zip").exists()


@pytest.mark.parametrize("name", ["out.feather", "out.orc"])
def test_batches_with_their_own_dictionaries_and_types_that_orc_lacks(name):
    from oddrows.io.writing import write_table

    tables = [
        pa.table({"a": pa.array([word]).dictionary_encode(), "b": pa.array([2**63], "u8")})
        for word in "xy"
    ]
    with Path(name).open("wb") as sink:
        write_table(tables, Path(name), sink)
    assert rows_of(opened(name=name)) == [{"a": "x", "b": 2**63}, {"a": "y", "b": 2**63}]


def test_feather_keeps_the_index_of_pandas():
    frame = FRAME.set_axis(pd.RangeIndex(10, 210, name="n"))
    frame.to_feather("in")
    oddrows.detect("in", clean="out.feather")
    assert pd.read_feather("out.feather").equals(frame.drop(17))


def test_orc_is_read_stripe_by_stripe():
    orc.write_table(pa.table({"x": DRAW.random(50_000)}), "in", stripe_size=1 << 16)
    sizes = [len(batch) for batch in opened().batches()]
    assert sum(sizes) == 50_000 > max(sizes)


@pytest.mark.parametrize("layout", [{"separators": (",", ":")}, {"indent": 1}, {"indent": "\t"}])
@pytest.mark.parametrize("block", [1, 7, 1000])
def test_json_records_are_found_across_blocks(monkeypatch, layout, block):
    monkeypatch.setattr(records, "_FIRST_BLOCK", block)
    monkeypatch.setattr(records, "_BLOCK", block)
    texts = ['"},{"', "\\", '\\"]', "[{\n", "a, b"]
    rows = [{"text": text, "inner": [{"a": text}, {}]} for text in texts]
    found = rows_of(opened(f" \r\n{json.dumps(rows, **layout)}\r\n".encode()))
    assert [row | {"inner": json.loads(row["inner"])} for row in found] == rows


def test_json_records_keep_their_nesting_and_their_gaps():
    rows = [row | {"tags": {"a": [1]}} for row in FRAME.to_dict("records")]
    del rows[3]["qty"]
    Path("in.json").write_text(json.dumps(rows, indent=2))
    oddrows.detect("in.json", clean="clean.json", outliers="odd.jsonl", findings="f.json")
    assert json.loads(Path("clean.json").read_text()) == rows[:7] + rows[8:]
    assert json.loads(Path("odd.jsonl").read_text()) == rows[7]
    (finding,) = (one for one in json.loads(Path("f.json").read_text()) if one["flagged"])
    Path("f.json").write_text(json.dumps([finding | {"action": "replace", "replacement": "50.25"}]))
    oddrows.fix("in.json", "f.json", output="fixed.json")
    rows[7]["price"] = 50.25
    assert json.loads(Path("fixed.json").read_text()) == rows


@pytest.mark.parametrize("extension", PACKERS)
def test_a_large_packed_file_streams_and_knows_its_size(monkeypatch, extension):
    monkeypatch.setattr(packing, "_HEAD_BYTES", 1 << 19)
    content = DRAW.integers(48, 58, 1_500_000, np.uint8).tobytes()
    Path("in").write_bytes(PACKERS[extension](content))
    file = File(Path("in"))
    assert file.size() == pytest.approx(len(content), rel=0.25)
    for copy in file, pickle.loads(pickle.dumps(file)):
        with copy.open() as stream:
            assert stream.read(100) + stream.read() == content
    with allowing(1e6), pytest.raises(InputError, match="in memory whole"):
        file.seekable()
    with pytest.raises(InputError, match="cannot read in"):
        rows_of(opened(PACKERS[extension](CSV)[:-40]))


@pytest.mark.parametrize("extension", ["gz", "bz2", "xz", "zst"])
def test_every_stream_of_a_packed_file_is_read(extension):
    content = PACKERS[extension](CSV[:1000]) + PACKERS[extension](CSV[1000:])
    assert len(rows_of(opened(content))) == len(FRAME)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"a.csv": CSV, "b.csv": CSV}), "holds a.csv, b.csv, not one table"),
        (zipped({}), "holds no file"),
        (zipped({"a.csv": CSV}, zipfile.ZIP_LZMA), "other than Deflate"),
        (zipped({"a.csv.gz": gzip.compress(CSV)}), "packed twice"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "Word"),
        (zipped({"mimetype": "application/vnd.oasis.opendocument.text"}), "OpenDocument"),
        (tarred(), "tar archive"),
        (pickle.dumps(FRAME), "pickle"),
        (gzip.compress(b"X\n\0\0\0\x03\0\x04"), "RDS"),
        (FRAME.to_html().encode(), "HTML"),
        (FRAME.to_xml(parser="etree").encode(), "XML"),
        (b"Obj\x01\x04", "Avro"),
        (b"\x89HDF\r\n", "HDF5"),
        (b"7z\xbc\xaf\x27\x1c", "7-Zip"),
        (b"[[1, 2], [3, 4]]", "no array of records"),
        (b'[{"x": 1}, {"x": 2}, 3]', "record 2 is not one JSON object"),
        (b'[{"x": 1}, {"x": "a\nb"}]', "record 2 is not one JSON object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_read_is_named(content, cause):
    with pytest.raises(InputError, match=cause):
        opened(content, "in.json")


@pytest.mark.parametrize("header", ["ORCID,x", "<DATE>\t<TIME>", "BZh1,x", "[id],[x]", "$FL2,x"])
def test_a_header_is_not_taken_for_a_signature(header):
    mark = "\t" if "\t" in header else ","
    assert opened((header + f"\n1{mark}2" * 9).encode()).names == header.split(mark)


def test_spss_labels_missing_codes_and_times():
    frame = pd.DataFrame({"sex": [1, 2] * 15 + [7], "age": [*range(20, 50), 99]})
    frame = frame.assign(day=date(2020, 2, 29), at=datetime(1950, 1, 2, 3, 4, 5), took=90_000.0)
    pyreadstat.write_sav(
        frame,
        "in",
        variable_value_labels={"sex": {1: "male", 2: "female"}, "age": {20: "20 or less"}},
        missing_ranges={"age": [99]},
        variable_format={"took": "TIME8"},
    )
    first, *_, last = rows_of(source := opened())
    assert (first["sex"], first["age"], last["sex"], last["age"]) == ("male", 20, "7", None)
    assert (first["day"], first["at"]) == (frame["day"][0], frame["at"][0])
    assert first["took"] == timedelta(hours=25)
    assert [notice.split()[-1] for notice in source.notices()] == ["sex", "age"]


@pytest.mark.parametrize(
    ("write", "display"), [(pyreadstat.write_dta, "%tdnn/dd/YY"), (pyreadstat.write_xport, "DATE9")]
)
def test_days_count_from_1960(write, display):
    write(pd.DataFrame({"day": [366.0, None], "x": 1}), "in", variable_format={"day": display})
    assert [row["day"] for row in rows_of(opened())] == [date(1961, 1, 1), None]


@pytest.mark.parametrize(
    "write",
    [pyreadstat.write_dta, pyreadstat.write_sav, pyreadstat.write_xport, pyreadstat.write_por],
)
@pytest.mark.parametrize("count", [2000, 2001])
def test_a_statistical_file_is_read_in_pieces(write, count):
    values = [*range(count - 1), 0.5]
    write(pd.DataFrame({"X": values}), "in")
    with allowing(1000):
        assert [row["X"] for row in rows_of(opened())] == values


def test_a_missing_extra_is_named(monkeypatch):
    WRITERS["dta"]("in")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r'Stata file in .*pip install "\.\[stats\]"'):
        opened()
