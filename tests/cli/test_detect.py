import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from oddrows.detectors.registry import METHODS
from tests.generate import assert_close
from tests.reference import ranks

ROWS = np.random.default_rng(0).normal(size=(60, 2)).round(3)
ROWS[41] = 30, -30
LINES = [f"{x},{y}\n" for x, y in ROWS]


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("x,y\n" + "".join(LINES))
    return path


def flagged_rows(outcome):
    assert outcome.exit_code == 0, outcome.stderr
    return [outlier["row"] for outlier in json.loads(outcome.stdout)["outliers"]]


def test_outputs_part_the_rows(run, table):
    outcome = run("detect", table, "--top", 1, "--clean", "c.csv", "--outliers", "o.csv")
    assert "1 of 60 rows flagged" in outcome.stdout
    assert Path("o.csv").read_text() == "x,y\n" + LINES[41]
    assert Path("c.csv").read_text() == "x,y\n" + "".join(LINES[:41] + LINES[42:])


@pytest.mark.parametrize(("name", "read"), [("s.csv", pd.read_csv), ("s.parquet", pd.read_parquet)])
def test_scores_are_written_in_input_order(run, table, name, read):
    run("detect", table, "--method", "rdos", "-k", 5, "--scale", "none", "--scores", name)
    scores = read(name)
    assert list(scores) == ["row", "score", "is_outlier"]
    assert scores.row.tolist() == list(range(1, 61))
    assert scores.row[scores.is_outlier].tolist() == [42]
    assert_close(scores.score, ranks.rdos(ROWS, 5))


def test_a_headless_gzipped_file_has_numbered_columns(run):
    Path("in.csv.gz").write_bytes(gzip.compress("".join(LINES).encode()))
    outcome = run("detect", "in.csv.gz", "--columns", "c1,2", "--json", "--clean", "c.csv.gz")
    assert flagged_rows(outcome) == [42]
    assert gzip.decompress(Path("c.csv.gz").read_bytes()).decode().count("\n") == 59


def test_parquet_keeps_its_types(run):
    frame = pd.DataFrame({"x": ROWS[:, 0].astype("float32"), "name": "NA"})
    frame.to_parquet("in.parquet")
    assert flagged_rows(
        run("detect", "in.parquet", "--top", 1, "--json", "--clean", "c.parquet")
    ) == [42]
    expected = frame.drop(41).reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_parquet("c.parquet").reset_index(drop=True), expected)


def test_param_reaches_the_method(run, table):
    grid = ["--param", "min_cells=25", "--param", "max_cells=30", "--param", "refine=False"]
    outcome = run("detect", table, "--method", "cell-rdos", *grid, "--json")
    details = json.loads(outcome.stdout)["details"]
    assert 25 <= details["cells"] <= 30
    assert "refined_rows" not in details


@pytest.mark.parametrize(
    ("content", "arguments", "cause"),
    [
        (None, [], "no such file"),
        ("", [], "mpty"),
        ("a,b\n" + "x,y\n" * 9, [], "no column to score"),
        ("a,b\n" + "x,y\nv,w\n" * 9, ["--method", "knn"], "no numeric column"),
        ("a,b\n1,2\n5,3\n", [], "too few rows"),
        ("".join(LINES), ["--columns", "z"], "no column 'z'"),
        ("".join(LINES), ["--method", "magic"], "no method 'magic'"),
        ("".join(LINES), ["--param", "size=1"], "no parameter 'size'"),
        ("".join(LINES), ["-k", 0], "at least"),
        ("".join(LINES), ["--top", 61], "cannot flag"),
        ("".join(LINES), ["--jobs", 0], "jobs"),
        ("".join(LINES), ["--outliers", "in.csv"], "is an input"),
        ("".join(LINES), ["--scores", "nowhere/s.csv"], "no such folder"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_gets_one_line_and_no_output(run, content, arguments, cause):
    if content is not None:
        Path("in.csv").write_text(content)
    outcome = run("detect", "in.csv", "--clean", "c.csv", *arguments)
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert cause in outcome.stderr
    assert outcome.stderr.count("\n") == 1
    assert {path.name for path in Path().iterdir()} <= {"in.csv"}


def test_the_example_shows_the_impossible_wind(run, weather):
    outcome = run("detect", weather, "--columns", "temp,dewp,humid,wind_speed", "--json")
    assert flagged_rows(outcome)[0] == 1010


def imports_of(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "oddrows", *map(str, arguments)]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.split("|")[-1].strip() for line in log.splitlines()}


def test_heavy_libraries_stay_off_paths_that_do_not_need_them(table):
    assert not imports_of("--help") & {"numba", "pyarrow", "numpy"}
    assert not imports_of("detect", table, "--clean", table.with_name("clean.csv")) & {"numba"}
    imports_of(*(lof := ("detect", table, "--method", "lof")))  # compiling imports more
    assert imports_of(*lof) & {"numba", "sklearn", "numba.np.linalg"} == {"numba"}


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_the_far_row(run, table, method):
    assert flagged_rows(run("detect", table, "--method", method, "--top", 1, "--json")) == [42]


def test_haversine_scores_are_kilometres(run):
    Path("gps.csv").write_text("lon,lat\n" + "".join(f"7,{lat}\n" for lat in range(50, 60)))
    metric = ["--metric", "haversine", "--columns", "lat,lon"]
    run("detect", "gps.csv", "--method", "knn", "-k", 1, *metric, "--scores", "s.csv")
    np.testing.assert_allclose(pd.read_csv("s.csv").score, 111.195, atol=1e-3)


def test_a_common_value_is_not_listed_as_unusual(run, tmp_path):
    rng = np.random.default_rng(0)
    cities, sides = rng.choice(["Bonn", "Kiel"], 600), rng.choice(["north", "south"], 600)
    cities[7] = "Ulm"
    pd.DataFrame({"city": cities, "side": sides}).to_csv(tmp_path / "in.csv", index=False)
    shown = run("detect", tmp_path / "in.csv").stdout
    assert 'city is "Ulm"' in shown
    assert shown.count("isolated:") == 1
