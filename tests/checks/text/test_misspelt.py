import pandas as pd
import pytest

import oddrows
from oddrows.knowledge import words
from tests.checks.tables import beside_noise, findings, flagged, repairs, suggestions

ENGLISH = (
    "health education finance transport energy justice labour housing culture defence science "
    "tourism industry commerce water sport family interior security planning research trade"
)
SPANISH = (
    "salud educación hacienda transporte energía justicia trabajo vivienda cultura defensa ciencia "
    "turismo industria comercio deporte familia interior seguridad desarrollo economía gobierno"
)


def column(*odd, usual=ENGLISH):
    return beside_noise([*odd, *usual.split() * 3])


@pytest.mark.parametrize(
    ("usual", "wrong", "right"),
    [
        (ENGLISH, "agricutlure", "agriculture"),
        (ENGLISH, "Rural Develpoment", "Rural Development"),
        (ENGLISH, "AGRICUTLURE, food", "AGRICULTURE, food"),
        (SPANISH, "comunicacoines", "comunicaciones"),
    ],
)
def test_a_word_is_mended_though_it_repeats_and_has_no_twin(usual, wrong, right):
    table = column(*[wrong] * 3, usual=usual)
    assert suggestions(table) == {(row, "x"): right for row in range(3)}
    assert not flagged(table)


def test_rare_words_names_and_links_are_left_alone():
    sound = "Shaanxi", "Entergy", "Kirsten", "gaugers", "desarrollo", "https://a.org/agricutlure"
    assert not repairs(column(*sound))


def test_a_rare_name_is_mended_by_the_same_value_in_another_row():
    found = suggestions(column("Lehka Singh", "Lekha Singh"))
    assert found == {(0, "x"): "Lekha Singh"}


def test_the_reason_names_both_words():
    why = findings(column("agricutlure"), "typo").why.tolist()
    assert why == ['x has "agricutlure", which looks like "agriculture" misspelt']


def test_a_model_mends_a_later_load(tmp_path):
    fitted = oddrows.detect(column("Lehka Singh", "Lekha Singh"), save_model=tmp_path / "m")
    assert not fitted.is_outlier.any()
    found = oddrows.check(tmp_path / "m", column("agricutlure")).findings()
    assert found.replacement.dropna().tolist() == ["agriculture"]


def test_codes_and_a_few_categories_read_no_list(monkeypatch):
    monkeypatch.setattr(words, "lexicon", None)
    monkeypatch.setattr(words, "_everyday", None)
    table = pd.DataFrame(
        {"code": [f"N{row}UA" for row in range(90)], "cut": ["Ideal", "Fair"] * 45}
    )
    assert not repairs(table)


@pytest.mark.parametrize(
    ("text", "language"),
    [(ENGLISH, "en"), (SPANISH, "es"), ("lathyrus cupressus arachis dodonaea", "en")],
)
def test_words_show_their_language(text, language):
    assert words.language_of(text.split()) == language
