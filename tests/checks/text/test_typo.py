from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest

import oddrows
from oddrows.checks.text.edits import near_pairs
from tests.checks.tables import beside_noise, findings, flagged, repairs, suggestions

WORDS = {
    "German": "Düsseldorf Nürnberg Stuttgart Gießen",
    "Russian": "Новосибирск Казань Челябинск Воронеж",
    "Greek": "Θεσσαλονίκη Ηράκλειο Λάρισα Καλαμάτα",
    "Turkish": "Eskişehir İzmir Kayseri Ankara",
    "Arabic": "الإسكندرية القاهرة الخرطوم بيروت",
    "Hindi": "अहमदाबाद कोलकाता चेन्नई वाराणसी",
    "Chinese": "上海市浦东新区 北京市朝阳区 广州市天河区 深圳市南山区",
    "Japanese": "スマートフォン プリンター キーボード タブレット",
}

MANY_NAMES = {"".join(one).title(): 1 for one in product("bdfgklm", "aeiou", "nrst", ["x"])}


@cache
def distance(a, b):
    """Insertions, deletions, substitutions and swaps of neighbours."""
    if not a or not b:
        return len(a + b)
    ways = [distance(a[1:], b) + 1, distance(a, b[1:]) + 1, distance(a[1:], b[1:]) + (a[0] != b[0])]
    if len(a) > 1 and a[:2] == b[:2][::-1]:
        ways.append(distance(a[2:], b[2:]) + 1)
    return min(ways)


def counted(counts):
    return beside_noise(np.repeat(list(counts), list(counts.values())))


@pytest.mark.parametrize(("count", "most"), [(40, 2), (220, 1)])  # the latter are indexed
def test_near_pairs_are_those_of_a_plain_edit_distance(count, most):
    random = np.random.default_rng(0)
    texts = ["".join(random.choice(list("abя"), random.integers(7))) for _ in range(2 * count)]
    pairs = product(enumerate(texts[:count]), enumerate(texts[count:]))
    wanted = [(i, j, edits) for (i, a), (j, b) in pairs if 1 <= (edits := distance(a, b)) <= most]
    assert len(wanted) > 100
    assert list(zip(*near_pairs(texts[:count], texts[count:], most), strict=True)) == wanted


@pytest.mark.parametrize("template", ["{0}", "{0} {1} {2}"])
@pytest.mark.parametrize("language", WORDS)
def test_slips_are_mended_in_any_script(language, template):
    words = WORDS[language].split()
    texts = [template.format(words[row % 3], words[3], 7 * row) for row in range(900)]
    wanted = {(row, "x"): texts[row] for row in (0, 3)}
    texts[0] = texts[0][:3] + texts[0][2:]
    texts[3] = texts[3][:3] + texts[3][4] + texts[3][3] + texts[3][5:]
    assert flagged(beside_noise(texts)) == [0, 3]
    assert suggestions(beside_noise(texts)) == wanted


@pytest.mark.parametrize(
    ("right", "variant"),
    [
        ("New York", "new  york"),
        ("New York", "NewYork"),
        ("Gießen", "GIESSEN"),
        ("Diyarbak\u0131r", "DİYARBAKIR"),
    ],
)
def test_case_and_spacing(right, variant):
    assert suggestions(counted({variant: 1, right: 300, "Lima": 200})) == {(0, "x"): right}


@pytest.mark.parametrize("rows", [1, 3, 12])
@pytest.mark.parametrize(
    ("common", "rare"),
    [
        ("Australia", "Austria"),
        ("Zambia", "Gambia"),
        ("Grade II", "Grade III"),
        ("Grade II", "Grade II*"),
        ("A+", "A-"),
        ("typical", "atypical"),
        ("1.5 mg", "15 mg"),
        ("河北省", "河南省"),
    ],
)
def test_a_small_category_is_no_typo(common, rare, rows):
    assert findings(counted({common: 900, "other": 300, rare: rows})).empty


def test_one_letter_for_another_may_be_a_word():
    common = {"Iceland": 500, "Norway": 400}
    assert flagged(counted({"Ireland": 1} | common)) == [0]
    assert not repairs(counted({"Ireland": 1} | common))
    assert not flagged(counted({"Ireland": 2} | common))
    assert not flagged(counted({"Ireland": 1, "Malta": 1, "Chile": 2} | common))


def test_a_value_that_keeps_other_company_is_its_own():
    frame = counted({"Marin": 3, "Martin": 500, "Dubois": 500})
    assert flagged(frame) == [0, 1, 2]
    assert not flagged(frame.assign(team=["c"] * 3 + ["a", "b"] * 500))


@pytest.mark.parametrize("letters", ["klmnrst aeio", "клмнрст аеио"])
def test_names_and_prose_are_left_alone(letters):
    random = np.random.default_rng(0)
    syllables = list(map("".join, product(*letters.split())))
    words = ["".join(random.choice(syllables, random.integers(2, 4))) for _ in range(3000)]
    weights = 1 / np.arange(1, 3001)
    drawn = random.choice(words, (2000, 7), p=weights / weights.sum())
    frame = pd.DataFrame({"a": drawn[:, 0], "b": list(map(" ".join, drawn[:, 1:]))})
    assert not flagged(frame)
    assert not repairs(frame)


