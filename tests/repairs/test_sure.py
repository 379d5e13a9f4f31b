"""What may be written unasked, with a case on each side of every line."""

import numpy as np
import pandas as pd
import pytest

import oddrows
from tests.repairs.shops import (
    beside,
    costed,
    nursery,
    offered,
    offers,
    with_cells,
    with_copy,
    with_delivery,
)


def towns():
    return beside(town=["Malmö", "Lund", "Ystad"] * 150)


def visits():
    days = np.datetime64("2022-03-01") + np.random.default_rng(0).integers(0, 400, 500)
    return beside(seen=days.astype(str))


def test_outer_spaces_are_sure_and_other_letters_are_not():
    table = with_cells(towns(), "town", {1: "Lund ", 2: "Ystda", 4: "LUND"})
    assert offered(table) == ({(1, "town"): "Lund"}, {(2, "town"): "Ystad", (4, "town"): "Lund"})


def test_a_date_is_respelled_only_if_it_has_one_reading():
    table = with_cells(visits(), "seen", {3: "25 Apr 2022", 9: "04/05/2022"})
    assert offered(table)[0] == {(3, "seen"): "2022-04-25"}


def test_garbled_text_is_sure_only_if_its_column_has_the_mended_word():
    table = with_cells(towns(), "town", {0: "MalmÃ¶", 7: "VÃ¤xjÃ¶"})
    assert offered(table) == ({(0, "town"): "Malmö"}, {(7, "town"): "Växjö"})


@pytest.mark.parametrize(("name", "is_sure"), [("height_cm", 1), ("height", 0), ("yen_per_cm", 0)])
def test_a_unit_is_dropped_unasked_only_if_the_header_names_it(name, is_sure):
    table = with_cells(nursery(), "height", {4: "41.5 cm"}).rename(columns={"height": name})
    change = {(4, name): "41.5"}
    assert offered(table) == ((change, {}) if is_sure else ({}, change))


@pytest.mark.parametrize("cell", ["#REF!", "#WERT!", "######", "Err:502"])
def test_an_error_value_is_blanked(cell):
    assert offered(with_cells(nursery(), "height", {4: cell})) == ({(4, "height"): "blank"}, {})


@pytest.mark.parametrize("cell", ["inf", "-inf", "#12", "erratic"])
def test_what_only_looks_like_an_error_value_is_reported_and_never_blanked(cell):
    table = with_cells(nursery(), "height", {4: cell})
    result = oddrows.detect(table, apply="all")
    assert result.findings().query("row == 5").kind.tolist() == ["not-a-number"]
    pd.testing.assert_frame_equal(result.fixed(), table)


@pytest.mark.parametrize(("code", "is_sure"), [(-999, True), (9999, True), (-4321, False)])
def test_only_a_customary_code_is_blanked_unasked(code, is_sure):
    table = with_cells(nursery(), "height", dict.fromkeys(range(0, 600, 50), code))
    blanks = {(row, "height"): "blank" for row in range(0, 600, 50)}
    assert offered(table) == ((blanks, {}) if is_sure else ({}, blanks))


def test_a_code_that_another_column_explains_is_only_suggested():
    table = nursery().assign(stage=["potted", "bedded"] * 300)
    table.loc[::50, ["stage", "height"]] = "seed", -999
    assert offered(table) == ({}, {(row, "height"): "blank" for row in range(0, 600, 50)})


def test_a_code_that_its_rows_total_uses_is_not_blanked():
    assert offered(costed(with_cells(nursery(), "pots", {4: 9999})))[0] == {}
    assert offered(with_cells(nursery(), "pots", {4: 9999}))[0] == {(4, "pots"): "blank"}


def test_to_accept_one_code_leaves_the_others_sure():
    table = with_cells(beside(stars=[1, 2, 3, 4, 5] * 100), "stars", {4: -999, 77: -999})
    keep = pd.DataFrame({"row": [5], "column": "stars", "value": "-999", "action": "keep"})
    assert offered(table, accept=keep) == ({(77, "stars"): "blank"}, {})


