from itertools import product

import numpy as np
import pytest

import oddrows
from tests.checks.tables import beside_noise, findings, flagged


def drawn(*words, count=3000):
    return np.random.default_rng(0).choice(words, count).tolist()


@pytest.mark.parametrize(
    ("words", "stray", "kind", "expected"),
    [
        (["paid", "open"], "17", "format", None),
        (["ja", "nein"], "-9", "format", None),
        (["男", "女"], "0", "format", None),
        (["Yes", "No"], "Y", "typo", "Yes"),
        (["TRUE", "FALSE"], "Yes", "typo", "TRUE"),
        (["Y", "N", ""], "false", "typo", "N"),
        (["да", "нет"], "Д", "typo", "да"),
    ],
)
@pytest.mark.parametrize("times", [1, 12])
def test_a_value_of_another_sort_is_flagged_for_review(words, stray, kind, expected, times):
    table = beside_noise([stray] * times + drawn(*words))
    found = findings(table)
    assert flagged(table) == sorted(found.index) == list(range(times))
    assert set(zip(found.kind, found.action, strict=True)) == {(kind, "review")}
    assert set(found.expected.fillna("")) == {expected or ""}


@pytest.mark.parametrize(
    "texts",
    [
        ["Board", *drawn("Sales", "Support")],
        ["A", *drawn("AA", "AG", "GG")],
        ["M", *drawn("Male", "Mixed")],
        ["東", *drawn("東京", "大阪")],
        ["5", *drawn("none", "1 or 2", "3 or 4")],
        drawn("none", "few", "many") + drawn("7", "8", count=90),
        drawn("Yes", "No") + drawn("True", "False", count=900),
        ["N", *drawn("T", "F")],
        ["F", *drawn("Yes", "No", "Maybe")],
        drawn("Small", "Large") + ["L"] * 28,
        ["Y", *drawn("Yes", "No", count=100)],
        ["1984", "Rocky 2", "Se7en", "Apollo 13", *drawn("Jaws", "Alien", "Heat")],
        ["Other"] * 4 + drawn(*map("".join, product("ABCD", "KLMNOP"))),
    ],
)
def test_values_that_may_be_real_are_spared(texts):
    assert flagged(beside_noise(texts)) == []


def test_a_one_off_among_a_few_words_ranks_first_without_a_flag():
    result = oddrows.detect(beside_noise(["X7", *drawn("F", "M")]))
    assert result.ranking(1).tolist() == [0]
    assert not result.is_outlier.any()


def test_a_saved_model_finds_them(tmp_path):
    oddrows.detect(beside_noise(drawn("Yes", "No")), save_model=tmp_path / "model")
    later = beside_noise(["N", "1", *drawn("Yes", "No")])
    assert np.flatnonzero(oddrows.check(tmp_path / "model", later).is_outlier).tolist() == [0, 1]


def test_a_number_among_names_is_flagged():
    names = drawn(*map("".join, product("BDKLMNRST", ["an", "el", "or"], ["a", "i", "ek", "us"])))
    assert flagged(beside_noise(["4711", *names])) == [0]


@pytest.mark.parametrize("texts", [drawn("north", "south"), [f"AB-{n:04}" for n in range(60)]])
def test_error_values_in_text_are_blanked_and_other_hashes_are_not(texts):
    table = beside_noise(["#REF!", " #NAME? ", "[object Object]", "#REF", "#1", *texts])
    assert findings(table).query("action == 'blank'").index.sort_values().tolist() == [0, 1, 2]
    assert oddrows.detect(table).fixed().x.isna().tolist()[:5] == [True] * 3 + [False] * 2
