"""What looks wrong and is not, and what the finding then says."""

import numpy as np
import pandas as pd
import pytest

import oddrows
from tests.checks.tables import beside_noise, findings, flagged


def expenses(count=1200, seed=0):
    random = np.random.default_rng(seed)
    kind = random.choice(["food", "fuel", "lease"], count, p=[0.6, 0.385, 0.015])
    amount = np.where(kind == "lease", 2400, random.uniform(4, 90, count).round(2))
    return pd.DataFrame({"kind": kind, "amount": amount})


def test_another_column_sets_rows_apart_and_the_finding_names_it():
    frame = expenses()
    found = findings(frame)
    assert found.index.tolist() == frame.index[frame.kind == "lease"].tolist()
    assert set(zip(found.kind, found.flagged, found.action, strict=True)) == {
        ("group", False, "review")
    }
    assert found.why.str.endswith('but that is usual in rows whose kind is "lease"').all()


def test_a_model_keeps_an_explanation_and_a_later_load_cannot_add_one(tmp_path):
    oddrows.detect(expenses(), save_model=tmp_path / "model")
    later = expenses(300, 1).query("kind != 'lease'").reset_index(drop=True)
    later.loc[0], later.loc[1] = ("lease", 2400), ("food", 2400)
    later.loc[2:5, "kind"], later.loc[2:5, "amount"] = "gifts", [5100, 6200, 7300, 8400]
    result = oddrows.check(tmp_path / "model", later)
    assert np.flatnonzero(result.is_outlier).tolist() == [1, 2, 3, 4, 5]


def test_a_station_does_not_excuse_minus_999():
    frame = beside_noise(np.random.default_rng(0).normal(20, 4, 900).round(1))
    frame["station"] = np.repeat(["north", "south", "roof"], [440, 440, 20])
    frame.loc[880:, "x"] = -999
    assert flagged(frame) == list(range(880, 900))


def test_an_id_has_no_size():
    frame = pd.DataFrame({"order_id": np.arange(500) + 7000, "kg": np.linspace(1, 9, 500) ** 0.5})
    frame.loc[3, "order_id"] = 90_000_000
    found = findings(frame.sample(frac=1, random_state=0))
    assert not found.flagged.any()
    assert found.why.str.endswith("but an id or a code has no size").tolist() == [True]


def sales_by_shop():
    random, rows = np.random.default_rng(0), []
    for year in range(2001, 2021):
        sold = random.poisson(random.uniform(30, 90), 70)
        rows += [(f"shop {at}", year, one) for at, one in enumerate(sold)]
        rows.append(("All shops", year, sold.sum()))
    return pd.DataFrame(rows, columns=["shop", "year", "sold"])


@pytest.mark.parametrize("options", [{}, {"memory": "50KB"}])
def test_total_rows_are_spared_unless_they_do_not_add_up(tmp_path, options):
    frame = sales_by_shop()
    right = frame.sold[141]
    frame.loc[141, "sold"] += 9
    frame.to_csv(path := tmp_path / "in.csv", index=False)
    found = findings(path, **options)
    assert found[found.flagged].expected.to_dict() == {141: str(right)}
    assert set(found.index) == set(frame.index[frame.shop == "All shops"])


def test_one_grand_total_is_spared():
    sold = np.random.default_rng(0).poisson(40, 80)
    frame = pd.DataFrame(
        {"shop": ["Koko maa", *map("s{}".format, range(80))], "n": [sold.sum(), *sold]}
    )
    assert findings(frame, "group").why[0].endswith("but it is the sum of the other rows")
    frame.loc[0, "n"] *= 10
    assert flagged(frame) == [0]


@pytest.mark.parametrize("rows", [5000, 300_000])
def test_a_few_zeros_are_found_in_a_table_of_any_length(rows):
    pulse = np.random.default_rng(0).normal(72, 9, rows).round()
    pulse[[11, 2500]] = 0
    assert findings(beside_noise(pulse), "placeholder").query("flagged").index.tolist() == [
        11,
        2500,
    ]
