"""A folder or a glob of any format."""

import gzip
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import csv, parquet

import oddrows
from oddrows.io.opening import open_input
from oddrows.models.history import Measure, Metric
from oddrows.tables.source import ReadOptions

ORDERS = Path(__file__).parents[2] / "examples" / "orders.csv"


def filled(files):
    for name, content in files.items():
        (path := Path("in", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return Path("in")


def read(data):
    source = open_input(data, ReadOptions())
    return pa.concat_tables(source.batches(range(len(source.names)))).to_pydict()


def numbered(*names):
    return filled({name: f"n,word\n{number},a\n" for number, name in enumerate(names)})


def test_a_folder_is_read_in_natural_order_without_its_clutter(placed):
    numbered("p2.csv", "p10.csv", ".hidden.csv", "_temporary/a.csv", "~$p2.csv")
    folder = filled({"_SUCCESS": "", "p3.csv": "", "p11.gz": gzip.compress(b"word;n\nb;7\n")})
    with pytest.warns(oddrows.Notice, match="1 file of 0 bytes"):
        assert read(placed(folder)) == {"n": ["0", "1", "7"], "word": ["a", "a", "b"]}


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [("*.csv", "01"), ("p?.csv", "0"), ("*/p*", "2"), ("**/*.csv", "012"), ("p[1].csv", "5")],
)
def test_a_glob(placed, pattern, expected):
    folder = numbered("p2.csv", "p10.csv", "z/p1.csv", ".p.csv", "_z/p1.csv")
    if "[" in pattern:  # a file of that very name wins
        filled({pattern: "n,word\n5,a\n", "p1.csv": "n,word\n6,a\n"})
    assert read(f"{placed(folder)}/{pattern}")["n"] == list(expected)


def test_a_glob_that_matches_nothing_is_named(placed):
    with pytest.raises(oddrows.InputError, match=r"no such file: .*in/\*\.tsv"):
        read(f"{placed(numbered('a.csv'))}/*.tsv")


@pytest.mark.parametrize(("data", "message"), [("", "inside the input"), ("/*", "is an input")])
def test_no_output_replaces_a_file_of_them(placed, data, message):
    folder = placed(numbered("a.csv", "b.csv"))
    with pytest.raises(oddrows.InputError, match=message):
        oddrows.detect(folder + data, clean=f"{folder}/b.csv")


def test_a_parquet_folder_is_one_source_and_a_glob_is_several(placed):
    for name in "k=1/a.parquet", "k=2/a.parquet":
        parquet.write_table(pa.table({"x": [1.5]}), filled({name: ""}) / name)
    folder = placed(Path("in"))
    assert read(folder) == {"x": [1.5, 1.5], "k": [1, 2]}
    assert open_input(folder, ReadOptions()).inputs == [range(1)]
    assert open_input(f"{folder}/*/*.parquet", ReadOptions()).inputs == [range(1), range(1, 2)]


def test_a_folder_is_repaired_as_the_file_that_it_was_cut_from(placed):
    head, *lines = ORDERS.read_bytes().splitlines(keepends=True)
    folder = filled({"1.csv": b"".join([head, *lines[:300]]), "2": b"".join([head, *lines[300:]])})
    oddrows.detect(ORDERS, fixed="one.csv")
    oddrows.detect(placed(folder), fixed="two.csv")
    assert Path("two.csv").read_bytes() == Path("one.csv").read_bytes() != ORDERS.read_bytes()


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_partitions_of_text_add_columns(output):
    head, *lines = ORDERS.read_bytes().splitlines(keepends=True)
    parts = {"zip=01234/a.csv": lines[:300], "zip=09999/a.csv": lines[300:]}
    filled({name: b"".join([head, *own]) for name, own in parts.items()})
    oddrows.detect("in", fixed=output)
    as_text = csv.ConvertOptions(column_types={"zip": pa.string()})
    is_csv = output.endswith("csv")
    table = csv.read_csv(output, convert_options=as_text) if is_csv else parquet.read_table(output)
    assert table["zip"].to_pylist() == ["01234"] * 300 + ["09999"] * 499
    assert table["postage"][117].as_py() is None


@pytest.mark.parametrize("method", ["auto", "knn"])
def test_a_folder_of_text_files_is_one_past_load(method):
    head, *lines = ORDERS.read_bytes().splitlines(keepends=True)
    spans = {
        "a/1.csv": (0, 100),
        "a/2.csv": (100, 300),
        "b/1.csv": (300, 350),
        "b/2.csv": (350, 700),
    }
    filled({name: b"".join([head, *lines[slice(*span)]]) for name, span in spans.items()})

    def loads(data):
        history = oddrows.detect(data, method).model.history
        return history and history.of(Metric(Measure.ROWS)).tolist()

    assert loads("in/a") is None
    assert loads(["in/a", "in/b"]) == [300, 400]
    assert loads("in/*/*.csv") == [100, 200, 50, 350]