def test_the_start_of_a_calendar_is_blanked_and_its_end_is_only_suggested():
    table = with_cells(visits(), "seen", {3: "1900-01-01", 9: "9999-12-31"})
    assert offered(table) == ({(3, "seen"): "blank"}, {(9, "seen"): "blank"})


def test_a_copy_is_dropped_unasked_only_under_a_real_key():
    table = with_copy(with_delivery(nursery()), 12)
    assert offered(table) == ({(600, None): "drop"}, {})
    assert offered(table.drop(columns="sale_id")) == ({}, {(600, None): "drop"})


def test_a_row_that_shares_only_its_key_is_not_dropped():
    table = with_copy(nursery(), 12, height=44.4)
    assert len(oddrows.detect(table, apply="all").fixed()) == 601


def test_a_total_needs_two_rules():
    sound = with_delivery(nursery())
    table = with_cells(sound, "cost", {4: sound.cost[4] + 25})
    change = {(4, "cost"): f"{sound.cost[4]:g}"}
    assert offered(table) == (change, {})
    assert offered(table.drop(columns="billed")) == ({}, change)


def test_a_price_needs_its_key_and_its_total():
    sound = nursery()
    table = with_cells(sound, "price", {4: sound.price[4] + 1.11})
    change = {(4, "price"): f"{sound.price[4]:g}"}
    assert offered(table) == (change, {})
    assert offered(table.drop(columns="cost")) == ({}, change)


def test_a_spelling_needs_a_key_that_agrees_and_must_not_recur():
    sound = nursery(3000)
    first, second = sound.index[sound.plant == "orchid"][:2]
    table = with_cells(sound[["sale_id", "plant", "height"]], "plant", {first: "orhcid"})
    table["shelf"] = sound.plant.map(dict(zip(sound.plant.unique(), "ABCDEF", strict=True)))
    change = {(first, "plant"): "orchid"}
    assert offered(table) == ({}, change)  # six shelves identify nothing
    table["shelf"] += np.random.default_rng(7).choice(["1", "2", "3"], len(table))
    assert offered(table) == (change, {})
    assert offered(table[["sale_id", "plant", "height"]]) == ({}, change)
    twice = with_cells(table, "plant", {second: "orhcid"})
    assert offered(twice) == ({}, change | {(second, "plant"): "orchid"})


def test_a_blank_is_never_filled_unasked():
    sound = with_delivery(nursery())
    table = with_cells(sound, "price", {4: np.nan})
    assert offered(table) == ({}, {(4, "price"): f"{sound.price[4]:g}"})


def test_a_broken_load_gets_no_inferred_value():
    model, sound = oddrows.detect(with_delivery(nursery())).model, with_delivery(nursery(300, 1))
    load = with_cells(sound, "cost", {4: sound.cost[4] + 25})
    load = with_cells(load, "height", {8: "#REF!"})
    blank = {(8, "height"): "blank"}
    assert offers(oddrows.check(model, load))[0] == blank | {(4, "cost"): f"{sound.cost[4]:g}"}

    load.loc[100:, "height"] = None
    result = oddrows.check(model, load, apply="all")
    assert "the load is broken" in result.verdict
    assert offers(result) == (blank, {})
    assert result.fixed().cost[4] == load.cost[4]


def spoilt():
    """With its sure changes and its suggested ones."""
    sound = with_delivery(nursery(1200)).assign(site=["north"] * 600 + ["south"] * 600)
    sound["soil"] = np.random.default_rng(3).choice(["compost", "gravel", "bark"], 1200)
    table = with_cells(sound, "cost", {row: sound.cost[row] + 25 for row in (4, 904)})
    table = with_cells(table, "height", {30: -999, 930: -999})
    table = with_cells(table, "soil", {950: "compsot"})
    sure = {(row, "cost"): f"{sound.cost[row]:g}" for row in (4, 904)}
    sure |= {(30, "height"): "blank", (930, "height"): "blank", (1200, None): "drop"}
    return with_copy(table, 700), (sure, {(950, "soil"): "compost"})


