import json

import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows.detectors.registry import METHODS


def boxes():
    random = np.random.default_rng(0)
    size = random.uniform(3, 9, 2000)
    sides = size[:, None] * [1, 1, 0.6] + random.normal(0, 0.05, (2000, 3))
    return pd.DataFrame(sides, columns=["x", "y", "z"]).assign(
        weight=size**2, age=random.random(2000)
    )


@pytest.mark.parametrize("method", METHODS)
def test_the_wrong_value_is_named_with_what_was_expected(method):
    frame = boxes()
    frame.loc[5] = 5.3, 5.3, 31.8, 28.1, 0.5
    first = oddrows.detect(frame, method, top=5).reasons()[5][0]
    assert (first.column, first.value) == ("z", 31.8)
    assert first.expected == pytest.approx(3.2, abs=0.25)


@pytest.mark.parametrize("method", ["auto", "knn"])
def test_several_wrong_values_are_all_named(method):
    frame = boxes()
    frame.loc[5, ["x", "z"]] = -40, 50
    assert {why.column for why in oddrows.detect(frame, method).reasons()[5]} == {"x", "z"}


def test_the_terminal_sums_up_repeated_causes(run):
    frame = boxes()
    frame.loc[:19, "z"] = 0
    frame.to_csv("in.csv", index=False)
    assert "20 rows: z is 0\n" in run("detect", "in.csv").stdout
    first = json.loads(run("detect", "in.csv", "--json").stdout)["outliers"][0]
    assert first["evidence"] == "placeholder"
    assert set(first["reasons"][0]) == {"column", "value", "expected"}


def test_the_ranking_is_shown_when_nothing_stands_out(run):
    boxes().to_csv("in.csv", index=False)
    text = run("detect", "in.csv").stdout
    assert text.startswith("Nothing stands out")
    assert text.count("expected about") >= 10


def test_a_large_value_is_spelled_out_until_it_differs():
    rows = 1_700_000_000 + np.random.default_rng(0).integers(20, size=(200, 1))
    rows[5] = 1_700_000_400
    assert str(oddrows.detect(rows, columns=["c1"]).reasons()[5][0]).startswith(
        "c1 is 1700000400, expected about 17"
    )


@pytest.mark.parametrize("row", [-1, 2000])
def test_a_position_outside_the_table_has_no_reasons(row):
    with pytest.raises(oddrows.InputError, match=f"no row at position {row:,}"):
        oddrows.detect(boxes()).reasons([0, row])


@pytest.mark.parametrize("cut", [("--top", 0), ("--threshold", 100)])
def test_a_cut_by_hand_gives_no_all_clear(run, cut):
    boxes().to_csv("in.csv", index=False)
    assert run("detect", "in.csv", *cut).stdout.startswith("0 of ")
