import numpy as np
import pytest

from tests.checks.tables import beside_noise, findings, flagged
from tests.reference.numbers import not_numbers


def with_cells(cells):
    column = np.random.default_rng(0).normal(12, 2, 400).round(2).astype(str).astype(object)
    column[list(cells)] = list(cells.values())
    return beside_noise(column)


def test_every_cell_that_python_cannot_read_is_flagged(tmp_path):
    frame = with_cells({3: "#REF!", 9: "inf", 20: "", 31: "-Infinity", 40: "1e999", 77: "ask Jo"})
    frame.to_csv(tmp_path / "in.csv", index=False)
    assert flagged(tmp_path / "in.csv") == not_numbers(frame.x) == [3, 9, 31, 40, 77]


@pytest.mark.parametrize(
    ("cell", "is_flagged", "action"),
    [
        ("#DIV/0!", True, "blank"),
        ("<0.5", False, "review"),
        ("trace", False, "review"),
        ("12 kg", True, "review"),
        ("9000 kg", True, "review"),
        ("12k", True, "review"),
    ],
)
def test_what_becomes_of_a_cell(cell, is_flagged, action):
    (line,) = findings(with_cells({5: cell})).itertuples()
    assert (line.Index, line.kind, line.value) == (5, "not-a-number", cell)
    assert (line.flagged, line.action) == (is_flagged, action)
    assert (line.replacement == "12") == (cell == "12 kg")


def test_two_units_leave_no_sure_repair():
    assert findings(with_cells({5: "12 kg", 6: "12 lb"})).action.tolist() == ["review"] * 2


def test_a_common_word_is_how_the_column_writes_a_blank():
    assert flagged(with_cells(dict.fromkeys(range(30), "absent") | {50: "oops"})) == [50]


def test_labels_with_a_letter_repeat_as_the_numbers_do():
    plots = [*map(str, range(100, 190)), "7a", "7b", "12a", "12b", "31a", "31c"]
    column = np.repeat(np.array(plots, object), 4)
    column[9] = "1o2"
    assert flagged(beside_noise(column)) == [9]


def test_a_postcode_may_have_its_extension():
    codes = np.random.default_rng(0).integers(10_000, 99_999, 600).astype(str).astype(object)
    codes[[3, 9]] = "12345-6789", "12345-67x9"
    assert flagged(beside_noise(codes).rename(columns={"x": "zip"})) == [9]


def test_ranges_and_lists_of_the_columns_own_values_are_spared():
    cells = {3: "11-13", 4: "10, 14", 5: "900/901", 6: "2024-01-05"}
    assert flagged(with_cells(cells)) == [5, 6]


def test_an_error_value_is_never_a_convention():
    assert flagged(with_cells(dict.fromkeys(range(40), "#REF!"))) == list(range(40))
