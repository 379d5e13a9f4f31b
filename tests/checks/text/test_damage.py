import pandas as pd
import pytest

import oddrows
from oddrows.knowledge.encodings import ungarbled
from oddrows.knowledge.markup import plain
from tests.checks.tables import beside_noise, findings, flagged, suggestions

TOWNS = ["Lyon", "Porto"] * 100


def offered(cells):
    return {cells[row]: new for (row, _), new in suggestions(beside_noise(cells)).items()}


@pytest.mark.parametrize(
    ("right", "page"),
    [
        ("Beyoncé", "mac-roman"),
        ("tú no", "mac-roman"),
        ("don\u2019t", "mac-roman"),
        ("Привет мир", "cp1251"),
        ("Kraków, Poznań", "cp1250"),
        ("Müller", "cp437"),
        ("CANCIÓN", "cp1252"),
        ("IBM®", "cp1252"),
        ("Go 🙂", "cp1252"),
    ],
)
def test_each_code_page_is_undone(right, page):
    assert ungarbled(right.encode().decode(page)) == right


@pytest.mark.parametrize(
    "text",
    ["CAFÉ™", "«MAÇÃ»", "AMANHÃ…", "IRMÃ E", "«\xa0café\xa0»", "Він", "těžší", "x√π", "l\u2019été"],
)
def test_sound_text_is_not_decoded(text):
    assert ungarbled(text) == text


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("Salt &amp;amp; Pepper", "Salt & Pepper"),
        ("<p>One <b>bold</b> step</p><p>Two</p>", "One bold step Two"),
        ("10 m<sup>2</sup>", "10 m²"),
        ("Evans[n 1][2], again", "Evans, again"),
        ("Ambilly\xa0[fr]", "Ambilly"),
        ("\ufeffWissen\xadschaft\u200b", "Wissenschaft"),
        ("one\x0btwo_x000D_", "one two"),
        ("<U+0141>eba", "Łeba"),
        (r"Besan\u00e7on, \u0141eba", "Besançon, Łeba"),
    ],
)
def test_the_plain_text(text, right):
    assert plain(text) == right


@pytest.mark.parametrize(
    "text",
    [
        *("R&D; sales", "?a=1&copy=2", "List<b>", "<unknown>", "a < b > c", "theta[2]", "[1] One"),
        *("Benzo[a]pyrene", "Song [Remix]", "Film [1969]", "👩\u200d💻", "می\u200cروم", "a\tb\nc"),
        *(r"C:\u1234", r"\\server\u1234", r'{"town": "K\u00f6ln"}', r"\ud83d", r"a\u0000"),
    ],
)
def test_sound_text_is_plain(text):
    assert plain(text) == text


def test_markup_is_suggested_away_however_often_an_entity_comes():
    cells = ["Paris[3]", "<i>Nice</i>", "Ro\xadme", *["Bath &amp; Wells"] * 150, *TOWNS]
    assert list(offered(cells).values()) == ["Paris", "Nice", "Rome", "Bath & Wells"]


def test_a_column_of_html_is_no_error():
    cells = [f"<p>{one} &amp; more</p>" for one in TOWNS] + ["this &amp; that"]
    assert flagged(beside_noise(cells)) == []
    assert not offered(cells)


def test_a_long_text_is_flagged_and_not_cut_short():
    cells = ["A &amp; B " + "word " * 80, "word " * 80 + "KÃ¶ln", "word " * 80 + "<br>", *TOWNS]
    assert flagged(beside_noise(cells)) == [0, 1, 2]
    assert not offered(cells)


def test_a_lost_character_is_taken_from_the_same_word_elsewhere():
    cells = ["Bad K\ufffdsen", "Z?rich", "Krak?w", "x.org/a?b=1", "Kösen", "Zürich", *TOWNS]
    assert flagged(beside_noise(cells)) == [0, 1, 2]
    assert list(offered(cells).values()) == ["Bad Kösen", "Zürich"]


def test_a_lost_apostrophe_is_told_from_a_question():
    assert flagged(beside_noise(["Val d?Oise", "L?Aquila", "Who am I?Nobody", *TOWNS])) == [0, 1]


def test_people_who_ask_questions_forget_spaces():
    assert flagged(beside_noise(["why?because", *["how so?", "like this"] * 100])) == []


