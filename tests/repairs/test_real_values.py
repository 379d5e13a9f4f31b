"""Real values that look like errors with a sure repair. They are left as they are."""

import numpy as np
import pandas as pd
import pytest

import oddrows

ROWS = 800


def drawn(values):
    return list(np.random.default_rng(0).choice(values, ROWS))


def amounts(low, high):
    return list(np.random.default_rng(1).uniform(low, high, ROWS).round(2))


def births(first, years):
    days = np.random.default_rng(2).integers(0, 365 * years, ROWS)
    return list((np.datetime64(first) + days).astype(str))


def repaired(tmp_path, name, usual, rare):
    """The column before and after."""
    column = [*rare, *usual[len(rare) :]]
    noise = np.random.default_rng(3).normal(50, 8, ROWS).round(3)
    pd.DataFrame({name: column, "noise": noise}).to_csv(tmp_path / "in.csv", index=False)
    oddrows.detect(tmp_path / "in.csv", fixed=tmp_path / "out.csv")
    tables = (pd.read_csv(tmp_path / one, dtype=str) for one in ("in.csv", "out.csv"))
    return [table[name].fillna("").tolist() for table in tables]


@pytest.mark.parametrize(
    ("name", "usual", "rare"),
    [
        ("channel", drawn(["#sales", "#help", "#error"]), []),
        ("failure", drawn(["#REF!", "#NUM!", "#VALUE!"]), []),
        ("mask", drawn(["0.00", "yes", "General"]), ["####"]),
        ("amount", amounts(4, 60), [99, -99]),
        ("amount", amounts(4, 3000), [-999]),
        ("price", amounts(4, 80), [999]),
        ("dialled", drawn([101, 111, 112]), [999, 999, 999]),
        ("port", drawn([22, 80, 443]), [9999] * 16),
        ("port", drawn([80, 443]), [65535] * 3),
        ("born", births("1985-01-01", 14), ["1960-01-01"]),
        ("born", births("1930-01-01", 80), ["15-Mar-45"]),
        ("power_MW", amounts(4, 60), ["18 mW"]),
        ("days_in_month", amounts(1, 31), ["1 month"]),
    ],
)
def test_it_is_left(tmp_path, name, usual, rare):
    before, after = repaired(tmp_path, name, usual, rare)
    assert after == before


@pytest.mark.parametrize(
    ("name", "usual", "rare", "mended"),
    [
        ("channel", drawn(["sales", "help"]), ["#REF!"], [""]),
        ("price", drawn([4.99, 19.99, 24.99, 49.99]), [-9999], [""]),
        ("rating", drawn([1, 2, 3, 4, 5]), [9999] * 16, [""] * 16),
        ("smokes", drawn([0, 1]), [999] * 3, [""] * 3),
        ("port", drawn([22, 80, 443]), [-9999] * 3, [""] * 3),
        ("born", births("1985-01-01", 14), ["1900-01-01"], [""]),
        ("born", births("1930-01-01", 80), ["15-Mar-1945"], ["1945-03-15"]),
        ("power_MW", amounts(4, 60), ["18.25 MW"], ["18.25"]),
    ],
)
def test_its_twin_is_mended(tmp_path, name, usual, rare, mended):
    before, after = repaired(tmp_path, name, usual, rare)
    assert after == [*mended, *before[len(rare) :]]


def test_a_share_of_a_column_is_no_second_witness():
    net = np.array(amounts(20, 400))
    table = pd.DataFrame({"net": net, "tax": (0.2 * net).round(2)})
    table["gross"] = (table.net + table.tax).round(2)
    table.loc[5, "gross"] += 5  # a fee that has no column
    assert oddrows.detect(table).fixed().equals(table)


def test_a_code_in_half_of_the_rows_is_set_apart_by_no_category():
    table = pd.DataFrame({"side": drawn(["left", "right"]), "kg": amounts(4, 60)})
    table.loc[np.random.default_rng(9).random(ROWS) < 0.55, "kg"] = -999
    assert oddrows.detect(table).fixed().kg.isna().equals(table.kg == -999)


def test_a_copied_code_needs_no_second_pass():
    table = pd.DataFrame({"order_id": np.arange(ROWS) + 5000, "kg": amounts(4, 60)})
    table["litres"] = np.random.default_rng(5).normal(50, 8, ROWS).round(1)
    table.loc[4, "kg"] = -999
    once = oddrows.detect(pd.concat([table, table[4:5]], ignore_index=True)).fixed()
    assert len(once) == ROWS
    assert np.isnan(once.kg[4])
