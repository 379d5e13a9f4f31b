import json

import numpy as np
import pandas as pd
import pytest

import oddrows

pytestmark = pytest.mark.slow

RANDOM = np.random.default_rng(0)
BELL, OTHER = RANDOM.normal(50, 5, (2, 300))
ROWS = np.arange(300)
# Each table, and the rows that are wrong in it.
TABLES = {
    "five rows": ({"a": [10, 12, 11, 13, 20]}, []),
    "five rows, one wrong": ({"a": [1.2, 1.5, 1.1, 1900, 1.4]}, [3]),
    "all blank but one": ({"a": np.where(ROWS == 3, 5, np.nan)}, []),
    "the largest floats": ({"a": np.r_[1e308, -1.7e308, BELL[2:]], "b": 2 * BELL}, [0, 1]),
    "several of them": (
        {"a": np.where(ROWS < 6, 1.7e308, BELL), "b": np.where(ROWS < 6, -1.7e308, OTHER)},
        [0, 1, 2, 3, 4, 5],
    ),
    "nothing but huge": ({"a": BELL * 1e300, "b": OTHER * 1e90}, []),
    "a tiny unit": ({"a": np.r_[5000, BELL[1:]] * 1e-200, "b": OTHER}, [0]),
    "denormals": ({"a": BELL * 1e-320, "b": OTHER}, []),
    "long ids": ({"a": RANDOM.integers(2**62, 2**63 - 1, 300), "b": np.r_[900, BELL[1:]]}, [0]),
    "nine digits": ({"a": (np.r_[5000, BELL[1:]] * 1e7).round(), "b": OTHER}, [0]),
    "only text": ({"a": RANDOM.choice(["red", "blue"], 300)}, []),
}


@pytest.mark.parametrize("name", TABLES)
def test_every_output_is_made_and_the_verdict_is_right(run, tmp_path, name):
    columns, wrong = TABLES[name]
    pd.DataFrame(columns).to_parquet("in.parquet")
    outcome = run("detect", "in.parquet", "--json", "--report", "r.html", "--save-model", "m")
    found = json.loads(outcome.stdout)
    assert sorted(one["row"] - 1 for one in found["outliers"]) == wrong
    assert "flagged by auto" in (tmp_path / "r.html").read_text()
    text, is_ranked = run("detect", "in.parquet", "--top", 2).stdout, name != "all blank but one"
    assert text.startswith("2 of " if is_ranked else "0 of ")
    has_unusual = is_ranked and name != "only text"  # neither of two even colours is unusual
    assert ("Unusual" in run("detect", "in.parquet").stdout) == has_unusual
    assert np.flatnonzero(oddrows.check("m", "in.parquet").is_outlier).tolist() == wrong
