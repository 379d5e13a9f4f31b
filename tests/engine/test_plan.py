"""What the plan decides from a table's bytes, and what a budget refuses."""

import gzip
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import oddrows
from oddrows import InputError
from oddrows.detectors.neighbor.base import GraphMethod
from oddrows.engine import plan
from oddrows.io.opening import open_input
from oddrows.neighbors.partitioned import borders
from oddrows.runtime.context import Context
from oddrows.tables.source import ReadOptions
from oddrows.tables.survey import LONGEST_TEXT, survey

ROWS, NOTE = 12_000, "lorem ipsum " * 333


class Knn(GraphMethod):
    score = None


def numbers(rows, width=3):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, width))).add_prefix("v")


def opened(path):
    return open_input(path, ReadOptions())


@pytest.fixture
def small_libraries(monkeypatch):
    """Any budget is then one that can be met."""
    monkeypatch.setattr(plan, "_LIBRARIES", 0)


@pytest.mark.parametrize(
    "notes",
    [
        lambda: [f"{row} {NOTE}" for row in range(ROWS)],
        lambda: [NOTE] * ROWS,
        lambda: ["short"] * 100 + [f"{row % 20} {NOTE}" for row in range(ROWS - 100)],
        lambda: [[NOTE]] * ROWS,
    ],
    ids=["distinct", "repeated", "repeated further down", "nested"],
)
@pytest.mark.parametrize("name", [".", "notes.parquet"])
def test_parquet_text_is_counted_and_batched_as_decoded(tmp_path, notes, name):
    parquet.write_table(pa.table({"note": notes()}), tmp_path / "notes.parquet")
    source = opened(tmp_path / name).sources[0]
    assert source.text_bytes() == pytest.approx(ROWS * len(NOTE), rel=0.1)
    assert max(batch.nbytes for batch in source.batches()) < 40e6


def test_a_stored_category_is_clipped_like_any_text(tmp_path):
    notes = pa.array([f"{NOTE}a", None, "short", f"{NOTE}b"] * 5)
    parquet.write_table(pa.table([notes, notes.dictionary_encode()], ["a", "b"]), tmp_path / "in")
    _, columns = survey(opened(tmp_path / "in"), Context())
    plain, coded = (column.parts[0].to_pylist() for column in columns)
    assert coded == plain
    assert len(coded[0]) <= LONGEST_TEXT


def test_json_lines_with_many_keys_come_in_pieces(tmp_path):
    lines = (json.dumps({"x": row, f"k{row % 1000}": 1}) + "\n" for row in range(3000))
    (tmp_path / "in").write_text("".join(lines))
    batches = list(opened(tmp_path / "in").batches())
    assert len(batches) > 1
    assert pa.concat_tables(batches)["x"].to_pylist() == list(range(3000))


def test_a_wide_file_keeps_its_spellings_of_a_blank(tmp_path):
    table = numbers(8, 600)
    table.iloc[3, 5] = np.nan
    table.to_csv(tmp_path / "in", index=False, na_rep="NA")
    column = next(opened(tmp_path / "in").batches())["v5"]
    assert (column.type, column.null_count) == (pa.float64(), 1)


def test_many_neighbours_go_to_disk_and_too_many_are_refused():
    table = numbers(100_000)
    few, many = (plan.make_plan(opened(table), Knn(k), 1e9) for k in (10, 1000))
    assert few.fits
    assert not many.fits
    many.require_useful_tasks()
    with pytest.raises(InputError, match=r"needs --memory 1\.4GB or more even from disk"):
        oddrows.detect(table, "knn", k=10_000, memory="1GB")
    plan.make_plan(opened(table), Knn(10_000), 1.4e9).require_useful_tasks()


def test_a_border_settled_in_pieces_gives_the_same_scores(monkeypatch):
    monkeypatch.setattr(borders, "_EDGES_AT_ONCE", 200)
    table = numbers(600).round(1)
    inside, outside = (oddrows.detect(table, "cof", memory=one) for one in (None, "200KB"))
    assert outside.details["partitions"] > 1
    np.testing.assert_array_equal(outside.scores, inside.scores)


@pytest.mark.usefixtures("small_libraries")
def test_standard_input_is_refused_only_beyond_the_budget(run):
    text = numbers(2000).to_csv(index=False)  # 120 KB
    assert "standard input must be in" in run("detect", "-", "--memory", "99KB", stdin=text).stderr
    budget = 2 * len(text)
    assert run("detect", "-", "--memory", budget, stdin=text).exit_code == 0


def test_what_is_held_leaves_less_room():
    source = opened(numbers(1_000_000))
    assert plan.make_plan(source, Knn(), 1e9).fits
    assert not plan.make_plan(source, Knn(), 1e9, held=200e6).fits


@pytest.mark.parametrize("name", ["in.xlsx", "in.parquet.gz", "out.xlsx", "out.npy"])
def test_only_a_budget_that_can_be_met_refuses_what_is_whole(tmp_path, monkeypatch, name):
    data, path = numbers(2000), tmp_path / name
    if name == "in.xlsx":
        oddrows.detect(data, clean=path)
    elif name == "in.parquet.gz":
        path.write_bytes(gzip.compress(data.to_parquet()))
    data, options = (path, {}) if path.exists() else (data, {"clean": path})
    oddrows.detect(data, memory="50KB", **options)
    monkeypatch.setattr(plan, "_LIBRARIES", 0)
    with pytest.raises(InputError, match=r"must be in memory whole.*raise --memory"):
        oddrows.detect(data, memory="50KB", **options)
    oddrows.detect(data, memory="5MB", **options)