def test_a_model_finds_a_new_slip_and_spares_one_that_repeats(tmp_path):
    oddrows.detect(counted({"Germany": 500, "France": 400}), save_model=tmp_path / "m")
    new = counted({"Gerany": 1, "Frnace": 40, "Germany": 40})
    assert np.flatnonzero(oddrows.check(tmp_path / "m", new).is_outlier).tolist() == [0]


def test_two_swapped_letters_of_three():
    assert flagged(counted({"GTE": 1, "GET": 1500, "POST": 1500})) == [0]


@pytest.mark.parametrize(("rows", "is_flagged"), [(1, True), (10, True), (150, False)])
def test_a_variant_is_offered_a_change_however_common(rows, is_flagged):
    table = counted({"Film Maker": rows, "film-maker": 200, "actor": 300})
    assert suggestions(table) == {(row, "x"): "film-maker" for row in range(rows)}
    assert bool(flagged(table)) == is_flagged


def test_spaces_tell_names_apart_and_case_does_not():
    table = counted({"DEWITT": 1, "De Witt": 1, "DeWitt": 30} | MANY_NAMES)
    assert suggestions(table) == {(0, "x"): "DeWitt"}


def test_the_stop_of_an_abbreviation_ends_no_sentence():
    table = counted({"Acme, Inc": 1, "Acme, Inc.": 30} | MANY_NAMES)
    assert suggestions(table) == {(0, "x"): "Acme, Inc."}


@pytest.mark.parametrize("rows", [1, 20])
@pytest.mark.parametrize(
    ("others", "right"), [(str.title, "Sugar Syrup"), (str.capitalize, "Sugar syrup")]
)
def test_a_tie_goes_to_the_way_of_the_column(others, right, rows):
    drinks = dict.fromkeys(map(others, ["lime juice", "dark rum", "egg white", "dry gin"]), 9)
    found = suggestions(counted({"Sugar Syrup": rows, "Sugar syrup": rows} | drinks))
    assert list(found.values()) == [right] * rows


def test_a_tie_keeps_its_accents():
    table = counted({"Moutiers": 2, "Moûtiers": 2, "Paris": 9, "Lyon": 9})
    assert set(suggestions(table).values()) == {"Moûtiers"}


def test_a_tie_does_not_go_to_an_invisible_character():
    table = counted({"Soyuz-TM": 2, "Soyuz\xadTM": 2, "Soyuz\xadT": 9, "SoyuzMS": 9})
    assert "Soyuz\xadTM" not in suggestions(table).values()


def test_two_lone_spellings_are_two_things_where_nothing_repeats():
    assert not repairs(counted({"Mama": 1, "Mamá": 1} | MANY_NAMES))


def test_a_real_word_beside_a_commoner_one_is_offered_no_change():
    grounds = {f"County Ground {number}": 1 for number in range(40)}
    assert not repairs(counted({"Country Club": 1} | grounds))
    assert suggestions(counted({"Counnty Club": 1} | grounds)) == {(0, "x"): "County Club"}


def test_a_real_name_is_told_from_a_slip():
    common = {"Shanxi": 900, "Hebei": 300}
    assert not flagged(counted({"Shaanxi": 3} | common))
    assert flagged(counted({"Shannxi": 3} | common)) == [0, 1, 2]


def test_other_slips_make_a_doubtful_one_likelier():
    towns = dict.fromkeys(["Birmingham", "Montgomery", "Huntsville", "Opp"], 100)
    slips = [one[:at] + "x" + one[at + 1 :] for one in list(towns)[:3] for at in range(1, 9)]
    scores = [
        oddrows.detect(counted({"Oxp": 1} | dict.fromkeys(slips[:count], 1) | towns)).scores[0]
        for count in (0, 10, 24)
    ]
    assert scores[0] < 6 < scores[1] < scores[2]


def test_a_spelling_is_counted_beyond_the_sample():
    found = findings(counted({"Germnay": 1, "Germany": 50_000, "France": 40_000}), "typo")
    assert found.why.tolist() == ['x is "Germnay"; 50,000 rows have "Germany"']


def test_a_slip_between_two_spellings_is_flagged_without_a_change():
    table = counted({"fmale": 1, "male": 900, "female": 700})
    assert (flagged(table), suggestions(table)) == ([0], {})


def test_free_sentences_keep_their_marks_and_capitals_and_set_answers_do_not():
    usual, odd = "We saw the door.", ["we saw the door,", "We saw  the door."]
    free = [f"It was {number} days ago." for number in range(100)]
    assert suggestions(beside_noise([*odd, *[usual] * 30, *free])) == {(1, "x"): usual}
    assert len(suggestions(beside_noise([*odd, *[usual, "It came too late."] * 30]))) == 2