@pytest.mark.parametrize(
    ("cells", "repairs"),
    [
        (["0-4", "9-May", "Oct-14", "15-19"] * 30, {"9-May": "5-9", "Oct-14": "10-14"}),
        (["Sep-63", "7-Mar", "May-98"] * 30, {"7-Mar": "Mar-07"}),
        (["2134", "2139", *(f"{one:05}" for one in range(1001, 30_000, 300))], None),
        (["7-Mar", "9-May", "3/4", "unknown"] * 30, {}),
        (["FY19", "Sep-19", "Oct-19"] * 30, {}),
        (["01", "011", "0111", "11", "111", "1111"] * 30, {}),
    ],
)
def test_what_a_spreadsheet_converted(cells, repairs):
    expected = {"2134": "02134", "2139": "02139"} if repairs is None else repairs
    assert offered(cells) == expected
    assert {cells[row] for row in flagged(beside_noise(cells))} == set(expected)


def test_dates_and_exponents_among_codes():
    cells = ["2-Sep", "2.31E+13", "#N/A", *(f"TP{one}A" for one in range(100, 300))]
    found = findings(beside_noise(cells), "format")
    assert found.index.tolist() == [0, 1, 2]
    assert found.why.str.contains("spreadsheet").all()


def test_long_numbers_that_were_rounded():
    codes = [4_000_000_000_000 + one * 7_919_113_337 % 10**12 for one in range(1, 200)]
    found = findings(beside_noise([4.12345e12, *codes]), "format")
    assert found.index.tolist() == [0]
    assert found.flagged.all()


def test_day_counts_among_dates():
    days = pd.date_range("2023-01-01", periods=90).astype(str).tolist()
    assert offered(["44941", "99999", *days]) == {"44941": "2023-01-15"}


@pytest.mark.parametrize("fraction", ["", ".0"])
@pytest.mark.parametrize("step", [1, 15])
def test_a_column_of_mostly_day_counts_holds_dates_and_loses_no_row(step, fraction):
    days = pd.date_range("2023-01-15", periods=100, freq=f"{step}D").astype(str).tolist()
    cells = [*days[:30], *(f"{44941 + step * at}{fraction}" for at in range(30, 100))]
    assert list(offered(cells).values()) == days[30:]
    assert flagged(beside_noise(cells)) == []


def test_amounts_among_a_few_stray_dates_stay_numbers():
    cells = ["2015-03-01", "2019-07-12", "2021-01-20", "2023-11-02", *range(41_000, 46_000, 47)]
    table = beside_noise(list(map(str, cells)))
    assert findings(table).kind.to_dict() == dict.fromkeys(range(4), "not-a-number")


def test_a_backslash_is_meant_among_logins_and_not_among_names():
    assert not offered([r"CORP\u123456", *[r"CORP\asmith", r"CORP\bjones"] * 100])
    assert offered([r"Besan\u00e7on", *TOWNS]) == {r"Besan\u00e7on": "Besançon"}


def test_a_failed_lookup_is_told_from_the_blanks_around_it():
    assert flagged(beside_noise(["#N/A", *TOWNS[:20], *[""] * 300])) == [0]
    assert flagged(beside_noise([*TOWNS[:20], *["#N/A"] * 300])) == []
    assert flagged(beside_noise([*TOWNS[:40], *["#N/A"] * 60, *[""] * 900])) == []


def test_a_dragged_year():
    years = [2017, 2018, 2019] * 60
    assert set(offered([*years, *range(2020, 2028)]).values()) == {"2019"}
    assert not offered([*years, *[2020] * 9, 2021, 2021, 2022, 2023])


def test_numbers_with_remarks_and_with_footnotes():
    cells = ["1645 (ca.)", "mid-60s", "c. 1650", "1650[2]", "Oslo", *map(str, [1640, 1660] * 90)]
    assert flagged(beside_noise(cells)) == [3, 4]
    assert offered(cells) == {"1650[2]": "1650"}


def test_valid_rare_shapes():
    names = [f"{a}{b}llMi{c}0" for a in "BCDFGHJKLM" for b in "aeiou" for c in range(9)]
    assert flagged(beside_noise(["Cox_Mi20", "Lee_Jo00", "Co", *names])) == [2]
    ports = [a + b + c for a in "ABCDEFGHIJ" for b in "KLMNOPQRST" for c in "UVWXYZ"]
    mixed = [form.format(one) for one in range(8) for form in ("A{}1", "{}A1", "{}1A", "AB{}")]
    assert flagged(beside_noise([*ports[:300], *mixed])) == []


def test_a_first_long_zip_code_in_a_later_load(tmp_path):
    codes = [f"{one:05}" for one in range(1001, 90_000, 300)]
    oddrows.detect(beside_noise(codes), save_model=tmp_path / "model")
    later = oddrows.check(tmp_path / "model", beside_noise(["02134-1021", "ABC", *codes[2:]]))
    assert later.is_outlier.nonzero()[0].tolist() == [1]