@pytest.mark.parametrize("by", [None, "site"])
@pytest.mark.parametrize(("memory", "plan"), [(None, "memory"), ("100kB", "disk")])
def test_groups_and_disk_decide_alike(tmp_path, by, memory, plan):
    table, wanted = spoilt()
    table.to_parquet(path := tmp_path / "in.parquet")
    result = oddrows.detect(path, by=by, memory=memory)
    assert result.details["plan"] == plan
    assert offers(result) == wanted


@pytest.mark.parametrize("apply", [None, "all"])
def test_a_second_pass_changes_nothing(apply):
    first = oddrows.detect(spoilt()[0], apply=apply)
    assert first.repairs.counts() == {"replaced": 3 if apply else 2, "blanked": 2, "dropped": 1}
    second = oddrows.detect(first.fixed(), apply=apply)
    pd.testing.assert_frame_equal(second.fixed(), first.fixed())


def test_the_refund_of_a_doubted_amount_is_not_blanked():
    amounts = np.random.default_rng(0).choice([10, 20, 35, 50, 999], 300)
    amounts[7] = -999
    assert offered(beside(amount=amounts))[0].get((7, "amount")) is None
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"qty": random.integers(1, 4, 300), "price": random.uniform(10, 200, 300)})
    rows.loc[7] = -1, 999
    rows = rows.round(2)
    assert offered(rows.assign(total=(rows.qty * rows.price).round(2)))[0] == {}


def test_a_short_year_is_not_offered_in_a_reading_far_from_its_column():
    table = with_cells(visits(), "seen", {3: "22-08-13", 9: "25/08/22"})
    assert offered(table) == ({}, {(9, "seen"): "2022-08-25"})


def test_a_key_that_decides_every_part_of_a_sum_is_no_second_witness():
    random, flats = np.random.default_rng(1), np.arange(300) % 30
    rent, service = random.integers(700, 1600, 30)[flats], random.integers(40, 140, 30)[flats]
    rows = pd.DataFrame({"flat": [f"Flat {one}" for one in flats], "rent": rent, "fee": service})
    rows = with_cells(
        rows.assign(paid=rent + service, month=np.arange(300) // 30), "paid", {70: 900}
    )
    assert offered(rows) == ({}, {(70, "paid"): str(rent[70] + service[70])})


def test_one_large_debit_is_as_likely_as_one_large_credit():
    amounts = np.random.default_rng(1).lognormal(3.2, 0.7, 300).round(2)
    amounts[150] = 999
    for sign in 1, -1:
        assert offered(beside(amount=sign * amounts)) == ({}, {(150, "amount"): "blank"})


@pytest.mark.parametrize(("has_lines", "dropped"), [(True, 0), (False, 5)])
def test_a_second_tea_is_no_copy_where_a_receipt_may_have_two_lines(has_lines, dropped):
    items = np.random.default_rng(0).choice(["tea", "bun", "soup"], 600)
    rows = pd.DataFrame({"receipt_id": np.arange(5000, 5600), "item": items})
    rows["till"] = [f"till {one % 97}" for one in range(600)]
    seconds = rows[rows.item == "tea"][: 6 if has_lines else 5].copy()
    seconds.iloc[5:, 1] = "bun"
    rows = pd.concat([rows, seconds]).sort_values("receipt_id", ignore_index=True)
    assert len(rows) - len(oddrows.detect(rows).fixed()) == dropped


@pytest.mark.parametrize(("reach", "is_sure"), [(300, False), (30, True)])
def test_a_lone_code_is_sure_only_far_beyond_the_other_negatives(reach, is_sure):
    amounts = np.random.default_rng(1).uniform(-reach, reach, 300).round(2)
    amounts[150] = -999
    assert bool(offered(beside(amount=amounts))[0]) == is_sure


def test_a_credit_keeps_its_mark_and_its_row():
    amounts = np.random.default_rng(1).uniform(5, 300, 300).round(2).astype(str).astype(object)
    amounts[::60] += " CR"
    assert offered(table := beside(amount=amounts)) == ({}, {})
    assert not oddrows.detect(table).is_outlier.any()
