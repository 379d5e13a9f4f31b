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
