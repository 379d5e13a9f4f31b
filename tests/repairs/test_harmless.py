"""Sound tables that look wrong. A default run leaves every cell as it is."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import oddrows
from tests.repairs.shops import (
    PLANTS,
    assert_untouched,
    beside,
    costed,
    nursery,
    offered,
    offers,
    with_cells,
    with_copy,
)


@pytest.fixture
def random():
    return np.random.default_rng(11)


def test_one_column_whose_values_repeat_by_chance(random):
    assert_untouched(pd.DataFrame({"pulse": random.normal(72, 11, 1500).astype(int)}))


def test_a_member_who_borrows_again(random):
    loans = {"member_id": random.integers(1, 9000, 800), "item": random.choice(["dvd", "map"], 800)}
    assert_untouched(pd.DataFrame(loans))


def test_two_equal_tolls_on_one_day(random):
    days = (np.datetime64("2021-01-01") + random.integers(0, 300, 500)).astype(str)
    table = pd.DataFrame({"day": days, "road": random.choice(["A1", "M6", "E4"], 500)})
    table["toll"] = random.uniform(1, 40, 500).round(2)
    table = pd.concat([table, table[:6]]).sort_values("day", ignore_index=True)
    assert_untouched(table)
    assert len(oddrows.detect(table).clean()) == 506


def test_rows_that_differ_only_in_their_currency(random):
    table = beside(fee=[f"£{one:.2f}" for one in random.uniform(5, 80, 300)])
    assert_untouched(with_copy(table, 3, fee=table.fee[3].replace("£", "$")))
    assert offered(with_copy(table, 3))[0] == {(300, None): "drop"}


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        (["Austria", "Hungary", "Slovenia"], ["Slovakia", "Australia"]),
        (["Marian Holt", "Piet de Wit", "Sara Lund"], ["Marina Holt"]),
        (["XR-200A", "XR-310B", "TL-45"], ["XR-200C", "AXR-310B"]),
        (["GBP", "USD", "AUD", "SEK"], ["AED", "SDG", "GIP"]),
        (["ÉVORA", "FARO", "GUIMARÃES"], ["OLÉ™", "IRMÃ…"]),
    ],
    ids=["places", "people", "models", "codes", "accents before signs"],
)
def test_a_rare_name_near_a_common_one(common, rare):
    assert_untouched(beside(name=common * 200 + rare))


def test_a_part_number_that_ends_in_a_letter(random):
    parts = random.choice(random.integers(20_000, 90_000, 60), 900).astype(str)
    assert_untouched(with_cells(beside(part_code=parts), "part_code", {5: f"{parts[5]}G"}))


@pytest.mark.parametrize(("name", "cell"), [("age_years", "30 months"), ("length_m", "35 ft")])
def test_another_unit_than_the_header_names(random, name, cell):
    table = beside(**{name: random.integers(18, 60, 500)})
    assert_untouched(with_cells(table, name, {5: cell}))


def test_a_key_that_decides_except_for_one_type():
    rows = [("adult", f"Z{zone}", 300 + 40 * zone) for zone in range(25) for _ in range(40)]
    rows += [("child", f"Z{zone}", 55 + 7 * zone) for zone in range(25)]
    assert_untouched(pd.DataFrame(rows, columns=["ticket", "zone", "cents"]))


def test_a_street_that_crosses_into_another_ward(random):
    streets = random.integers(0, 40, 1200)
    wards = np.array(["Abbey", "Castle", "Harbour", "Priory", "Quarry"])[streets // 8]
    table = beside(street=[f"S{one:02}" for one in streets], ward=wards)
    first, second = (np.flatnonzero(streets == one)[0] for one in (0, 39))
    assert_untouched(with_cells(table, "ward", {first: "Castle", second: "Moorside"}))


@pytest.mark.parametrize(("kind", "amount"), [("season ticket", 999), ("free entry", 0)])
def test_a_fixed_amount_that_another_column_explains(random, kind, amount):
    table = beside(kind=random.choice(["day", "evening"], 800))
    table["paid"] = random.normal(14, 1.2, 800).round(2)
    table.loc[::40, ["kind", "paid"]] = kind, amount
    assert_untouched(table)


def test_a_lease_that_has_not_ended(random):
    ends = (np.datetime64("2012-01-01") + random.integers(0, 2500, 600)).astype(str)
    table = beside(ends=ends, state="closed")
    table.loc[::15, ["ends", "state"]] = "9999-12-31", "open"
    assert_untouched(table)


def test_a_price_that_was_never_charged():
    table = nursery().drop(columns="cost").assign(state="sold")
    table.loc[::25, ["state", "price"]] = "gift", np.nan
    assert_untouched(table)


def test_a_reduced_price_that_its_cost_confirms():
    table = nursery()
    table.loc[[50, 250], "price"] -= 0.5
    assert_untouched(costed(table))
    assert offered(costed(table)) == ({}, {})


@pytest.mark.parametrize("plants", [["basil"], list(PLANTS)])
def test_new_prices_in_a_later_load(plants):
    model, load = oddrows.detect(nursery()).model, nursery(400, 1)
    load.loc[load.plant.isin(plants), "price"] += 0.2
    assert_untouched(costed(load), model)
    assert offers(oddrows.check(model, costed(load))) == ({}, {})


def test_a_line_for_one_text_leaves_an_equal_number_alone(fixed):
    content = "section,pages\n2.1,4\n2.10,5\nannex,6\npreface,7\n"
    repaired = fixed(content, (None, "section", "2.1", "replace", "two"))
    assert repaired.decode() == content.replace("2.1,", "two,")


def test_a_number_too_long_for_a_sheet_is_written_as_text(tmp_path, lines):
    pd.DataFrame({"a": [1, 2, 3], "b": [4, 5, 6]}).to_excel(tmp_path / "in.xlsx", index=False)
    line = lines((2, "b", "5", "replace", digits := "9876543210" * 3))
    oddrows.fix(tmp_path / "in.xlsx", line, output=tmp_path / "out.xlsx")
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["B3"].value == digits
