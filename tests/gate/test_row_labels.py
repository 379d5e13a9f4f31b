"""How a frame was sorted, filtered or joined does not show in what is said of it."""

import numpy as np
import pandas as pd
import pytest

import oddrows

WAYS = {
    "plain": lambda rows: rows,
    "shuffled": lambda rows: rows.sample(frac=1, random_state=0),
    "joined": lambda rows: rows.set_axis(np.arange(len(rows)) % 150),
}


def load(day):
    random = np.random.default_rng(day)
    columns = {"order_id": day * 1000 + np.arange(400), "day": f"2024-01-{day + 10}"}
    return pd.DataFrame(columns | {"amount": random.normal(50, 5, 400).round(2)})


@pytest.mark.parametrize("loads", [None, "day:day"])
@pytest.mark.parametrize("way", WAYS)
def test_a_sound_load_passes_whatever_its_labels(way, loads):
    past = WAYS[way](pd.concat(map(load, range(8)), ignore_index=True))
    model = oddrows.detect(past, loads=loads).model
    assert [oddrows.check(model, one(load(8))).passed for one in WAYS.values()] == [True] * 3


def test_a_copy_is_found_in_a_filtered_frame():
    rows = pd.concat([load(1), load(1)[:1]], ignore_index=True).drop(index=5)
    assert oddrows.detect(rows).findings().why.tolist() == [
        "it repeats row 1 in every column, order_id too"
    ]


@pytest.mark.parametrize("way", WAYS)
def test_they_are_described_without_facts(way):
    described = oddrows.describe(WAYS[way](load(1))).to_dict()["columns"]
    assert [one["name"] for one in described if "blank" in one] == ["order_id", "day", "amount"]


def test_keys_of_a_concatenation_and_a_copy_of_a_column_are_not_missed():
    rows = load(1)
    for past in pd.concat({"a": rows[:99], "b": rows[99:]}), rows.set_index("order_id", drop=False):
        assert oddrows.check(oddrows.detect(past).model, rows).passed


def test_unnamed_dates_are_the_same_in_a_frame_and_in_parquet(tmp_path):
    rows = load(1)[["amount"]].set_axis(pd.date_range("2024", periods=400, freq="h"))
    rows.to_parquet(path := tmp_path / "rows.parquet")
    for past, later in (rows, path), (path, rows):
        assert oddrows.check(oddrows.detect(past).model, later).passed


def test_ids_that_move_on_get_no_findings():
    model = oddrows.detect(load(1).drop(columns="day")).model
    assert "order_id" not in set(oddrows.check(model, load(5)).findings().column)


@pytest.mark.parametrize(
    ("past", "later", "unjudged"),
    [
        (pd.to_datetime(["2024-01-01", "2024-02-01"]), ["2024-01-01", "2024-02-01"], 0),
        (["2024-01-01", "2024-02-01"], pd.to_datetime(["2024-01-01", "2024-03-01"]), 200),
        (["0.10", "2.0"], [0.1, 2.0], 0),
        (["1.1", "1.2"], ["1.1", "1.10"], 200),
        (["10", "7"], ["1", "007"], 400),
    ],
)
def test_a_group_is_known_in_another_type(past, later, unjudged):
    model = oddrows.detect(load(1).assign(g=[*past] * 200), by="g").model
    assert np.isnan(oddrows.check(model, load(1).assign(g=[*later] * 200)).scores).sum() == unjudged
